import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import hitprior as hp
from hitprior.cli import main
from hitprior.report.page.blocks import Page, Picture, Section, Table
from hitprior.report.page.folder import report_folder, write_page
from hitprior.report.page.render import render


def write(out, table="first", summary=None, fail=None):
    frame = pd.DataFrame({"name": ["=1+1"], "value": [-1 / 3]})
    with report_folder(out) as folder:
        write_page(folder, Page("Title", "", [Section("A", [Table(table, frame, "Caption")])]), summary or {})
        if fail:
            raise fail


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_a_new_report_replaces_the_old_one_and_keeps_the_users_files(tmp_path):
    write(tmp_path)
    (tmp_path / "tables" / "mine.csv").write_text("mine")
    write(tmp_path, "second")
    assert set(contents(tmp_path)) == {"report.html", "summary.json", "tables/mine.csv", "tables/second.csv"}


def test_an_interrupt_leaves_the_old_report_whole_and_no_new_folder(tmp_path):
    write(tmp_path)
    before = contents(tmp_path)
    for out in (tmp_path, tmp_path / "new"):
        with pytest.raises(KeyboardInterrupt):
            write(out, "second", fail=KeyboardInterrupt)
    assert contents(tmp_path) == before
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("name", ["model.nc", "summary.json", "report.html"])
def test_a_file_that_no_report_wrote_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(hp.InputError, match=f"already holds {name}"):
        write(tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


def test_an_edited_summary_cannot_delete_a_file_outside_the_folder(tmp_path):
    (tmp_path / "precious").write_text("mine")
    write(tmp_path / "out")
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    summary["hitprior_files"].append("../precious")
    (tmp_path / "out" / "summary.json").write_text(json.dumps(summary))
    write(tmp_path / "out")
    assert (tmp_path / "precious").read_text() == "mine"


def test_a_second_report_into_one_folder_is_refused_before_its_work(tmp_path):
    with report_folder(tmp_path / "out") as folder:
        with pytest.raises(hp.InputError, match="another run of hitprior"), report_folder(tmp_path / "out"):
            pytest.fail("the second report began")
        write_page(folder, Page("First", "", []), {})
    assert set(contents(tmp_path)) == {"out/report.html", "out/summary.json"}


@pytest.mark.parametrize("locked", ["report.html", "summary.json", "tables/first.csv", "tables/second.csv"])
def test_a_file_that_cannot_be_replaced_leaves_the_old_report_whole(tmp_path, open_elsewhere, locked):
    write(tmp_path)
    before = contents(tmp_path)
    open_elsewhere(tmp_path / locked)
    with pytest.raises(hp.InputError, match=f"{locked}: cannot be replaced.*another program"):
        write(tmp_path, "second")
    assert contents(tmp_path) == before


def test_at_no_moment_is_there_a_mix_or_a_page_without_the_rest(tmp_path, monkeypatch):
    def visible():
        return {item for item in contents(tmp_path).items() if not item[0].startswith(".")}

    write(tmp_path)
    old, states, move = visible(), [], Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: (move(*paths), states.append(visible())))
    write(tmp_path, "second")
    new = visible()
    assert len(states) == 6
    for state in states:
        assert state <= old or state <= new
        assert "report.html" not in dict(state) or state == new
        assert "summary.json" in dict(state) or not state


def test_a_new_report_keeps_the_permissions_of_the_old(tmp_path):
    write(tmp_path)
    modes = {tmp_path / "report.html": 0o600, tmp_path / "tables" / "first.csv": 0o640}
    for path, mode in modes.items():
        path.chmod(mode)
    write(tmp_path)
    assert {path: path.stat().st_mode & 0o777 for path in modes} == modes


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(hp.InputError, match="cannot be written"):
        write(tmp_path / "taken")


def test_tables_are_unrounded_and_inert_and_the_summary_is_strict_json(tmp_path):
    write(tmp_path, summary={"bic": np.nan, "count": np.int64(3)})
    assert (tmp_path / "tables" / "first.csv").read_text().splitlines()[1] == f"'=1+1,{-1 / 3}"
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["bic"], summary["count"]) == (None, 3)


def test_a_figure_is_written_as_a_png(tmp_path):
    with report_folder(tmp_path) as folder:
        write_page(folder, Page("Title", "", [Section("A", [Picture("plot", Figure(), "Caption")])]), {})
    assert (tmp_path / "figures" / "plot.png").read_bytes().startswith(b"\x89PNG\r\n")


@pytest.mark.parametrize("command", ["report", "diversity"])
@pytest.mark.parametrize(("source", "out"), [("data", "data"), ("data/*/*.csv", "data/out")])
def test_a_report_is_not_written_where_it_would_be_read(command, source, out, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data" / "run").mkdir(parents=True)
    for folder in ("data", "data/run"):
        (tmp_path / folder / "screen.csv").write_text("smiles,set,A\nNCCc1ccccc1,a,1\n")
    assert main([command, source, "--out", out]) == 2
    assert "would be read as part of" in capsys.readouterr().err


def test_a_page_that_would_pass_ten_megabytes_holds_fewer_rows_and_says_so(tmp_path):
    noise = np.random.default_rng(0)
    rows = pd.DataFrame([[noise.bytes(125).hex() for _ in range(5)] for _ in range(9000)]).add_prefix("text_")
    render(Page("Title", "", [Section("Rows", [Table("rows", rows, "Many.")])]), tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert len(page.encode()) < 10_000_000
    assert "The page holds the first 2,000 of its 9,000 rows" in page
    assert len(pd.read_csv(tmp_path / "tables" / "rows.csv")) == 9000
