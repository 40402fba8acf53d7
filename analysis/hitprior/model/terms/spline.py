"""A natural cubic spline."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import ClassVar

import numpy as np
from scipy.interpolate import CubicSpline

from hitprior.model.encoded import Encoded
from hitprior.model.terms.term import Term
from hitprior.screens.compounds import Compounds
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray

MAX_DEGREES_OF_FREEDOM = 50


@dataclass(frozen=True)
class Spline(Term):
    """The span of R's ``ns(x, df)``: knots at evenly spaced quantiles, from the least value to the greatest.

    Each column is the natural spline that is 1 at one knot and 0 at the others, so a coefficient is the
    height of the curve at its knot, above that at the first.
    """

    kind = "spline"
    stored: ClassVar = {"column": "name", "df": "df", "knots": "knots"}
    name: str
    df: int
    knots: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.df, Integral) or not 1 <= self.df <= MAX_DEGREES_OF_FREEDOM:
            raise InputError(
                f"A spline has 1 to {MAX_DEGREES_OF_FREEDOM} degrees of freedom, not {self.df!r}."
            )

    def __str__(self) -> str:
        return f"spline({self.name}, {self.df})"

    @property
    def predictors(self) -> tuple[str, ...]:
        """The column."""
        return (self.name,)

    @property
    def variable_names(self) -> list[str]:
        """``spline(x)[knot]`` for each knot but the first, with enough digits to tell them apart."""
        knots = self.knots or range(self.df + 1)
        digits = next(
            digits for digits in range(3, 18) if len({f"{knot:.{digits}g}" for knot in knots}) == len(knots)
        )
        return [f"spline({self.name})[{knot:.{digits}g}]" for knot in knots[1:]]

    def learn(self, rows: Compounds) -> tuple[Term, ...]:
        """Place the knots."""
        values = self.encode(rows)[self.name]
        if not np.isfinite(values).all():
            return (self,)  # Training names the row.
        knots = np.quantile(values, np.linspace(0, 1, self.df + 1))
        if (np.diff(knots) <= 0).any():
            raise InputError(
                f'{self}: "{self.name}" has too many equal values for {self.df + 1} distinct knots. '
                "Use fewer degrees of freedom, or make it a category with C()."
            )
        return (replace(self, knots=tuple(knots.tolist())),)

    def variables(self, rows: Encoded) -> FloatArray:
        """Return the cardinal splines."""
        return CubicSpline(self.knots, np.eye(self.df + 1)[:, 1:], bc_type="natural")(rows.codes[self.name]).T
