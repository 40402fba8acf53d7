"""What a user can say about the files of a screen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

from hitprior.runtime.advice import advice
from hitprior.runtime.outputs import PathLike
from hitprior_models import InputError


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How to read a screen, where the usual column names and outcome labels are not enough.

    Each field is also an option of the command line: ``smiles_column`` is ``--smiles-column``.

    Parameters
    ----------
    id_column, smiles_column
        The columns that identify a compound and give its structure.
    assay_column, outcome_column, concentration_column
        The columns of a long table.
    n_active_column, n_tested_column
        The columns of a table of counts.
    logp_column, ionisation_column
        Your own values, to use in place of the computed ones.
    assays
        The assays to read: columns of a wide table, or names in a long one. ``*`` matches any text.
        With a threshold, a wide table needs them.
    exclude
        Columns or names that are not assays. Such a column stays, as a property of the compounds.
    include
        Columns of outcomes that are assays, though they are unlike the others or named like flags.
    categories
        Columns whose values are labels, even if they look like numbers.
    structures
        A second file that gives each compound id its structure, and any other columns.
    active_above, active_below
        Thresholds for numeric readouts, both inclusive. With both, hits are signed +1 and -1.
    active, inactive
        The labels of the two outcomes, such as ``2`` and ``1`` for PubChem's codes. With both given,
        every other label is discarded and counted.
    discard
        Cells to discard and count, such as ``"insoluble"``, among labels or readouts.
    minus_one
        What -1 means: ``"untested"``, ``"inactive"``, or ``"hit"`` for a hit in the other direction.
    encoding
        The encoding of text files that are not UTF-8 or UTF-16, such as ``"cp1252"``.
    decimal
        The decimal mark, ``"."`` or ``","``. The other then separates thousands.
    sheet
        The sheet of a workbook.

    Examples
    --------
    >>> import pandas as pd
    >>> import hitprior as hp
    >>> table = pd.DataFrame({"Struktur": ["CCO", "CCN"], "kinase": [72.5, 3.1], "GPCR": [8.0, -4.2]})
    >>> layout = hp.Layout(smiles_column="Struktur", assays=["kinase", "GPCR"], active_above=50)
    >>> hp.read_screen(table, layout).assays
    ['GPCR', 'kinase']
    """

    id_column: str | None = None
    smiles_column: str | None = None
    assay_column: str | None = None
    outcome_column: str | None = None
    concentration_column: str | None = None
    n_active_column: str | None = None
    n_tested_column: str | None = None
    logp_column: str | None = None
    ionisation_column: str | None = None
    assays: Sequence[str] = ()
    exclude: Sequence[str] = ()
    include: Sequence[str] = ()
    categories: Sequence[str] = ()
    structures: PathLike | None = None
    active_above: float | None = None
    active_below: float | None = None
    active: Sequence[str] = ()
    inactive: Sequence[str] = ()
    discard: Sequence[str] = ()
    minus_one: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for name in ("assays", "exclude", "include", "categories", "active", "inactive", "discard"):
            given = getattr(self, name)
            values = [given] if isinstance(given, str | Real) else given
            object.__setattr__(self, name, tuple(str(value) for value in values))
        self._check_coding()
        if self.decimal not in (None, ".", ","):
            raise InputError(f'decimal must be "." or ",", not "{self.decimal}".')
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f'"{self.encoding}" is not an encoding. Try cp1252 or mac-roman.') from None

    @property
    def has_threshold(self) -> bool:
        """Whether outcomes come from numeric readouts."""
        return self.active_above is not None or self.active_below is not None

    def _check_coding(self) -> None:
        above, below = self.active_above, self.active_below
        for name, value in (("active_above", above), ("active_below", below)):
            if value is not None and not (isinstance(value, Real) and math.isfinite(value)):
                raise InputError(f"{name} must be a number, not {value!r}.")
        if above is not None and below is not None and below >= above:
            raise InputError(f"active_below ({below:g}) must be less than active_above ({above:g}).")
        if bool(self.active) != bool(self.inactive):
            raise InputError(
                advice("Name the labels of both outcomes, with {Layout.active} and {Layout.inactive}.")
            )
        if self.active and self.has_threshold:
            raise InputError(
                advice(
                    "Give either a threshold or the labels {Layout.active} and {Layout.inactive}, not both."
                )
            )
        if self.minus_one not in (None, "untested", "inactive", "hit"):
            raise InputError(f'minus_one must be "untested", "inactive" or "hit", not "{self.minus_one}".')
        if self.active and self.minus_one:
            raise InputError(
                advice(
                    "Give either {Layout.minus_one} or the labels {Layout.active} and {Layout.inactive}, "
                    "not both."
                )
            )
        if both := {label.casefold() for label in self.active} & {
            label.casefold() for label in self.inactive
        }:
            raise InputError(f'The label "{min(both)}" is named as both active and inactive.')
