"""The distributions, exported on their own because they import PyMC."""

from hitprior_models.pymc.distribution import distribution_of
from hitprior_models.pymc.log_beta_binomial import LogBetaBinomial

__all__ = ["LogBetaBinomial", "distribution_of"]
