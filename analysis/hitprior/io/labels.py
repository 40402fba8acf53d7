"""Turn labels and numeric readouts into outcomes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitprior.io import numbers
from hitprior.io.formats.table import Block
from hitprior.io.layout import Layout
from hitprior.runtime.advice import advice, answer
from hitprior.runtime.text import listed, quote, quoted
from hitprior_models import InputError

# Beside the outcomes -1, 0 and 1, OTHER is a label such as "inconclusive".
OTHER = 2
# UNCLEAR is a -1 whose meaning the user has not given.
UNCLEAR, UNTESTED, UNKNOWN = -2, 3, 4
THRESHOLD_ADVICE = advice("give a threshold with {Layout.active_above} or {Layout.active_below}.")

_WORDS = (
    dict.fromkeys(numbers.MISSING, UNTESTED)
    | dict.fromkeys(["active", "hit", "positive", "probe", "chemical probe"], 1)
    | dict.fromkeys(["inactive", "not active", "non-active", "non-hit", "nonhit", "no hit", "negative"], 0)
    | dict.fromkeys(["inconclusive", "unspecified", "undetermined", "ambiguous", "equivocal"], OTHER)
    | dict.fromkeys(["invalid", "failed"], OTHER)
)
# Labels that serve for any flag as well as for outcomes.
FLAG_LABELS = {
    "0 and 1": {"1": 1, "0": 0, "-0": 0, "-1": UNCLEAR},
    "yes and no": {"yes": 1, "y": 1, "no": 0, "n": 0},
    "true and false": {"true": 1, "false": 0},
}
_USUAL = _WORDS | {label: code for labels in FLAG_LABELS.values() for label, code in labels.items()}
_MINUS_ONE = {"hit": -1, "untested": UNTESTED, "inactive": 0, None: UNCLEAR}
_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:[.,]0*)?")
_MARKED_NUMBER = re.compile(r"[<>≤≥=~+\-−\s]*\d+([.,]\d+)+\s*%?")
_MOST_LISTED = 20


@dataclass(frozen=True, eq=False)
class Labels:
    """A column's outcomes, with `OTHER`, `UNCLEAR`, `UNTESTED` and `UNKNOWN` for the cells that are none."""

    block: Block
    column: str
    codes: NDArray[np.int8]
    # Of the cells that are not empty, the share that are outcomes in their own right.
    share_known: float
    # The distinct labels, in lower case. Readouts have none.
    cells: frozenset[str] = frozenset()

    def is_numbered_from_one(self) -> bool:
        """Say whether the column could be in PubChem's codes: 1 inactive, 2 active, 3 inconclusive."""
        return {"1", "2"} <= self.cells <= {"1", "2", "3"}

    def is_count(self) -> bool:
        """Say whether the column counts something, such as rings."""
        return {"0", "1", "2", "3"} <= self.cells and all(map(str.isdigit, self.cells))

    def unknown(self) -> list[str]:
        """Return the distinct cells that are not outcomes."""
        return self.block.text(self.column).filter(self.codes == UNKNOWN).unique().to_pylist()


def read_labels(block: Block, column: str, layout: Layout, relations: str | None = None) -> Labels:
    """Read a column by the threshold, the user's labels or the usual ones, whichever the layout has."""
    text, rows = block.distinct(column)
    if layout.has_threshold:
        codes, has_numbers = _by_threshold(block, numbers.normalise_text(text), rows, layout, relations)
        return Labels(block, column, codes, _share_known(codes) if has_numbers else 0.0)
    words = _USUAL | {"-1": _MINUS_ONE[layout.minus_one]}
    if layout.active:
        # The user's label may be one that otherwise marks an empty cell, such as "-".
        words = dict.fromkeys(numbers.MISSING, UNTESTED) | {_plain(label): 1 for label in layout.active}
        words |= {_plain(label): 0 for label in layout.inactive}
    cells = [_plain(label or "") for label in text.to_pylist()]
    distinct = np.array([words.get(cell, UNKNOWN) for cell in cells], np.int8)
    distinct[_discarded(cells, layout)] = OTHER
    codes = distinct[rows]
    share = _share_known(codes)
    if layout.active:
        codes[codes == UNKNOWN] = OTHER
    return Labels(block, column, codes, share, frozenset(cells).difference(numbers.MISSING))


def check_labels(columns: Sequence[Labels], layout: Layout, *, wide: bool) -> None:
    """Refuse cells that are not outcomes, and ask what -1 means."""
    if faulty := [labels for labels in columns if (labels.codes == UNKNOWN).any()]:
        message = _about_unknown(faulty, layout)
    elif faulty := [labels for labels in columns if (labels.codes == UNCLEAR).any()]:
        first = faulty[0]
        unclear = faulty[0].codes == UNCLEAR
        message = (
            f"{first.block.at(unclear.argmax())}: -1 is ambiguous, and column {quote(first.column)} has it "
            f"in {unclear.sum():,} of {len(unclear):,} rows."
            + answer("If it means untested", minus_one="untested")
            + answer(
                f"If it is a hit{'' if layout.has_threshold else ' in the other direction'}", minus_one="hit"
            )
            + answer("If it means inactive", minus_one="inactive")
        )
    else:
        return
    names = [labels.column for labels in faulty]
    if wide and (len(names) == 1 or ((faulty[0].codes == UNKNOWN).any() and len(names) <= _MOST_LISTED)):
        message += answer(f"To leave {quoted(names)} out of the assays", exclude=names)
    raise InputError(message)


