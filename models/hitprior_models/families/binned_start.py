"""The starting values of Hansson et al.: bins, moments, each bin's MLE, then least squares."""

from dataclasses import dataclass

import numpy as np

from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.design.basis import Basis
from hitprior_models.design.matrices import Design
from hitprior_models.design.prior import Prior
from hitprior_models.kernels import beta_pmf

_ACTIVES_IN_A_BIN = 15
_BINS_FOR_EACH_TERM = 12
_BINNED_RANGE = 2.5  # standard deviations each side; the end bins take the rest
_MOST_BINNED_VARIABLES = 8
# A hitless or underdispersed bin has no finite MLE, so every bin is tied loosely to the pooled shapes.
_TIE_PRECISION = 0.1
_NEWTON_STEPS = 12


def moment_shapes(mean: FloatArray, variance: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the beta shapes of this mean and variance, with ``a + b`` kept between 0.1 and 10,000.

    The paper's equations 8 and 9 misplace the ``- 1`` of ``a + b = mean (1 - mean) / variance - 1``.
    """
    total = np.clip(mean * (1 - mean) / np.maximum(variance, 1e-300) - 1, 0.1, 1e4)
    return mean * total, (1 - mean) * total


def binned_start(design: Design, y: FloatArray, n: FloatArray) -> tuple[list[FloatArray], FloatArray]:
    """Fit the polynomials to each bin's log shapes, weighting a bin by its information.

    Returns that fit, the constant one, and a guess at the information. A polynomial through the bins'
    midpoints can be wild at the edges, and worse than the constant.
    """
    basis, variables = design.bases[0], design.variables[0]
    bins = _assign_bins(basis, variables, y)
    sizes = np.bincount(bins)
    counts = _BinCounts.tally(bins, y, n)
    pooled = counts.pooled().estimate(None)[0][0]
    log_shapes, weights = counts.estimate(pooled)
    log_shapes -= np.array([np.bincount(bins, offset) / sizes for offset in design.offsets]).T

    midpoints = np.array([np.bincount(bins, variable) / sizes for variable in variables])
    matrix = basis.design(midpoints.reshape(-1, len(sizes)))
    normal = np.block([[(matrix * weights[:, i, j]) @ matrix.T for j in (0, 1)] for i in (0, 1)])
    # Terms that the bins cannot resolve stay near zero.
    ridge = np.diag(design.prior_scales(Prior()) ** -2.0)
    pull = np.einsum("kij,kj->ki", weights, log_shapes - pooled)
    change = np.linalg.solve(normal + ridge, (matrix @ pull).T.ravel())
    # The basis is orthonormal, so the bins' summed information describes every term about equally.
    information = (normal + np.kron(weights.sum(axis=0), np.eye(basis.n_terms))) / 2
    return [design.constant(pooled) + change, design.constant(pooled)], information


def _assign_bins(basis: Basis, variables: FloatArray, y: FloatArray) -> IntArray:
    """Return each row's bin, numbered from 0 with no number left out."""
    used = np.flatnonzero(basis.exponents.any(axis=0))[:_MOST_BINNED_VARIABLES]
    wanted = min(np.count_nonzero(y) / _ACTIVES_IN_A_BIN, _BINS_FOR_EACH_TERM * basis.n_terms)
    each = max(round(wanted ** (1 / max(len(used), 1))), 2)
    cell = np.zeros(len(y), dtype=np.int64)
    for variable in used:
        position = (variables[variable] + _BINNED_RANGE) * (each / (2 * _BINNED_RANGE))
        cell = cell * each + np.clip(position, 0, each - 1).astype(np.int64)
    return (np.cumsum(np.bincount(cell) > 0) - 1)[cell]


@dataclass(frozen=True, eq=False)
class _BinCounts:
    """The distinct (bin, hits, tests), and how many compounds have each."""

    bins: IntArray
    y: FloatArray
    n: FloatArray
    repeats: IntArray

    @classmethod
    def tally(cls, bins: IntArray, y: FloatArray, n: FloatArray) -> "_BinCounts":
        limits = (int(bins.max()) + 1, int(y.max()) + 1, int(n.max()) + 1)
        keys = np.ravel_multi_index((bins, y.astype(np.int64), n.astype(np.int64)), limits)
        distinct, repeats = np.unique(keys, return_counts=True)
        bins, hits, tests = np.unravel_index(distinct, limits)
        return cls(bins, hits.astype(float), tests.astype(float), repeats)

    def pooled(self) -> "_BinCounts":
        return _BinCounts(np.zeros_like(self.bins), self.y, self.n, self.repeats)

    def total(self, values: FloatArray) -> FloatArray:
        return np.bincount(self.bins, self.repeats * values)

    def estimate(self, anchor: FloatArray | None) -> tuple[FloatArray, FloatArray]:
        """Return each bin's log shapes (bins × 2) and their information (bins × 2 × 2)."""
        sizes, rates = self.total(np.ones(len(self.y))), self.y / np.maximum(self.n, 1)
        mean = (self.total(self.y) + 0.5) / (self.total(self.n) + 1)
        variance = self.total(rates**2) / sizes - (self.total(rates) / sizes) ** 2
        log_shapes = np.log(moment_shapes(mean, variance)).T
        anchor = log_shapes.copy() if anchor is None else anchor
        first, second = np.empty((3, len(self.y))), np.empty((2, 2, len(self.y)))
        for _ in range(_NEWTON_STEPS):
            rows = (self.y, self.n, np.ascontiguousarray(log_shapes[self.bins].T))
            beta_pmf.fill_log_pmf(*rows, first)
            beta_pmf.fill_hessian(*rows, second)
            gradient = np.stack([self.total(first[1]), self.total(first[2])], axis=1)
            hessian = np.array([self.total(entry) for entry in second.reshape(4, -1)])
            strengths, axes = np.linalg.eigh(-hessian.T.reshape(-1, 2, 2))
            information = (axes * (np.abs(strengths) + _TIE_PRECISION)[:, None, :]) @ axes.transpose(0, 2, 1)
            step = np.linalg.solve(
                information, (gradient - _TIE_PRECISION * (log_shapes - anchor))[..., None]
            )[..., 0]
            log_shapes = log_shapes + step / np.maximum(np.abs(step).max(axis=1, keepdims=True), 1.0)
            if np.abs(step).max() < 0.02:
                break
        return log_shapes, information
