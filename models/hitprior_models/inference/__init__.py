"""Optimisation, posterior approximation and prediction, for any family."""
