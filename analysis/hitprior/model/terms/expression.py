"""Arithmetic on columns. An expression is data, and only the functions listed here are ever applied to it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from hitprior.model.encoded import Encoded
from hitprior.model.terms.structure_score import FINGERPRINT
from hitprior.model.terms.term import Term
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray

# A number, a column's name, or an operation's name followed by its arguments.
type Expression = float | str | tuple[Any, ...]

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "I": np.positive,
}
_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": np.power,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
}
_SIGNATURES = {(name, 1) for name in FUNCTIONS} | {(name, 2) for name in _OPERATORS}


@dataclass(frozen=True)
class Transformed(Term):
    """One column computed from others, such as ``I(logp**2)`` or ``log(psa)``."""

    kind = "expression"
    stored: ClassVar = {"label": "label", "expression": "expression"}
    label: str
    expression: Expression

    def __post_init__(self) -> None:
        if FINGERPRINT in self.predictors:
            raise InputError(
                "The fingerprint score enters on its own or in an interaction, not in an expression."
            )
        if not self.predictors:
            raise InputError(f"{self.label} uses no column.")

    def __str__(self) -> str:
        return self.label

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns in the expression."""
        return tuple(dict.fromkeys(_columns(self.expression)))

    @property
    def variable_names(self) -> list[str]:
        """The label."""
        return [self.label]

    def variables(self, rows: Encoded) -> FloatArray:
        """Return the expression's values, which must be finite."""
        with np.errstate(all="ignore"):
            values = _evaluate(self.expression, rows)
        if (bad := ~np.isfinite(values)).any():
            where = " and ".join(f"{name} is {rows.codes[name][bad.argmax()]:g}" for name in self.predictors)
            raise InputError(
                f"{self.label} is not a finite number in {bad.sum():,} of {len(bad):,} rows; in the first, "
                f"{where}."
            )
        return values[None]


@dataclass(frozen=True)
class Offset(Transformed):
    """An expression that is added to the linear predictor as it is."""

    kind = "offset"

    @property
    def variable_names(self) -> list[str]:
        """None."""
        return []

    def variables(self, rows: Encoded) -> FloatArray:
        """Return none."""
        return np.empty((0, len(rows)))

    def offset(self, rows: Encoded) -> FloatArray:
        """Return the expression's values."""
        return super().variables(rows)[0]


def _columns(expression: Expression) -> Iterator[str]:
    if isinstance(expression, str):
        yield expression
    elif isinstance(expression, tuple):
        operation, *arguments = expression
        if (operation, len(arguments)) not in _SIGNATURES:
            raise InputError(f"{operation!r} of {len(arguments)} arguments is not an operation of a formula.")
        for argument in arguments:
            yield from _columns(argument)


def _evaluate(expression: Expression, rows: Encoded) -> FloatArray:
    if isinstance(expression, tuple):
        operation, *arguments = expression
        return (FUNCTIONS | _OPERATORS)[operation](
            *(_evaluate(argument, rows) for argument in arguments)
        ).astype(float)
    return rows.codes[expression] if isinstance(expression, str) else np.array(expression, dtype=float)
