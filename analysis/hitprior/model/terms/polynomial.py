"""A full polynomial in some descriptors, cross terms included."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from hitprior.model.domain import Domain, Range
from hitprior.model.encoded import Encoded
from hitprior.model.levels import is_flag
from hitprior.model.terms.linear import Linear
from hitprior.model.terms.term import Term
from hitprior.screens.compounds import Compounds, column
from hitprior_models import InputError
from hitprior_models.arrays import IntArray
from hitprior_models.design.basis import Basis, polynomial_exponents
from hitprior_models.design.region import Region

MAX_DEGREE = 10


@dataclass(frozen=True)
class Polynomial(Term):
    """Every monomial of the descriptors up to a degree."""

    kind = "polynomial"
    stored: ClassVar = {"columns": "descriptors", "degree": "degree"}
    descriptors: tuple[str, ...]
    degree: int

    def __post_init__(self) -> None:
        require_degree(self.degree)
        object.__setattr__(self, "degree", int(self.degree))

    def __str__(self) -> str:
        return f"poly({', '.join(self.descriptors)}, degree={self.degree})"

    @property
    def predictors(self) -> tuple[str, ...]:
        """The descriptors."""
        return self.descriptors

    @property
    def n_columns(self) -> int:
        """The number of monomials."""
        return comb(len(self.descriptors) + self.degree, self.degree) - 1

    @property
    def exponents(self) -> IntArray:
        """The monomials in order of degree."""
        return polynomial_exponents(len(self.descriptors), self.degree)

    def learn(self, rows: Compounds) -> tuple[Term, ...]:
        """Take out any column of 0 and 1, which has no powers, as a category."""
        flags = [name for name in self.descriptors if is_flag(column(rows.compounds, name))]
        curved = Polynomial(tuple(name for name in self.descriptors if name not in flags), self.degree)
        return (curved, *(term for name in flags for term in Linear(name).learn(rows)))

    def domain(self, rows: Encoded, bases: Sequence[Basis]) -> Domain:
        """Return the bulk of the training compounds, since a polynomial swings widely beyond it."""
        if not self.descriptors:
            return Domain()
        values = rows.matrix(self.descriptors)
        basis = bases[0].leading(self.descriptors, self.exponents) or Basis.estimate(
            values, self.descriptors, self.exponents
        )
        region = Region.estimate(basis, values)
        ends = np.transpose([region.lower, region.centre, region.upper, region.lower, region.upper]).tolist()
        return Domain(
            {name: Range(*each) for name, each in zip(self.descriptors, ends, strict=True)},
            {self.descriptors: region},
        )


def require_degree(degree: Any) -> None:
    """Raise `InputError` unless this can be a polynomial's degree."""
    if not isinstance(degree, Integral) or not 0 <= int(degree) <= MAX_DEGREE:
        raise InputError(f"degree must be a whole number from 0 to {MAX_DEGREE}, not {degree!r}.")
