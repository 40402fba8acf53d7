"""Polynomials of many rows, with no design matrix.

Each monomial is an earlier one times one variable: ``recipe[term]`` holds that parent and that variable.
Making a block of monomials again, in cache, is faster than reading a stored design from memory.
``variables`` is variables × rows, and ``weights`` is 2 × terms, for ``log a`` and ``log b``.
"""

import numpy as np

from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.kernels.compiling import kernel, summing_kernel
from hitprior_models.kernels.pmf import fill_slopes

_BLOCK = 256


@kernel
def fill_monomials(variables: FloatArray, recipe: IntArray, start: int, stop: int, out: FloatArray) -> None:
    """Fill ``out`` (terms × at least ``stop - start``) with the monomials of these rows."""
    out[0] = 1.0
    for term in range(1, len(recipe)):
        monomial, parent, variable = out[term], out[recipe[term, 0]], variables[recipe[term, 1], start:stop]
        for row in range(len(variable)):
            monomial[row] = parent[row] * variable[row]


@kernel
def _add_weighted(monomials: FloatArray, weights: FloatArray, log_a: FloatArray, log_b: FloatArray) -> None:
    for term in range(len(monomials)):
        monomial, weight_a, weight_b = monomials[term], weights[0, term], weights[1, term]
        for row in range(len(log_a)):
            log_a[row] += weight_a * monomial[row]
            log_b[row] += weight_b * monomial[row]


@summing_kernel
def _add_products(monomials: FloatArray, slope_a: FloatArray, slope_b: FloatArray, out: FloatArray) -> None:
    for term in range(len(monomials)):
        monomial, total_a, total_b = monomials[term], 0.0, 0.0
        for row in range(len(slope_a)):
            total_a += monomial[row] * slope_a[row]
            total_b += monomial[row] * slope_b[row]
        out[0, term] += total_a
        out[1, term] += total_b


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
    monomials = np.empty((len(recipe), _BLOCK))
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
    monomials = np.empty((len(recipe), _BLOCK))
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
    offset: FloatArray,
    first: int,
    last: int,
) -> tuple[float, FloatArray]:
    """Return the log-likelihood of rows ``first`` to ``last`` and its gradient, in one pass."""
    value = 0.0
    gradient = np.zeros((2, len(recipe)))
    monomials = np.empty((len(recipe), _BLOCK))
    log_a, log_b, slopes = np.empty(_BLOCK), np.empty(_BLOCK), np.empty((3, _BLOCK))
    for start in range(first, last, _BLOCK):
        stop = min(start + _BLOCK, last)
        size = stop - start
        fill_monomials(variables, recipe, start, stop, monomials)
        offsets = offset[start:stop]
        for row in range(size):
            log_a[row], log_b[row] = offsets[row], 0.0
        _add_weighted(monomials, weights, log_a[:size], log_b[:size])
        fill_slopes(y[start:stop], n[start:stop], log_a, log_b, slopes)
        value += _total(slopes[0, :size])
        _add_products(monomials, slopes[1, :size], slopes[2, :size], gradient)
    return value, gradient
