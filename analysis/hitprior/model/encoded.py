"""Rows as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hitprior_models.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class Encoded:
    """Each predictor's values, with a category as its level's number, and each row's assay offset."""

    codes: dict[str, FloatArray]
    assay_offset: FloatArray

    def __len__(self) -> int:
        return len(self.assay_offset)

    def take(self, rows: IntArray | BoolArray) -> "Encoded":
        """Return some of the rows, in an average assay."""
        return Encoded({name: values[rows] for name, values in self.codes.items()}, np.zeros(len(self))[rows])

    def assign(self, codes: Mapping[str, FloatArray]) -> "Encoded":
        """Return the rows with some predictors replaced."""
        return Encoded({**self.codes, **codes}, self.assay_offset)

    def matrix(self, names: Sequence[str]) -> FloatArray:
        """Return these predictors × rows."""
        return np.array([self.codes[name] for name in names], dtype=float).reshape(len(names), len(self))
