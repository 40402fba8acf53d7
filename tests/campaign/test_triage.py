import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator

import hitprior as hp
from hitprior.cli import main


@pytest.fixture(scope="module")
def whole(new_assay):
    return new_assay.assign(
        **{"IC50 (uM)": np.where(new_assay.outcome, np.arange(len(new_assay)) / 100, np.nan)}
    )


@pytest.fixture(scope="module")
def sheet(ranker, folder, whole):
    return hp.triage(ranker, folder, whole)


def test_each_hit_has_its_record_its_rate_and_its_potency(deck, ranker, library, whole, sheet):
    table, past = sheet.table.set_index("compound_id"), deck.set_index("compound_id").filter(like="assay_")
    assert set(table.index) == set(whole.compound_id[whole.outcome == 1])
    assert table.hit_assays.tolist() == ["; ".join(past.columns[past.loc[name] == 1]) for name in table.index]
    np.testing.assert_allclose(
        table.upper, hp.rank(ranker, library).set_index("compound_id").upper[table.index]
    )
    assert table.potency.tolist() == [int(name[1:]) / 100 for name in table.index]
    assert "confirm less often" in repr(sheet)


def test_analogues_are_those_of_rdkits_tanimoto(deck, whole, sheet):
    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2**15)
    bits = [morgan.GetFingerprint(Chem.MolFromSmiles(smiles)) for smiles in deck.smiles]
    rows = [int(name[1:]) for name in sheet.table.compound_id]
    near = np.array([DataStructs.BulkTanimotoSimilarity(bits[row], bits) for row in rows]) >= 0.5
    # A few structures are drawn with a charge that their parents lack.
    assert (sheet.table.analogues == near.sum(axis=1) - 1).mean() > 0.97
    assert (sheet.table.analogue_hits == near @ whole.outcome - 1).mean() > 0.97
    assert sheet.table.analogue_hits.sum() > 10
    alone = sheet.table.groupby("series").series.transform("size") == 1
    assert alone[sheet.table.analogue_hits == 0].all()
    assert not alone.all()


def test_the_best_are_taken_with_a_cap_for_each_series(ranker, folder, whole, sheet):
    best = hp.triage(ranker, folder, whole, top=60, per_series=1).table
    expected = sheet.table.sort_values("upper").drop_duplicates("series").head(60)
    assert best.compound_id.tolist() == expected.compound_id.tolist()


@pytest.mark.parametrize("heading", ["", "Compound ID\r\n"])
def test_a_bare_list_may_mix_ids_and_structures(deck, ranker, folder, tmp_path, heading):
    entries = ["c0007", f"{deck.smiles[8]}.Cl", "CCCCCCOc1ccc(N)cc1", "nonsense", "c0007", ""]
    (tmp_path / "hits.txt").write_text(heading + "\r\n".join(entries), encoding="utf-8-sig", newline="")
    result = hp.triage(ranker, folder, tmp_path / "hits.txt")
    table = result.table.set_index("compound_id")
    assert table.n_tested.to_dict() == {"c0007": 10, "c0008": 10, entries[2]: 0, "nonsense": 0}
    assert table.hit_rate.isna().to_dict() == {name: name == "nonsense" for name in table.index}
    assert table.status["nonsense"].startswith("not in the library")
    assert result.facts["Left out or merged"] == "repeats of a compound: 1"


def test_one_of_the_librarys_assays_is_left_out_of_the_records(deck, ranker, library):
    table = hp.triage(ranker, library, "assay_3").table
    assert len(table) == deck.assay_3.sum()
    assert (table.n_tested == 9).all()
    assert not table.hit_assays.str.contains("assay_3").any()


def test_follow_up_gives_the_screens_own_figures(ranker, library):
    hits = library.outcomes.query("outcome == 1").astype({"compound_id": str, "assay": str})
    # Only the hits of compounds with three or more confirm.
    confirms = hits.groupby("compound_id").outcome.transform("size") >= 3
    text = hp.triage(ranker, library, ["c0001"], confirmatory=hits.assign(outcome=confirms * 1)).confirmation
    quiet, loud = map(int, re.findall(r"(\d+)%", text))
    assert f"Of the {len(hits)} hits" in text
    assert quiet == 0
    assert 50 < loud <= 300 * confirms.mean() + 1


@pytest.mark.parametrize("suffix", ["html", "xlsx", "csv"])
def test_the_sheet_is_written_and_text_stays_text(folder, tmp_path, suffix):
    names, out = ["c0001", "=1+1", "<b>x</b>"], tmp_path / f"triage.{suffix}"
    pd.DataFrame({"id": names, "smiles": [None, "CCOc1ccccc1", "CCNc1ccccc1"], "pIC50": [5, 6, 7]}).to_csv(
        tmp_path / "hits.csv", index=False
    )
    assert main(["triage", str(folder), str(tmp_path / "hits.csv"), "--out", str(out)]) == 0
    if suffix == "html":
        page = out.read_text(encoding="utf-8")
        assert (page.count('alt="Structure"'), page.count("<b>x"), page.count("&lt;b&gt;x")) == (3, 0, 1)
    elif suffix == "xlsx":
        assert sum("media/" in name for name in zipfile.ZipFile(out).namelist()) == 3
        assert pd.read_excel(out, engine="openpyxl").set_index("Compound").Potency.to_dict() == dict(
            zip(names, [5, 6, 7], strict=True)
        )
    else:
        assert "'=1+1" in out.read_text()


@pytest.mark.parametrize(
    ("hits", "message"), [("kinase", "neither a file nor"), (["a b"], "None of the hits"), ([], "no hit")]
)
def test_a_mistake_is_named(ranker, folder, hits, message):
    with pytest.raises(hp.InputError, match=message):
        hp.triage(ranker, folder, hits)


def test_a_rankers_file_needs_its_compounds(folder, tmp_path, capsys):
    assert (
        main(["triage", str(folder / "ranking_model.nc"), "assay_1", "--out", str(tmp_path / "a.csv")]) == 2
    )
    assert "--library" in capsys.readouterr().err


@pytest.mark.parametrize("heading", ["compound_id", "Compound ID"])
def test_ids_with_remarks_are_enough_and_the_remarks_are_kept(ranker, folder, heading):
    hits = pd.DataFrame({heading: ["c0003", "c0004"], "row": ["A", "B"], "Remarks": ["cloudy", "fine"]})
    table = hp.triage(ranker, folder, hits).table.set_index("compound_id")
    assert table.loc["c0004", ["n_tested", "input_row", "Remarks"]].tolist() == [10, "B", "fine"]


def test_the_files_of_several_rounds_are_one_assay(folder, whole, sheet, tmp_path):
    files = [tmp_path / "round1.csv", tmp_path / "round2.csv"]
    for start, file in enumerate(files):
        whole.iloc[start::2].to_csv(file, index=False)
    assert main(["triage", *map(str, [folder, *files, "--out", tmp_path / "hits.csv"])]) == 0
    found, expected = (
        table.set_index("compound_id") for table in (pd.read_csv(tmp_path / "hits.csv"), sheet.table)
    )
    assert found.analogues.to_dict() == expected.analogues.to_dict()
