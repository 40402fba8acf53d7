import json

import numpy as np
import pandas as pd
import pytest

from hitprior.cli import main
from hitprior.datasets.public import BUNDLED

MARKUP = "<script>window.broken = true</script><img src=missing.png>"


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def inputs(tmp_path_factory):
    """Real structures with simulated outcomes, in which logP matters and one library hits twice as often."""
    from rdkit import Chem
    from rdkit.Chem import Crippen

    folder, random = tmp_path_factory.mktemp("inputs"), np.random.default_rng(1)
    smiles = pd.read_csv(BUNDLED, usecols=["smiles"]).smiles.iloc[::60].tolist()
    logp = np.array([Crippen.MolLogP(Chem.MolFromSmiles(text)) for text in smiles])
    is_new = random.random(len(smiles)) < 0.4
    rates = random.beta(np.exp(0.5 * (logp - 3)) * (1 + is_new), 14)
    outcomes = (
        pd.DataFrame(random.random((len(smiles), 24)) < rates[:, None]).astype(int).add_prefix("assay_")
    )
    compounds = pd.DataFrame(
        {"compound_id": [f"c{row}" for row in outcomes.index], "smiles": [*smiles[:-1], "C1CC"]}
    )
    # The likeliest hitters are the ones that the page shows.
    compounds.loc[outcomes[logp < 5].sum(axis=1).nlargest(2).index, "compound_id"] = [MARKUP, "=1+1"]
    screen = compounds.assign(is_new=is_new.astype(int)).join(outcomes)
    screen.to_csv(folder / "screen.csv", index=False)
    hits = screen.melt("compound_id", list(outcomes), "assay", "confirmatory").query("confirmatory == 1")
    hits.assign(confirmatory=random.integers(0, 2, len(hits))).to_csv(folder / "later.csv", index=False)
    return folder


@pytest.fixture(scope="session")
def report(inputs):
    files = [inputs / "screen.csv", "--confirmatory", inputs / "later.csv", "--out", inputs / "report"]
    options = ["--covariates", "is_new", "--assay-group", "assay_1*", "--seed", "7", "--jobs", "1"]
    assert main(["report", *map(str, files), *options]) == 0
    return inputs / "report"


@pytest.fixture(scope="session")
def summary(report):
    return json.loads((report / "summary.json").read_text())
