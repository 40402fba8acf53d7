import gzip

import pandas as pd
import pytest
from rdkit import Chem

import hitprior as hp
from hitprior.io.csv_writer import write_csv
from hitprior.screens.cleaning.replicates import resolve_replicates
from hitprior.screens.reading.reader import read_chunks


def compounds(source, **layout):
    return hp.prepare(hp.read_screen(source, hp.Layout(**layout))).compounds


def gzipped(path):
    packed = path.with_name(f"{path.name}.gz")
    packed.write_bytes(gzip.compress(path.read_bytes()))
    return packed


def as_long(wide):
    return wide.melt(list(wide.columns[:4]), var_name="assay", value_name="outcome").dropna()


def as_sdf(wide, path):
    with Chem.SDWriter(str(path)) as writer:
        for row in wide.astype(object).to_dict("records"):
            molecule = Chem.AddHs(Chem.MolFromSmiles(row["smiles"]))
            molecule.SetProp("_Name", row["compound_id"])
            for name, value in row.items():
                if pd.notna(value):
                    molecule.SetProp(name, str(value))
            writer.write(molecule)


def test_a_wide_table_gives_its_counts_and_keeps_ids_and_columns(wide):
    table = compounds(wide)
    assert table.compound_id.tolist() == ["000123", "1E5", "NA", "Café"]
    assert (table.n_active.tolist(), table.n_tested.tolist()) == ([1, 0, 2, 1], [3, 2, 3, 1])
    assert table.logp[:2].tolist() == pytest.approx([1.1878, 1.3848])
    assert table.logD.tolist() == [-1.25, 0.5, 1.475, 2.0]
    assert table.dtypes[["n_active", "heavy_atoms", "library"]].tolist() == ["int64", "int64", "str"]


@pytest.mark.parametrize("shape", [lambda wide: wide, as_long], ids=["wide", "long"])
@pytest.mark.parametrize("ending", ["csv", "tsv", "tab", "txt", "sdf", "sd", "xlsx", "xlsm", "parquet", "pq"])
def test_every_format_gives_the_same_compounds(wide, tmp_path, shape, ending):
    table, path = shape(wide), tmp_path / f"screen.{ending}"
    if ending in ("xlsx", "xlsm"):
        table.to_excel(path, index=False, engine="openpyxl")
    elif ending in ("parquet", "pq"):
        table.to_parquet(path)
    else:
        if ending in ("sdf", "sd"):
            as_sdf(table, path)
        else:
            table.to_csv(path, index=False, sep={"csv": ",", "txt": "|"}.get(ending, "\t"))
        pd.testing.assert_frame_equal(compounds(gzipped(path)), compounds(wide), check_exact=True)
    pd.testing.assert_frame_equal(compounds(path), compounds(wide), check_exact=True)


@pytest.mark.parametrize("ending", ["xls", "xlsb", "ods"])
def test_the_other_workbooks_give_the_same_compounds(wide, files, ending):
    # The fixture `wide`, as xlwt, pyxlsbwriter and odfpy write it.
    pd.testing.assert_frame_equal(compounds(files / f"screen.{ending}"), compounds(wide), check_exact=True)


@pytest.mark.parametrize("ending", ["smi", "smiles", "cxsmiles"])
def test_every_ending_of_a_smiles_file_is_read_plain_and_gzipped(write, ending):
    path = write("CCO a\nC[C@H](O)CC\t|&1:1|\tb\n", f"stock.{ending}")
    for file in (path, gzipped(path)):
        table = hp.read_screen(file).compounds
        assert table.compound_id.tolist() == ["a", "b"]
        assert [smiles.split() for smiles in table.smiles] == [["CCO"], ["C[C@H](O)CC", "|&1:1|"]]


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize("units", [",,,uM,%", "Units,-,-,(µM),% of control", ",,,,RFU"])
def test_a_row_of_units_is_skipped_and_counted(write, units, ending):
    path = write(f"id,smiles,assay,conc,inhibition\n{units}\na,CCO,A,10,70\na,CCO,B,10,3\n")
    if ending == "xlsx":
        pd.read_csv(path, dtype=str).to_excel(path := path.with_suffix(".xlsx"), index=False)
    screen = hp.read_screen(path, hp.Layout(active_above=50))
    assert (screen.n_hits, screen.n_results, screen.understood["Skipped"]) == (1, 2, "rows of units: 1")


@pytest.mark.parametrize("first", ["a,,NA", ",CCC,NA", ",,>5"])
def test_a_first_compound_with_gaps_is_not_a_row_of_units(write, first):
    assert len(hp.read_screen(write(f"id,smiles,logD\n{first}\nb,CCO,1.5\nc,CCN,2\n")).compounds) == 3


