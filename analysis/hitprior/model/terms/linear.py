"""A column that enters linearly: a number, or a category with a coefficient for each level but one."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from pandas.api.types import is_numeric_dtype

from hitprior.model.encoded import Encoded
from hitprior.model.levels import is_flag, labels_of, level_codes
from hitprior.model.terms.term import Term
from hitprior.screens.compounds import Compounds, column
from hitprior_models.arrays import FloatArray


@dataclass(frozen=True)
class Linear(Term):
    """A number. It becomes a `Category` if its column holds text, or only 0 and 1."""

    kind = "linear"
    stored: ClassVar = {"column": "name"}
    name: str

    @property
    def predictors(self) -> tuple[str, ...]:
        """The column."""
        return (self.name,)

    def learn(self, rows: Compounds) -> tuple[Term, ...]:
        """Find out whether the column is a category."""
        values = column(rows.compounds, self.name)
        return (
            (self,) if is_numeric_dtype(values) and not is_flag(values) else Category(self.name).learn(rows)
        )


@dataclass(frozen=True)
class Category(Linear):
    """A column of labels. The first, the most common, is the reference."""

    kind = "category"
    stored: ClassVar = {"column": "name", "levels": "labels"}
    labels: tuple[str, ...] = ()

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """The labels, by the column's name."""
        return {self.name: self.labels}

    @property
    def variable_names(self) -> list[str]:
        """``name[label]`` for each label but the first."""
        return [f"{self.name}[{label}]" for label in self.labels[1:]]

    def learn(self, rows: Compounds) -> tuple[Term, ...]:
        """Find the labels."""
        return (replace(self, labels=labels_of(column(rows.compounds, self.name))),)

    def encode(self, rows: Compounds) -> dict[str, FloatArray]:
        """Return the position of each row's label."""
        return {self.name: level_codes(column(rows.compounds, self.name), self.labels)}

    def variables(self, rows: Encoded) -> FloatArray:
        """Return an indicator of each label but the first."""
        return (rows.codes[self.name] == np.arange(1, len(self.labels))[:, None]).astype(float)
