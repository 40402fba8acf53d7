import json

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

from hitprior.cli import main

SMILES = [
    start + end for start in ("C", "CC", "CC(C)", "C1CC1", "c1ccccc1") for end in ("O", "N", "C(=O)O", "Cl")
]
MARKUP, FORMULA = "<script>alert(1)</script>", "=1+$x_1$"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(["diversity", *arguments, "--out", "out", "--cache", "cache", "--jobs", "1"])
        return status, capsys.readouterr()

    return run


def written(tmp_path):
    summary = json.loads((tmp_path / "out" / "summary.json").read_text(encoding="utf-8"))
    return summary, (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_a_signed_screen_gets_every_section_and_names_stay_text(run, tmp_path):
    outcomes = np.random.default_rng(0).choice([-1, 0, 1], (200, 8), p=[0.1, 0.7, 0.2]).astype(float)
    outcomes[100:, 0] = np.nan
    table = pd.DataFrame(outcomes).add_prefix("assay").assign(smiles=SMILES * 10)
    table.assign(origin=[MARKUP] * 100 + [FORMULA] * 100).to_csv("screen.csv", index=False)
    status, printed = run(
        "screen.csv",
        "--minus-one",
        "hit",
        "--set-column",
        "origin",
        "--shape-sample",
        "4",
        "--along",
        "psa",
        "--collection",
        MARKUP,
    )
    assert (status, printed.err) == (0, "")
    assert "different assays" in printed.out
    summary, page = written(tmp_path)
    assert [row["set"] for row in summary["sets"]] == [MARKUP, FORMULA]
    assert [row["n_sampled"] for row in summary["shapes"][:2]] == [4, 4]
    assert len(summary["entropy_on_shared_assays"]) == 2
    assert len(summary["hit_rates"]) == 4
    assert list(summary["inputs"]) == ["screen.csv"]
    assert any(finding.startswith(f'Added to "{MARKUP}", 50 compounds') for finding in summary["findings"])
    assert MARKUP not in page
    assert "random sample of up to 4 per set" in page
    assert f"'{FORMULA}" in (tmp_path / "out" / "tables" / "entropy_binary.csv").read_text(encoding="utf-8")
    figures = {path.stem for path in (tmp_path / "out" / "figures").iterdir()}
    assert figures >= {
        "space_estate",
        "shape_triangles_specificity",
        "rarefaction",
        "entropy_trend_1",
        "hit_rates",
    }


def test_files_of_structures_alone_are_sets(run, tmp_path):
    (tmp_path / "ours.smi").write_text("CCO ethanol\nnonsense bad\nCCN ethylamine\n")
    with Chem.SDWriter("vendor.sdf") as writer:
        writer.write(Chem.AddHs(Chem.MolFromSmiles("CCO")))
    status, printed = run("ours.smi", "vendor.sdf", "--set-per-file", "--shape-sample", "0")
    assert status == 0
    assert "SMILES cannot be read" in printed.out
    summary, page = written(tmp_path)
    counts = [(row["set"], row["n_compounds"], row["n_structures"]) for row in summary["sets"]]
    assert counts == [("ours.smi", 3, 2), ("vendor.sdf", 1, 1)]
    assert "the input has no outcomes" in page
    assert not (tmp_path / "cache").exists()


def test_one_set_without_structures_or_hits_still_gets_a_report(run, tmp_path):
    (tmp_path / "screen.csv").write_text("id,set,kinase,GPCR\na,ours,0,0\nb,ours,0,0\nc,ours,0,\n")
    assert run("screen.csv")[0] == 0
    summary, page = written(tmp_path)
    assert summary["entropy"][0]["entropy"] == 0
    assert summary["entropy"][0]["hits_entropy"] is None
    assert "need structures" in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set-column", "library"], "--set-column"),
        (["--set-column", "set", "--split-by", "logp"], "only one of"),
        (["--split-by", "colour"], "no numeric property"),
        (["--parts", "2"], "goes with --split-by"),
        (["--specificity", "2-6"], "two numbers of hits"),
        (["--collection", "nobody"], 'no set "nobody"'),
        (["--along", "colour"], "no numeric property"),
        (["--time-limit", "0"], "time limit"),
        (["--equal-size", "99"], "from 1 to 10"),
    ],
)
def test_a_mistake_gives_one_message_before_any_conformer_and_no_folder(run, tmp_path, arguments, message):
    pd.DataFrame({"smiles": SMILES, "set": ["a", "b"] * 10, "kinase": [1, 0, 0, 0] * 5}).to_csv(
        "s.csv", index=False
    )
    status, printed = run("s.csv", *arguments)
    assert status == 2
    assert message in printed.err
    assert [path.name for path in tmp_path.iterdir()] == ["s.csv"]
