"""Measurements against peers and against known truths. Run them with ``make bench``."""
