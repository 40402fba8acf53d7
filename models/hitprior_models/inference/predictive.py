"""What a model says of rates and of counts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.errors import InputError
from hitprior_models.families.family import Family
from hitprior_models.inference.interpolated import mean_rate_by_draw
from hitprior_models.inference.regression import Regression
from hitprior_models.threads import map_slices


@dataclass(frozen=True)
class Quantity:
    """One number about the distribution of rates: its mean, a quantile, or the share above a threshold."""

    quantile: float | None = None
    exceeds: float | None = None

    def __post_init__(self) -> None:
        if self.quantile is not None and self.exceeds is not None:
            raise InputError("Give quantile or exceeds, not both.")
        for name, value in (("quantile", self.quantile), ("exceeds", self.exceeds)):
            if value is not None:
                require_fraction(name, value)

    @property
    def name(self) -> str:
        """The name of its column."""
        if self.quantile is not None:
            return "rate_quantile"
        return "hit_rate" if self.exceeds is None else "p_exceeds"

    def of(self, family: Family, values: FloatArray) -> FloatArray:
        """Return the quantity at these values (parameters × rows × draws), which may be overwritten."""
        if self.quantile is not None:
            return family.rate_quantile(values, self.quantile)
        if self.exceeds is not None:
            return family.share_above(values, self.exceeds)
        return mean_rate_by_draw(family, values)

    def is_quick(self, family: Family) -> bool:
        """Say whether it costs a few operations for each value, and not a search or an integral."""
        return self == Quantity() and (family.has_simple_mean or len(family.parameters) == 2)


def require_fraction(name: str, value: float) -> None:
    """Raise `InputError` unless ``value`` lies strictly between 0 and 1."""
    if not 0 < value < 1:
        raise InputError(f"{name} must lie between 0 and 1, such as 0.05 for 5%, not {value}.")


def interval_ends(prob: float) -> list[float]:
    """Return the two quantiles of an equal-tailed interval."""
    require_fraction("prob", prob)
    return [(1 - prob) / 2, (1 + prob) / 2]


def thin(draws: FloatArray, size: int) -> FloatArray:
    """Return at most this many of the draws, evenly spaced."""
    return draws[np.linspace(0, len(draws) - 1, min(size, len(draws))).astype(int)]


def replicate(regression: Regression, coefficients: FloatArray, seed: np.random.SeedSequence) -> IntArray:
    """Draw the hits of every row again."""
    return regression.family.simulate(
        regression.n, regression.design.values(coefficients), np.random.default_rng(seed)
    )


def replicated_summaries(
    regression: Regression, draws: FloatArray, seed: int | None, summarise: Callable[[IntArray], IntArray]
) -> IntArray:
    """Simulate a screen from each draw, and return one row for each: ``summarise`` of its rows' hits."""
    seeds = np.random.SeedSequence(seed).spawn(len(draws))

    def summary(draw: slice) -> IntArray:
        return summarise(replicate(regression, draws[draw.start], seeds[draw.start]))

    return np.array(list(map_slices(summary, len(draws), 1)))


def quantile_residuals(
    regression: Regression, coefficients: FloatArray, rng: np.random.Generator
) -> FloatArray:
    """Return each count's randomised place in its own distribution: uniform, if the model is right."""
    family = regression.family
    y = regression.y
    n = regression.n
    values = regression.design.values(coefficients)
    return np.minimum(
        family.cdf(y - 1, n, values) + rng.random(len(y)) * np.exp(family.log_pmf(y, n, values)), 1
    )
