import os
import signal
import subprocess
import sys
import tempfile
import threading

import numpy as np
import pandas as pd
import pytest

import hitprior as hp
from hitprior.io import database
from hitprior.screens.cleaning.replicates import resolve_replicates
from hitprior.screens.reading import long
from hitprior.screens.reading import reader as reading


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture(scope="module")
def many_rows(tmp_path_factory):
    rng = np.random.default_rng(0)
    compounds, assays = np.divmod(rng.permutation(2_000_000), 100)
    table = pd.DataFrame({"id": compounds, "assay": assays, "outcome": rng.random(len(assays)) < 0.1})
    path = tmp_path_factory.mktemp("long") / "outcomes.parquet"
    table.to_parquet(path)
    return path, table.groupby("id", sort=False).outcome.sum()


def test_a_table_larger_than_the_memory_allowed_spills_and_is_cleaned_up(many_rows, scratch, monkeypatch):
    path, expected = many_rows
    monkeypatch.setattr(database, "MEMORY_LIMIT", "40MB")
    monkeypatch.setattr(reading, "_BLOCK_ROWS", 100_000)
    spilled, gather = [], long.LongTables.screen
    monkeypatch.setattr(
        long.LongTables, "screen", lambda self: spilled.extend(scratch.glob("*/*")) or gather(self)
    )
    with hp.limit_jobs(1):
        table = resolve_replicates(hp.read_screen(path)).compounds
    assert table.compound_id.tolist() == expected.index.astype(str).tolist()
    assert table.n_active.tolist() == expected.tolist()
    assert spilled
    assert not list(scratch.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="limits the size of files")
def test_a_full_disk_is_named_and_leaves_nothing(many_rows, scratch):
    script = f"""
import resource, hitprior as hp
from hitprior.io import database
database.MEMORY_LIMIT = "40MB"
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
try:
    with hp.limit_jobs(1):
        hp.read_screen({str(many_rows[0])!r})
except hp.InputError as error:
    print(error)
"""
    environment = os.environ | {"TMPDIR": str(scratch)}
    said = subprocess.run(
        [sys.executable, "-B", "-c", script], env=environment, capture_output=True, text=True
    )
    assert f"no room for temporary files in {scratch}" in said.stdout
    assert "File too large" in said.stdout
    assert not list(scratch.iterdir())


def test_ctrl_c_stops_a_query_and_leaves_nothing(scratch):
    def endless_query():
        with database.scratch_database() as connection:
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            connection.execute("CREATE TABLE t AS SELECT sum(hash(range)) FROM range(1e10::BIGINT)")
            pytest.fail("the query ran to its end")

    with pytest.raises(KeyboardInterrupt):
        endless_query()
    assert not list(scratch.iterdir())


def test_threads_follow_the_limit_on_jobs():
    with hp.limit_jobs(1), database.scratch_database() as connection:
        assert next(connection.batches("SELECT current_setting('threads')"))[0].to_pylist() == [1]
