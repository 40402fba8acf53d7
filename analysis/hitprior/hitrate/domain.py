"""The range of a model's predictors, by name."""

from dataclasses import dataclass
from math import ceil, floor

import numpy as np

from hitprior.hitrate.terms import FINGERPRINT, Specification
from hitprior_models.arrays import FloatArray
from hitprior_models.basis import Basis
from hitprior_models.domain import Region, range_and_median


@dataclass(frozen=True)
class Domain:
    """Where the training compounds lie.

    Attributes
    ----------
    lower, median, upper
        Each numeric predictor's 0.5%, 50% and 99.5% quantiles. The ends are wider for a descriptor with few
        values.
    centre
        The point toward which outlying descriptors are drawn: the medians, unless those fall in a gap.
    leverage_limit
        The 99th percentile of the training compounds' leverage.
    limits
        The least and the greatest training value of each numeric covariate.
    """

    lower: dict[str, float]
    median: dict[str, float]
    upper: dict[str, float]
    centre: dict[str, float]
    leverage_limit: float
    limits: dict[str, list[float]]

    @classmethod
    def estimate(cls, spec: Specification, basis: Basis, codes: FloatArray) -> "Domain":
        """Measure the encoded training rows."""
        quantiles, n_descriptors = range_and_median(codes), len(spec.descriptors)
        region = Region.estimate(basis, codes[:n_descriptors], quantiles[:, :n_descriptors])
        quantiles[[0, 2], :n_descriptors] = region.lower, region.upper
        lower, median, upper = (
            {name: value for name, value in zip(spec.predictors, row, strict=True) if name not in spec.levels}
            for row in quantiles.tolist()
        )
        centre = dict(zip(spec.descriptors, region.centre.tolist(), strict=True))
        limits = {
            name: [float(values.min()), float(values.max())]
            for name, values in zip(spec.covariates, codes[n_descriptors:], strict=True)
            if name not in spec.levels
        }
        for name in limits:
            if lower[name] == upper[name]:
                lower[name], upper[name] = limits[name]
        if FINGERPRINT in limits:
            # An exact score would show that the one structure that has it was among the training compounds.
            for quantile in (lower, median, upper):
                quantile[FINGERPRINT] = round(quantile[FINGERPRINT], 2)
            least, greatest = limits[FINGERPRINT]
            limits[FINGERPRINT] = [floor(100 * least) / 100, ceil(100 * greatest) / 100]
        return cls(lower, median, upper, centre, region.leverage_limit, limits)

    @property
    def region(self) -> Region:
        """The descriptors' part, as arrays."""
        lower, upper, centre = (
            np.array([by_name[name] for name in self.centre])
            for by_name in (self.lower, self.upper, self.centre)
        )
        return Region(lower, upper, centre, self.leverage_limit)
