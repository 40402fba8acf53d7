"""What a model is made of, and how a table's columns become its variables."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from math import comb
from numbers import Integral
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from hitprior.hitrate.categories import as_numbers, level_codes
from hitprior.screens.wording import quoted
from hitprior_models import InputError, Prior
from hitprior_models.arrays import FloatArray

type Names = str | Sequence[str]
type Family = Literal["beta-binomial", "binomial"]

FINGERPRINT = "fingerprint"
MAX_DEGREE = 10
MAX_COEFFICIENTS = 2000


@dataclass(frozen=True)
class Specification:
    """A model, apart from its data.

    Attributes
    ----------
    offset
        Whether the model allows for the column ``assay_offset``, which multiplies the odds by its
        exponential.
    offset_shape
        Where it enters: it is taken from ``log b``, or, in a model of file format 1, added to ``log a``.
    levels
        The levels of each categorical covariate. The first, the most common, is the reference.
    """

    descriptors: tuple[str, ...]
    degree: int
    covariates: tuple[str, ...] = ()
    offset: bool = False
    prior: Prior | None = None
    family: Family = "beta-binomial"
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    offset_shape: Literal["log_a", "log_b"] = "log_b"

    def __post_init__(self) -> None:
        require_degree(self.degree)
        object.__setattr__(self, "degree", int(self.degree))
        if self.family not in get_args(Family.__value__):
            raise InputError(f'family must be "beta-binomial" or "binomial", not {self.family!r}.')
        if not isinstance(self.prior, Prior | None):
            raise InputError(f"prior must be an hp.Prior or None, not {self.prior!r}.")
        for name in self.predictors:
            if not isinstance(name, str):
                raise InputError(f"Columns are named by text, not by {name!r}. Rename the column.")
            if self.predictors.count(name) > 1:
                raise InputError(f'"{name}" is named twice among the descriptors and covariates.')
            if name == "n_active":
                raise InputError('"n_active" is what the model predicts, so it cannot be a predictor.')
        if self.n_parameters > MAX_COEFFICIENTS:
            raise InputError(
                f"{self.name} has {self.n_parameters:,} coefficients; the limit is {MAX_COEFFICIENTS:,}. "
                "Lower the degree, or use fewer descriptors or categories."
            )

    @property
    def predictors(self) -> tuple[str, ...]:
        """The descriptors, then the covariates."""
        return self.descriptors + self.covariates

    @property
    def binomial(self) -> bool:
        """Whether the beta layer is left out."""
        return self.family == "binomial"

    @property
    def name(self) -> str:
        """A short label, such as ``logp+fsp3, degree 2``."""
        parts = [f"{'+'.join(self.descriptors)}, degree {self.degree}"] if self.descriptors else ["intercept"]
        parts += [f"with {'+'.join(self.covariates)}"] if self.covariates else []
        return ", ".join(parts + (["binomial"] if self.binomial else []))

    @property
    def variable_names(self) -> list[str]:
        """The predictors, with a category spelled out as one variable for each level but the first."""
        return [
            variable
            for name in self.predictors
            for variable in (
                [f"{name}[{level}]" for level in self.levels[name][1:]] if name in self.levels else [name]
            )
        ]

    @property
    def n_parameters(self) -> int:
        """The number of coefficients."""
        return self.count_parameters(self.degree)

    def count_parameters(self, degree: int) -> int:
        """Return the number of coefficients that the model would have at this degree."""
        n_linear = len(self.variable_names) - len(self.descriptors)
        return (comb(len(self.descriptors) + degree, degree) + n_linear) * (1 if self.binomial else 2)

    def shape_offsets(self, assay_offset: FloatArray) -> FloatArray:
        """Return what the rows' assay offsets add to ``log a`` and to ``log b`` (2 × rows)."""
        zeros = np.zeros(len(assay_offset))
        return np.array([zeros, -assay_offset] if self.offset_shape == "log_b" else [assay_offset, zeros])

    def encode(self, table: pd.DataFrame) -> tuple[FloatArray, np.ndarray]:
        """Return predictors × rows, with a category as its level's number, and each row's status."""
        codes = np.empty((len(self.predictors), len(table)))
        # np.full would make a new string for every row.
        status = np.array(["ok"], dtype=object).repeat(len(table))
        for position, name in reversed(list(enumerate(self.predictors))):
            values = column(table, name)
            if name in self.levels:
                codes[position] = level_codes(values, self.levels[name])
                fault = f"{name} has a level that the model has not seen"
            else:
                codes[position] = as_numbers(values)
                fault = f"{name} is not a finite number"
            status[~np.isfinite(codes[position])] = fault
            status[values.isna().to_numpy()] = f"{name} is missing"
        return codes, status

    def code_of(self, name: str, value: Any) -> float:
        """Return one predictor's value as `encode` gives it."""
        if name not in self.predictors:
            raise InputError(
                f'"{name}" is not in this model, which has {quoted(self.predictors) or "no predictor"}.'
            )
        if name in self.levels:
            (code,) = level_codes(pd.Series([value]), self.levels[name])
            if np.isnan(code):
                raise InputError(
                    f'"{name}" has no level "{value}". Its levels are {quoted(self.levels[name])}.'
                )
            return code
        if not np.isfinite(number := pd.to_numeric(value, errors="coerce")):
            raise InputError(f'"{name}" needs a finite number, not {value!r}.')
        return float(number)

    def expand(self, codes: FloatArray) -> FloatArray:
        """Return the variables (variables × rows) of encoded predictors."""
        if not self.levels:
            return codes
        return np.vstack(
            [
                row == np.arange(1, len(self.levels[name]))[:, None] if name in self.levels else row
                for name, row in zip(self.predictors, codes, strict=True)
            ]
        ).astype(float)


def require_degree(degree: Any) -> None:
    """Raise `InputError` unless this can be a polynomial's degree."""
    if not isinstance(degree, Integral) or not 0 <= int(degree) <= MAX_DEGREE:
        raise InputError(f"degree must be a whole number from 0 to {MAX_DEGREE}, not {degree!r}.")


def as_names(names: Names) -> tuple[str, ...]:
    """Return one name or several as a tuple."""
    return (names,) if isinstance(names, str) else tuple(names)


def output_name(name: str, taken: Collection[str]) -> str:
    """Return a predictor's name in a table of results: ``input_<name>`` if a result has that name."""
    return f"input_{name}" if name in taken else name


def column(table: pd.DataFrame, name: str) -> pd.Series:
    """Return the one column of this name."""
    if name not in table.columns:
        raise InputError(f'The table has no column "{name}". It has {quoted(table.columns)}.')
    if isinstance(table[name], pd.DataFrame):
        raise InputError(f'The table has more than one column "{name}". Keep one.')
    return table[name]
