"""The beta-binomial log-pmf and its derivatives in the log shapes, with no branch on any row.

Without its binomial coefficient the pmf is ``(a)_y (b)_m / (a + b)_n``, three rising factorials with
``m = n - y``. Each is moved up by six, where Stirling's series holds to 1e-12, and the series is differenced
through ``log1p``. So nothing cancels, however large the shapes; differences of ``gammaln`` fail past e**30.
"""

import numpy as np

from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.kernels.compiling import inlined, kernel, summing_kernel
from hitprior_models.kernels.elementary import exp, horner, log, log1p
from hitprior_models.kernels.monomials import BLOCK, add_products, add_weighted, fill_monomials, scratch

LARGEST_LOG_SHAPE = 300.0
_SHIFT = 6
# Past this, the six shifted factors cancel to rounding, and their product would overflow.
_LARGEST_SHIFTED = 1e20
_LOG_GAMMA_SERIES = (-691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)
_DIGAMMA_SERIES = (-691 / 32760, 1 / 132, -1 / 240, 1 / 252, -1 / 120, 1 / 12)
_TRIGAMMA_SERIES = (-691 / 2730, 5 / 66, -1 / 30, 1 / 42, -1 / 30, 1 / 6)


@inlined
def _shape(log_shape: float) -> float:
    # Written so that a NaN stays one.
    log_shape = LARGEST_LOG_SHAPE if log_shape > LARGEST_LOG_SHAPE else log_shape
    return exp(-LARGEST_LOG_SHAPE if log_shape < -LARGEST_LOG_SHAPE else log_shape)


@inlined
def _six_factors(x: float) -> tuple[float, float]:
    """Return ``x (x + 1) ... (x + 5)`` and its derivative."""
    ends = x * (x + 5.0)
    return ends * (ends + 4.0) * (ends + 6.0), (2.0 * x + 5.0) * (ends * (3.0 * ends + 20.0) + 24.0)


@inlined
def _rising(x: float, n: float) -> tuple[float, float, float, float]:
    """Return ``(series, factors, inverse_top, derivative)`` for the rising factorial ``(x)_n``.

    ``log (x)_n = series + log(factors) - n log(inverse_top) - n``, and ``derivative`` is its derivative in
    ``log x``. The logarithms are left to the caller, who merges them across the three factorials.
    """
    bottom = x + _SHIFT
    inverse = 1.0 / (bottom * (bottom + n))
    inverse_bottom, inverse_top = inverse * (bottom + n), inverse * bottom
    bottom_square, top_square = inverse_bottom * inverse_bottom, inverse_top * inverse_top
    growth = log1p(n * inverse_bottom)
    series = (
        (bottom - 0.5) * growth
        + inverse_top * horner(top_square, _LOG_GAMMA_SERIES)
        - inverse_bottom * horner(bottom_square, _LOG_GAMMA_SERIES)
    )
    digamma = (
        growth
        + 0.5 * n * inverse
        + bottom_square * horner(bottom_square, _DIGAMMA_SERIES)
        - top_square * horner(top_square, _DIGAMMA_SERIES)
    )
    capped = x if x < _LARGEST_SHIFTED else _LARGEST_SHIFTED
    low, d_low = _six_factors(capped)
    high, d_high = _six_factors(capped + n)
    inverse_both = 1.0 / (low * high)
    derivative = x * digamma + capped * ((d_low * high - d_high * low) * inverse_both)
    return series, low * low * inverse_both, inverse_top, derivative


@inlined
def _rising_curvature(x: float, n: float) -> float:
    """Return ``x**2 (trigamma(x + n) - trigamma(x))``."""
    inverse_bottom, inverse_top = 1.0 / (x + _SHIFT), 1.0 / (x + _SHIFT + n)
    low, high = x * inverse_bottom, x * inverse_top
    total = (
        high * high * (0.5 + inverse_top * horner(inverse_top * inverse_top, _TRIGAMMA_SERIES))
        - low * low * (0.5 + inverse_bottom * horner(inverse_bottom * inverse_bottom, _TRIGAMMA_SERIES))
        - n * low * high
    )
    for step in range(_SHIFT):
        total += (x / (x + n + step)) ** 2 - (x / (x + step)) ** 2
    return total


