"""Fit or sample a `Model`, and store the resulting `Fit`."""