SAVED = {
    "semicolons and decimal commas": lambda table: table.to_csv(index=False, sep=";", decimal=","),
    "tabs and decimal commas": lambda table: table.to_csv(index=False, sep="\t", decimal=","),
    "byte-order mark": lambda table: "\ufeff" + table.to_csv(index=False),
    "Windows line ends": lambda table: table.to_csv(index=False, lineterminator="\r\n"),
    "old Mac line ends": lambda table: table.to_csv(index=False, lineterminator="\r"),
    "title": lambda table: "Screen 7, March\nExported by:,A. User\n\n" + table.to_csv(index=False),
    "padded title": lambda table: "Screen 7,,,,,,\n,,,,,,\n" + table.to_csv(index=False),
    "separator line": lambda table: "sep=;\n" + table.to_csv(index=False, sep=";"),
    "blank rows": lambda table: table.to_csv(index=False).replace("\n", "\n\n,,,,,,\n  \n"),
    "padded cells": lambda table: table.to_csv(index=False).replace(",", " , "),
    "quoted cells": lambda table: table.to_csv(index=False, quoting=1),
    "trailing separators": lambda table: table.to_csv(index=False).replace("\n", ",\n"),
    "upper-case header": lambda table: table.to_csv(index=False).replace("compound_id,smiles", "ID,SMILES"),
    "accents as macOS stores them": lambda table: table.to_csv(index=False).replace("é", "e\u0301"),
    "pandas index": lambda table: table.to_csv(),
    "NA for untested": lambda table: table.to_csv(index=False, na_rep="NA"),
    "totals": lambda table: table.to_csv(index=False) + "Total,,,,2,2,0\n",
    "joined files": lambda table: table[:2].to_csv(index=False) + table[2:].to_csv(index=False),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(wide, write, how):
    pd.testing.assert_frame_equal(compounds(write(SAVED[how](wide))), compounds(wide))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_unicode_needs_no_option(wide, write, encoding):
    path = write(wide.to_csv(index=False), encoding=encoding)
    pd.testing.assert_frame_equal(compounds(path), compounds(wide))


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman"])
def test_a_code_page_is_named_as_the_cause_and_then_read(wide, write, encoding):
    path = write(wide.to_csv(index=False), encoding=encoding)
    with pytest.raises(hp.InputError, match=r"screen\.csv: the text is not (?i:utf-8).*encoding="):
        hp.read_screen(path)
    pd.testing.assert_frame_equal(compounds(path, encoding=encoding), compounds(wide))


def test_a_workbook_is_read_from_its_one_table_or_the_sheet_named(wide, tmp_path):
    path = tmp_path / "screen.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["Run in March"]}).to_excel(book, sheet_name="About", index=False)
        wide.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
        book.sheets["Data"].write(0, 0, "Screen 7")
    pd.testing.assert_frame_equal(compounds(path), compounds(wide))
    with pd.ExcelWriter(path) as book:
        wide.to_excel(book, sheet_name="March", index=False)
        wide[:2].to_excel(book, sheet_name="April", index=False)
    with pytest.raises(hp.InputError, match=r'"March", "April".*sheet='):
        hp.read_screen(path)
    assert len(compounds(path, sheet="april")) == 2


@pytest.mark.parametrize(
    "text",
    [
        "CCO ethyl alcohol\n\nC[C@H](O)CC |&1:1| b\n",
        "# stock\nCCO\tethyl alcohol\r\nC[C@H](O)CC |&1:1|\tb",
        "SMILES Name\nCCO ethyl alcohol\nC[C@H](O)CC |&1:1| b\n",
        "smiles\tid\nCCO\tethyl alcohol\nC[C@H](O)CC |&1:1|\tb\n",
    ],
)
def test_a_smiles_file_gives_structures_and_names(write, text):
    table = hp.read_screen(write(text, "stock.smi")).compounds
    assert table.smiles.tolist() == ["CCO", "C[C@H](O)CC |&1:1|"]
    assert table.compound_id.tolist() == ["ethyl alcohol", "b"]


def test_an_unreadable_record_is_rejected_and_the_rest_go_on(wide, tmp_path):
    path = tmp_path / "screen.sdf"
    as_sdf(wide, path)
    text = path.read_text().replace("<smiles>", "<note>").replace(" N   0", " Qq  0")
    path.write_text(text)
    library = hp.prepare(hp.read_screen(path))
    assert library.rejected[["compound_id", "line"]].to_numpy().tolist() == [["000123", 1]]
    assert library.compounds.heavy_atoms.tolist() == [9, 7, 7]
    path.write_text(text[:-40])
    with pytest.raises(hp.InputError, match=r"record 4.*truncated"):
        hp.read_screen(path)


@pytest.mark.parametrize("rows", [1, 3, 10])
def test_chunks_add_up_to_the_whole(wide, write, rows):
    path = write(wide.drop(columns="compound_id").to_csv(index=False))
    chunks = [resolve_replicates(chunk).compounds for chunk in read_chunks(path, None, rows)]
    assert max(map(len, chunks)) <= rows
    pd.testing.assert_frame_equal(
        pd.concat(chunks, ignore_index=True), resolve_replicates(hp.read_screen(path)).compounds
    )


def test_a_long_table_is_not_read_in_chunks(wide):
    with pytest.raises(hp.InputError, match="long table cannot be read in pieces"):
        list(read_chunks(as_long(wide), None, 2))


def test_text_never_opens_as_a_formula_and_reads_back(tmp_path):
    names = ["=1+1", "+x", "-x", "@x", "'=1", "'a", "-5", "$x_1$", "<script>"]
    table = pd.DataFrame({"compound_id": names, "n_active": 0, "n_tested": 2, "=logd": -1.5})
    write_csv(table, tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)
    assert written.compound_id.tolist() == ["'=1+1", "'+x", "'-x", "'@x", "''=1", *names[5:]]
    assert written["'=logd"].eq("-1.5").all()
    pd.testing.assert_frame_equal(compounds(tmp_path / "out.csv"), table)


HEADER = "id,smiles,n_active,n_tested\n"
BAD = {
    "": "the file is empty",
    "\n \n": "the file is empty",
    HEADER: "a header but no rows",
    HEADER.strip(): "a header but no rows",
    HEADER + "a,CCO,1,2\nb,CCN,1\nc,CCC,1,2\n": "line 3: the header has 4 cells, but this row has 3",
    HEADER + "a,CCO,1,2\nb,CCN,1,2,3\nc,CCC,1,2\n": "line 3: .* this row has 5",
    "Title\n" + HEADER + "a,CCO,1,2\n\n \nb,CCN,31,30\n": "line 6: n_active is 31 but n_tested is 30",
    HEADER + '"two\nlines",CCO,1,2\nb,CCN,-1,30\n': "line 4: n_active is -1",
    HEADER + "a,CCO,0.4,2\n": "line 2: n_active is 0.4",
    HEADER + "a,CCO,1,many\n": 'line 2: n_tested is "many"',
    HEADER + "a,CCO,1,inf\n": 'line 2: n_tested is "inf"',
    HEADER + "a,CCO,1,1.000\n": "line 2: .*decimal=",
    HEADER + 'a,CCO,1,"1,000"\n': "line 2: .*decimal=",
    'smiles,A,note\nCCO,1,"5 inch\nCCN,0,x\nCCC,0,y\n': "line 2: a quotation mark",
    'smiles\nCCO\n"CCN\nCCC\n': "line 3: a quotation mark",
    "smiles,A,A\nCCO,1,0\n": 'more than one column is named "A"',
    "smiles,n_active\nCCO,1\n": "needs n_tested.*n_tested_column=",
    "Name,Struktur\na,CCO\n": 'no column of structures among "Name", "Struktur".*smiles_column=',
    "id,smiles,assay,outcome\na,CCO,A,1\nb,CCN,,0\n": 'line 3: "assay" is empty',
    "id,assay,outcome,conc\na,A,1,10\nb,A,0,high\n": 'line 3: conc is "high"',
    "id,assay,outcome,logp\na,A,1,1\na,B,0,high\n": 'line 3: logp is "high"',
}


@pytest.mark.parametrize("text", BAD, ids=range(len(BAD)))
def test_a_bad_file_is_named_with_its_line_and_cause(write, text):
    with pytest.raises(hp.InputError, match=rf"(?s)^screen\.csv.*{BAD[text]}"):
        hp.read_screen(write(text))


@pytest.mark.parametrize("n_rows", [20, 400_000])
def test_truncated_gzip_is_refused(tmp_path, n_rows):
    text = HEADER + "".join(f"{row},CCO,1,2\n" for row in range(n_rows))
    packed = gzip.compress(text.encode(), 1)
    (tmp_path / "cut.csv.gz").write_bytes(packed[: -len(packed) // 10])
    with pytest.raises(hp.InputError, match=r"cut\.csv\.gz.*truncated"):
        hp.read_screen(tmp_path / "cut.csv.gz")


def test_a_late_fault_is_found_at_its_line(write):
    text = "id,A\n" + "".join(f"compound-{row},0\n" for row in range(300_000))
    with pytest.raises(hp.InputError, match=r'line 300002: "0\.4" in column "A"'):
        hp.read_screen(write(text + "last,0.4\n"), hp.Layout(assays="A"))
    with pytest.raises(hp.InputError, match="line 300002: the header has 2 cells"):
        hp.read_screen(write(text + "last,0,0\n"))


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.sdf", "a.csv.gz", "a.json"])
@pytest.mark.parametrize("text", ["", "not of this format"])
def test_a_file_of_the_wrong_format_is_refused(write, name, text):
    with pytest.raises(hp.InputError, match=name):
        hp.read_screen(write(text, name))


def test_an_outsize_smiles_costs_only_its_row(write):
    library = hp.prepare(hp.read_screen(write(f"smiles,A\n{'C' * 200_000},1\nCCCCCCO,0\n")))
    assert (len(library.compounds), library.rejected.line.tolist()) == (1, [2])


def test_an_id_merged_down_its_results_speaks_for_each(tmp_path):
    table = pd.DataFrame({"id": list("aab"), "assay": list("ABA"), "outcome": [1, 0, 0]})
    table.set_index(["id", "assay"]).to_excel(tmp_path / "merged.xlsx")
    assert resolve_replicates(hp.read_screen(tmp_path / "merged.xlsx")).compounds.n_tested.tolist() == [2, 1]
