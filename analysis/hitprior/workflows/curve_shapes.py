"""An effect curve as one or two stretches, each of which is flat, rises or falls."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from hitprior.screens.binning import round_width
from hitprior_models.arrays import FloatArray

# A stretch is flat if its rates stay within this factor.
_FLAT = 1.3
_SPAN = (0.02, 0.98)


@dataclass(frozen=True)
class Stretch:
    """The mean hit rate at two values of a descriptor. ``is_clear`` if they differ, beyond their bands."""

    start: float
    end: float
    first_rate: float
    last_rate: float
    is_flat: bool
    is_clear: bool

    @property
    def direction(self) -> int:
        """1 if it clearly rises, -1 if it clearly falls, and otherwise 0."""
        return int(np.sign(self.last_rate - self.first_rate)) if self.is_clear else 0


def stretches_of(curve: pd.DataFrame, values: FloatArray) -> list[Stretch]:
    """Cut a curve where it bends, between round values that span nearly all of the compounds."""
    x = curve.iloc[:, 0].to_numpy(float)
    step = round_width(values) / 2
    low, high = np.clip(np.quantile(values, _SPAN), x[0], x[-1])
    places = np.round(np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step, 10)
    places = places[places % 1 == 0] if (values % 1 == 0).all() else places
    places = places if len(places) > 1 else np.array([low, high])
    logs, lower, upper = (
        np.interp(places, x, np.log(curve[name])) for name in ("hit_rate", "lower", "upper")
    )

    def between(first: int, last: int) -> Stretch:
        is_flat = np.ptp(logs[first : last + 1]) < np.log(_FLAT)
        is_apart = lower[last] > upper[first] or upper[last] < lower[first]
        is_clear = is_apart and abs(logs[last] - logs[first]) >= np.log(_FLAT)
        return Stretch(
            places[first], places[last], np.exp(logs[first]), np.exp(logs[last]), is_flat, is_clear
        )

    def error(knots: list[int]) -> float:
        return float(np.sum((np.interp(places, places[knots], logs[knots]) - logs) ** 2))

    end = len(places) - 1
    knots = min(([0, bend, end] for bend in range(2, end - 1)), key=error, default=[0, end])
    parts = [between(*ends) for ends in pairwise(knots)]
    # A straight curve that is cut near one end has a short stretch, which would pass for a flat one.
    bends = np.abs(np.interp(places, places[[0, end]], logs[[0, end]]) - logs).max() > np.log(_FLAT) / 2
    return parts if bends and any(part.direction for part in parts) else [between(0, end)]