def _about_unknown(faulty: Sequence[Labels], layout: Layout) -> str:
    first = faulty[0]
    row = (first.codes == UNKNOWN).argmax()
    cells = first.block.text(first.column)
    message = f"{first.block.at(row)}: {quote(cells[row])} in column {quote(first.column)}"
    if not layout.has_threshold:
        found = Counter(cells.drop_null().to_pylist())
        counted = listed(f"{quote(label)} ({count:,})" for label, count in found.most_common())
        message += f" is not a known outcome. In {len(cells):,} rows, the column holds {counted}."
        if first.is_numbered_from_one():
            return message + answer("If 2 is active and 1 inactive, as in PubChem", active="2", inactive="1")
        message += (
            advice(" Fix the cell, name the labels with {Layout.active} and {Layout.inactive}, or ")
            + THRESHOLD_ADVICE
        )
    elif _MARKED_NUMBER.fullmatch(str(cells[row])) and layout.decimal is None:
        return message + numbers.DECIMAL_QUESTION
    else:
        message += " is not a readout. Fix the cell."
    unknown = list(dict.fromkeys(cell for labels in faulty for cell in labels.unknown()))
    if len(unknown) <= _MOST_LISTED:
        message += answer("To discard and count such cells", discard=unknown)
    return message


def describe_coding(layout: Layout) -> str:
    """Say how cells become outcomes."""
    if layout.active:
        return f"active is {quoted(layout.active)}; inactive is {quoted(layout.inactive)}"
    sides = [(layout.active_above, "above"), (layout.active_below, "below")]
    limits = [f"at or {side} {limit:g}" for limit, side in sides if limit is not None]
    rule = (
        "readouts, active " + " and ".join(limits) if limits else "1 or active is a hit; 0 or inactive is not"
    )
    return f"{rule}; -1 means {layout.minus_one}" if layout.minus_one else rule


def _plain(label: str) -> str:
    label = unicodedata.normalize("NFKC", label).replace("−", "-").strip().lower()
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(label)) else label


def _discarded(cells: Sequence[str], layout: Layout) -> list[int]:
    # On the command line, * stands for a comma inside an item. It is not a pattern: a cell may be "1*".
    if not (unwanted := {_plain(cell.replace("*", ",")) for cell in layout.discard}):
        return []
    return [
        position for position, cell in enumerate(cells) if cell and _plain(cell.replace("*", ",")) in unwanted
    ]


def _share_known(codes: NDArray[np.int8]) -> float:
    return int(np.count_nonzero(codes <= OTHER)) / (int(np.count_nonzero(codes != UNTESTED)) or 1)


def _by_threshold(
    block: Block, cells: pd.Series, rows: np.ndarray, layout: Layout, relations: str | None
) -> tuple[NDArray[np.int8], bool]:
    """Return each row's outcome, and whether any cell is a number."""
    readouts = numbers.parse_readouts(block, cells, layout)
    values, side = readouts.values[rows], _side(cells)[rows]
    if relations is not None:
        text, relation_rows = block.distinct(relations)
        side = np.where(side, side, _side(numbers.normalise_text(text))[relation_rows])
    # A qualified readout such as >10 is a range, and has an outcome only if all of it has the same one.
    lowest = np.where(side < 0, -np.inf, np.where(side == 2, np.nextafter(values, np.inf), values))
    highest = np.where(side > 0, np.inf, np.where(side == -2, np.nextafter(values, -np.inf), values))
    codes, other_end = _outcomes(lowest, layout), _outcomes(highest, layout)
    codes[codes != other_end] = OTHER
    codes[np.isnan(values)] = UNTESTED
    if readouts.odd.any():
        codes = np.where(readouts.odd[rows], cells.map(_WORDS).fillna(UNKNOWN).to_numpy(np.int8)[rows], codes)
    # A potency is never negative, so a lone -1 may be a placeholder that would pass for the best hit.
    placeholder = (layout.active_below or 0) > 0 and set(readouts.values[readouts.values < 0]) == {-1}
    if layout.minus_one != "hit" and (layout.minus_one or placeholder):
        codes[values == -1] = _MINUS_ONE[layout.minus_one]
    if layout.discard:
        codes[np.isin(rows, _discarded(cells.tolist(), layout))] = OTHER
    return codes, bool(np.isfinite(readouts.values).any())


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
