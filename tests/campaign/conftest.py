import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from scipy.special import expit

import hitprior as hp
from hitprior.datasets.public import BUNDLED


@pytest.fixture(scope="session")
def deck():
    """Real structures on plates of 50. Nitro compounds hit in the past assays; ten compounds are untested."""
    smiles = pd.read_csv(BUNDLED, usecols=["smiles"]).smiles[::25].tolist()
    molecules, rng = list(map(Chem.MolFromSmiles, smiles)), np.random.default_rng(0)
    nitro = np.array([each.HasSubstructMatch(Chem.MolFromSmarts("[N+](=O)[O-]")) for each in molecules])
    hits = rng.random((len(smiles), 10)) < expit(rng.normal(-4 + 2.5 * nitro, 0.7))[:, None]
    outcomes = pd.DataFrame(hits * 1.0).add_prefix("assay_")
    outcomes[-10:] = np.nan
    rows = np.arange(len(smiles))
    return pd.DataFrame(
        {
            "compound_id": [f"c{row:04}" for row in rows],
            "smiles": smiles,
            "plate": [f"P{row // 50}" for row in rows],
        }
    ).join(outcomes)


@pytest.fixture(scope="session")
def library(deck):
    return hp.prepare(hp.read_screen(deck))


@pytest.fixture(scope="session")
def ranker(library):
    return hp.fit_ranker(library)


@pytest.fixture(scope="session")
def new_assay(deck):
    """Unlike the past ones: half of the sulfonamides hit, and little else does."""
    group = Chem.MolFromSmarts("S(=O)(=O)N")
    has_it = np.array([Chem.MolFromSmiles(smiles).HasSubstructMatch(group) for smiles in deck.smiles])
    hit = np.random.default_rng(1).random(len(deck)) < np.where(has_it, 0.5, 0.01)
    return deck[["compound_id"]].assign(outcome=hit * 1)


@pytest.fixture(scope="session")
def folder(library, ranker, tmp_path_factory):
    """What the commands need of a report's folder."""
    from hitprior.screens.stored import write_library

    folder = tmp_path_factory.mktemp("report")
    ranker.save(folder / "ranking_model.nc")
    write_library(library.described().with_set_aside(), folder)
    return folder
