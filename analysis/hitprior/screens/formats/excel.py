"""Workbooks."""

from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from hitprior.screens.formats.header import ROWS_SEARCHED, header_row
from hitprior.screens.formats.table import Table, column_names, text_piece
from hitprior.screens.formats.text import unreadable
from hitprior.screens.layout import Layout
from hitprior.screens.wording import quote, quoted
from hitprior_models import InputError


def open_excel(path: Path, layout: Layout) -> Table:
    """Open the sheet that is named, or else the only one that holds a table of compounds."""
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = {name: _rows(workbook, name, path) for name in _sheet_names(workbook, path, layout)}
    except (CalamineError, OSError) as error:
        raise unreadable(path, error) from error
    headers = {
        name: header_row(rows, layout) for name, rows in sheets.items() if any(map(any, rows[:ROWS_SEARCHED]))
    }
    if not headers:
        raise InputError(
            f"{path.name}: the sheet is empty. Export the table again, or name another with --sheet."
        )
    candidates = [name for name, (_, known) in headers.items() if known] or list(headers)
    if len(candidates) > 1:
        raise InputError(
            f"{path.name}: the sheets {quoted(candidates)} all hold tables. Name one with --sheet."
        )
    rows, (position, _) = sheets[candidates[0]], headers[candidates[0]]
    columns = column_names(path.name, rows[position])
    piece = text_piece(columns, rows[position + 1 :], range(position + 2, len(rows) + 1))
    table = Table(
        path.name, columns, lambda: iter([piece]), unit="row", notes=[f"sheet {quote(candidates[0])}"]
    )
    table.skipped.update({"rows above the header": position, "other sheets": len(headers) - 1})
    return table


def _sheet_names(workbook: CalamineWorkbook, path: Path, layout: Layout) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if layout.sheet is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if named := [sheet.name for sheet in sheets if sheet.name.casefold() == str(layout.sheet).casefold()]:
        return named
    names = quoted(sheet.name for sheet in sheets)
    raise InputError(f"{path.name}: no sheet {quote(layout.sheet)} among {names}. Name one with --sheet.")


def _rows(workbook: CalamineWorkbook, name: str, path: Path) -> list[list[str]]:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A cell merged down a column, such as one id beside its several results, speaks for each of its rows.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1] if left == right else []:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()
