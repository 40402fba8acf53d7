"""Hit-rate models of a collection: fitting, selection, comparison, effects and checks."""

from hitprior.hitrate.assay_jackknife import Jackknife, jackknife
from hitprior.hitrate.checks import Checks, check
from hitprior.hitrate.comparison import compare
from hitprior.hitrate.confirmation import confirmation
from hitprior.hitrate.criteria import loo, waic
from hitprior.hitrate.crossvalidation import kfold
from hitprior.hitrate.fitted import Fit
from hitprior.hitrate.fitting import build_model, fit
from hitprior.hitrate.observed import observed_rates
from hitprior.hitrate.pointwise import with_pointwise
from hitprior.hitrate.posterior import band_model, sample
from hitprior.hitrate.selection import Stepwise, scan_degrees, stepwise
from hitprior.hitrate.sensitivity import Sensitivity, prior_sensitivity
from hitprior.hitrate.storage import load

__all__ = [
    "Checks",
    "Fit",
    "Jackknife",
    "Sensitivity",
    "Stepwise",
    "band_model",
    "build_model",
    "check",
    "compare",
    "confirmation",
    "fit",
    "jackknife",
    "kfold",
    "load",
    "loo",
    "observed_rates",
    "prior_sensitivity",
    "sample",
    "scan_degrees",
    "stepwise",
    "waic",
    "with_pointwise",
]