@inlined
def log_pmf_of_row(y: float, n: float, log_a: float, log_b: float) -> tuple[float, float, float]:
    """Return the log-pmf without its binomial coefficient, and its two derivatives."""
    a, b = _shape(log_a), _shape(log_b)
    misses = n - y
    series_a, factors_a, _, d_a = _rising(a, y)
    series_b, factors_b, _, d_b = _rising(b, misses)
    series_sum, factors_sum, inverse_top, d_sum = _rising(a + b, n)
    value = (
        (series_a + series_b - series_sum)
        + log(factors_a / factors_sum * factors_b)
        + y * log((a + _SHIFT + y) * inverse_top)
        + misses * log((b + _SHIFT + misses) * inverse_top)
    )
    shared = d_sum / (a + b)
    return value, d_a - a * shared, d_b - b * shared


@kernel
def fill_values_by_draw(y: FloatArray, n: FloatArray, log_a: FloatArray, log_b: FloatArray) -> None:
    """Replace ``log_a`` (rows × draws) with the log-pmf, less the binomial coefficient."""
    for row in range(len(y)):
        hits, tests, shapes_a, shapes_b = y[row], n[row], log_a[row], log_b[row]
        for draw in range(len(shapes_a)):
            shapes_a[draw] = log_pmf_of_row(hits, tests, shapes_a[draw], shapes_b[draw])[0]


@kernel
def fill_log_pmf(y: FloatArray, n: FloatArray, log_shapes: FloatArray, out: FloatArray) -> None:
    """Fill the three rows of ``out`` with the log-pmf and its derivatives in ``log a`` and ``log b``."""
    log_a, log_b = log_shapes[0], log_shapes[1]
    value, d_a, d_b = out[0], out[1], out[2]
    for row in range(len(y)):
        value[row], d_a[row], d_b[row] = log_pmf_of_row(y[row], n[row], log_a[row], log_b[row])


@kernel
def fill_hessian(y: FloatArray, n: FloatArray, log_shapes: FloatArray, out: FloatArray) -> None:
    """Fill ``out`` (2 × 2 × rows) with the second derivatives."""
    log_a, log_b = log_shapes[0], log_shapes[1]
    d2_aa, d2_ab, d2_bb = out[0, 0], out[0, 1], out[1, 1]
    for row in range(len(y)):
        _, d_a, d_b = log_pmf_of_row(y[row], n[row], log_a[row], log_b[row])
        a, b = _shape(log_a[row]), _shape(log_b[row])
        share_a, share_b = a / (a + b), b / (a + b)
        shared = _rising_curvature(a + b, n[row])
        d2_aa[row] = d_a + _rising_curvature(a, y[row]) - share_a * share_a * shared
        d2_ab[row] = -share_a * share_b * shared
        d2_bb[row] = d_b + _rising_curvature(b, n[row] - y[row]) - share_b * share_b * shared
    for row in range(len(y)):
        out[1, 0, row] = d2_ab[row]


@summing_kernel
def _total(values: FloatArray) -> float:
    total = 0.0
    for row in range(len(values)):
        total += values[row]
    return total


@kernel
def fused_log_likelihood(
    variables: FloatArray,
    recipe: IntArray,
    weights: FloatArray,
    y: FloatArray,
    n: FloatArray,
    offsets: FloatArray,
    first: int,
    last: int,
) -> tuple[float, FloatArray]:
    """Return the log-likelihood of rows ``first`` to ``last`` and its gradient, in one pass."""
    value = 0.0
    gradient = np.zeros((2, len(recipe)))
    monomials, log_shapes, out = scratch(len(recipe)), scratch(2), scratch(3)
    log_a, log_b = log_shapes[0], log_shapes[1]
    for start in range(first, last, BLOCK):
        stop = min(start + BLOCK, last)
        size = stop - start
        fill_monomials(variables, recipe, start, stop, monomials)
        offset_a, offset_b = offsets[0, start:stop], offsets[1, start:stop]
        for row in range(size):
            log_a[row], log_b[row] = offset_a[row], offset_b[row]
        add_weighted(monomials, weights, log_a[:size], log_b[:size])
        fill_log_pmf(y[start:stop], n[start:stop], log_shapes, out)
        value += _total(out[0, :size])
        add_products(monomials, out[1, :size], out[2, :size], gradient)
    return value, gradient
