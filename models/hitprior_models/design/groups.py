"""Varying intercepts: which level of each group a row belongs to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hitprior_models.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class Groups:
    """Each group's labels by its name, and groups × rows of level numbers. Level -1 has no effect.

    The effects of all levels are one vector, group after group.
    """

    labels: dict[str, tuple[str, ...]]
    codes: IntArray

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def owners(self) -> IntArray:
        """The number of each level's group."""
        return np.repeat(np.arange(len(self)), [len(labels) for labels in self.labels.values()])

    @cached_property
    def positions(self) -> IntArray:
        """Groups × rows: the place of each row's level among the effects."""
        return np.where(
            self.codes < 0, -1, self.codes + np.searchsorted(self.owners, np.arange(len(self)))[:, None]
        )

    @property
    def level_names(self) -> list[str]:
        """``group[label]`` for each effect."""
        return [f"{name}[{label}]" for name, labels in self.labels.items() for label in labels]

    def take(self, rows: BoolArray | slice) -> "Groups":
        """Return some of the rows."""
        return Groups(self.labels, self.codes[:, rows])

    def sum_by_row(self, effects: FloatArray, rows: slice = slice(None)) -> FloatArray:
        """Return the sum of each row's effects, given levels × any shape."""
        positions = self.positions[:, rows]
        found = effects[positions]
        found[positions < 0] = 0
        return found.sum(axis=0)

    def sum_by_level(self, values: FloatArray) -> FloatArray:
        """Return the sum of the rows' values in each level."""
        return np.bincount(self.positions.ravel(), np.tile(values, len(self)), len(self.owners))
