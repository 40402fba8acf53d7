"""Turn labels and numeric readouts into outcomes."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitprior.screens import numbers
from hitprior.screens.formats.table import Block
from hitprior.screens.layout import Layout
from hitprior.screens.screen import OTHER
from hitprior.screens.wording import listed, quote, quoted
from hitprior_models import InputError

UNTESTED, UNKNOWN = 3, 4
THRESHOLD_ADVICE = "give a threshold with --active-above or --active-below"

_ACTIVE = ["1", "active", "hit", "true", "yes", "y", "positive", "probe", "chemical probe"]
_INACTIVE = ["0", "-0", "inactive", "not active", "non-active", "non-hit", "nonhit", "no hit", "false"]
_INACTIVE += ["no", "n", "negative"]
_OTHER = ["inconclusive", "unspecified", "undetermined", "ambiguous", "equivocal", "invalid", "failed"]
_EMPTY = dict.fromkeys(numbers.MISSING, UNTESTED)
_USUAL = (
    _EMPTY
    | dict.fromkeys(_ACTIVE, 1)
    | dict.fromkeys(_INACTIVE, 0)
    | dict.fromkeys(_OTHER, OTHER)
    | {"-1": -1}
)
_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:[.,]0*)?")


@dataclass(frozen=True, eq=False)
class Labels:
    """A column's outcomes, with `OTHER`, `UNTESTED` and `UNKNOWN` for the cells that are none."""

    block: Block
    column: str
    codes: NDArray[np.int8]
    # Of the cells that are not empty, the share that are outcomes in their own right.
    share_known: float

    def checked(self, layout: Layout, advice: str = "") -> NDArray[np.int8]:
        """Return the codes, unless a cell is unknown."""
        if not (unknown := self.codes == UNKNOWN).any():
            return self.codes
        row, cells = unknown.argmax(), self.block.text(self.column)
        found = Counter(cells.drop_null().to_pylist())
        opening = f"{self.block.at(row)}: {quote(cells[row])} in column {quote(self.column)}"
        if layout.has_threshold:
            raise InputError(
                f"{opening} is no readout. Mend the cell, or name the decimal mark with --decimal.{advice}"
            )
        counted = listed(f"{quote(label)} ({count:,})" for label, count in found.most_common())
        remedy = f"Name the labels with --active and --inactive, or, for readouts, {THRESHOLD_ADVICE}."
        if self.is_numbered_from_one():
            remedy = "Name the coding: for PubChem's, in which 1 is inactive, --active 2 --inactive 1."
        raise InputError(
            f"{opening} is no known outcome. In {len(cells):,} rows, the column holds {counted}. "
            f"{remedy}{advice}"
        )

    def is_numbered_from_one(self) -> bool:
        """Say whether the column could be in PubChem's codes: 1 inactive, 2 active, 3 inconclusive."""
        text, _ = self.block.distinct(self.column)
        found = set(numbers.folded(text).str.removesuffix(".0")) - {""} if len(text) < 20 else set()
        return {"1", "2"} <= found <= {"1", "2", "3"} and not self.column.lower().startswith(("n_", "num"))

    def has_few_labels(self) -> bool:
        """Say whether the cells are mostly outcomes, or a handful of labels as outcomes would be."""
        return self.share_known >= 0.5 or len(self.block.distinct(self.column)[0]) <= 8

    def has_unknown_words(self) -> bool:
        """Say whether any unknown cell is more than an unexpected number."""
        return bool((numbers.read(self.block, self.column, Layout()).odd & (self.codes == UNKNOWN)).any())


def read_labels(block: Block, column: str, layout: Layout, relations: str | None = None) -> Labels:
    """Read a column by the threshold, the user's labels or the usual ones, whichever the layout has."""
    text, rows = block.distinct(column)
    if layout.has_threshold:
        codes = _by_threshold(block, numbers.folded(text), rows, layout, relations)
        return Labels(block, column, codes, float((codes <= OTHER).sum() / max((codes != UNTESTED).sum(), 1)))
    words = _USUAL
    if layout.active:
        # The user's label may be one that otherwise marks an empty cell, such as "-".
        words = _EMPTY | {_plain(label): 1 for label in layout.active}
        words |= {_plain(label): 0 for label in layout.inactive}
    distinct = np.array([words.get(_plain(label or ""), UNKNOWN) for label in text.to_pylist()], np.int8)
    sizes = np.bincount(rows, minlength=len(distinct))
    share = sizes[distinct <= OTHER].sum() / max(sizes[distinct != UNTESTED].sum(), 1)
    if layout.active:
        distinct = np.where(distinct == UNKNOWN, OTHER, distinct).astype(np.int8)
    return Labels(block, column, distinct[rows], float(share))


def coding(layout: Layout) -> str:
    """Say how cells become outcomes."""
    if layout.active:
        return f"active is {quoted(layout.active)}; inactive is {quoted(layout.inactive)}"
    sides = [(layout.active_above, "above"), (layout.active_below, "below")]
    limits = [f"at or {side} {limit:g}" for limit, side in sides if limit is not None]
    return (
        "readouts, active " + " and ".join(limits)
        if limits
        else "1, -1 or active is a hit; 0 or inactive is none"
    )


def _plain(label: str) -> str:
    label = unicodedata.normalize("NFKC", label).replace("−", "-").strip().lower()
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(label)) else label


def _by_threshold(
    block: Block, cells: pd.Series, rows: np.ndarray, layout: Layout, relations: str | None
) -> NDArray[np.int8]:
    amounts = cells.str.replace(r"^[<>≤≥=~]+\s*|\s*%$", "", regex=True)
    readouts = numbers.parse(amounts, layout.decimal, block.table.semicolons)
    values, side = readouts.values[rows], _side(cells)[rows]
    if relations is not None:
        text, relation_rows = block.distinct(relations)
        side = np.where(side, side, _side(numbers.folded(text))[relation_rows])
    # A qualified readout such as >10 is a range, and has an outcome only if all of it has the same one.
    lowest = np.where(side < 0, -np.inf, np.where(side == 2, np.nextafter(values, np.inf), values))
    highest = np.where(side > 0, np.inf, np.where(side == -2, np.nextafter(values, -np.inf), values))
    codes, other_end = _outcomes(lowest, layout), _outcomes(highest, layout)
    codes[codes != other_end] = OTHER
    codes[np.isnan(values)] = UNTESTED
    codes[readouts.odd[rows]] = UNKNOWN
    codes[cells.isin(_OTHER).to_numpy()[rows]] = OTHER
    return codes


def _side(cells: pd.Series) -> NDArray[np.int8]:
    """Return 2 for >, 1 for >=, -1 for <=, -2 for <, and otherwise 0."""
    tests = [cells.str.match(f"'?({sign})").to_numpy() for sign in (">=|≥", ">", "<=|≤", "<")]
    return np.select(tests, [1, 2, -1, -2], 0).astype(np.int8)


def _outcomes(values: np.ndarray, layout: Layout) -> NDArray[np.int8]:
    codes = np.zeros(len(values), np.int8)
    if layout.active_above is not None:
        codes[values >= layout.active_above] = 1
    if layout.active_below is not None:
        codes[values <= layout.active_below] = 1 if layout.active_above is None else -1
    return codes
