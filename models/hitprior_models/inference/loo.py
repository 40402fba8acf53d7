"""WAIC and PSIS-LOO for every row, a few rows at a time, and stacking weights."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from hitprior_models.arrays import FloatArray
from hitprior_models.inference.regression import Regression
from hitprior_models.kernels.psis import fill_criteria
from hitprior_models.threads import map_slices

_VALUES_IN_A_CHUNK = 2**17
_CHUNKS_IN_A_TASK = 16


@dataclass(frozen=True, eq=False)
class Pointwise:
    """For each row: the log predictive density, its posterior variance, its LOO estimate and Pareto k."""

    lpd: FloatArray
    variance: FloatArray
    loo: FloatArray
    pareto_k: FloatArray


def tail_size(n_draws: int, r_eff: float = 1.0) -> int:
    """Return how many of the largest importance ratios are smoothed."""
    return math.ceil(min(0.2 * n_draws, 3 * math.sqrt(n_draws / r_eff)))


def largest_good_k(n_draws: int) -> float:
    """Return the Pareto k above which importance sampling with this many draws is unreliable."""
    return min(1 - 1 / math.log10(n_draws), 0.7)


def rows_in_a_chunk(n_draws: int) -> int:
    """Return how many rows of a rows × draws array stay in cache."""
    return max(_VALUES_IN_A_CHUNK // n_draws, 1)


def pointwise_criteria(
    regression: Regression,
    draws: FloatArray,
    r_eff: float = 1.0,
    advance: Callable[[float], None] = lambda _: None,
    chunk_rows: int | None = None,
) -> Pointwise:
    """Compute the criteria from ``draws`` (draws × parameters), without holding draws × rows.

    ``r_eff`` is the effective share of the draws. ``advance`` is told the rows as they are done.
    """
    log_likelihood = regression.pointwise(draws)
    size = tail_size(len(draws), r_eff)
    chunk_rows = chunk_rows or rows_in_a_chunk(len(draws))
    out = np.empty((regression.n_rows, 4))

    def fill(task: slice) -> int:
        for start in range(task.start, task.stop, chunk_rows):
            rows = slice(start, min(start + chunk_rows, task.stop))
            values = log_likelihood(rows)
            values.partition(size, axis=1)
            values[:, :size].sort(axis=1)
            fill_criteria(values, size, values.max(axis=1), out[rows])
        return task.stop - task.start

    for done in map_slices(fill, regression.n_rows, chunk_rows * _CHUNKS_IN_A_TASK):
        advance(done)
    return Pointwise(*out.T.copy())


def log_predictive_density(regression: Regression, draws: FloatArray) -> FloatArray:
    """Return the log of each row's likelihood, averaged over the draws."""
    log_likelihood = regression.pointwise(draws)
    parts = map_slices(
        lambda rows: logsumexp(log_likelihood(rows), axis=1), regression.n_rows, rows_in_a_chunk(len(draws))
    )
    return np.concatenate(list(parts)) - math.log(len(draws))


def standard_error_of_sum(values: FloatArray) -> float:
    """Return the standard error of a sum over rows."""
    return math.sqrt(len(values) * values.var(ddof=1))


def stacking_weights(elpd: FloatArray) -> FloatArray:
    """Return the mixture of models (columns of pointwise ``elpd``) with the highest log score."""
    n_rows, n_models = elpd.shape
    density = np.exp(elpd - elpd.max(axis=1, keepdims=True))

    # The penalty is the Lagrange term for sum(w) = 1, so bounds are the only constraint.
    def loss(weights: FloatArray) -> tuple[float, FloatArray]:
        mixture = density @ weights + 1e-300
        return n_rows * (weights.sum() - 1) - np.log(mixture).sum(), n_rows - (1 / mixture) @ density

    start = np.full(n_models, 1 / n_models)
    bounds = [(1e-12, None)] * n_models
    weights = minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-15, "gtol": 1e-8}).x
    return weights / weights.sum()
