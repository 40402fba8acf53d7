"""A report parses each structure once to describe it, and later commands not at all."""

import shutil
from collections import Counter

import pandas as pd
import pytest
import rdkit

import hitprior as hp
from hitprior.chemistry.features import structure_features
from hitprior.cli import main
from hitprior.screens import describing, stored


@pytest.fixture
def described(monkeypatch):
    """How often each SMILES has been described."""
    seen = Counter()

    def counting(smiles, *arguments):
        seen.update(list(smiles))
        return structure_features(smiles, *arguments)

    monkeypatch.setattr(describing, "structure_features", counting)
    return seen


def run(*arguments):
    assert main(list(map(str, arguments))) == 0


def test_a_report_describes_only_what_its_folder_lacks_and_keeps_only_its_own(
    inputs, report, described, tmp_path
):
    out = shutil.copytree(report, tmp_path / "report")
    before = pd.read_csv(inputs / "screen.csv").drop(columns="is_new")
    screen = before.iloc[1:].assign(assay_new=lambda rows: rows.assay_0)
    screen.loc[1, "smiles"] = "OCc1ccncc1"
    screen.to_csv(tmp_path / "screen.csv", index=False)
    run("report", tmp_path / "screen.csv", "--descriptors", "logp", "--out", out)
    assert described == {"OCc1ccncc1": 1}
    kept = stored.read_descriptions(out).set_index("smiles")
    assert set(kept.index) == set(screen.smiles)
    fresh = structure_features(kept.index, kept.columns.drop("status")).set_index("smiles")
    pd.testing.assert_frame_equal(kept, fresh, check_like=True)


def test_later_commands_describe_nothing_that_the_report_has_seen(inputs, report, described, tmp_path):
    screen = pd.read_csv(inputs / "screen.csv")
    screen[["smiles"]].head(100).assign(outcome=[1, 0] * 50).to_csv(tmp_path / "new.csv", index=False)
    run("rank", report, inputs / "screen.csv", "--out", tmp_path / "from_file.csv")
    run("rank", report, report, "--out", tmp_path / "from_folder.csv")
    run("triage", report, tmp_path / "new.csv", "--out", tmp_path / "triage.csv")
    run("next", report, tmp_path / "new.csv", "--size", 10, "--out", tmp_path / "round.csv")
    assert not described
    own = pd.read_csv(report / "ranked.csv").set_index("compound_id").hit_rate
    for name in ("from_file.csv", "from_folder.csv"):
        again = pd.read_csv(tmp_path / name).set_index("compound_id").hit_rate
        pd.testing.assert_series_equal(again, own, check_like=True)


@pytest.mark.parametrize("change", ["rdkit", "rules", "damage"])
def test_structures_that_are_stale_or_damaged_are_described_again(
    report, described, tmp_path, monkeypatch, change
):
    folder = shutil.copytree(report, tmp_path / "report")
    ranker = hp.load(folder)
    expected = hp.rank(ranker, folder).hit_rate
    if change == "rdkit":
        monkeypatch.setattr(rdkit, "__version__", "2099.1")
    elif change == "rules":
        (tmp_path / "parents.py").write_text("# Other rules.")
        monkeypatch.setattr(stored.chemistry, "__file__", tmp_path / "parents.py")
    else:
        (folder / "structures.parquet").write_text("cut short")
    again = hp.rank(ranker, folder)
    pd.testing.assert_series_equal(again.hit_rate, expected)
    assert "run hitprior report again" in again.warnings[-1]
    assert len(described) == len(expected)
