"""What every term provides. The defaults are those of one numeric column that enters linearly."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from hitprior.model.domain import Domain, Range
from hitprior.model.encoded import Encoded
from hitprior.model.levels import as_numbers
from hitprior.screens.compounds import Compounds, column
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.design.basis import Basis
from hitprior_models.design.region import range_and_median

type Record = dict[str, Any]

TERMS: dict[str, type["Term"]] = {}


@dataclass(frozen=True)
class Term(ABC):
    """A part of a linear predictor: a frozen value, which `learn` turns into one that knows its data.

    Attributes
    ----------
    kind, stored
        What model files call the term; and their name for each attribute that they hold.
    features
        What it needs computed from the structures.
    uses_outcomes
        Whether `learn` looks at the hits. Such a term has no count of parameters, and so the model no BIC.
    """

    kind: ClassVar[str]
    stored: ClassVar[dict[str, str]] = {}
    features: ClassVar[tuple[str, ...]] = ()
    uses_outcomes: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        TERMS[cls.kind] = cls

    def __str__(self) -> str:
        return " + ".join(self.predictors)

    @property
    @abstractmethod
    def predictors(self) -> tuple[str, ...]:
        """The columns that it reads, which effects can vary."""

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """The levels of each of its categorical predictors."""
        return {}

    @property
    def variable_names(self) -> list[str]:
        """A name for each row of `variables`."""
        return list(self.predictors)

    @property
    def n_columns(self) -> int:
        """The number of coefficients."""
        return len(self.variable_names)

    @property
    def exponents(self) -> IntArray:
        """Columns × variables: each column as a monomial. Its degree sets the width of its prior."""
        return np.eye(self.n_columns, dtype=np.int64)

    @property
    def parts(self) -> tuple["Term", ...]:
        """The simple terms that it is made of, which learn, encode and set limits."""
        return (self,)

    def map_parts(self, change: Callable[["Term"], Sequence["Term"]]) -> Sequence["Term"]:
        """Return what the term becomes when each part is replaced by any number of others."""
        return change(self)

    def learn(self, rows: Compounds) -> tuple["Term", ...]:
        """Return the term, or the terms that it stands for, with what they need to know of these rows."""
        return (self,)

    def encode(self, rows: Compounds) -> dict[str, FloatArray]:
        """Return each predictor's values as numbers, NaN where one is unusable."""
        return {name: as_numbers(column(rows.compounds, name)).to_numpy(float) for name in self.predictors}

    def variables(self, rows: Encoded) -> FloatArray:
        """Return variables × rows."""
        return rows.matrix(self.predictors)

    def offset(self, rows: Encoded) -> FloatArray | float:
        """Return what it adds to the linear predictor without a coefficient."""
        return 0.0

    def domain(self, rows: Encoded, bases: Sequence[Basis]) -> Domain:
        """Return the limits of prediction, given the training rows: their least and greatest values."""
        ranges = {}
        for name in self.predictors:
            if name not in self.levels:
                least, greatest = float(rows.codes[name].min()), float(rows.codes[name].max())
                lower, median, upper = range_and_median(rows.matrix([name]))[:, 0].tolist()
                if lower == upper:
                    lower, upper = least, greatest
                ranges[name] = Range(lower, median, upper, least, greatest)
        return Domain(ranges)

    def to_record(self) -> Record:
        """Return the term as plain values and arrays, for the model file."""
        return {
            "kind": self.kind,
            **{name: getattr(self, attribute) for name, attribute in self.stored.items()},
        }

    @classmethod
    def from_record(cls, record: Record) -> "Term":
        """Return the term that `to_record` stored."""
        return cls(**{attribute: freeze(record[name]) for name, attribute in cls.stored.items()})


def term_from_record(record: Record) -> Term:
    """Return the term of the kind that a record names."""
    if record["kind"] not in TERMS:
        raise InputError(f'it has a term of the kind "{record["kind"]}", which is not defined here')
    return TERMS[record["kind"]].from_record(record)


def freeze(value: Any) -> Any:
    """Return what JSON gave, with tuples for its lists."""
    return tuple(map(freeze, value)) if isinstance(value, list) else value
