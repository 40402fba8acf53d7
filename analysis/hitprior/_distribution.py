"""The distribution, exported on its own because it imports PyMC."""

from hitprior_models.distribution import LogBetaBinomial

__all__ = ["LogBetaBinomial"]
