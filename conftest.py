"""Fixtures for the tests and for the docstring examples."""

import gc
import os
import signal
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock
from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"
# Compiling leaves millions of objects, which frequent collections would visit again and again.
gc.set_threshold(50_000)
# A test runner in the background inherits an ignored SIGINT, which the tests of Ctrl-C need.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public screens. Without it a test is skipped, except in CI, where it fails."""
    folder = os.environ.get("HITPRIOR_DATA")
    if folder and Path(folder, "screens").is_dir():
        return Path(folder).resolve()
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop("HITPRIOR_DATA does not name the folder of public screens")


@pytest.fixture(scope="session")
def toxcast_table(data_dir):
    return pd.read_parquet(data_dir / "tables" / "toxcast.parquet")


def described_once(screen, more_features, tmp_path_factory):
    """A file of a screen's described structures. That takes up to a minute, so all workers share it."""
    from hitprior.chemistry.descriptors import DESCRIPTORS
    from hitprior.chemistry.features import BITS, FLAG_FEATURES, structure_features

    folder = tmp_path_factory.getbasetemp()
    path = (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / f"{screen.name}.pickle"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            features = [*DESCRIPTORS, BITS, *FLAG_FEATURES, *more_features]
            structure_features(pd.read_csv(screen, usecols=["smiles"]).smiles, features).to_pickle(path)
    return path


@pytest.fixture(scope="session")
def bundled_structures(tmp_path_factory):
    from hitprior.datasets.public import BUNDLED

    return described_once(BUNDLED, [], tmp_path_factory)


@pytest.fixture(scope="session")
def toxcast_structures(data_dir, tmp_path_factory):
    return described_once(data_dir / "screens" / "toxcast_data.csv.gz", ["ionisation"], tmp_path_factory)


@pytest.fixture(scope="session")
def bundled(bundled_structures):
    """The bundled PubChem screen, prepared by the default protocol and described."""
    import hitprior as hp
    from hitprior.screens.describing import reusing

    with reusing(pd.read_pickle(bundled_structures)):
        return hp.prepare(hp.datasets.pubchem()).described()


@pytest.fixture(autouse=True)
def _examples_write_to_a_scratch_folder(request, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
        if any(f"datasets.{name}(" in request.node.dtest.docstring for name in ("toxcast", "clemons")):
            # So that an example never downloads.
            monkeypatch.setenv("HITPRIOR_DATA", str(request.getfixturevalue("data_dir")))
