"""Figures from tables and fits. Each function returns a matplotlib ``Figure``."""
