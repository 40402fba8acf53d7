"""Polynomials of many rows, with no design matrix.

Each monomial is an earlier one times one variable: ``recipe[term]`` holds that parent and that variable.
Making a block of monomials again, in cache, is faster than reading a stored design from memory.
``variables`` is variables × rows, and ``weights`` is 2 × terms, for ``log a`` and ``log b``.
"""

import numpy as np

from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.kernels.compiling import kernel, summing_kernel
from hitprior_models.kernels.pmf import fill_slopes

# The 35 monomials of this many rows fit the first-level cache.
_BLOCK = 128
_DOUBLES_IN_A_CACHE_LINE = 8


@kernel
def fill_monomials(variables: FloatArray, recipe: IntArray, start: int, stop: int, out: FloatArray) -> None:
    """Fill ``out`` (terms × at least ``stop - start``) with the monomials of these rows."""
    out[0] = 1.0
    for term in range(1, len(recipe)):
        monomial, parent, variable = out[term], out[recipe[term, 0]], variables[recipe[term, 1], start:stop]
        for row in range(len(variable)):
            monomial[row] = parent[row] * variable[row]


@kernel
def _scratch(n_lines: int) -> FloatArray:
    """Return lines × block of zeros, aligned so that no vector straddles two cache lines."""
    size = n_lines * _BLOCK
    memory = np.zeros(size + _DOUBLES_IN_A_CACHE_LINE)
    skipped = -(np.int64(memory.ctypes.data) // 8) % _DOUBLES_IN_A_CACHE_LINE
    return memory[skipped : skipped + size].reshape((n_lines, _BLOCK))


# Both sums take four terms in a pass over the rows, which halves their loads and stores.
@kernel
def _add_weighted(monomials: FloatArray, weights: FloatArray, log_a: FloatArray, log_b: FloatArray) -> None:
    n_in_fours = len(monomials) // 4 * 4
    for term in range(0, n_in_fours, 4):
        w, x, y, z = monomials[term], monomials[term + 1], monomials[term + 2], monomials[term + 3]
        aw, ax, ay, az = weights[0, term], weights[0, term + 1], weights[0, term + 2], weights[0, term + 3]
        bw, bx, by, bz = weights[1, term], weights[1, term + 1], weights[1, term + 2], weights[1, term + 3]
        for row in range(len(log_a)):
            log_a[row], log_b[row] = (
                log_a[row] + aw * w[row] + ax * x[row] + ay * y[row] + az * z[row],
                log_b[row] + bw * w[row] + bx * x[row] + by * y[row] + bz * z[row],
            )
    for term in range(n_in_fours, len(monomials)):
        w, aw, bw = monomials[term], weights[0, term], weights[1, term]
        for row in range(len(log_a)):
            log_a[row], log_b[row] = log_a[row] + aw * w[row], log_b[row] + bw * w[row]


@summing_kernel
def _add_products(monomials: FloatArray, slope_a: FloatArray, slope_b: FloatArray, out: FloatArray) -> None:
    n_in_fours = len(monomials) // 4 * 4
    for term in range(0, n_in_fours, 4):
        w, x, y, z = monomials[term], monomials[term + 1], monomials[term + 2], monomials[term + 3]
        aw = ax = ay = az = bw = bx = by = bz = 0.0
        for row in range(len(slope_a)):
            a, b = slope_a[row], slope_b[row]
            aw, ax, ay, az = aw + a * w[row], ax + a * x[row], ay + a * y[row], az + a * z[row]
            bw, bx, by, bz = bw + b * w[row], bx + b * x[row], by + b * y[row], bz + b * z[row]
        for step, (total_a, total_b) in enumerate(((aw, bw), (ax, bx), (ay, by), (az, bz))):
            out[0, term + step] += total_a
            out[1, term + step] += total_b
    for term in range(n_in_fours, len(monomials)):
        w, aw, bw = monomials[term], 0.0, 0.0
        for row in range(len(slope_a)):
            aw, bw = aw + slope_a[row] * w[row], bw + slope_b[row] * w[row]
        out[0, term] += aw
        out[1, term] += bw


@summing_kernel
def _total(values: FloatArray) -> float:
    total = 0.0
    for row in range(len(values)):
        total += values[row]
    return total


@kernel
def evaluate(variables: FloatArray, recipe: IntArray, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return both polynomials at every row."""
    n_rows = variables.shape[1]
    log_a, log_b = np.zeros(n_rows), np.zeros(n_rows)
    monomials = _scratch(len(recipe))
    for start in range(0, n_rows, _BLOCK):
        stop = min(start + _BLOCK, n_rows)
        fill_monomials(variables, recipe, start, stop, monomials)
        _add_weighted(monomials, weights, log_a[start:stop], log_b[start:stop])
    return log_a, log_b


@kernel
def pull_back(
    variables: FloatArray, recipe: IntArray, slope_a: FloatArray, slope_b: FloatArray
) -> FloatArray:
    """Turn derivatives in each row's log shapes into derivatives in the weights."""
    n_rows = variables.shape[1]
    gradient = np.zeros((2, len(recipe)))
    monomials = _scratch(len(recipe))
    for start in range(0, n_rows, _BLOCK):
        stop = min(start + _BLOCK, n_rows)
        fill_monomials(variables, recipe, start, stop, monomials)
        _add_products(monomials, slope_a[start:stop], slope_b[start:stop], gradient)
    return gradient


@kernel
def value_and_gradient(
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
    monomials, log_shapes, slopes = _scratch(len(recipe)), _scratch(2), _scratch(3)
    log_a, log_b = log_shapes[0], log_shapes[1]
    for start in range(first, last, _BLOCK):
        stop = min(start + _BLOCK, last)
        size = stop - start
        fill_monomials(variables, recipe, start, stop, monomials)
        offset_a, offset_b = offsets[0, start:stop], offsets[1, start:stop]
        for row in range(size):
            log_a[row], log_b[row] = offset_a[row], offset_b[row]
        _add_weighted(monomials, weights, log_a[:size], log_b[:size])
        fill_slopes(y[start:stop], n[start:stop], log_a, log_b, slopes)
        value += _total(slopes[0, :size])
        _add_products(monomials, slopes[1, :size], slopes[2, :size], gradient)
    return value, gradient
