"""Read numbers as people write them, and refuse those that could be read in two ways."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from hitprior.io.formats.table import Block
from hitprior.io.layout import Layout
from hitprior.runtime.advice import answer
from hitprior.runtime.text import quote
from hitprior_models import InputError
from hitprior_models.arrays import BoolArray, FloatArray, IntArray

MISSING = [
    *("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "nd", "n.d.", "nt"),
    *("n.t.", "not tested", "untested", "not determined", "-", "--", "–", "—", "."),
    *("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
]
DECIMAL_QUESTION = (
    " has a mark that may set off decimals or thousands."
    + answer("If the decimal mark is a point", decimal=".")
    + answer("If it is a comma", decimal=",")
)

_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?"
_GROUPED = r"[+-]?[1-9]\d{{0,2}}([{0}]\d{{3}})+([{1}]\d*)?"
_MICROMOLAR = {"": 1, "um": 1, "μm": 1, "pm": 1e-6, "nm": 1e-3, "mm": 1e3, "m": 1e6}
_PREFIXES = {"n": 1e-3, "u": 1, "μ": 1, "mc": 1, "m": 1e3, "": 1e6}
_MICROGRAMS_PER_ML = {
    f"{prefix}g/{volume}": scale / millilitres
    for prefix, scale in _PREFIXES.items()
    for volume, millilitres in (("ml", 1), ("l", 1e3))
} | {"ppm": 1}


@dataclass(frozen=True, eq=False)
class Numbers:
    """Cells as numbers. ``odd`` marks those that are neither a number nor missing; both are NaN."""

    values: FloatArray
    odd: BoolArray
    ambiguous: bool = False


def normalise_text(text: pa.Array) -> pd.Series:
    """Return cells in lower case and plain characters, with missing ones empty."""
    cells = pd.Series(text, dtype="str").fillna("")
    if not cells.str.isascii().all():
        cells = cells.str.normalize("NFKC").str.replace("−", "-")
    cells = cells.str.lower()
    return cells.mask(cells.isin(MISSING), "")


def parse(cells: pd.Series, decimal: str | None, semicolons: bool) -> Numbers:
    """Read normalised cells. Unless the decimal mark is given, the commas among them decide it."""
    ambiguous = False
    with_comma = cells[cells.str.fullmatch(r"[+-]?[\d. ']*,[\d,.]*(e[+-]?\d+)?")]
    if decimal is None and len(with_comma):
        if with_comma.str.contains(r",.*[.,]").any():
            decimal = "."
        # Spreadsheets separate by semicolons where the comma is the decimal mark.
        elif semicolons or not with_comma.str.fullmatch(_GROUPED.format(",", ".")).all():
            decimal = ","
        else:
            ambiguous = True
    if decimal is not None or cells.str.contains(r"\d[ ']\d").any():
        marks = {".": ", '", ",": ". '", None: " '"}[decimal]
        grouped = cells.str.fullmatch(_GROUPED.format(marks, decimal or "."))
        cells = cells.mask(grouped, cells.str.replace(f"[{marks}]", "", regex=True))
    if decimal == ",":
        cells = cells.str.replace(".", "?").str.replace(",", ".")
    number = cells.str.fullmatch(_NUMBER)
    values = pa.array(cells.where(number)).cast(pa.float64()).to_numpy(zero_copy_only=False)
    finite = np.isfinite(values)
    return Numbers(np.where(finite, values, np.nan), ~finite & (cells != "").to_numpy(), ambiguous)


def read(block: Block, column: str, layout: Layout) -> Numbers:
    """Read a column, row by row."""
    cells = block.cells[column]
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        values = cells.to_numpy().astype(float)
        return Numbers(np.where(np.isinf(values), np.nan, values), np.isinf(values))
    text, rows = block.distinct(column)
    numbers = parse(normalise_text(text), layout.decimal, block.table.semicolons)
    return Numbers(numbers.values[rows], numbers.odd[rows], numbers.ambiguous)


def parse_readouts(block: Block, cells: pd.Series, layout: Layout) -> Numbers:
    """Read normalised cells without their qualifiers and percent signs."""
    amounts = cells.str.replace(r"^[<>≤≥=~]+\s*|\s*%$", "", regex=True)
    return parse(amounts, layout.decimal, block.table.semicolons)


def require_numbers(block: Block, column: str, numbers: Numbers, remedy: str = "") -> FloatArray:
    """Return the values, unless a cell is not a number."""
    if not numbers.odd.any():
        return numbers.values
    row = numbers.odd.argmax()
    found = f"{block.at(row)}: {column} is {quote(block.text(column)[row])}"
    if numbers.ambiguous and "," in str(block.text(column)[row]):
        raise InputError(f"{found}, which" + DECIMAL_QUESTION)
    raise InputError(f"{found}, which is not a number. Fix the cell or leave it empty." + remedy)


def read_counts(block: Block, column: str, layout: Layout) -> FloatArray:
    """Read a column of whole numbers. An empty cell is NaN."""
    if layout.decimal is None and pa.types.is_string(block.cells[column].type):
        text, rows = block.distinct(column)
        marked = (cells := normalise_text(text)).str.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}")
        # A count is whole, so the comma of 1,311 can only set off thousands.
        if not block.table.semicolons and cells[marked].str.contains(r",\d*[1-9]").any():
            layout = replace(layout, decimal=".")
        elif (unclear := marked.to_numpy()[rows]).any():
            row = unclear.argmax()
            raise InputError(
                f"{block.at(row)}: {column} is {quote(text[rows[row]])}, which" + DECIMAL_QUESTION
            )
    return require_numbers(block, column, read(block, column, layout))


def read_concentrations(
    block: Block, roles: Mapping[str, str], layout: Layout, assays: np.ndarray | None = None
) -> FloatArray:
    """Read concentrations as µM or µg/mL, by the units in the cells or in a column of their own."""
    column = roles["concentration"]
    remedy = "" if layout.concentration_column else answer("To ignore concentrations", exclude=[column])
    text, rows = block.distinct(column)
    scales = _MICROMOLAR | _MICROGRAMS_PER_ML
    amounts, units = normalise_text(text).str.extract(rf"(?s)^(.*?)\s*({'|'.join(scales)})$").T.to_numpy()
    numbers = parse(pd.Series(amounts, dtype="str"), layout.decimal, block.table.semicolons)
    values = require_numbers(
        block, column, Numbers(numbers.values[rows], numbers.odd[rows], numbers.ambiguous), remedy
    )
    if "concentration unit" in roles and not units.any():
        text, rows = block.distinct(roles["concentration unit"])
        units = normalise_text(text).to_numpy()
    by_mass, molar = (
        np.isin(units, [*filter(None, kind)])[rows] for kind in (_MICROGRAMS_PER_ML, _MICROMOLAR)
    )
    if by_mass.any() and molar.any() and (assays is None or np.isin(assays[by_mass], assays[molar]).any()):
        raise InputError(
            f"{block.table.name}: {quote(column)} has both molar and mass units in one assay, which cannot "
            f"be compared. Convert them to one kind." + remedy
        )
    return values * np.array([scales.get(unit, 1) for unit in units])[rows]


def narrow_to_integers(values: FloatArray) -> FloatArray | IntArray:
    """Return whole numbers as integers, so that every format gives a column the same type."""
    return values.astype(np.int64) if ((values % 1 == 0) & (np.abs(values) < 2**53)).all() else values
