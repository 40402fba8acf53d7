"""Each limit is the one that the manual gives, and input past it is refused before it fills memory."""

import gzip
import struct
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from rdkit import Chem

import hitprior as hp
from hitprior.io.formats import excel


@pytest.mark.parametrize("ending", ["csv", "smi", "sdf"])
def test_an_endless_line_is_refused_without_being_held(tmp_path, ending):
    path = tmp_path / f"endless.{ending}.gz"
    path.write_bytes(gzip.compress(b"smiles\n") + gzip.compress(b"C" * 10_000_000) * 100)
    tracemalloc.start()
    try:
        with pytest.raises(hp.InputError, match="line 2: the line is longer than the limit of 4 MB"):
            hp.read_screen(path)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("n_before", [1, 100_000])
def test_a_line_may_have_4_mb_and_no_more_wherever_it_stands(write, n_before):
    start = "smiles,note\n" + "CCO,x\n" * n_before + "CCN,"
    assert len(hp.read_screen(write(start + "x" * 3_999_996 + "\r\nCCC,x\n")).compounds) == n_before + 2
    with pytest.raises(hp.InputError, match=f"line {n_before + 2}: the line is longer"):
        hp.read_screen(write(start + "x" * 3_999_997 + "\r\nCCC,x\n"))


def test_an_endless_record_is_refused(write):
    with pytest.raises(hp.InputError, match="record 1: the record is longer than the limit of 4 MB"):
        hp.read_screen(write(("x" * 99 + "\n") * 41_000, "endless.sdf"))


def test_an_outsize_drawing_costs_only_its_record(write):
    records = [Chem.MolToMolBlock(Chem.MolFromSmiles(smiles)) for smiles in ("C." * 1_000 + "C", "CCO")]
    screen = hp.read_screen(write("$$$$\n".join([*records, ""]), "stock.sdf"))
    assert screen.compounds.status.tolist() == ["more than 1,000 atoms, hydrogens included", "ok"]


def test_too_many_columns_are_refused(write):
    with pytest.raises(hp.InputError, match="50,001 columns are over the limit of 50,000"):
        hp.read_screen(write("id," + ",".join(f"A{n}" for n in range(50_000)) + "\na" + ",0" * 50_000))


def test_too_many_assays_are_refused():
    with pytest.raises(hp.InputError, match="limit of 100,000 assays"):
        hp.read_screen(pd.DataFrame({"id": "a", "assay": np.arange(100_001), "outcome": 0}))


def test_too_large_a_count_is_refused():
    table = pd.DataFrame({"id": ["a"], "n_active": 0, "n_tested": 10**6})
    assert hp.read_screen(table).n_results == 10**6
    with pytest.raises(hp.InputError, match=r"from 0 to 1,000,000\. "):
        hp.read_screen(table.assign(n_tested=10**6 + 1))


def workbook(path, row, column, value):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate([["id", "smiles", "A"], ["a", "CCO", 1], ["b", "CCN", 0]]):
            sheet.write_row(number, 0, cells)
        sheet.write(row, column, value, book.add_format({"bold": True}))
    return path


def edited(path, out, part, edit):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)) if name == part else old.read(name))
    return out


@pytest.mark.parametrize(
    ("row", "column", "value"), [(200_000, 2, " "), (2, 16_383, "x"), (1_048_575, 16_383, None)]
)
def test_a_stray_cell_or_format_within_the_limit_changes_no_count(tmp_path, row, column, value):
    screen = hp.read_screen(workbook(tmp_path / "stray.xlsx", row, column, value))
    assert (len(screen.compounds), screen.n_results, screen.n_hits) == (2, 2, 1)


def test_a_stray_cell_past_the_limit_is_named_before_the_sheet_is_loaded(tmp_path, files, monkeypatch):
    monkeypatch.delattr(excel, "CalamineWorkbook")
    stray = (
        b'<table:table-row table:number-rows-repeated="2995"><table:table-cell/></table:table-row>'
        b'<table:table-row><table:table-cell table:number-columns-repeated="16383"/>'
        b'<table:table-cell office:value-type="string"><text:p>x</text:p></table:table-cell>'
        b"</table:table-row>"
    )

    def with_range(data):
        start = data.index(b"\x94\x01\x10") + 3
        return data[:start] + struct.pack("<4i", 0, 3000, 0, 16_383) + data[start + 16 :]

    def with_stray_row(data):
        return data.replace(b"</table:table>", stray + b"</table:table>")

    for path in (
        workbook(tmp_path / "stray.xlsx", 3000, 16_383, "x"),
        edited(files / "screen.ods", tmp_path / "stray.ods", "content.xml", with_stray_row),
        edited(files / "screen.xlsb", tmp_path / "stray.xlsb", "xl/worksheets/sheet1.bin", with_range),
    ):
        with pytest.raises(hp.InputError, match=r"row 3,001 and column 16,384.* 20,000,000 cells"):
            hp.read_screen(path)
