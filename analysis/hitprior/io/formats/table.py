"""What every format gives: named columns, in blocks of rows that know their lines."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hitprior.runtime.text import quote
from hitprior_models import InputError
from hitprior_models.arrays import BoolArray, IntArray

UNNAMED = "unnamed column "
# A format's own column, for the reason why a record's structure could not be read.
FAULT = "\0fault"
MOST_COLUMNS = 50_000

_TOTAL = re.compile(r"\s*((grand )?totals?|sum):?\s*", re.IGNORECASE)
_NUMBER = re.compile(r"[<>≤≥=~+\-−.,\s]*\d[\d.,eE+\-%\s]*")
_NO_UNIT = re.compile(r"-?|units?:?|[(\[][\w\s]*[)\]]", re.IGNORECASE)

type Piece = tuple[pa.Table, IntArray]


@dataclass(eq=False)
class Table:
    """An opened file. ``pieces`` yields its cells with the number of each row's line."""

    name: str
    columns: list[str]
    pieces: Callable[[], Iterator[Piece]]
    unit: str = "line"
    semicolons: bool = False
    notes: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)

    def blocks(self, rows: int | None = None) -> Iterator["Block"]:
        """Yield the rows that hold data, in blocks of this size, or all at once."""
        waiting: list[Block] = []
        n_waiting, n_read = 0, 0
        for cells, lines in self.pieces():
            block = self._data_rows(Block(self, cells, lines))
            if not n_read and len(block) and _starts_with_units(block):
                block = self._without(block, block.lines == block.lines[0], "rows of units")
            waiting.append(block)
            n_waiting, n_read = n_waiting + len(block), n_read + len(block)
            while rows is not None and n_waiting >= rows:
                whole = join_blocks(waiting)
                yield whole.part(0, rows)
                waiting = [whole.part(rows, n_waiting)]
                n_waiting = n_waiting - rows
        if not n_read:
            raise InputError(f"{self.name}: there is a header but no rows. Export the table again.")
        if n_waiting:
            yield join_blocks(waiting)

    def _data_rows(self, block: "Block") -> "Block":
        blank = np.ones(len(block), bool)
        for name in self.columns:
            if not blank.any():
                break
            blank &= block.text(name).is_null().to_numpy(zero_copy_only=False)
        block = self._without(block, blank, "blank rows")
        first = self.columns[0]
        if first.upper().startswith("PUBCHEM_"):
            block = self._without(block, _marks(pc.starts_with(block.text(first), "RESULT_")), "RESULT_ rows")
        if pa.types.is_string(block.cells[first].type):
            # Files joined end to end repeat their header.
            header = np.ones(len(block), bool)
            for name in self.columns[:3]:
                header &= _marks(pc.equal(block.text(name), name)) if header.any() else False
            block = self._without(block, header, "repeats of the header")
            if len(block) and _TOTAL.fullmatch(block.cells[first][-1].as_py() or ""):
                block = self._without(block, block.lines == block.lines[-1], "rows of totals")
        return block

    def _without(self, block: "Block", unwanted: BoolArray, what: str) -> "Block":
        if not unwanted.any():
            return block
        self.skipped[what] += int(unwanted.sum())
        return block.where(~unwanted)


@dataclass(frozen=True, eq=False)
class Block:
    """Some rows of a table."""

    table: Table
    cells: pa.Table
    lines: IntArray

    def __len__(self) -> int:
        return len(self.lines)

    def part(self, start: int, stop: int) -> "Block":
        """Return consecutive rows."""
        return replace(self, cells=self.cells[start:stop], lines=self.lines[start:stop])

    def where(self, keep: BoolArray) -> "Block":
        """Return the rows that ``keep`` marks."""
        return replace(self, cells=self.cells.filter(keep), lines=self.lines[keep])

    def at(self, row: int | np.integer) -> str:
        """Say where a row stands, to open a message."""
        return f"{self.table.name}, {self.table.unit} {self.lines[row]}"

    def text(self, column: str) -> pa.Array:
        """Return a column as trimmed text, with nulls for empty cells."""
        return as_text(self.cells[column].combine_chunks())

    def distinct(self, column: str) -> tuple[pa.Array, np.ndarray]:
        """Return a column's distinct cells as text, and each row's position among them."""
        cells = self.cells[column].combine_chunks()
        if pa.types.is_dictionary(cells.type):
            cells = cells.dictionary_decode()
        encoded = pc.dictionary_encode(cells, null_encoding="encode")
        return as_text(encoded.dictionary), encoded.indices.to_numpy()


def _starts_with_units(block: Block) -> bool:
    """Say whether the first row names no compound, and has text only above columns of numbers."""
    first = block.part(0, 100)
    n_units = 0
    for name in block.table.columns:
        top, *below = first.text(name).to_pylist()
        if top is None:
            continue
        if not _NUMBER.fullmatch(top) and any(_NUMBER.fullmatch(cell or "") for cell in below):
            n_units += 1
        elif not _NO_UNIT.fullmatch(top):
            return False
    return n_units > 0 and any(
        _NO_UNIT.fullmatch(first.text(name)[0].as_py() or "") for name in block.table.columns
    )


def join_blocks(blocks: Sequence[Block]) -> Block:
    """Return blocks of one table end to end."""
    cells = pa.concat_tables([block.cells for block in blocks])
    return Block(blocks[0].table, cells, np.concatenate([block.lines for block in blocks]))


def as_text(cells: pa.Array) -> pa.Array:
    """Return cells of any type as they would stand in a text file."""
    if pa.types.is_floating(cells.type):
        # An id that passed through a float is 12345678901, not 1.2345678901e+10.
        whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 2.0**53))
        integers = pc.if_else(whole, cells, None).cast(pa.int64(), safe=False).cast(pa.string())
        return pc.if_else(pc.is_nan(cells), None, pc.coalesce(integers, cells.cast(pa.string())))
    text = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        # Ids and names must match whether macOS or a web page wrote them.
        encoded = text.dictionary_encode()
        plain = [
            unicodedata.normalize("NFC", cell).replace("\xa0", " ") for cell in encoded.dictionary.to_pylist()
        ]
        text = pa.array(plain, pa.string()).take(encoded.indices)
    return pc.if_else(pc.equal(text, ""), None, text)


def column_names(file: str, header: Sequence[object]) -> list[str]:
    """Return a header's names, trimmed, with a stand-in for each empty one."""
    if len(header) > MOST_COLUMNS:
        raise InputError(
            f"{file}: {len(header):,} columns are over the limit of {MOST_COLUMNS:,}. Use a long table."
        )
    names = [unicodedata.normalize("NFC", " ".join(str(name).split())) for name in header]
    names = [
        name if name and not name.startswith("Unnamed: ") else f"{UNNAMED}{position}"
        for position, name in enumerate(names, 1)
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"{file}: more than one column is named {quote(repeated[0])}. Give each its own name."
        )
    return names


def text_piece(columns: Sequence[str], rows: Sequence[Sequence[str | None]], lines: Sequence[int]) -> Piece:
    """Return rows of Python text as a piece."""
    arrays = [pa.array([row[position] for row in rows], pa.string()) for position in range(len(columns))]
    return pa.table(arrays, names=list(columns)), np.array(lines, np.int64)


def _marks(condition: pa.Array) -> BoolArray:
    return condition.fill_null(False).to_numpy(zero_copy_only=False)
