"""The product of two or more terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from hitprior.model.encoded import Encoded
from hitprior.model.terms.term import Record, Term, term_from_record
from hitprior_models.arrays import FloatArray
from hitprior_models.design.basis import monomial_names


@dataclass(frozen=True)
class Interaction(Term):
    """Every product of one column from each factor.

    As in R, a category keeps its first level where ``all_levels`` says so: where the model lacks the
    interaction of the other factors, which would stand for that level.
    """

    kind = "interaction"
    factors: tuple[Term, ...]
    all_levels: tuple[bool, ...]

    def __str__(self) -> str:
        return ":".join(map(str, self.factors))

    @property
    def parts(self) -> tuple[Term, ...]:
        """The factors."""
        return self.factors

    @property
    def predictors(self) -> tuple[str, ...]:
        """Those of the factors."""
        return tuple(dict.fromkeys(name for factor in self.factors for name in factor.predictors))

    @property
    def n_columns(self) -> int:
        """The number of products."""
        sizes = (factor.n_columns + whole for factor, whole in zip(self.factors, self._whole, strict=True))
        return prod(sizes) - all(self._whole)

    @property
    def variable_names(self) -> list[str]:
        """The factors' names of their columns, joined by colons."""
        names = [
            [f"{name}[{labels[0]}]" for name, labels in factor.levels.items() if whole]
            + monomial_names(factor.variable_names, factor.exponents)
            for factor, whole in zip(self.factors, self._whole, strict=True)
        ]
        return list(map(":".join, product(*names)))[all(self._whole) :]

    def map_parts(self, change: Callable[[Term], Sequence[Term]]) -> Sequence[Term]:
        """Return the interactions of what the factors become."""
        return [Interaction(factors, self.all_levels) for factors in product(*map(change, self.factors))]

    def variables(self, rows: Encoded) -> FloatArray:
        """Return the products."""
        products = np.ones((1, len(rows)))
        for factor, whole in zip(self.factors, self._whole, strict=True):
            values = factor.variables(rows)
            columns = [
                np.prod(values[powers > 0] ** powers[powers > 0, None], axis=0) for powers in factor.exponents
            ]
            columns = [1 - values.sum(axis=0), *columns] if whole else columns
            products = (products[:, None] * np.reshape(columns, (len(columns), len(rows)))).reshape(
                len(products) * len(columns), len(rows)
            )
        return products[int(all(self._whole)) :]

    def to_record(self) -> Record:
        """Store the factors."""
        return super().to_record() | {
            "factors": [factor.to_record() for factor in self.factors],
            "all_levels": self.all_levels,
        }

    @classmethod
    def from_record(cls, record: Record) -> Term:
        """Read the factors."""
        return cls(tuple(map(term_from_record, record["factors"])), tuple(record["all_levels"]))

    @property
    def _whole(self) -> list[bool]:
        """Which factors have a column for their first level. If all do, the first product is left out."""
        return [
            wanted and any(factor.levels.values())
            for factor, wanted in zip(self.factors, self.all_levels, strict=True)
        ]
