"""The sizes of the effects in a screen's report."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from hitprior.effects.curves import Effects
from hitprior.evaluation.jackknife import Jackknife
from hitprior.fitting.result import Fit
from hitprior.model.levels import level_codes
from hitprior.screens.assays.offset_error import unlinked_groups
from hitprior.screens.binning import round_width
from hitprior.workflows.absent import Absent, attempt
from hitprior.workflows.curve_shapes import Stretch, stretches_of
from hitprior_models.arrays import FloatArray

_USUAL_STEPS = {"logp": 1.0, "fsp3": 0.1, "heavy_atoms": 5.0, "fmf": 0.1}
_MOST_LEVELS = 12
_NOTABLE_STEP = 1.05
_ALONG_THE_CURVE = (0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95)


@dataclass(frozen=True, eq=False)
class Ratio:
    """What a ``step`` in a number, or a ``level`` of a category in place of the usual one, does to the rate.

    ``bands`` is a row of `Fit.slope` or `Fit.contrast`. Where a curve is far from straight, ``extremes`` has
    the least and the greatest ratio along it, by the predictor's value.
    """

    predictor: str
    bands: pd.Series
    step: float | None = None
    level: str | None = None
    extremes: dict[float, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class EffectSizes:
    """The ratios, the curves and their shapes, and the mean rate of a model without predictors."""

    ratios: list[Ratio]
    curves: dict[str, pd.DataFrame]
    shapes: dict[str, list[Stretch]]
    mean: pd.Series | None


def effect_sizes(fit: Fit, over_assays: Jackknife | Absent, compounds: pd.DataFrame) -> EffectSizes:
    """Compute the effects, with the jackknife's band where there is one."""
    source = over_assays if isinstance(over_assays, Jackknife) else fit
    ratios = []
    for name in fit.spec.predictors:
        found = attempt(
            partial(_contrasts if name in fit.spec.levels else _slope, fit, source, compounds, name)
        )
        ratios += [] if isinstance(found, Absent) else found
    curves = {name: source.effect(name, average=True) for name in fit.spec.descriptors}
    shapes = {name: stretches_of(curve, compounds[name].to_numpy(float)) for name, curve in curves.items()}
    return EffectSizes(
        ratios, curves, shapes, None if fit.spec.predictors else fit.predict(pd.DataFrame(index=[0])).iloc[0]
    )


def _contrasts(fit: Fit, source: Effects, compounds: pd.DataFrame, name: str) -> list[Ratio]:
    usual, *others = fit.spec.levels[name][:_MOST_LEVELS]
    codes = pd.Series(level_codes(compounds[name], fit.spec.levels[name]), compounds.index)
    unlinked = unlinked_groups(compounds, codes, 0)
    return [
        Ratio(
            name,
            source.contrast(name, usual, level).iloc[0] * (np.nan if code in unlinked else 1),
            level=level,
        )
        for code, level in enumerate(others, 1)
    ]


def _slope(fit: Fit, source: Effects, compounds: pd.DataFrame, name: str) -> list[Ratio]:
    values = compounds[name].to_numpy(float)
    step = _USUAL_STEPS.get(name) or round_width(values)
    slope = source.slope(name, step=step).iloc[0]
    return [Ratio(name, slope, step, extremes=_extremes(fit, name, values, step, slope["ratio"]))]


def _extremes(fit: Fit, name: str, values: FloatArray, step: float, average: float) -> dict[float, float]:
    """Return the extreme slopes along the curve, if somewhere it is clearly far from the average."""
    places = np.quantile(values, _ALONG_THE_CURVE, method="nearest")
    slopes = {
        place: attempt(partial(fit.slope, name, step=step, at={name: place}, average=False))
        for place in places
    }
    reached = {place: slope.iloc[0] for place, slope in slopes.items() if not isinstance(slope, Absent)}
    local = pd.DataFrame(reached, index=["ratio", "lower", "upper"]).T
    clearly = (local["upper"] < average) | (local["lower"] > average)
    far = np.log(local["ratio"] / average).abs() > max(abs(np.log(average)) / 2, np.log(_NOTABLE_STEP))
    if not (clearly & far).any():
        return {}
    ends = sorted({local["ratio"].idxmin(), local["ratio"].idxmax()})
    return {place: local["ratio"][place] for place in ends}
