"""Fixtures for the tests and for the docstring examples."""

import os
import signal
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"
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


@pytest.fixture(scope="session")
def bundled():
    """The bundled PubChem screen, prepared by the default protocol."""
    import hitprior as hp

    return hp.prepare(hp.datasets.pubchem())


@pytest.fixture(autouse=True)
def _examples_write_to_a_scratch_folder(request, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
        if any(f"datasets.{name}(" in request.node.dtest.docstring for name in ("toxcast", "clemons")):
            # So that an example never downloads.
            monkeypatch.setenv("HITPRIOR_DATA", str(request.getfixturevalue("data_dir")))
