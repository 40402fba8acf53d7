"""hitprior inside another program's processes and threads, and where it may write nothing."""

import os
import select
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest
from rdkit import Chem, rdBase
from threadpoolctl import threadpool_info, threadpool_limits

import hitprior as hp
import hitprior_models
from hitprior.chemistry.locking import using_rdkit
from hitprior_models.threads import serial_blas

IN_POOLS = """
import multiprocessing, sys
from concurrent.futures import ProcessPoolExecutor

import hitprior as hp

def heavy_atoms():
    with hp.limit_jobs(2):
        return int(hp.describe(["CCO"] * 3000).heavy_atoms.sum())

if __name__ == "__main__":
    print(heavy_atoms())
    context = multiprocessing.get_context(sys.argv[1])
    with context.Pool(1) as pool:
        print(pool.apply_async(heavy_atoms).get(timeout=120))
    with ProcessPoolExecutor(1, context) as pool:
        print(pool.submit(heavy_atoms).result(timeout=120))
"""

IN_THREADS = """
import signal
from concurrent.futures import ThreadPoolExecutor

import hitprior as hp

signal.signal(signal.SIGINT, lambda *_: print("interrupted"))
with ThreadPoolExecutor(8) as threads:
    hp.describe(["CC(=O)Nc1ccc(O)cc1.Cl"] * 4000, executor=threads)
signal.raise_signal(signal.SIGINT)
"""

READ_ONLY = """
import os

import numpy as np

import hitprior as hp
from hitprior_models.families.beta_binomial import BetaShapes, beta_pmf

folders = os.environ["HOME"], os.path.dirname(beta_pmf.__file__)
assert not any(os.access(folder, os.W_OK) for folder in folders)
# One hit in four tests, with a uniform rate, has the probability 1/5.
print(np.exp(BetaShapes().log_pmf([1], 4, [0, 0])).round(6))
print(hp.diversity.describe_shapes(["c1ccccc1"]).npr1.round(2).tolist())
import hitprior_models.pymc.nuts, hitprior.report
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_describe_works_in_a_pool_whose_parent_has_used_workers(tmp_path, method):
    (tmp_path / "script.py").write_text(IN_POOLS)
    done = subprocess.run(
        [sys.executable, tmp_path / "script.py", method], capture_output=True, text=True, timeout=400
    )
    assert done.stdout.split() == ["9000"] * 3, done.stderr


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.mark.parametrize("limit", [serial_blas, lambda: hp.limit_jobs(1), lambda: hp.limit_jobs(None)])
def test_threads_that_end_in_the_order_they_began_leave_blas_as_it_was(limit):
    def hold(block, entered, leave):
        with block():
            entered.set()
            leave.wait(60)

    with serial_blas():  # loads both copies of BLAS
        pass
    # Set by a thread that has ended, since threadpoolctl lets only one live thread change the limit.
    with ThreadPoolExecutor(1) as setter:
        original = setter.submit(threadpool_limits, 3, "blas").result()
    try:
        with ThreadPoolExecutor(2) as threads:
            running = []
            for block in (serial_blas, limit):
                entered, leave = Event(), Event()
                running.append((threads.submit(hold, block, entered, leave), leave))
                entered.wait(60)
            during = blas_threads()
            for future, leave in running:
                leave.set()
                future.result()
        assert (during, blas_threads()) == ({1}, {3})
    finally:
        with ThreadPoolExecutor(1) as setter:
            setter.submit(original.restore_original_limits).result()


def test_ctrl_c_still_works_after_rdkit_was_used_in_threads():
    done = subprocess.run([sys.executable, "-c", IN_THREADS], capture_output=True, text=True, timeout=400)
    assert done.stdout == "interrupted\n", done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="takes away root's rights with setpriv")
def test_a_read_only_install_runs_without_a_writable_home(tmp_path):
    install, home, temporary = (tmp_path / name for name in ("install", "home", "tmp"))
    for package in (hp, hitprior_models):
        source = Path(package.__file__).parent
        shutil.copytree(source, install / source.name, ignore=shutil.ignore_patterns("__pycache__", "*.gz"))
    home.mkdir()
    temporary.mkdir()
    for path in (home, install, *install.rglob("*")):
        path.chmod(0o555)
    # Root ignores permissions, unless it gives up that capability.
    as_a_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    environment = {"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": temporary, "PYTHONPATH": install}
    done = subprocess.run(
        [*as_a_user, sys.executable, "-c", READ_ONLY],
        cwd=home,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, "[0.2]\n[0.5]\n"), done.stderr
    assert not list(temporary.iterdir())


def test_ctrl_c_during_a_search_is_never_taken_for_no_match():
    molecule, pattern = Chem.MolFromSmiles("C" * 200 + "c1ccccc1N"), Chem.MolFromSmarts("c1ccccc1N")
    log_before = rdBase.LogStatus()

    def search_under_ctrl_c():
        command = ["sh", "-c", f"read line; sleep 0.02; kill -INT {os.getpid()}"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as sender:
            try:
                with using_rdkit(), using_rdkit():
                    sender.stdin.close()
                    # Its output closes when it ends. This opens nothing that the signal could leave open.
                    while not select.select([sender.stdout], [], [], 0)[0]:
                        if not all(molecule.HasSubstructMatch(pattern) for _ in range(1000)):
                            return "no match"
            except KeyboardInterrupt:
                return "interrupted"
        # The signal came just as a search ended, which RDKit does not log. No result was wrong.
        return "lost"

    # About half of the signals come while RDKit has the handler.
    endings = [search_under_ctrl_c() for _ in range(12)]
    assert "no match" not in endings
    assert "interrupted" in endings
    assert rdBase.LogStatus() == log_before
