from dataclasses import fields

import pandas as pd
import pytest

import hitprior as hp
from hitprior.cli import main, options

SCREEN = """id,smiles,library,logD,kinase,GPCR,flag
=1+1,NCCc1ccccc1.Cl,@home,0.1,1,0,1
007,OC(=O)c1ccccc1,NA,-1.3,0,,0
small,CO,b,0.2,0,1,0
broken,C1CC,b,0.3,1,1,0
"""


@pytest.fixture(autouse=True)
def screen(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "screen.csv").write_text(SCREEN)
    return tmp_path / "screen.csv"


def test_prepare_says_how_it_read_and_writes_the_rejected_with_reasons(capsys):
    assert main(["prepare", "screen.csv", "--out", "compounds.csv", "--exclude", "flag"]) == 0
    said = capsys.readouterr().out
    assert "Assays: kinase, GPCR\n" in said
    assert "heavy atoms from 6 to 45" in said
    kept, rejected = pd.read_csv("compounds.csv", dtype=str), pd.read_csv("compounds_rejected.csv")
    assert kept[["compound_id", "n_tested"]].to_numpy().tolist() == [["'=1+1", "2"], ["007", "1"]]
    assert rejected[["compound_id", "line"]].to_numpy().tolist() == [["small", 4], ["broken", 5]]
    assert rejected.reason[0] == "heavy_atoms is 2"


@pytest.mark.parametrize("out", ["compounds.csv", "compounds.parquet"])
def test_what_prepare_writes_reads_back_the_same(out):
    assert main(["prepare", "screen.csv", "--out", out]) == 0
    first, second = (hp.prepare(hp.read_screen(path)).compounds for path in ("screen.csv", out))
    pd.testing.assert_frame_equal(second, first, check_exact=True)


def test_options_override_the_protocol_named():
    rules = ["--protocol", "paper", "--assay-size-above", "0", "--min-tested", "2", "--ionisation", "any"]
    rules += ["--heavy-atoms", "any", "--logp", "-1,1", "--assays", "kinase,gpcr"]
    assert main(["prepare", "screen.csv", "--out", "c.csv", *rules]) == 0
    kept = pd.read_csv("c.csv")
    assert kept.compound_id.tolist() == ["small"]
    assert "assay_offset" not in kept


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["screen.csv", "--out", "old.csv", "--protocol", "paper"], "removed all 3 assays"),
        (["screen.csv", "--out", "old.csv", "--logp", "5"], "--logp takes LOW,HIGH"),
        (["screen.csv", "--out", "old.csv", "--smiles-column", "Struktur"], 'no column "Struktur"'),
        (["absent.csv", "--out", "old.csv"], "no such file"),
        (["screen.csv", "--out", "screen.csv"], "would be overwritten"),
        (["screen.csv", "--out", "old.json"], ".csv or .parquet"),
    ],
)
def test_bad_input_ends_with_one_message_and_damages_nothing(tmp_path, capsys, arguments, message):
    (tmp_path / "old.csv").write_text("earlier")
    assert main(["prepare", *arguments]) == 2
    (said,) = capsys.readouterr().err.splitlines()
    assert message in said
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "old.csv": "earlier",
        "screen.csv": SCREEN,
    }


@pytest.mark.parametrize("locked", ["old.csv", "old_rejected.csv"])
def test_if_one_file_cannot_be_replaced_neither_is(tmp_path, capsys, open_elsewhere, locked):
    earlier = dict.fromkeys(["old.csv", "old_rejected.csv"], "earlier")
    for name, text in earlier.items():
        (tmp_path / name).write_text(text)
    open_elsewhere(tmp_path / locked)
    assert main(["prepare", "screen.csv", "--out", "old.csv"]) == 2
    assert f"{locked}: cannot be replaced" in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == earlier | {"screen.csv": SCREEN}


def test_every_field_has_an_option():
    assert list(options._LAYOUT) == [field.name for field in fields(hp.Layout)]
    assert list(options._PROTOCOL) == ["protocol", *(field.name for field in fields(hp.Protocol))]
