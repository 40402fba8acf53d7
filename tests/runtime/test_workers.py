import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count, islice

import psutil
import pytest
from rdkit import Chem

import hitprior as hp
from hitprior.cli import main
from hitprior.runtime.workers import map_tasks

posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")

# `hitprior prepare`, with workers that say who they are and then never finish.
STALLED_COMMAND = """
import os, sys, time
from hitprior.chemistry import batches
from hitprior.cli import main

def stall(*_):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(600)

batches._map_chunk = stall
sys.exit(main(["prepare", "screen.csv", "--out", "compounds.csv", "--jobs", "2"]))
"""


def test_results_come_in_order_from_other_processes():
    with hp.limit_jobs(2):
        results = list(map_tasks(lambda number: (number**2, os.getpid()), range(20)))
    squares, processes = zip(*results, strict=True)
    assert list(squares) == [number**2 for number in range(20)]
    assert os.getpid() not in processes


def test_one_job_starts_no_process():
    with hp.limit_jobs(1):
        assert set(map_tasks(lambda _: os.getpid(), range(3))) == {os.getpid()}


def test_an_endless_input_is_read_only_a_little_ahead():
    with ThreadPoolExecutor(2) as executor:
        assert list(islice(map_tasks(abs, count(), executor), 3)) == [0, 1, 2]


def test_an_error_kills_the_workers():
    with hp.limit_jobs(2):
        results = map_tasks(lambda seconds: time.sleep(seconds) or os.getpid(), [0, 600, 600])
        worker = next(results)
        with pytest.raises(KeyboardInterrupt):
            results.throw(KeyboardInterrupt)
    assert not psutil.pid_exists(worker)


def test_an_interrupt_in_one_thread_spares_the_workers_of_another():
    def interrupted():
        with hp.limit_jobs(2):
            results = map_tasks(abs, count())
            next(results)
            results.close()

    with hp.limit_jobs(2), ThreadPoolExecutor(1) as thread:
        results = map_tasks(abs, range(50))
        first = next(results)
        thread.submit(interrupted).result()
        assert [first, *results] == list(range(50))


@posix_only
def test_ctrl_c_cannot_cut_a_workers_substructure_search_short():
    def misses(_):
        chain, piece = Chem.MolFromSmiles("C" * 200), Chem.MolFromSmarts("C" * 50)
        presses = subprocess.Popen(
            ["sh", "-c", f"for _ in $(seq 20); do kill -INT {os.getpid()}; sleep 0.01; done"]
        )
        count = 0
        while presses.poll() is None:
            count += len(chain.GetSubstructMatches(piece)) != 200 - 50 + 1
        return count

    with hp.limit_jobs(2):
        assert list(map_tasks(misses, [0])) == [0]


@contextmanager
def stalled_command(folder):
    """Yield the command once both workers are at work, with one of them and all of its children."""
    rows = [f"C{row},{'C' * (6 + row % 30)}O{'C' * (row // 30)},{row % 2}" for row in range(3000)]
    (folder / "screen.csv").write_text("\n".join(["id,smiles,kinase", *rows]))
    (folder / "compounds.csv").write_text("earlier")
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", STALLED_COMMAND], cwd=folder, **options) as command:
        try:
            workers = [int(command.stdout.readline()) for _ in range(2)]
            yield command, workers[0], psutil.Process(command.pid).children(recursive=True)
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(command.pid, signal.SIGKILL)
            raise


def ending(command, children):
    """Wait for the command and all of its children to end, and return its status and standard error."""
    errors = command.communicate(timeout=120)[1]
    deadline = time.monotonic() + 60
    for child in children:
        with suppress(psutil.NoSuchProcess):
            while child.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline, f"{child} outlived the command"
                time.sleep(0.02)
    return command.returncode, errors


def untouched(folder):
    names = {path.name for path in folder.iterdir()}
    return names == {"screen.csv", "compounds.csv"} and (folder / "compounds.csv").read_text() == "earlier"


@posix_only
@pytest.mark.parametrize(
    ("send", "name", "status"),
    [("kill", "SIGTERM", 143), ("killpg", "SIGTERM", 143), ("killpg", "SIGINT", 130)],
)
def test_sigterm_and_ctrl_c_end_a_command_quietly_and_leave_nothing(tmp_path, send, name, status):
    with stalled_command(tmp_path) as (command, _, children):
        getattr(os, send)(command.pid, getattr(signal, name))
        assert ending(command, children) == (status, "")
    assert untouched(tmp_path)


@posix_only
def test_a_killed_command_leaves_no_worker_and_does_not_block_the_next(tmp_path, capsys):
    again = ["prepare", str(tmp_path / "screen.csv"), "--out", str(tmp_path / "compounds.csv")]
    with stalled_command(tmp_path) as (command, _, children):
        assert main(again) == 2
        assert "another run of hitprior is writing it" in capsys.readouterr().err
        command.kill()
        assert ending(command, children)[0] == -signal.SIGKILL
    assert (tmp_path / "compounds.csv").read_text() == "earlier"
    (tmp_path / "screen.csv").write_text("id,smiles,kinase\nA,CCCCCCCO,1")
    assert main(again) == 0
    assert {path.name for path in tmp_path.iterdir()} == {
        "screen.csv",
        "compounds.csv",
        "compounds_rejected.csv",
    }


@posix_only
def test_a_dead_worker_gives_one_line_of_advice(tmp_path):
    with stalled_command(tmp_path) as (command, worker, children):
        os.kill(worker, signal.SIGKILL)
        status, errors = ending(command, children)
    (line,) = errors.splitlines()
    assert status == 1
    assert "A worker process died" in line
    assert "--jobs" in line
    assert untouched(tmp_path)


def test_main_puts_back_the_handler_of_sigterm_and_works_in_a_thread():
    before = signal.getsignal(signal.SIGTERM)
    with ThreadPoolExecutor(1) as thread:
        assert (main(["--version"]), thread.submit(main, ["--version"]).result()) == (0, 0)
    assert signal.getsignal(signal.SIGTERM) is before
