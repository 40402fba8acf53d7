"""The distribution, exported on its own because it imports PyMC."""

from hitprior_models.pymc.log_beta_binomial import LogBetaBinomial

__all__ = ["LogBetaBinomial"]
