import csv
import os
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

import hitprior as hp
from hitprior.io.csv_writer import write_csv
from hitprior.runtime.outputs import replace_all_on_success, replace_on_success


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def write(*paths, text="new"):
    with replace_all_on_success(*paths) as scratch:
        for path in scratch:
            path.write_text(text)


def test_a_folder_or_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path / "pipe", tmp_path):
        with pytest.raises(hp.InputError, match="cannot be written, because it is not a file"):
            write(path)
    assert (tmp_path / "pipe").is_fifo()


def test_a_second_writer_is_refused_under_any_name_of_the_file(tmp_path):
    (tmp_path / "link").symlink_to("out")
    with replace_on_success(tmp_path / "out") as scratch:
        scratch.write_text("first")
        with pytest.raises(hp.InputError, match="link: another run"):
            write(tmp_path / "link")
        write(tmp_path / "other")
    assert contents(tmp_path) == {"out": "first", "link": "first", "other": "new"}


def test_a_link_stays_a_link_and_a_name_may_be_as_long_as_the_system_allows(tmp_path):
    (tmp_path / "link").symlink_to("x" * 255)
    write(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / ("x" * 255)).read_text() == "new"


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_an_overwritten_file_keeps_its_mode(tmp_path, mode):
    write(tmp_path / "out", text="old")
    (tmp_path / "out").chmod(mode)
    write(tmp_path / "out")
    assert ((tmp_path / "out").stat().st_mode & 0o777, contents(tmp_path)) == (mode, {"out": "new"})


def test_an_overwritten_file_keeps_its_group(tmp_path):
    others = {12345} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    if not others:
        pytest.skip("the user has only one group")
    write(tmp_path / "out")
    os.chown(tmp_path / "out", -1, min(others))
    write(tmp_path / "out")
    assert (tmp_path / "out").stat().st_gid == min(others)


def test_a_failure_removes_the_folders_that_were_made_for_the_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), replace_on_success(tmp_path / "a" / "b" / "out"):
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("moves", range(4))
@pytest.mark.parametrize("done", [False, True])
def test_an_interrupt_at_any_move_leaves_both_old_files(tmp_path, monkeypatch, moves, done):
    write(tmp_path / "a", tmp_path / "b", text="old")
    move, calls = Path.replace, count()

    def interrupted(source, destination):
        if (is_last := next(calls) == moves) and not done:
            raise KeyboardInterrupt
        move(source, destination)
        if is_last:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / "a", tmp_path / "b")
    assert contents(tmp_path) == {"a": "old", "b": "old"}


@pytest.mark.parametrize("dtype", ["str", "object", "category", "large_string[pyarrow]"])
def test_a_carriage_return_stays_inside_its_cell(tmp_path, dtype):
    write_csv(
        pd.DataFrame({"note": pd.Series(["a\r=1+1", "=2"], dtype=dtype), "n": 1}), tmp_path / "cell.csv"
    )
    write_csv(pd.DataFrame({"a\r=1+1": [1]}), tmp_path / "header.csv")
    with (
        (tmp_path / "cell.csv").open(newline="") as cell,
        (tmp_path / "header.csv").open(newline="") as header,
    ):
        assert list(csv.reader(cell)) == [["note", "n"], ["a\r=1+1", "1"], ["'=2", "1"]]
        assert list(csv.reader(header)) == [["a\r=1+1"], ["1"]]


def test_other_tables_have_the_systems_line_ends(tmp_path):
    write_csv(pd.DataFrame({"note": ["a", None], "n": 1}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().decode().split(os.linesep) == ["note,n", "a,1", ",1", ""]
