"""The beta-binomial distribution in its log shapes, on arrays that broadcast."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.kernels import pmf

_TERMS_AT_A_TIME = 2**14


def log_binomial_coefficient(y: FloatArray, n: FloatArray) -> FloatArray:
    """Return ``log(n choose y)``."""
    return gammaln(n + 1.0) - gammaln(y + 1.0) - gammaln(n - y + 1.0)


def log_pmf(y: ArrayLike, n: ArrayLike, log_a: ArrayLike, log_b: ArrayLike) -> FloatArray:
    """Return the log-probability of ``y`` hits in ``n`` tests, for a rate that is Beta(a, b).

    Examples
    --------
    >>> np.exp(log_pmf([0, 1], 1, np.log(1), np.log(9))).round(6)
    array([0.9, 0.1])
    """
    shape, columns = _flattened(y, n, log_a, log_b)
    return pmf.value_and_slopes(*columns)[0].reshape(shape)


def upper_tail(y: ArrayLike, n: ArrayLike, log_a: ArrayLike, log_b: ArrayLike) -> FloatArray:
    """Return ``P(Y >= y)`` as a sum of its own terms: ``1 - cdf`` rounds a small tail to zero."""
    shape, (y, n, log_a, log_b) = _flattened(y, n, log_a, log_b)
    return _sum_of_pmf(y, n + 1, n, log_a, log_b).reshape(shape)


def below(y: ArrayLike, n: ArrayLike, log_a: ArrayLike, log_b: ArrayLike) -> FloatArray:
    """Return ``P(Y < y)``."""
    shape, (y, n, log_a, log_b) = _flattened(y, n, log_a, log_b)
    return _sum_of_pmf(np.zeros(len(y)), y, n, log_a, log_b).reshape(shape)


def shapes(log_a: FloatArray, log_b: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return ``(a, b)``, limited as in the likelihood so that neither overflows."""
    limit = pmf.LARGEST_LOG_SHAPE
    return np.exp(np.clip(log_a, -limit, limit)), np.exp(np.clip(log_b, -limit, limit))


def draw_counts(n: FloatArray, log_a: FloatArray, log_b: FloatArray, rng: np.random.Generator) -> IntArray:
    """Draw a rate for each row, and then its hits."""
    return rng.binomial(n.astype(np.int64), rng.beta(*shapes(log_a, log_b)))


def _sum_of_pmf(
    start: FloatArray, stop: FloatArray, n: FloatArray, log_a: FloatArray, log_b: FloatArray
) -> FloatArray:
    total = np.zeros(len(n))
    rows, done = np.flatnonzero(start < stop), 0
    while len(rows):
        # Once few rows are left, each takes many terms at a time.
        width = int(min(max(_TERMS_AT_A_TIME // len(rows), 1), (stop - start)[rows].max() - done))
        counts, last = start[rows] + done + np.arange(width)[:, None], stop[rows] - 1
        terms = np.exp(log_pmf(np.minimum(counts, last), n[rows], log_a[rows], log_b[rows]))
        total[rows] += np.where(counts <= last, terms, 0).sum(axis=0)
        done += width
        rows = rows[start[rows] + done < stop[rows]]
    return np.minimum(total, 1.0)


def _flattened(*arrays: ArrayLike) -> tuple[tuple[int, ...], list[FloatArray]]:
    broadcast = np.broadcast_arrays(*arrays)
    return broadcast[0].shape, [np.array(array, dtype=np.float64, order="C").ravel() for array in broadcast]
