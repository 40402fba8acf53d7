"""CSV and TSV. Every cell is read as text, so that nothing is converted by a guess."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from hitprior.io.csv_writer import FORMULA_START
from hitprior.io.formats.header import ROWS_SEARCHED, header_row
from hitprior.io.formats.table import Piece, Table, column_names
from hitprior.io.formats.text_files import (
    MOST_ROW_BYTES,
    ROW_LIMIT,
    is_gzipped,
    open_text,
    undecodable,
    unreadable,
)
from hitprior.io.layout import Layout
from hitprior_models import InputError
from hitprior_models.arrays import IntArray

_SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
_GUARD = f"^'({FORMULA_START})"
# Each batch costs a fixed time per column, so a wide table needs larger ones.
_BATCH_BYTES_PER_COLUMN = 4_000


@dataclass(frozen=True)
class _Dialect:
    separator: str
    header: list[str]
    first_line: int
    last_line: int
    # Known names in the header, then the share of rows as wide as it, then its width.
    preference: tuple[int, float, int]


def open_delimited(path: Path, layout: Layout) -> Table:
    """Open a text table, with its separator and header found from the first lines."""
    with open_text(path, layout.encoding) as file:
        head = file.readlines(MOST_ROW_BYTES)[: 2 * ROWS_SEARCHED]
        encoding = file.encoding
    if any("\0" in line for line in head[:1]):
        raise undecodable(path, layout.encoding)
    if not any(line.strip("".join(_SEPARATORS) + '" \n') for line in head[:ROWS_SEARCHED]):
        raise InputError(f"{path.name}: the file is empty. Export the table again.")
    dialects = [found for separator in _SEPARATORS if (found := _dialect(head, separator, layout))]
    if not dialects:
        raise InputError(
            f"{path.name}: the text cannot be split into rows. Look for a quotation mark left open."
        )
    dialect = max(dialects, key=lambda dialect: dialect.preference)
    columns = column_names(path.name, [re.sub(_GUARD, r"\1", name) for name in dialect.header])
    table = Table(path.name, columns, lambda: _Reader(path, encoding, dialect, table).pieces())
    table.semicolons = dialect.separator == ";"
    if len(columns) > 1:
        table.notes.append(f"separated by {_SEPARATORS[dialect.separator]}")
    if dialect.first_line > 1:
        table.skipped["lines above the header"] = dialect.first_line - 1
    return table


def _dialect(head: list[str], separator: str, layout: Layout) -> _Dialect | None:
    # The csv module has a limit on a cell's length, which one outsize SMILES must not trip.
    shortened = (
        re.sub(r'([^,;|\t"\n]{1000})[^,;|\t"\n]+', r"\1", line) if len(line) > 100_000 else line
        for line in head
    )
    reader = csv.reader(shortened, delimiter=separator, skipinitialspace=True)
    records = []
    with suppress(csv.Error):
        for row in reader:
            records.append((row, reader.line_num))
    rows = [row for row, _ in records]
    if not any(cell.strip() for row in rows[:ROWS_SEARCHED] for cell in row):
        return None
    position, known = header_row(rows, layout)
    header = rows[position]
    below = [row for row in rows[position + 1 :] if any(map(str.strip, row))]
    width = Counter(map(len, below)).most_common(1)[0][0] if below else len(header)
    # A separator may end the header alone, or every row but the header.
    if not any(cell.strip() for row in [header, *below] for cell in row[min(width, len(header)) :]):
        header = [*header, *[""] * width][:width]
    agreement = sum(len(row) == len(header) for row in below) / max(len(below), 1) if len(header) > 1 else 0
    first_line = records[position - 1][1] + 1 if position else 1
    return _Dialect(separator, header, first_line, records[position][1], (known, agreement, len(header)))


class _Reader:
    """One pass over the file, which keeps count of its lines."""

    def __init__(self, path: Path, encoding: str, dialect: _Dialect, table: Table) -> None:
        self.path, self.encoding, self.dialect, self.table = path, encoding, dialect, table
        self.passed_over: list[int] = []
        self.ragged: arrow_csv.InvalidRow | None = None
        self.rows_read = 0
        self.line_breaks_in_cells = 0

    def pieces(self) -> Iterator[Piece]:
        reading = arrow_csv.ReadOptions(
            column_names=self.table.columns,
            skip_rows=self.dialect.last_line,
            encoding=self.encoding,
            block_size=max(MOST_ROW_BYTES + 2, _BATCH_BYTES_PER_COLUMN * len(self.table.columns)),
            use_threads=False,
        )
        parsing = arrow_csv.ParseOptions(
            delimiter=self.dialect.separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=self._on_ragged_row,
        )
        converting = arrow_csv.ConvertOptions(column_types=dict.fromkeys(self.table.columns, pa.string()))
        try:
            with pa.input_stream(self.path, compression="gzip" if is_gzipped(self.path) else None) as stream:
                for batch in arrow_csv.open_csv(stream, reading, parsing, converting):
                    lines = self._lines(batch)
                    yield pa.table(list(map(_unescape, batch.columns)), names=self.table.columns), lines
        except UnicodeError as error:
            raise undecodable(self.path, self.encoding) from error
        except (pa.ArrowInvalid, OSError) as error:
            if "Empty CSV" not in str(error) and "Could not skip initial" not in str(error):
                raise self._explained(error) from error

    def _on_ragged_row(self, row: arrow_csv.InvalidRow) -> str:
        text = row.text.strip(f" \t\xa0\x1a{self.dialect.separator}")
        if text and not text.startswith("#" if row.actual_columns == 1 else "# "):
            self.ragged = row
            return "error"
        self.table.skipped["comment lines" if text else "blank rows"] += 1
        self.passed_over.append(row.number)
        return "skip"

    def _lines(self, batch: pa.RecordBatch) -> IntArray:
        lines = np.arange(len(batch)) + self.dialect.last_line + 1 + self.rows_read
        self.rows_read += len(batch)
        passed = np.array(self.passed_over, np.int64)
        lines += np.searchsorted(passed - np.arange(len(passed)), lines, side="right")
        breaks = np.zeros(len(batch), np.int64)
        swallowed = np.zeros(len(batch), bool)
        for cells in batch.columns:
            if _holds(cells, b"\n"):
                in_cell = pc.count_substring(cells, "\n").to_numpy()
                # A stray quotation mark catches whole rows, with all their separators, in one cell.
                row = f"\n([^\n]*{re.escape(self.dialect.separator)}){{{min(batch.num_columns - 1, 500)}}}"
                caught = pc.match_substring_regex(cells, row).to_numpy(zero_copy_only=False)
                separators = pc.count_substring(cells, self.dialect.separator).to_numpy()
                swallowed |= caught & (separators >= (in_cell - 1) * (batch.num_columns - 1) / 2)
                breaks += in_cell
        lines += self.line_breaks_in_cells + np.cumsum(breaks) - breaks
        self.line_breaks_in_cells += int(breaks.sum())
        if swallowed.any():
            raise InputError(
                f"{self.path.name}, line {lines[swallowed.argmax()]}: a quotation mark opens a cell that "
                "runs over the next rows. Close it or take it out."
            )
        return lines

    def _explained(self, error: Exception) -> InputError:
        if row := self.ragged:
            place = f"{self.path.name}, line {row.number + self.line_breaks_in_cells}"
            return InputError(
                f"{place}: the header has {row.expected_columns:,} cells, but this row has "
                f"{row.actual_columns:,}. Fix or delete the row; a cell that holds the separator needs "
                "quotation marks on both sides."
            )
        if "invalid UTF8" in str(error):
            return undecodable(self.path, self.encoding)
        if "straddl" in str(error):
            return InputError(
                f"{self.path.name}, after line {self.dialect.last_line + self.rows_read}: a row is longer "
                f"than {ROW_LIMIT}. Look for a quotation mark that is never closed."
            )
        return unreadable(self.path, error)


def _holds(cells: pa.Array, character: bytes) -> bool:
    data = cells.buffers()[2]
    return data is not None and character in data.to_pybytes()


def _unescape(cells: pa.Array) -> pa.Array:
    if _holds(cells, b'"'):
        # After a separator and a space, the parser leaves the quotation marks on.
        cells = pc.replace_substring_regex(cells, r'^ +"(.*)" *$', r"\1")
    return pc.replace_substring_regex(cells, _GUARD, r"\1") if _holds(cells, b"'") else cells
