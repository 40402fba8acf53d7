from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def files():
    return Path(__file__).with_name("files")


@pytest.fixture
def write(tmp_path):
    def write(text, name="screen.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def wide():
    """Counted by eye: 1 of 3, 0 of 2, 2 of 3 and 1 of 1."""
    return pd.DataFrame(
        {
            "compound_id": ["000123", "1E5", "NA", "Café"],
            "smiles": ["NCCc1ccccc1", "OC(=O)c1ccccc1", "Oc1ccccc1", "CCCCCCO"],
            "logD": [-1.25, 0.5, 1.475, 2.0],
            "library": ["diverse", "fragment", "diverse", "fragment"],
            "GPCR": pd.array([1, 0, 1, None], dtype="Int8"),
            "kinase": pd.array([0, None, 1, 1], dtype="Int8"),
            "protease": pd.array([0, 0, 0, None], dtype="Int8"),
        }
    )
