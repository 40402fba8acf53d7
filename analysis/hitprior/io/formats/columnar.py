"""Parquet files and DataFrames, whose columns have types."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from hitprior.io.formats.table import Piece, Table, column_names
from hitprior.io.formats.text_files import unreadable
from hitprior.io.layout import Layout
from hitprior_models import InputError

_ROWS = 1 << 17
_PANDAS_INDEX = "__index_level_0__"


def open_parquet(path: Path, layout: Layout) -> Table:
    """Open a Parquet file."""
    try:
        schema = pq.read_schema(path)
    except (pa.ArrowException, OSError) as error:
        raise unreadable(path, error) from error
    stored = [
        field.name
        for field in schema
        if _is_plain(field.type) and not (field.name == _PANDAS_INDEX and pa.types.is_integer(field.type))
    ]
    stored.sort(key=lambda name: name != _PANDAS_INDEX)
    columns = column_names(path.name, ["" if name == _PANDAS_INDEX else name for name in stored])

    def pieces() -> Iterator[Piece]:
        start = 1
        try:
            with pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20) as file:
                for batch in file.iter_batches(_ROWS, columns=stored, use_threads=False):
                    yield pa.table(batch.columns, names=columns), np.arange(start, start + len(batch))
                    start += len(batch)
        except (pa.ArrowException, OSError) as error:
            raise unreadable(path, error) from error

    return _table(Table(path.name, columns, pieces, unit="row"), len(schema) - len(stored))


def open_frame(frame: pd.DataFrame) -> Table:
    """Open a DataFrame. An index that is named or holds text counts as columns."""
    header = list(frame.columns)
    values = [column for _, column in frame.items()]
    for level in reversed(range(frame.index.nlevels)):
        index = frame.index.get_level_values(level)
        if index.name not in header and (index.name is not None or index.dtype.kind == "O"):
            header.insert(0, index.name or "")
            values.insert(0, index.to_series())
    arrays = dict(zip(column_names("DataFrame", header), map(_array, values), strict=True))
    cells = pa.table({name: array for name, array in arrays.items() if _is_plain(array.type)})
    piece = (cells, np.arange(1, len(cells) + 1))
    table = Table("DataFrame", cells.column_names, lambda: iter([piece] if len(cells) else []), unit="row")
    return _table(table, len(arrays) - cells.num_columns)


def _table(table: Table, n_unread: int) -> Table:
    if not table.columns:
        raise InputError(f"{table.name}: the table is empty. It needs columns of text or numbers.")
    if n_unread:
        table.skipped["columns that hold no plain text or numbers"] = n_unread
    return table


def _array(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        array = pa.array(column.astype("str"), from_pandas=True)
    return array.cast(pa.float32()) if pa.types.is_float16(array.type) else array


def _is_plain(kind: pa.DataType) -> bool:
    binary = pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind)
    return not (binary or pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType))
