"""Write a table as an Excel workbook, in which text stays text."""

from io import BytesIO
from pathlib import Path
from traceback import clear_frames

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from hitprior.chemistry.depiction import SIZE
from hitprior_models import InputError

_EXCEL_ROWS, _EXCEL_CELL = 1_048_575, 32_767


def write_workbook(table: pd.DataFrame, path: Path, title: str, about: str) -> None:
    """Write a table and a sheet about it. A cell that holds bytes is a drawing of a structure, as a PNG."""
    if len(table) > _EXCEL_ROWS:
        raise InputError(f"Excel holds {_EXCEL_ROWS:,} rows, not {len(table):,}. Write .csv or .parquet.")
    # The archive is made in memory: after a failed write, its finaliser would print a traceback.
    archive = BytesIO()
    try:
        with xlsxwriter.Workbook(archive, {"constant_memory": True, "tmpdir": str(path.parent)}) as book:
            _fill_workbook(book, table, title, about)
    except FileCreateError as error:
        (cause,) = error.args
        # The traceback holds the unfinished zip file, which must close while its buffer is still open.
        clear_frames(cause.__traceback__)
        raise cause from None
    path.write_bytes(archive.getbuffer())


def _fill_workbook(book: xlsxwriter.Workbook, table: pd.DataFrame, title: str, about: str) -> None:
    # pandas' to_excel rounds ids of over 15 digits, and takes twice as long for 50,000 rows.
    sheet = book.add_worksheet(title)
    bold = book.add_format({"bold": True, "text_wrap": True, "valign": "top"})
    sheet.freeze_panes(1, 1)
    sheet.set_column(0, table.shape[1] - 1, 14)
    drawn = [
        place
        for place, (_, values) in enumerate(table.items())
        if pd.api.types.infer_dtype(values) == "bytes"
    ]
    beside_drawings = book.add_format({"text_wrap": True, "valign": "vcenter"})
    for place in drawn:
        sheet.set_column_pixels(place, place, SIZE[0] + 4)
    sheet.set_row(0, 32)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
    for column, name in enumerate(table):
        sheet.write_string(0, column, str(name), bold)
    for row, values in enumerate(table.itertuples(index=False, name=None), start=1):
        if drawn:
            sheet.set_row_pixels(row, SIZE[1] + 4, beside_drawings)
        for column, value in enumerate(values):
            if is_missing(value):
                continue
            if isinstance(value, bytes):
                # Anchored so that it follows its row through a sort or a filter.
                placing = {"x_scale": 0.5, "y_scale": 0.5, "x_offset": 2, "y_offset": 2, "object_position": 1}
                sheet.insert_image(row, column, "structure.png", {"image_data": BytesIO(value), **placing})
            elif isinstance(value, bool | np.bool_):
                sheet.write_boolean(row, column, bool(value))
            # Excel keeps 15 digits, so a longer registry number goes as text.
            elif isinstance(value, int | float | np.number) and abs(float(value)) < 1e15:
                sheet.write_number(row, column, float(value))
            elif len(str(value)) <= _EXCEL_CELL:
                sheet.write_string(row, column, str(value))
            else:
                raise InputError(
                    f"Row {row:,} of {table.columns[column]} is longer than the {_EXCEL_CELL:,} "
                    "characters of an Excel cell. Write .csv or .parquet."
                )
    notes = book.add_worksheet("About")
    for row, line in enumerate(about.splitlines()):
        notes.write_string(row, 0, line)


def is_missing(value: object) -> bool:
    """Say whether a cell is empty. It may hold a list."""
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))
