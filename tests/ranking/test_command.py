import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from scipy.special import expit

from hitprior.cli import main


@pytest.fixture
def rank(model, catalogue_table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("model.nc")
    catalogue_table.to_csv("vendor.csv", index=False)
    return lambda line: main(["rank", "model.nc", *line.split()])


def test_every_row_is_written_and_the_threshold_is_printed(rank, capsys):
    assert rank("vendor.csv --out ranked.csv --threshold 0.2 --explain") == 0
    table = pd.read_csv("ranked.csv")
    assert sorted(table.price) == list(range(120))
    np.testing.assert_allclose(expit(table.filter(like="share_").sum(axis=1, skipna=False)), table.hit_rate)
    printed = capsys.readouterr().out
    assert printed.startswith("Warning: Not scored: 1 of 120")
    assert "exceeds 20%" in printed


def test_a_pick_is_the_same_streamed_or_not(rank, capsys):
    for options in ("--out whole.csv", "--out streamed.csv --stream"):
        assert rank(f"vendor.csv --top 6 --per-scaffold 2 {options}") == 0
        assert "Hits expected" in capsys.readouterr().out
    pd.testing.assert_frame_equal(
        pd.read_csv("streamed.csv").drop(columns="input_row"), pd.read_csv("whole.csv")
    )


def test_hits_of_writes_only_the_hits(rank, catalogue_table):
    catalogue_table.assign(kinase=[1, 1, *[0] * 118], gpcr=[0, 1, *[0] * 118]).to_csv(
        "screen.csv", index=False
    )
    assert rank("screen.csv --hits-of kinase --prefer selective --out hits.csv") == 0
    assert pd.read_csv("hits.csv")[["compound_id", "n_active", "n_tested"]].to_numpy().tolist() == [
        ["V0000", 0, 1],
        ["V0001", 1, 1],
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("vendor.csv --out vendor.csv", "part of the input"),
        ("vendor.csv --out vendor.csv --stream --top 3", "part of the input"),
        ("vendor.csv --out ranked.txt", "must end in"),
        ("vendor.csv --out ranked.csv --stream", "folder of Parquet"),
        ("vendor.csv --out . --stream", "holds the input"),
        ("vendor.csv --out ranked.csv --per-scaffold 2", "give --top"),
        ("absent.csv --out ranked.csv", "no such file"),
        ("model.nc --out scored --stream", "model.nc"),
    ],
)
def test_bad_input_ends_with_one_message_and_writes_nothing(rank, capsys, tmp_path, line, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert rank(line) == 2
    assert message in capsys.readouterr().err
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()} == before


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(os.name != "posix", reason="Ctrl-C is sent to a process group")
def test_ctrl_c_leaves_no_process_and_only_whole_parts(rank, catalogue_table, tmp_path):
    pd.concat([catalogue_table] * 500).to_csv("vendor.csv", index=False)
    script = (
        "import sys; from hitprior.ranking.catalogue import streaming as catalogue; catalogue.PIECE_ROWS = "
        "500;from hitprior.cli import main; sys.exit(main())"
    )
    command = [
        sys.executable,
        "-c",
        script,
        "rank",
        "model.nc",
        "vendor.csv",
        "--stream",
        "--out",
        "scored",
        "--jobs",
        "2",
    ]
    partial = tmp_path / "scored.partial"
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            while not (partial / "part-0000002.parquet").exists():
                assert process.poll() is None
                time.sleep(0.02)
            children = psutil.Process(process.pid).children(recursive=True)
            os.killpg(process.pid, signal.SIGINT)
            errors = process.communicate(timeout=60)[1]
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    psutil.wait_procs([child for child in children if is_running(child)], timeout=5)
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert len(children) >= 2
    assert not any(map(is_running, children))
    assert not (tmp_path / "scored").exists()
    parts = sorted(partial.glob("part-*"))
    assert sorted(partial.iterdir()) == [partial / "_hitprior.json", *parts]
    assert pd.read_parquet(partial).input_row.tolist() == list(range(1, 500 * len(parts) + 1))


@pytest.mark.parametrize("option", ["", "--stream"])
def test_the_best_rows_have_the_alerts_and_scaffolds_of_the_whole_ranking(rank, capsys, option):
    with Path("vendor.csv").open("a") as file:
        file.write("V9999,ClC1=CC(=O)c2cc(Cl)c(Cl)cc2C1=O,1\n")
    assert rank("vendor.csv --out whole.csv") == rank(f"vendor.csv --top 60 --out best.csv {option}") == 0
    whole, best = pd.read_csv("whole.csv", nrows=60), pd.read_csv("best.csv")
    pd.testing.assert_frame_equal(best[whole.columns], whole)
    assert best.pains.sum() == 1
    assert f"on {whole.scaffold.nunique()} scaffolds" in capsys.readouterr().out
