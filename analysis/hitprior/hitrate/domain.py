"""The range of a model's predictors, by name."""

from dataclasses import dataclass

import numpy as np

from hitprior.hitrate.terms import Specification
from hitprior_models.arrays import FloatArray
from hitprior_models.basis import Basis
from hitprior_models.domain import RANGE, Region


@dataclass(frozen=True)
class Domain:
    """Where the training compounds lie.

    Attributes
    ----------
    lower, median, upper
        Each numeric predictor's 0.5%, 50% and 99.5% quantiles.
    centre
        The point toward which outlying descriptors are drawn: the medians, unless those fall in a gap.
    leverage_limit
        The 99th percentile of the training compounds' leverage.
    """

    lower: dict[str, float]
    median: dict[str, float]
    upper: dict[str, float]
    centre: dict[str, float]
    leverage_limit: float

    @classmethod
    def estimate(cls, spec: Specification, basis: Basis, codes: FloatArray) -> "Domain":
        """Measure the encoded training rows."""
        region = Region.estimate(basis, codes[: len(spec.descriptors)])
        quantiles = {
            name: np.quantile(values, [RANGE[0], 0.5, RANGE[1]]).tolist()
            for name, values in zip(spec.predictors, codes, strict=True)
            if name not in spec.levels
        }
        lower, median, upper = (
            {name: values[which] for name, values in quantiles.items()} for which in range(3)
        )
        centre = dict(zip(spec.descriptors, region.centre.tolist(), strict=True))
        return cls(lower, median, upper, centre, region.leverage_limit)

    @property
    def region(self) -> Region:
        """The descriptors' part, as arrays."""
        lower, upper, centre = (
            np.array([by_name[name] for name in self.centre])
            for by_name in (self.lower, self.upper, self.centre)
        )
        return Region(lower, upper, centre, self.leverage_limit)
