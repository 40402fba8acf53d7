"""Measure a workbook's sheets before calamine loads them, since it sets memory aside for empty cells too."""

import re
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import iterparse

from hitprior_models import InputError

MOST_CELLS = 20_000_000

# A cell that has only a format closes its own tag, and calamine passes over it.
_XLSX_CELL = re.compile(rb'[<:]c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
# The record BrtWsDim: the first and last row, then the first and last column.
_XLSB_RANGE = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def check_sheet_sizes(path: Path) -> None:
    """Refuse a workbook with a sheet over the limit. No sheet of an .xls file can be that large."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.(xml|bin)|content\.xml", name):
                measure = _ods if name == "content.xml" else _xlsb if name.endswith(".bin") else _xlsx
                with archive.open(name) as part:
                    for rows, columns in measure(part):
                        if rows * columns > MOST_CELLS:
                            raise InputError(
                                f"{path.name}: a sheet reaches row {rows:,} and column {columns:,}, which is "
                                f"over the limit of {MOST_CELLS:,} cells. Delete any stray cell far from the "
                                "table (Ctrl+End finds it), or save the table as CSV."
                            )


def _xlsx(part: IO[bytes]) -> Iterator[tuple[int, int]]:
    text, width = b"", 0
    while chunk := part.read(1 << 20):
        text = text[-200:] + chunk
        if cells := _XLSX_CELL.findall(text):
            letters = max({letters for letters, _ in cells}, key=lambda letters: (len(letters), letters))
            width = max(width, sum((code - 64) * 26**place for place, code in enumerate(letters[::-1])))
            yield int(cells[-1][1]), width


def _xlsb(part: IO[bytes]) -> Iterator[tuple[int, int]]:
    if found := _XLSB_RANGE.search(part.read(1 << 10)):
        _, last_row, _, last_column = struct.unpack("<4i", found[1])
        yield last_row + 1, last_column + 1


def _ods(part: IO[bytes]) -> Iterator[tuple[int, int]]:
    row = width = 0
    for _, element in iterparse(part):
        if element.tag == f"{_ODS}table":
            row = width = 0
        elif element.tag == f"{_ODS}table-row":
            row += int(element.get(f"{_ODS}number-rows-repeated", 1))
            column = 0
            for cell in element:
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
                if len(cell):
                    width = max(width, column)
                    yield row, width
            element.clear()
