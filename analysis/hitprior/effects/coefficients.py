"""A fit's coefficients as a table."""

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from scipy.special import ndtri

from hitprior.model.fitted import FittedModel
from hitprior_models.inference.optimise import covariance_root, undetermined_directions
from hitprior_models.inference.predictive import interval_ends

# A coefficient with more of its direction than this among the undetermined ones has no standard error.
_UNDETERMINED_SHARE = 1e-2


def coefficient_table(fit: FittedModel, prob: float) -> pd.DataFrame:
    """Return each coefficient in the descriptors' own units and in the basis."""
    own = _summarise(fit, block_diag(*(basis.to_own_units() for basis in fit.bases)), prob)
    in_basis = _summarise(fit, np.eye(fit.n_parameters), prob)[["estimate", "std_error"]].add_prefix("basis_")
    labels = [
        (name, term)
        for name, basis in zip(fit.family.parameters, fit.bases, strict=True)
        for term in basis.term_names
    ]
    index = pd.MultiIndex.from_tuples(labels, names=["shape", "term"])
    return own.join(in_basis).set_axis(index)


def _summarise(fit: FittedModel, combinations: np.ndarray, prob: float) -> pd.DataFrame:
    estimate = combinations @ fit.estimate
    if fit.is_posterior:
        draws = fit.interval_draws @ combinations.T
        error, (lower, upper) = draws.std(axis=0, ddof=1), np.quantile(draws, interval_ends(prob), axis=0)
    else:
        information = fit.optimum.information
        error = np.linalg.norm(combinations @ covariance_root(information), axis=1)
        error = np.hypot(error, (fit.offset_errors @ combinations.T).std(axis=0))
        loose = np.linalg.norm(combinations @ undetermined_directions(information), axis=1)
        error[loose > _UNDETERMINED_SHARE * np.linalg.norm(combinations, axis=1)] = np.nan
        lower, upper = estimate + np.outer(ndtri(interval_ends(prob)), error)
    return pd.DataFrame({"estimate": estimate, "std_error": error, "lower": lower, "upper": upper})
