"""Read a catalogue in pieces, and refuse one in which two pieces hold the history of one compound."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from hitprior.io.database import scratch_database
from hitprior.io.layout import Layout
from hitprior.runtime.advice import Message
from hitprior.runtime.text import quote
from hitprior.screens.reading.reader import read_chunks
from hitprior.screens.screen import Screen
from hitprior_models import InputError

_FIRST_SPLIT_COMPOUND = """
    WITH split AS (
        SELECT key FROM compounds GROUP BY key
        HAVING min(batch) < max(batch) AND bool_or(has_history)
        ORDER BY min(position) LIMIT 1
    )
    SELECT key, source, line FROM compounds SEMI JOIN split USING (key)
    QUALIFY position = min(position) OVER (PARTITION BY batch)
    ORDER BY position LIMIT 2
"""


@dataclass
class Pieces:
    """The pieces of a catalogue, each with the number of its first row. ``n_rows`` counts the rows read."""

    files: list[Path]
    layout: Layout
    piece_rows: int
    predictors: Sequence[str]
    n_rows: int = field(default=0, init=False)

    def __iter__(self) -> Iterator[tuple[int, Screen]]:
        checked = False
        for piece in self._read():
            # The check reads everything once more, so it is skipped for a catalogue without history.
            if piece.kind != "structures" and not checked:
                _refuse_split_compounds(self._read())
                checked = True
            first = self.n_rows + 1
            self.n_rows += len(piece.compounds)
            yield first, piece

    def _read(self) -> Iterator[Screen]:
        return read_chunks(self.files, self.layout, self.piece_rows, properties=self.predictors)


def _refuse_split_compounds(pieces: Iterable[Screen]) -> None:
    """Raise if `read_screen` would pool rows of different pieces, since each would be scored alone."""
    with scratch_database() as database:
        database.execute(
            "CREATE TABLE compounds (key TEXT, batch BIGINT, has_history BOOLEAN, position BIGINT, "
            "source TEXT, line BIGINT)"
        )
        for keys in _keys(pieces):
            database.execute("INSERT INTO compounds BY NAME FROM piece WHERE key IS NOT NULL", piece=keys)
        rows = [row for batch in database.batches(_FIRST_SPLIT_COMPOUND) for row in batch.to_pylist()]
    if rows:
        first, second = (f"{row['source']}, line {row['line']}" for row in rows)
        raise InputError(
            f"The compound {quote(rows[0]['key'])} is in {first} and again in {second}. A stream cannot pool "
            "the history of rows in different pieces. Give each compound one row, or rank the whole table, "
            "which pools them: " + Message("call hp.rank.", "leave out --stream.")
        )


def _keys(pieces: Iterable[Screen]) -> Iterator[pa.Table]:
    """Yield what identifies each compound. Rows with one key and different batches are one compound."""
    position = 0
    files: dict[str, int] = {}
    for number, piece in enumerate(pieces):
        compounds = piece.compounds
        key = compounds["compound_id"]
        batch = number
        if not piece.has_ids and "smiles" in compounds:
            # Without ids, a SMILES is matched between files, but not within one.
            key = compounds["smiles"]
            batch = files.setdefault(piece.sources[0].name, len(files))
        keys = {
            "key": key.to_numpy(),
            "batch": batch,
            "has_history": piece.kind != "structures",
            "position": position + np.arange(len(compounds)),
            "source": piece.sources[0].name,
            "line": piece.origins["line"].to_numpy(),
        }
        position += len(compounds)
        yield pa.Table.from_pandas(pd.DataFrame(keys).astype({"key": "str"}), preserve_index=False)
