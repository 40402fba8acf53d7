"""The imagined compounds at which an effect is computed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hitprior.hitrate.prediction import placed
from hitprior_models import InputError
from hitprior_models.arrays import BoolArray, FloatArray
from hitprior_models.predictive import Quantity
from hitprior_models.regression import shape_coefficients
from hitprior_models.threads import map_slices

if TYPE_CHECKING:
    from hitprior.hitrate.fitted import Fit

type Held = Mapping[str, float | str] | None

_VALUES_IN_A_CHUNK = 2**18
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

    fit: "Fit"
    at: Mapping[str, Any]
    average: bool
    quantity: Quantity

    @property
    def draws(self) -> FloatArray:
        """The draws to use: fewer where each costs more."""
        if self.quantity == Quantity():
            return self.fit.thinned(1000 if self.average else 4000)
        return self.fit.thinned(400 if self.average else 1000)

    def grid(self, name: str, size: int) -> list[Any]:
        """Return a category's levels, or evenly spaced values over a predictor's range."""
        self.fit.spec.code_of(name, self.fit.typical.get(name))
        if name in self.fit.spec.levels:
            return list(self.fit.spec.levels[name])
        return np.linspace(self.fit.domain.lower[name], self.fit.domain.upper[name], size).tolist()

    def supported_grid(self, name: str, size: int) -> list[Any]:
        """Return `grid` over just the stretch where the data reach."""
        fine = self.grid(name, _FINE_STEPS)
        inside = [
            value
            for value, reached in zip(fine, self.inside(pd.DataFrame({name: fine})), strict=True)
            if reached
        ]
        return (
            inside
            if not inside or name in self.fit.spec.levels
            else np.linspace(inside[0], inside[-1], size).tolist()
        )

    def inside(self, points: pd.DataFrame) -> BoolArray:
        """Say of each point whether the training data reach it."""
        return placed(self.fit, self._set(self._typical(), points))[1]

    def variables(self, points: pd.DataFrame, least_points: int = 1) -> FloatArray:
        """Return variables × points × background compounds, standardised and moved into the domain."""
        budget = 100_000 if self.quantity == Quantity() else 4_000
        n_rows = max(budget // max(len(points), least_points), _LEAST_ROWS)
        background = self._compounds(n_rows) if self.average else self._typical()
        variables, _ = placed(self.fit, self._set(background, points), (*self.at, *points.columns))
        return variables.reshape(len(variables), len(points), background.shape[1])

    def evaluate(self, variables: FloatArray, parameters: FloatArray, logarithm: bool = False) -> FloatArray:
        """Return parameter sets × points: the quantity, or its logarithm, averaged over the background."""
        basis, (n_variables, n_points, n_rows) = self.fit.basis, variables.shape
        design = basis.design(np.ascontiguousarray(variables.reshape(n_variables, n_points * n_rows)))
        coefficients = shape_coefficients(parameters, basis.n_terms)

        def averaged(sets: slice) -> FloatArray:
            values = self.quantity.of(coefficients[sets, 0] @ design, coefficients[sets, 1] @ design)
            values = np.log(np.maximum(values, 1e-300)) if logarithm else values
            return values.reshape(-1, n_points, n_rows).mean(axis=2)

        return np.vstack(
            list(map_slices(averaged, len(parameters), max(_VALUES_IN_A_CHUNK // design.shape[1], 8)))
        )

    def _typical(self) -> FloatArray:
        codes = [self.fit.spec.code_of(name, value) for name, value in self.fit.typical.items()]
        return np.array(codes, dtype=float).reshape(-1, 1)

    def _compounds(self, n_rows: int) -> FloatArray:
        """Return training compounds spaced evenly by fitted rate, whose average is close to that of all."""
        codes = self.fit.training_codes()
        if codes.shape[1] <= n_rows:
            return codes
        order = np.argsort(np.subtract(*self.fit.regression().log_shapes(self.fit.estimate)), kind="stable")
        return codes[:, order[((np.arange(n_rows) + 0.5) * len(order) / n_rows).astype(int)]]

    def _set(self, background: FloatArray, points: pd.DataFrame) -> FloatArray:
        spec, n_rows = self.fit.spec, background.shape[1]
        codes = np.tile(background, len(points))
        settings: dict[str, Sequence[Any]] = {name: [value] * len(points) for name, value in self.at.items()}
        for name in points.columns:
            if name in settings:
                raise InputError(f'"{name}" is the predictor that varies, so at= cannot hold it.')
            settings[name] = points[name].tolist()
        for name, values in settings.items():
            numbers = [spec.code_of(name, value) for value in values]
            codes[spec.predictors.index(name)] = np.repeat(numbers, n_rows)
        return codes
