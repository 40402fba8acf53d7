"""Interpolate a smooth function of two parameters over the small box that one row's draws fill."""

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.polynomial import chebyshev

from hitprior_models.arrays import BoolArray, FloatArray
from hitprior_models.kernels.compiling import kernel
from hitprior_models.kernels.elementary import horner

ORDER = 8
# The limit on the sum of the coefficients of the highest degree, which estimates the error.
_TOLERANCE = 1e-5
_NODES = chebyshev.chebpts1(ORDER)
_TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(_NODES, ORDER - 1))
# Highest power first.
_TO_POWERS = np.linalg.inv(np.vander(_NODES))


def boxes_of(values: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the centres and the half widths (2 × rows) of the boxes round 2 × rows × draws."""
    low, high = values.min(axis=2), values.max(axis=2)
    return (low + high) / 2, np.maximum((high - low) / 2, 1e-6)


def nodes_of(centres: FloatArray, half_widths: FloatArray) -> FloatArray:
    """Return the points (2 × rows × nodes) at which the function is needed."""
    grid = np.array([np.repeat(_NODES, ORDER), np.tile(_NODES, ORDER)])
    return centres[..., None] + half_widths[..., None] * grid[:, None]


def polynomials_through(heights: FloatArray) -> tuple[FloatArray, BoolArray]:
    """Return each row's polynomial through its nodes, and whether that is close to the function."""
    grids = heights.reshape(-1, ORDER, ORDER)
    series = np.abs(_TO_CHEBYSHEV @ grids @ _TO_CHEBYSHEV.T)
    highest = series[:, -1].sum(axis=1) + series[:, :, -1].sum(axis=1)
    return _TO_POWERS @ grids @ _TO_POWERS.T, highest < _TOLERANCE


@kernel
def fill_polynomials(
    polynomials: FloatArray, centres: FloatArray, half_widths: FloatArray, values: FloatArray, out: FloatArray
) -> None:
    """Fill ``out`` (rows × draws) with each row's polynomial at its draws."""
    across, along = np.empty(out.shape[1]), np.empty(out.shape[1])
    for row in range(len(out)):
        first, second, total = values[0, row], values[1, row], out[row]
        centre, scale = centres[:, row].copy(), 1 / half_widths[:, row]
        for draw in range(len(total)):
            across[draw] = (first[draw] - centre[0]) * scale[0]
        for draw in range(len(total)):
            along[draw] = (second[draw] - centre[1]) * scale[1]
        total[:] = 0.0
        for power in range(0, ORDER, 2):
            one = to_fixed_tuple(polynomials[row, power], ORDER)
            other = to_fixed_tuple(polynomials[row, power + 1], ORDER)
            for draw in range(len(total)):
                x, y = across[draw], along[draw]
                total[draw] = (total[draw] * x + horner(y, one)) * x + horner(y, other)
