import openpyxl
import pandas as pd
import pytest
from rdkit import Chem

import hitprior as hp

NAMES = [
    "=1+1",
    "000123",
    "<script>é</script>",
    "$$$$",
    "two\n\nlines",
    "https://example.org",
    "{=A1}",
    "<r><t>x</t></r>",
]


@pytest.fixture(scope="module")
def ranking(model):
    smiles = ["NCCc1ccccc1.Cl", "CCO", "CCN", "CCC", "CCCl", "CCF", "CCBr", "CC O"]
    table = pd.DataFrame(
        {"compound_id": NAMES, "smiles": smiles, "=note": "@x", "n_active": 0, "n_tested": 3}
    )
    return hp.rank(model, table).sort_index()


def test_excel_cells_hold_text_as_text(ranking, tmp_path):
    hp.write_ranking(ranking, tmp_path / "ranked.xlsx")
    book = openpyxl.load_workbook(tmp_path / "ranked.xlsx")
    assert [cell.value for cell in book["Ranking"]["A"]] == ["compound_id", *NAMES]
    assert not any(cell.data_type == "f" or cell.hyperlink for row in book["Ranking"] for cell in row)
    assert any("exceeds 5%" in cell.value for cell in book["About"]["A"])
    pd.testing.assert_series_equal(
        pd.read_excel(tmp_path / "ranked.xlsx", engine="openpyxl").hit_rate, ranking.hit_rate
    )


def test_a_csv_holds_no_formula(ranking, tmp_path):
    hp.write_ranking(ranking, tmp_path / "ranked.csv")
    table = pd.read_csv(tmp_path / "ranked.csv", dtype={"compound_id": str})
    assert table.compound_id.tolist() == ["'=1+1", *NAMES[1:]]
    assert table["'=note"][0] == "'@x"


def test_a_carriage_return_starts_no_row_of_a_csv(ranking, tmp_path):
    hp.write_ranking(ranking.assign(note="a\r=1+1"), tmp_path / "ranked.csv")
    assert pd.read_csv(tmp_path / "ranked.csv").note.tolist() == ["a\r=1+1"] * len(NAMES)


def test_parquet_keeps_every_value(ranking, tmp_path):
    hp.write_ranking(ranking, tmp_path / "ranked.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "ranked.parquet"), pd.DataFrame(ranking))


def test_an_sdf_has_a_record_for_every_row(ranking, tmp_path):
    hp.write_ranking(ranking, tmp_path / "ranked.sdf")
    records = list(Chem.SDMolSupplier(str(tmp_path / "ranked.sdf")))
    assert [record.GetNumAtoms() for record in records] == [10, 3, 3, 3, 3, 3, 3, 0]
    assert [record.GetProp("compound_id").split() for record in records] == [name.split() for name in NAMES]
    assert float(records[0].GetProp("hit_rate")) == ranking.hit_rate[0]


def test_a_failed_write_leaves_the_old_file(ranking, tmp_path):
    (tmp_path / "ranked.xlsx").write_text("old")
    with pytest.raises(hp.InputError, match="longer than"):
        hp.write_ranking(ranking.assign(note="x" * 40_000), tmp_path / "ranked.xlsx")
    with pytest.raises(hp.InputError, match="must end in"):
        hp.write_ranking(ranking, tmp_path / "ranked.txt")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("ranked.xlsx", "old")]
