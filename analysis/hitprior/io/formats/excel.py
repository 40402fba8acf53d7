"""Workbooks."""

import zlib
from itertools import compress
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from hitprior.io.formats.header import header_row
from hitprior.io.formats.sheet_size import check_sheet_sizes
from hitprior.io.formats.table import Table, column_names, text_piece
from hitprior.io.formats.text_files import unreadable
from hitprior.io.layout import Layout
from hitprior.runtime.advice import advice
from hitprior.runtime.text import quote, quoted
from hitprior_models import InputError


def open_excel(path: Path, layout: Layout) -> Table:
    """Open the sheet that is named, or else the only one that holds a table of compounds."""
    try:
        check_sheet_sizes(path)
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = {name: _rows(workbook, name, path) for name in _sheet_names(workbook, path, layout)}
    except (CalamineError, OSError, BadZipFile, ParseError, zlib.error) as error:
        raise unreadable(path, error) from error
    headers = {name: header_row(list(rows.values()), layout) for name, rows in sheets.items() if rows}
    if not headers:
        raise InputError(
            f"{path.name}: the sheet is empty. "
            + advice("Export the table again, or name another with {Layout.sheet}.")
        )
    candidates = [name for name, (_, known) in headers.items() if known] or list(headers)
    if len(candidates) > 1:
        raise InputError(
            f"{path.name}: the sheets {quoted(candidates)} all hold tables. "
            + advice("Name one with {Layout.sheet}.")
        )
    sheet, (position, _) = sheets[candidates[0]], headers[candidates[0]]
    numbers, rows = list(sheet), list(sheet.values())
    columns = column_names(path.name, rows[position])
    piece = text_piece(columns, rows[position + 1 :], numbers[position + 1 :])
    table = Table(
        path.name, columns, lambda: iter([piece]), unit="row", notes=[f"sheet {quote(candidates[0])}"]
    )
    table.skipped["rows above the header"] = numbers[position] - 1
    table.skipped["blank rows"] = numbers[-1] - numbers[position] - len(piece[1])
    table.skipped["other sheets"] = len(headers) - 1
    return table


def _sheet_names(workbook: CalamineWorkbook, path: Path, layout: Layout) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if layout.sheet is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if named := [sheet.name for sheet in sheets if sheet.name.casefold() == str(layout.sheet).casefold()]:
        return named
    names = quoted(sheet.name for sheet in sheets)
    raise InputError(
        f"{path.name}: no sheet {quote(layout.sheet)} among {names}. "
        + advice("Name one with {Layout.sheet}.")
    )


def _rows(workbook: CalamineWorkbook, name: str, path: Path) -> dict[int, list[str]]:
    """Return the rows that hold anything, by their numbers, without the empty columns."""
    knows_merged_cells = path.suffix.lower() != ".ods"
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=knows_merged_cells)
    rows = {
        number: row
        for number, row in enumerate(sheet.to_python(skip_empty_area=False), 1)
        if row.count("") < len(row)
    }
    # A cell merged down a column, such as one id beside its several results, applies to each of its rows.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if knows_merged_cells else []:
        if left == right and top + 1 in rows:
            for number in filter(rows.__contains__, range(top + 2, bottom + 2)):
                rows[number][left : left + 1] = rows[top + 1][left : left + 1]
    used = [cells.count("") < len(cells) for cells in zip(*rows.values(), strict=True)]
    texts = {number: list(map(_text, compress(row, used))) for number, row in rows.items()}
    return {number: row for number, row in texts.items() if any(row)}


def _text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()
