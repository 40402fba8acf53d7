"""Varying intercepts."""

from dataclasses import dataclass

import numpy as np

from hitprior.model.encoded import Encoded
from hitprior.model.levels import labels_of
from hitprior.model.terms.linear import Category
from hitprior.model.terms.term import Term
from hitprior.screens.compounds import Compounds, column
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray

NEW_LEVEL, AVERAGE_LEVEL = "(new)", "(average)"
MAX_LEVELS = 5000


@dataclass(frozen=True)
class Group(Category):
    """An effect for each label, drawn from a normal distribution whose standard deviation is learned.

    One more level, which no training row has, stands for every label that the model has not seen. Its
    posterior is that normal distribution, so predictions integrate over it.
    """

    kind = "group"

    def __str__(self) -> str:
        return f"(1 | {self.name})"

    @property
    def variable_names(self) -> list[str]:
        """None: the levels' effects are not columns of the basis."""
        return []

    @property
    def special_codes(self) -> dict[str, int]:
        """The codes of a new level, and of the average one, whose effect is 0."""
        return {NEW_LEVEL: len(self.labels), AVERAGE_LEVEL: -1}

    def learn(self, rows: Compounds) -> tuple[Term, ...]:
        """Find the labels."""
        values = column(rows.compounds, self.name)
        if values.isna().any():
            raise InputError(f'"{self.name}" is missing in {values.isna().sum():,} rows. Give them a label.')
        if len(labels := labels_of(values)) > MAX_LEVELS:
            raise InputError(
                f"{self} has {len(labels):,} levels; the limit is {MAX_LEVELS:,}. Give the rare ones one "
                "label."
            )
        return (Group(self.name, labels),)

    def encode(self, rows: Compounds) -> dict[str, FloatArray]:
        """Return the position of each row's label. A missing or unknown one is the new level."""
        codes = super().encode(rows)[self.name]
        is_average = rows.compounds[self.name].isin([AVERAGE_LEVEL])
        return {self.name: np.where(np.isnan(codes), np.where(is_average, -1, len(self.labels)), codes)}

    def variables(self, rows: Encoded) -> FloatArray:
        """Return none."""
        return np.empty((0, len(rows)))
