"""A fit's coefficients as a table."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import ndtri

from hitprior_models.optimise import covariance_root, undetermined_directions
from hitprior_models.predictive import interval_ends

if TYPE_CHECKING:
    from hitprior.hitrate.fitted import Fit

# A coefficient with more of its direction than this among the undetermined ones has no standard error.
_UNDETERMINED_SHARE = 1e-2


def table(fit: "Fit", prob: float) -> pd.DataFrame:
    """Return each coefficient in the descriptors' own units and in the basis."""
    shapes = ["logit"] if fit.spec.binomial else ["log_a", "log_b"]
    own = _summarise(fit, np.kron(np.eye(len(shapes)), fit.basis.to_own_units()), prob)
    in_basis = _summarise(fit, np.eye(fit.n_parameters), prob)[["estimate", "std_error"]].add_prefix("basis_")
    index = pd.MultiIndex.from_product([shapes, fit.basis.term_names], names=["shape", "term"])
    return own.join(in_basis).set_axis(index)


def _summarise(fit: "Fit", combinations: np.ndarray, prob: float) -> pd.DataFrame:
    estimate = combinations @ fit.estimate
    if fit.is_posterior:
        draws = fit.interval_draws @ combinations.T
        error, (lower, upper) = draws.std(axis=0, ddof=1), np.quantile(draws, interval_ends(prob), axis=0)
    else:
        information = fit.idata["optimum"]["information"].to_numpy()
        error = np.linalg.norm(combinations @ covariance_root(information), axis=1)
        error = np.hypot(error, (fit.offset_errors @ combinations.T).std(axis=0))
        loose = np.linalg.norm(combinations @ undetermined_directions(information), axis=1)
        error[loose > _UNDETERMINED_SHARE * np.linalg.norm(combinations, axis=1)] = np.nan
        lower, upper = estimate + np.outer(ndtri(interval_ends(prob)), error)
    return pd.DataFrame({"estimate": estimate, "std_error": error, "lower": lower, "upper": upper})
