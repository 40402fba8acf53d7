"""Where the training compounds lie, and the rule that keeps a model from extrapolating."""

from collections.abc import Container
from dataclasses import dataclass, field

import numpy as np

from hitprior.model.encoded import Encoded
from hitprior_models.arrays import BoolArray
from hitprior_models.design.region import Region


@dataclass(frozen=True)
class Range:
    """One numeric predictor's training values.

    Attributes
    ----------
    lower, upper
        The 0.5% and 99.5% quantiles, over which effects are drawn. Wider for a predictor with few values.
    typical
        The median, unless that falls in a gap between clusters.
    least, greatest
        The values to which a new row is clamped.
    """

    lower: float
    typical: float
    upper: float
    least: float
    greatest: float


@dataclass(frozen=True)
class Domain:
    """Each numeric predictor's range, and the joint region of the descriptors of each polynomial."""

    ranges: dict[str, Range] = field(default_factory=dict)
    regions: dict[tuple[str, ...], Region] = field(default_factory=dict, compare=False)

    def __and__(self, other: "Domain") -> "Domain":
        """Return the domain of two terms together, in which a predictor has its narrower range."""
        both = sorted(
            [*self.ranges.items(), *other.ranges.items()], key=lambda item: item[1].least - item[1].greatest
        )
        return Domain(dict(both), self.regions | other.regions)

    def clamp(self, rows: Encoded, held: Container[str] = ()) -> tuple[Encoded, BoolArray]:
        """Return the rows moved into the domain, and which were inside it already.

        Predictors named in ``held`` are clamped to their range, but not drawn toward the centre.
        """
        moved = rows.assign(
            {
                name: np.clip(rows.codes[name], limits.least, limits.greatest)
                for name, limits in self.ranges.items()
            }
        )
        for names, region in self.regions.items():
            points = region.clamp(moved.matrix(names), np.array([name in held for name in names]))
            moved = moved.assign(dict(zip(names, points, strict=True)))
        return moved, (moved.matrix(list(self.ranges)) == rows.matrix(list(self.ranges))).all(axis=0)
