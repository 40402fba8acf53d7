"""One score that sums several terms, with weights that were learned beforehand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from hitprior.model.encoded import Encoded
from hitprior.model.terms.term import Record, Term, term_from_record
from hitprior_models.arrays import FloatArray, IntArray

SCORE = "score"


@dataclass(frozen=True)
class WeightedSum(Term):
    """A polynomial in ``weights @ the summands' variables - centre``."""

    kind = "weighted_sum"
    stored: ClassVar = {"weights": "weights", "centre": "centre", "degree": "degree"}
    summands: tuple[Term, ...]
    weights: tuple[float, ...] = ()
    centre: float = 0.0
    degree: int = 1

    def __str__(self) -> str:
        return f"score({', '.join(self.predictors)})"

    @property
    def parts(self) -> tuple[Term, ...]:
        """The summands."""
        return self.summands

    @property
    def predictors(self) -> tuple[str, ...]:
        """Those of the summands."""
        return tuple(name for summand in self.summands for name in summand.predictors)

    @property
    def variable_names(self) -> list[str]:
        """The score."""
        return [SCORE]

    @property
    def n_columns(self) -> int:
        """One for each power."""
        return self.degree

    @property
    def exponents(self) -> IntArray:
        """The powers."""
        return np.arange(1, self.degree + 1)[:, None]

    def map_parts(self, change: Callable[[Term], Sequence[Term]]) -> Sequence[Term]:
        """Return the sum of what the summands become."""
        return [replace(self, summands=tuple(new for summand in self.summands for new in change(summand)))]

    def variables(self, rows: Encoded) -> FloatArray:
        """Return the score."""
        values = np.concatenate([summand.variables(rows) for summand in self.summands])
        # A running sum adds in one order whatever the number of rows; a matrix product does not.
        return np.cumsum(np.array(self.weights)[:, None] * values, axis=0)[-1:] - self.centre

    def to_record(self) -> Record:
        """Store the summands too."""
        return super().to_record() | {"summands": [summand.to_record() for summand in self.summands]}

    @classmethod
    def from_record(cls, record: Record) -> Term:
        """Read the summands too."""
        summands = tuple(map(term_from_record, record["summands"]))
        return cls(summands, tuple(record["weights"]), record["centre"], record["degree"])
