"""Where the training compounds lie, and the rule that keeps polynomials from extrapolating."""

from dataclasses import dataclass

import numpy as np

from hitprior_models.arrays import BoolArray, FloatArray
from hitprior_models.design.basis import CHUNK_ROWS, Basis
from hitprior_models.threads import map_slices

_QUANTILES = (0.005, 0.5, 0.995)
_LEVERAGE_QUANTILE = 0.99
_STEPS_INWARD = 20
_BISECTIONS = 10
_FEW_VALUES = 12
_LEVERAGE_MARGIN = 2
_ENOUGH_COMPOUNDS = 10


@dataclass(frozen=True, eq=False)
class Region:
    """A polynomial's own basis, its descriptors' 0.5% and 99.5% quantiles, a centre, and a leverage limit."""

    basis: Basis
    lower: FloatArray
    upper: FloatArray
    centre: FloatArray
    leverage_limit: float

    @classmethod
    def estimate(cls, basis: Basis, descriptors: FloatArray) -> "Region":
        """Measure the training ``descriptors`` (descriptors × rows)."""
        lower, centre, upper = range_and_median(descriptors)
        leverages = leverage(basis, descriptors)
        # The margin keeps rounding from moving a row that ties with the limit.
        limit = float(np.quantile(leverages, _LEVERAGE_QUANTILE)) * (1 + 1e-8)
        if leverage(basis, centre[:, None])[0] > limit:
            # The medians fall in a gap between clusters: take the middle of the best-supported one.
            scaled = descriptors / basis.scale[:, None]
            distances = np.sum((scaled - scaled[:, [leverages.argmin()]]) ** 2, axis=0)
            centre = np.median(descriptors[:, distances <= np.quantile(distances, 0.1)], axis=1)
        centre = np.clip(centre, lower, upper)
        lower = lower.copy()
        upper = upper.copy()
        for row, values in enumerate(descriptors):
            # A rare value of a count, such as two alerts, is inside the data if enough compounds have it.
            if len(values) > _ENOUGH_COMPOUNDS and (lower[row] == upper[row] or _has_few_values(values)):
                least, greatest = np.sort(values)[[_ENOUGH_COMPOUNDS - 1, -_ENOUGH_COMPOUNDS]]
                lower[row], upper[row] = min(lower[row], least), max(upper[row], greatest)
                ends = np.repeat(centre[:, None], 2, axis=1)
                ends[row] = lower[row], upper[row]
                limit = max(limit, _LEVERAGE_MARGIN * leverage(basis, ends).max())
        return cls(basis, lower, upper, centre, limit)

    def clamp(self, descriptors: FloatArray, held: BoolArray) -> FloatArray:
        """Clamp each descriptor, then draw the point toward the centre until its leverage is ordinary.

        Descriptors marked in ``held`` are only clamped.
        """
        points = np.clip(descriptors, self.lower[:, None], self.upper[:, None])
        far = leverage(self.basis, points) > self.leverage_limit
        centre = np.where(held[:, None], points[:, far], self.centre[:, None])
        reach = points[:, far] - centre

        def is_outside(shares: FloatArray, rows: BoolArray) -> BoolArray:
            return leverage(self.basis, centre[:, rows] + shares[rows] * reach[:, rows]) > self.leverage_limit

        # Leverage need not fall steadily, so walk in to the first crossing before bisecting.
        shares, outside = np.ones(reach.shape[1]), np.ones(reach.shape[1], dtype=bool)
        for step in range(_STEPS_INWARD - 1, -1, -1):
            shares[outside] = step / _STEPS_INWARD
            outside[outside] = is_outside(shares, outside)
        for halving in range(1, _BISECTIONS + 1):
            trial = shares + 0.5**halving / _STEPS_INWARD
            shares = np.where(is_outside(trial, np.ones_like(outside)), shares, trial)
        points[:, far] = centre + shares * reach
        return points


def _has_few_values(values: FloatArray) -> bool:
    # The first rows are enough to rule out a continuous descriptor.
    return all(len(np.unique(part)) <= _FEW_VALUES for part in (values[:1000], values))


def range_and_median(values: FloatArray) -> FloatArray:
    """Return the lower end, the median and the upper end (3 × variables) of variables × rows."""
    # Sorting is vectorised, and beats the selection of several quantiles from unsorted values.
    return np.quantile(np.sort(values), _QUANTILES, axis=1, overwrite_input=True)


def leverage(basis: Basis, descriptors: FloatArray) -> FloatArray:
    """Return the sum of squares of each row's orthonormal polynomial terms."""
    variables = basis.standardise(descriptors)

    def squares(rows: slice) -> FloatArray:
        design = basis.design(variables, rows)
        return np.einsum("tr,tr->r", design, design)

    return np.concatenate([np.empty(0), *map_slices(squares, variables.shape[1], CHUNK_ROWS)])
