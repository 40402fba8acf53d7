"""The distribution of a compound's rate given its own results, by quadrature."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.special import logit

from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.kernels.compiling import kernel
from hitprior_models.kernels.elementary import expit, softplus_and_expit

_WIDEST_SCORE = 40.0
_ZOOMS, _ZOOM_POINTS, _GRID_POINTS = 4, 17, 129
_NEGLIGIBLE_LOG_WEIGHT = -16.0
_BISECTIONS = 30


@dataclass(frozen=True, eq=False)
class History:
    """Each compound's hits and tests, and the log of the factor by which its assays multiply the odds."""

    n_active: FloatArray
    n_tested: FloatArray
    offset: FloatArray

    def __getitem__(self, rows: slice | IntArray) -> "History":
        return History(self.n_active[rows], self.n_tested[rows], self.offset[rows])


class UpdatedRates(Protocol):
    """Each row's rate in an average assay, given its history."""

    def mean(self) -> FloatArray:
        """Return the expected rates."""

    def quantile(self, level: float) -> FloatArray:
        """Return one quantile of each rate."""

    def share_above(self, rate: float) -> FloatArray:
        """Return the chance that each rate exceeds ``rate``."""


@dataclass(frozen=True, eq=False)
class GridRates:
    """A mixture over weighted nodes, each with a grid of logits and their masses (nodes × rows × points)."""

    weights: FloatArray
    logits: FloatArray
    masses: FloatArray

    @classmethod
    def of(
        cls, logit_quantile: Callable[[FloatArray], FloatArray], weights: FloatArray, history: History
    ) -> "GridRates":
        """Apply Bayes' rule on a grid of normal scores, narrowed in steps to where the posterior lies."""
        half_width = np.full((len(weights), len(history.offset), 1), _WIDEST_SCORE)
        low, high = -half_width, half_width
        for n_points in (*[_ZOOM_POINTS] * _ZOOMS, _GRID_POINTS):
            step = (high - low) / (n_points - 1)
            scores = low + step * np.arange(n_points)
            logits = np.ascontiguousarray(logit_quantile(scores))
            log_weights = _log_weights(scores, logits, history.n_active, history.n_tested, history.offset)
            log_weights -= log_weights.max(axis=2, keepdims=True)
            matters = log_weights > _NEGLIGIBLE_LOG_WEIGHT
            low = low + step * (matters.argmax(axis=2, keepdims=True) - 1)
            high = high - step * (matters[..., ::-1].argmax(axis=2, keepdims=True) - 1)
        masses = np.exp(log_weights)
        return cls(weights, logits, masses / masses.sum(axis=2, keepdims=True))

    def mean(self) -> FloatArray:
        """Return the expected rates."""
        return average_over_nodes(self.weights, (self.masses * expit(self.logits)).sum(axis=2))

    def quantile(self, level: float) -> FloatArray:
        """Return one quantile of each rate, by bisection."""
        low, high = self.logits[..., 0].min(axis=0), self.logits[..., -1].max(axis=0)
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            is_below = self._cdf(middle) < level
            low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
        return expit((low + high) / 2)

    def share_above(self, rate: float) -> FloatArray:
        """Return the chance that each rate exceeds ``rate``."""
        return np.maximum(1 - self._cdf(np.full(self.logits.shape[1], logit(rate))), 0)

    @cached_property
    def _cumulative(self) -> FloatArray:
        return self.masses.cumsum(axis=2) - self.masses / 2

    def _cdf(self, at: FloatArray) -> FloatArray:
        return average_over_nodes(self.weights, _interpolate(at, self.logits, self._cumulative))


def average_over_nodes(weights: FloatArray, values: FloatArray) -> FloatArray:
    """Return the weighted sum of nodes × rows. The weights are by node, or by node and row."""
    # A running sum adds in one order whatever the number of rows; a matrix product does not.
    return np.cumsum(weights.reshape(len(values), -1) * values, axis=0)[-1]


@kernel
def _log_weights(
    scores: FloatArray, logits: FloatArray, y: FloatArray, n: FloatArray, offset: FloatArray
) -> FloatArray:
    out = np.empty(scores.shape)
    for node, row in np.ndindex(scores.shape[:2]):
        score, own, log_weight = scores[node, row], logits[node, row], out[node, row]
        for point in range(len(score)):
            x = own[point] + offset[row]
            log_weight[point] = y[row] * x - n[row] * softplus_and_expit(x)[0] - score[point] ** 2 / 2
    return out


@kernel
def _interpolate(at: FloatArray, logits: FloatArray, cumulative: FloatArray) -> FloatArray:
    out = np.empty(logits.shape[:2])
    for node, row in np.ndindex(out.shape):
        x, below = logits[node, row], cumulative[node, row]
        right = np.searchsorted(x, at[row])
        if right == 0 or right == len(x):
            out[node, row] = right / len(x)
        else:
            share = (at[row] - x[right - 1]) / (x[right] - x[right - 1])
            out[node, row] = below[right - 1] + share * (below[right] - below[right - 1])
    return out
