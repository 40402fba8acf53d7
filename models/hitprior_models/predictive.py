"""What a model says of rates and of counts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincc, betaincinv, expit

from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.errors import InputError
from hitprior_models.likelihood import below, draw_counts, log_pmf, shapes
from hitprior_models.regression import Regression
from hitprior_models.threads import map_slices

# Past this a + b, the beta is a spike to within 0.1% at any usual rate, and SciPy's functions of it crawl.
_LOG_SPIKE = np.log(1e9)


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

    def of(self, log_a: FloatArray, log_b: FloatArray) -> FloatArray:
        """Return the quantity for each pair of log shapes."""
        if self.quantile is not None:
            return betaincinv(*_moderate_shapes(log_a, log_b), self.quantile)
        return expit(log_a - log_b) if self.exceeds is None else share_above(log_a, log_b, self.exceeds)


def require_fraction(name: str, value: float) -> None:
    """Raise `InputError` unless ``value`` lies strictly between 0 and 1."""
    if not 0 < value < 1:
        raise InputError(f"{name} must lie between 0 and 1 (0.9 is 90%), not {value}.")


def interval_ends(prob: float) -> list[float]:
    """Return the two quantiles of an equal-tailed interval."""
    require_fraction("prob", prob)
    return [(1 - prob) / 2, (1 + prob) / 2]


def thinned(draws: FloatArray, size: int) -> FloatArray:
    """Return at most this many of the draws, evenly spaced."""
    return draws[np.linspace(0, len(draws) - 1, min(size, len(draws))).astype(int)]


def share_above(log_a: FloatArray, log_b: FloatArray, rate: float | FloatArray) -> FloatArray:
    """Return the share of compounds whose rate exceeds ``rate``."""
    return betaincc(*_moderate_shapes(log_a, log_b), rate)


def replicate(regression: Regression, parameters: FloatArray, seed: np.random.SeedSequence) -> IntArray:
    """Draw the hits of every row again."""
    return draw_counts(regression.n, *regression.log_shapes(parameters), np.random.default_rng(seed))


def replicated_summaries(
    regression: Regression, draws: FloatArray, seed: int | None, summarise: Callable[[IntArray], IntArray]
) -> IntArray:
    """Simulate a screen from each draw, and return one row for each: ``summarise`` of its rows' hits."""
    seeds = np.random.SeedSequence(seed).spawn(len(draws))

    def summary(draw: slice) -> IntArray:
        return summarise(replicate(regression, draws[draw.start], seeds[draw.start]))

    return np.array(list(map_slices(summary, len(draws), 1)))


def quantile_residuals(
    regression: Regression, parameters: FloatArray, rng: np.random.Generator
) -> FloatArray:
    """Return each count's randomised place in its own distribution: uniform, if the model is right."""
    row = (regression.y, regression.n, *regression.log_shapes(parameters))
    return np.minimum(below(*row) + rng.random(regression.n_rows) * np.exp(log_pmf(*row)), 1.0)


def _moderate_shapes(log_a: FloatArray, log_b: FloatArray) -> tuple[FloatArray, FloatArray]:
    excess = np.maximum(np.logaddexp(log_a, log_b) - _LOG_SPIKE, 0)
    return shapes(log_a - excess, log_b - excess)
