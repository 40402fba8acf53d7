import pandas as pd
import pytest

import hitprior as hp


@pytest.fixture(scope="session")
def toxcast(data_dir):
    """Every fifth compound of ToxCast in every tenth assay: real structures, and many hits."""
    table = pd.read_csv(data_dir / "screens" / "toxcast_data.csv.gz")
    return hp.prepare(hp.read_screen(table.iloc[::5, [0, *range(1, table.shape[1], 10)]]))


@pytest.fixture(scope="session")
def fingerprint_model(toxcast):
    return hp.fit(toxcast, ["logp", "fsp3"], degree=2, covariates=["fingerprint"], prior=hp.Prior())


@pytest.fixture(scope="session")
def simulated():
    return hp.prepare(hp.datasets.simulate(4000, 20, seed=1))


@pytest.fixture(scope="session")
def model(simulated):
    return hp.fit(simulated, ["logp", "fsp3"], prior=hp.Prior())


@pytest.fixture(scope="session")
def catalogue_table():
    """Small molecules on four scaffolds, with one unusable row."""
    rings = ["c1ccccc1", "c1ccncc1", "C1CCCCC1", "c1ccsc1"]
    smiles = [
        f"{head}{'C' * length}{ring}"
        for head in ("O", "N", "Cl", "FC(F)(F)", "CO")
        for length in range(1, 7)
        for ring in rings
    ]
    smiles[17] = "no structure"
    return pd.DataFrame(
        {"id": [f"V{row:04d}" for row in range(len(smiles))], "smiles": smiles, "price": range(len(smiles))}
    )
