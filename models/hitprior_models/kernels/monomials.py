"""Polynomials of many rows, with no design matrix.

Each monomial is an earlier one times one variable: ``recipe[term]`` holds that parent and that variable.
Making a block of monomials again, in cache, is faster than reading a stored design from memory.
``variables`` is variables × rows, and ``weights`` is 2 × terms: polynomials go in pairs.
"""

import numpy as np

from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.kernels.compiling import kernel, summing_kernel

# The 35 monomials of this many rows fit the first-level cache.
BLOCK = 128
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
def scratch(n_lines: int) -> FloatArray:
    """Return lines × block of zeros, aligned so that no vector straddles two cache lines."""
    size = n_lines * BLOCK
    memory = np.zeros(size + _DOUBLES_IN_A_CACHE_LINE)
    skipped = -(np.int64(memory.ctypes.data) // 8) % _DOUBLES_IN_A_CACHE_LINE
    return memory[skipped : skipped + size].reshape((n_lines, BLOCK))


# Both sums take four terms in a pass over the rows, which halves their loads and stores.
@kernel
def add_weighted(monomials: FloatArray, weights: FloatArray, one: FloatArray, other: FloatArray) -> None:
    """Add the two polynomials of a block to ``one`` and ``other``."""
    n_in_fours = len(monomials) // 4 * 4
    for term in range(0, n_in_fours, 4):
        w, x, y, z = monomials[term], monomials[term + 1], monomials[term + 2], monomials[term + 3]
        aw, ax, ay, az = weights[0, term], weights[0, term + 1], weights[0, term + 2], weights[0, term + 3]
        bw, bx, by, bz = weights[1, term], weights[1, term + 1], weights[1, term + 2], weights[1, term + 3]
        for row in range(len(one)):
            one[row], other[row] = (
                one[row] + aw * w[row] + ax * x[row] + ay * y[row] + az * z[row],
                other[row] + bw * w[row] + bx * x[row] + by * y[row] + bz * z[row],
            )
    for term in range(n_in_fours, len(monomials)):
        w, aw, bw = monomials[term], weights[0, term], weights[1, term]
        for row in range(len(one)):
            one[row], other[row] = one[row] + aw * w[row], other[row] + bw * w[row]


@summing_kernel
def add_products(monomials: FloatArray, d_one: FloatArray, d_other: FloatArray, out: FloatArray) -> None:
    """Add a block's part of the gradient in the weights to ``out``."""
    n_in_fours = len(monomials) // 4 * 4
    for term in range(0, n_in_fours, 4):
        w, x, y, z = monomials[term], monomials[term + 1], monomials[term + 2], monomials[term + 3]
        aw = ax = ay = az = bw = bx = by = bz = 0.0
        for row in range(len(d_one)):
            a, b = d_one[row], d_other[row]
            aw, ax, ay, az = aw + a * w[row], ax + a * x[row], ay + a * y[row], az + a * z[row]
            bw, bx, by, bz = bw + b * w[row], bx + b * x[row], by + b * y[row], bz + b * z[row]
        for step, (total_a, total_b) in enumerate(((aw, bw), (ax, bx), (ay, by), (az, bz))):
            out[0, term + step] += total_a
            out[1, term + step] += total_b
    for term in range(n_in_fours, len(monomials)):
        w, aw, bw = monomials[term], 0.0, 0.0
        for row in range(len(d_one)):
            aw, bw = aw + d_one[row] * w[row], bw + d_other[row] * w[row]
        out[0, term] += aw
        out[1, term] += bw


@kernel
def evaluate(
    variables: FloatArray, recipe: IntArray, weights: FloatArray, first: int, last: int
) -> FloatArray:
    """Return both polynomials (2 × rows) at rows ``first`` to ``last``."""
    values, monomials = np.zeros((2, last - first)), scratch(len(recipe))
    for start in range(0, last - first, BLOCK):
        stop = min(start + BLOCK, last - first)
        fill_monomials(variables, recipe, first + start, first + stop, monomials)
        add_weighted(monomials, weights, values[0, start:stop], values[1, start:stop])
    return values


@kernel
def pull_back(variables: FloatArray, recipe: IntArray, derivatives: FloatArray, first: int) -> FloatArray:
    """Turn derivatives in the polynomials' values (2 × rows, from ``first`` on) into those in the weights."""
    gradient, monomials = np.zeros((2, len(recipe))), scratch(len(recipe))
    for start in range(0, derivatives.shape[1], BLOCK):
        stop = min(start + BLOCK, derivatives.shape[1])
        fill_monomials(variables, recipe, first + start, first + stop, monomials)
        add_products(monomials, derivatives[0, start:stop], derivatives[1, start:stop], gradient)
    return gradient
