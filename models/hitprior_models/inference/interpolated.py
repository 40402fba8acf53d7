"""The log-pmf of many draws, from its values at a few points.

In a large screen a row's parameters vary little between draws, and a polynomial gives its log-pmf to about
1e-6. That costs a fraction of the beta's kernel, and a tenth of the logit-normal's. Any row whose polynomial
fails its check is computed exactly.
"""

import numpy as np

from hitprior_models.arrays import FloatArray
from hitprior_models.families.family import Family
from hitprior_models.kernels import chebyshev

_FEWEST_DRAWS = 4 * chebyshev.ORDER**2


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
    if family.has_simple_mean or len(values) != 2 or values.shape[2] < _FEWEST_DRAWS:
        return family.mean_rate(values)
    ones = np.ones(values.shape[1])
    return np.exp(interpolated_log_pmf(family, ones, ones, values))
