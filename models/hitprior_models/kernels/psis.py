"""Pareto-smoothed importance sampling (Vehtari et al., JMLR 2024), and the criteria of one row."""

import math

import numpy as np

from hitprior_models.arrays import FloatArray
from hitprior_models.kernels.compiling import kernel, summing_kernel
from hitprior_models.kernels.elementary import exp, log, log1p

_SMALLEST_EXPONENT = -690.0
_TERMS_IN_A_PRODUCT = 6
# As a share of the largest value. With a smaller quartile the products overflow, and k is too high anyway.
_LEAST_QUARTILE = 1e-48


@summing_kernel
def _mean(values: FloatArray) -> float:
    total = 0.0
    for index in range(len(values)):
        total += values[index]
    return total / len(values)


@summing_kernel
def _variance(values: FloatArray) -> float:
    mean, total = _mean(values), 0.0
    for index in range(len(values)):
        total += (values[index] - mean) ** 2
    return total / (len(values) - 1)


@kernel
def _fill_exp(values: FloatArray, sign: float, shift: float, out: FloatArray) -> None:
    for index in range(len(values)):
        out[index] = exp(max(sign * values[index] - shift, _SMALLEST_EXPONENT))


@kernel
def _pareto_shapes(excess: FloatArray, thetas: FloatArray) -> FloatArray:
    """Return the mean of ``log(1 - theta * excess)`` for each theta, with one logarithm for several terms."""
    totals, products = np.zeros(len(thetas)), np.empty(len(thetas))
    for start in range(0, len(excess), _TERMS_IN_A_PRODUCT):
        products[:] = 1.0
        for value in excess[start : start + _TERMS_IN_A_PRODUCT]:
            for point in range(len(thetas)):
                products[point] *= 1 - thetas[point] * value
        for point in range(len(thetas)):
            totals[point] += log(products[point])
    return totals / len(excess)


@kernel
def _fit_pareto(excess: FloatArray) -> tuple[float, float]:
    """Return the shape and scale of a generalised Pareto for sorted values (Zhang and Stephens, 2009)."""
    size = len(excess)
    quartile = excess[int(size / 4 + 0.5) - 1]
    if not quartile > _LEAST_QUARTILE * excess[-1]:
        return np.inf, np.nan
    n_grid = 30 + int(math.sqrt(size))
    thetas = 1 / excess[-1] + (1 - np.sqrt(n_grid / (np.arange(n_grid) + 0.5))) / (3 * quartile)
    shapes = _pareto_shapes(excess, thetas)
    profile = size * (np.log(-thetas / shapes) - shapes - 1)
    weights = np.exp(profile - profile.max())
    theta, logs = np.sum(weights * thetas) / weights.sum(), np.empty(size)
    for index in range(size):
        logs[index] = log1p(-theta * excess[index])
    shape = _mean(logs)
    # The shape is drawn toward 0.5 with the weight of ten values.
    return (size * shape + 5) / (size + 10), -shape / theta


@kernel
def smooth_tail(tail: FloatArray, cutoff: float) -> float:
    """Replace sorted ratios above ``cutoff`` with the quantiles of their Pareto fit, and return its k."""
    size, largest = len(tail), tail[-1]
    if size < 5:
        return np.inf
    shape, scale = _fit_pareto(tail - cutoff)
    if not np.isfinite(shape):
        return np.inf
    for index in range(size):
        growth = exp(min(-shape * log1p(-(index + 0.5) / size), -_SMALLEST_EXPONENT)) - 1
        tail[index] = min(cutoff + scale * growth / shape, largest)
    return shape


@kernel
def fill_criteria(log_likelihood: FloatArray, tail_size: int, highest: FloatArray, out: FloatArray) -> None:
    """Fill ``out`` (rows × 4) with the log predictive density, its variance, the LOO density and Pareto k.

    Each row of ``log_likelihood`` begins with its ``tail_size + 1`` lowest values, sorted, and
    ``highest`` is its maximum.
    """
    n_draws = log_likelihood.shape[1]
    ratios, raw_tail, tail = np.empty(n_draws), np.empty(tail_size), np.empty(tail_size)
    for row in range(len(log_likelihood)):
        values = log_likelihood[row]
        _fill_exp(values, 1.0, highest[row], ratios)
        out[row, 0] = math.log(_mean(ratios)) + highest[row]
        out[row, 1] = _variance(values)
        if highest[row] - values[0] < -_SMALLEST_EXPONENT:
            least = ratios[0]
            for draw in range(n_draws):
                ratios[draw] = least / ratios[draw]
        else:
            _fill_exp(values, -1.0, -values[0], ratios)
        for index in range(tail_size):
            raw_tail[index] = tail[index] = ratios[tail_size - 1 - index]
        out[row, 3] = smooth_tail(tail, ratios[tail_size])
        # An unsmoothed ratio times its likelihood is the same for every draw.
        n_body = n_draws - tail_size
        weighted = n_body + tail_size * _mean(tail / raw_tail)
        total = n_body * _mean(ratios[tail_size:]) + tail_size * _mean(tail)
        out[row, 2] = values[0] + math.log(weighted / total)
