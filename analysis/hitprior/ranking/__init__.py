"""Scores for candidates, picks within a budget, and backtests of both."""
