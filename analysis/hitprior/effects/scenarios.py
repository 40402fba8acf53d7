"""The hypothetical compounds at which an effect is computed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from hitprior.model.encoded import Encoded
from hitprior.model.fitted import FittedModel
from hitprior.model.levels import level_codes
from hitprior.runtime.text import quoted
from hitprior_models import InputError
from hitprior_models.arrays import BoolArray, FloatArray, IntArray
from hitprior_models.inference.loo import rows_in_a_chunk
from hitprior_models.inference.predictive import Quantity
from hitprior_models.threads import map_slices

type FixedValues = Mapping[str, float | str] | None
type Statistic = Callable[[FloatArray], FloatArray]

_LEAST_ROWS = 100
_FINE_STEPS = 201


@dataclass(frozen=True, eq=False)
class Scenario:
    """What the other predictors are, and what is asked of the rate.

    Attributes
    ----------
    at
        Predictors held at given values.
    average
        Average over the training compounds' other predictors, in place of holding them at typical values.
    """

    fit: FittedModel
    at: Mapping[str, Any]
    average: bool
    quantity: Quantity

    @property
    def draws(self) -> FloatArray:
        """The draws to use: fewer where each costs more."""
        if self.quantity.is_quick(self.fit.family):
            return self.fit.thinned(1000 if self.average else 4000)
        return self.fit.thinned(400 if self.average else 1000)

    def grid(self, name: str, size: int) -> list[Any]:
        """Return a category's levels, or evenly spaced values over a predictor's range."""
        self._require_predictor(name)
        if name in self.fit.spec.levels:
            return list(self.fit.spec.levels[name])
        limits = self.fit.domain.ranges[name]
        return np.linspace(limits.lower, limits.upper, size).tolist()

    def supported_grid(self, name: str, size: int) -> list[Any]:
        """Return `grid` over just the stretch where the data reach."""
        fine = self.grid(name, _FINE_STEPS)
        inside = list(compress(fine, self.inside(pd.DataFrame({name: fine}))))
        if not inside or name in self.fit.spec.levels:
            return inside
        return np.linspace(inside[0], inside[-1], size).tolist()

    def inside(self, points: pd.DataFrame) -> BoolArray:
        """Say of each point whether the training data reach it."""
        return self.fit.domain.clamp(self._set(self._typical(), points))[1]

    def rows(self, points: pd.DataFrame, least_points: int = 1) -> Encoded:
        """Return the background compounds at each point in turn, moved into the domain."""
        budget = 100_000 if self.quantity.is_quick(self.fit.family) else 4_000
        n_rows = max(budget // max(len(points), least_points), _LEAST_ROWS)
        background = self._compounds(n_rows) if self.average else self._typical()
        return self.fit.domain.clamp(self._set(background, points), (*self.at, *points.columns))[0]

    def statistic(self, rows: Encoded, n_points: int, logarithm: bool = False) -> Statistic:
        """Return the function from draws to draws × points: the quantity, averaged over the background."""
        design = self.fit.design(rows)
        n_background = len(rows) // n_points

        def evaluate(draws: FloatArray) -> FloatArray:
            weights = design.monomial_weights(draws)
            totals = np.zeros((n_points, len(draws)))

            def sums(chunk: slice) -> tuple[IntArray, FloatArray]:
                values = self.quantity.of(self.fit.family, design.values_by_draw(weights, chunk))
                points, starts = np.unique(
                    np.arange(chunk.start, chunk.stop) // n_background, return_index=True
                )
                return points, np.add.reduceat(
                    np.log(np.maximum(values, 1e-300)) if logarithm else values, starts
                )

            for points, part in map_slices(sums, len(rows), rows_in_a_chunk(len(draws))):
                totals[points] += part
            return totals.T / n_background

        return evaluate

    def _typical(self) -> Encoded:
        return Encoded(
            {name: np.array([self._code(name, value)]) for name, value in self.fit.typical.items()},
            np.zeros(1),
        )

    def _compounds(self, n_rows: int) -> Encoded:
        """Return training compounds spaced evenly by fitted rate, whose average is close to that of all."""
        rows = self.fit.training_rows()
        if len(rows) <= n_rows:
            return rows
        locations = np.dot(self.fit.family.location_weights, self.fit.design(rows).values(self.fit.estimate))
        order = np.argsort(locations, kind="stable")
        return rows.take(order[((np.arange(n_rows) + 0.5) * len(order) / n_rows).astype(int)])

    def _set(self, background: Encoded, points: pd.DataFrame) -> Encoded:
        settings = {name: [value] * len(points) for name, value in self.at.items()}
        for name in points.columns:
            if name in settings:
                raise InputError(f'"{name}" is the predictor that varies, so at= cannot hold it.')
            settings[name] = points[name].tolist()
        codes = {
            name: np.repeat([self._code(name, value) for value in values], len(background))
            for name, values in settings.items()
        }
        return background.take(np.tile(np.arange(len(background)), len(points))).assign(codes)

    def _require_predictor(self, name: str) -> None:
        if name not in (predictors := self.fit.spec.predictors):
            raise InputError(
                f'"{name}" is not in this model, which has {quoted(predictors) or "no predictor"}.'
            )

    def _code(self, name: str, value: Any) -> float:
        self._require_predictor(name)
        levels = self.fit.spec.levels
        if name in levels:
            (code,) = level_codes(pd.Series([value]), levels[name])
            if name in self.fit.spec.groups and np.isnan(code):
                code = self.fit.spec.groups[name].special_codes.get(value, code)
            if np.isnan(code):
                raise InputError(f'"{name}" has no level "{value}". Its levels are {quoted(levels[name])}.')
            return code
        if not np.isfinite(number := pd.to_numeric(value, errors="coerce")):
            raise InputError(f'"{name}" needs a finite number, not {value!r}.')
        return float(number)
