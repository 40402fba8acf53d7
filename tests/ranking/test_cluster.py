"""A real scheduler with two worker processes, all started here and on loopback only."""

import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import BrokenExecutor, Executor
from contextlib import ExitStack
from types import SimpleNamespace

import pandas as pd
import pytest

import hitprior as hp
from hitprior.cli import main
from hitprior.cli.computing import computing
from hitprior.ranking.catalogue import streaming as catalogue

distributed = pytest.importorskip("distributed")
# Without an address for them, Dask serves its metrics pages on every interface.
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "the cluster did not get there in two minutes"
        time.sleep(0.01)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    contact = folder / "scheduler.json"
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
            log = stack.enter_context((folder / "dask.log").open("a"))
            process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log, env=environment))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0", "--scheduler-file", str(contact))
        wait_for(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        assert address.startswith("tcp://127.0.0.1:")
        options = ["--no-nanny", "--nthreads", "1", "--memory-limit", "0"]
        workers = {name: start("worker", address, "--name", name, *options) for name in ("kept", "killed")}
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield address, client, workers


@pytest.fixture
def vendor(catalogue_table, tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "PIECE_ROWS", 10)
    catalogue_table.to_csv(tmp_path / "vendor.csv", index=False)
    return tmp_path / "vendor.csv"


def test_descriptors_and_ranks_on_a_cluster_equal_the_serial_ones(
    cluster, fingerprint_model, catalogue_table
):
    smiles = catalogue_table.smiles.tolist() * 5
    with computing(1, cluster[0]) as executor:
        pd.testing.assert_frame_equal(hp.describe(smiles, executor=executor), hp.describe(smiles))
        pd.testing.assert_frame_equal(
            hp.rank(fingerprint_model, smiles, executor=executor), hp.rank(fingerprint_model, smiles)
        )


def test_the_command_gives_the_serial_top_on_a_cluster(cluster, model, vendor, tmp_path):
    model.save(tmp_path / "model.nc")
    command = ["rank", str(tmp_path / "model.nc"), str(vendor), "--stream", "--top", "9", "--out"]
    assert main([*command, str(tmp_path / "serial.csv"), "--jobs", "1"]) == 0
    assert main([*command, str(tmp_path / "cluster.csv"), "--scheduler", cluster[0]]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "cluster.csv"), pd.read_csv(tmp_path / "serial.csv"))


def test_a_task_that_dask_gives_up_on_becomes_advice(cluster):
    with pytest.raises(BrokenExecutor, match="--memory-limit"), computing(1, cluster[0]):
        raise distributed.KilledWorker("task", SimpleNamespace(address="worker"), 3)


class Stalling(Executor):
    """Passes tasks on to a cluster, where the worker that is to be killed stops in the middle of one."""

    def __init__(self, executor, signal):
        self.executor, self.signal = executor, signal

    def submit(self, function, task):
        signal = self.signal

        def stalling(task):
            result = function(task)
            if distributed.get_worker().name == "killed":
                signal.touch()
                time.sleep(120)
            return result

        return self.executor.submit(stalling, task)


def test_a_worker_killed_midway_changes_nothing(cluster, fingerprint_model, vendor, tmp_path):
    _, client, workers = cluster

    def kill():
        wait_for((tmp_path / "midway").exists)
        workers["killed"].kill()

    killer = threading.Thread(target=kill)
    killer.start()
    hp.rank_catalogue(
        fingerprint_model,
        vendor,
        tmp_path / "cluster",
        executor=Stalling(client.get_executor(pure=False), tmp_path / "midway"),
    )
    killer.join()
    with hp.limit_jobs(1):
        hp.rank_catalogue(fingerprint_model, vendor, tmp_path / "serial")
    assert workers["killed"].wait(timeout=10) != 0
    pd.testing.assert_frame_equal(
        pd.read_parquet(tmp_path / "cluster"), pd.read_parquet(tmp_path / "serial"), check_exact=True
    )
