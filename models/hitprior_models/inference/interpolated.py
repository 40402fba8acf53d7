"""The log-pmf of many draws, from its values at a few points.

In a large screen a row's parameters vary little between draws, and a polynomial gives its log-pmf to about
1e-6. That costs a fraction of the beta's kernel, and a tenth of the logit-normal's. Any row whose polynomial
fails its check is computed exactly.
"""

from functools import lru_cache

import numpy as np

from hitprior_models.arrays import BoolArray, FloatArray
from hitprior_models.families.family import Family
from hitprior_models.kernels import chebyshev

FEWEST_DRAWS = 4 * chebyshev.ORDER**2
# The spacing of the centres of boxes, as a share of their half width.
_LATTICE_STEP = 0.5


def interpolated_log_pmf(family: Family, y: FloatArray, n: FloatArray, values: FloatArray) -> FloatArray:
    """Return `Family.log_pmf_by_draw` for a family of two parameters. ``values`` is overwritten."""
    # The draws of the location and of the second parameter are far less correlated than the parameters'.
    shear = family.location_weights[1] / family.location_weights[0]
    if shear:
        values[0] += shear * values[1]

    def exact(rows: slice | np.ndarray, points: FloatArray) -> FloatArray:
        points[0] -= shear * points[1]
        return family.log_pmf_by_draw(y[rows], n[rows], points)

    boxes = chebyshev.boxes_of(values)
    out = np.empty(values.shape[1:])
    polynomials, is_close = chebyshev.polynomials_through(exact(slice(None), chebyshev.nodes_of(*boxes)))
    chebyshev.fill_polynomials(polynomials, *boxes, values, out)
    if len(rough := np.flatnonzero(~is_close)):
        out[rough] = exact(rough, values.take(rough, axis=1))
    return out


def mean_rate_by_draw(family: Family, values: FloatArray) -> FloatArray:
    """Return `Family.mean_rate` of parameters × rows × draws, interpolated where each is an integral."""
    if family.has_simple_mean or len(values) != 2 or values.shape[2] < FEWEST_DRAWS or not values.size:
        return family.mean_rate(values)
    # The mean is one function for all rows, so boxes that are widened to fit a lattice share a polynomial.
    centres, half_widths = chebyshev.boxes_of(values)
    # Leave room for the centre to move by half a step, and round up to a power of √2.
    half_widths = 2 ** (np.ceil(2 * np.log2(half_widths / (1 - _LATTICE_STEP / 2))) / 2)
    steps = _LATTICE_STEP * half_widths
    centres = steps * np.round(centres / steps)
    boxes = np.concatenate([centres, half_widths]).T.tolist()
    polynomials, is_close = map(
        np.concatenate, zip(*(_log_mean_rate(family, *box) for box in boxes), strict=True)
    )
    out = np.empty(values.shape[1:])
    chebyshev.fill_polynomials(polynomials, centres, half_widths, values, out)
    if len(rough := np.flatnonzero(~is_close)):
        # A row's own box is narrower, and may still pass.
        ones = np.ones(len(rough))
        out[rough] = interpolated_log_pmf(family, ones, ones, values.take(rough, axis=1))
    return np.exp(out, out=out)


@lru_cache(maxsize=20_000)
def _log_mean_rate(family: Family, *box: float) -> tuple[FloatArray, BoolArray]:
    """Return the polynomial in one box, given by its two centres and two half widths, and its check."""
    nodes = chebyshev.nodes_of(*np.reshape(box, (2, 2, 1)))
    return chebyshev.polynomials_through(family.log_pmf_by_draw(np.ones(1), np.ones(1), nodes))
