"""Carry the uncertainty of the assays' base rates into a model's coefficients.

A fit takes the assay offsets as known. Where sub-libraries met different assays, the few compounds or
assays that they share decide the offsets, and intervals that ignored this would be far too narrow.
The base rates are estimated given each compound's total hits, and the model from those totals, so the
two errors are uncorrelated and their covariances add (the delta method for a two-step estimator).
"""

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, solve_triangular

from hitprior.screens import AssayScale
from hitprior.screens.assay_scale import PRIOR_HITS
from hitprior.screens.outcomes import codes, counts, mean_over_assays, sum_over_assays, sum_over_compounds
from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.kernels.pairs import add_to_cells
from hitprior_models.optimise import Optimum, covariance_root
from hitprior_models.regression import Regression

_MOST_GROUPS = 1_000
_CELLS_IN_A_CHUNK = 2**22
# The data say nothing of the mean log odds of an unlinked block of assays, so it gets this standard
# deviation.
_UNLINKED_SD = 1.0


def offset_error_root(
    outcomes: pd.DataFrame, scale: AssayScale, regression: Regression, optimum: Optimum
) -> FloatArray:
    """Return ``R`` such that ``R.T @ R`` is the covariance that the offsets' error adds to the parameters."""
    rates, groups = scale.rates_of(outcomes), _assay_groups(outcomes)
    n_groups, exposure = int(groups.max()) + 1, sum_over_assays(outcomes, rates)
    information = np.diag(PRIOR_HITS * np.bincount(groups))
    pull = np.zeros((regression.n_parameters, n_groups))
    total_pull, total_share = np.zeros(regression.n_parameters), np.zeros(n_groups)
    chunk_rows = _CELLS_IN_A_CHUNK // max(n_groups, regression.n_parameters)
    for start in range(0, regression.n_rows, chunk_rows):
        rows = slice(start, start + chunk_rows)
        hits = regression.y[rows]
        # An assay's share of a compound's exposure is the derivative of its offset in the log base rate.
        shares = np.zeros((len(hits), n_groups))
        add_to_cells(codes(outcomes, "compound_id"), codes(outcomes, "assay"), rates, groups, start, shares)
        shares /= exposure[rows, None]
        weighted = shares[hits > 0] * np.sqrt(hits[hits > 0, None])
        information += np.diag(hits @ shares) - weighted.T @ weighted
        sensitivity = regression.offset_sensitivity(optimum.parameters, rows)
        pull += sensitivity @ shares
        total_pull += sensitivity.sum(axis=1)
        total_share += shares.sum(axis=0)
    # The offsets are centred, so an error that all compounds share has no effect.
    pull -= np.outer(total_pull, total_share / regression.n_rows)
    root = covariance_root(optimum.information)
    shifts = pull.T @ root @ root
    block_of_group = pd.Series(scale.blocks).groupby(groups).first().to_numpy()
    by_block = pd.DataFrame(shifts).groupby(block_of_group).sum().to_numpy()
    linked = solve_triangular(cholesky(information, lower=True), shifts, lower=True)
    return np.vstack([linked, _UNLINKED_SD * by_block])


def _assay_groups(outcomes: pd.DataFrame) -> IntArray:
    """Return each assay's group. Past 1,000 assays, those that tested similar compounds share one."""
    n_assays = len(outcomes["assay"].cat.categories)
    if n_assays <= _MOST_GROUPS:
        return np.arange(n_assays)
    # Assays that tested the same compounds get the same mean of their neighbours' numbers.
    neighbours = sum_over_compounds(outcomes, mean_over_assays(outcomes, np.arange(float(n_assays))))
    order = np.argsort(neighbours / np.maximum(counts(outcomes, "assay")[1], 1), kind="stable")
    return np.argsort(order) * _MOST_GROUPS // n_assays
