from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hitprior as hp


@pytest.fixture(scope="session")
def reference():
    return Path(__file__).parents[1] / "reference"


@pytest.fixture(scope="session")
def table():
    """Counts from log a = -0.5 + 0.4 logp - fsp3 + 0.5 [source is "natural"], and log b = 3.5."""
    rng, size = np.random.default_rng(7), 3000
    table = pd.DataFrame(
        {
            "logp": rng.normal(2, 1.2, size),
            "fsp3": rng.beta(2, 4, size),
            "noise": rng.normal(size=size),
            "source": rng.choice(["bought", "natural"], size, p=[0.7, 0.3]),
            "n_tested": rng.integers(20, 80, size),
        }
    )
    a = np.exp(-0.5 + 0.4 * table.logp - table.fsp3 + 0.5 * (table.source == "natural"))
    return table.assign(n_active=rng.binomial(table.n_tested, rng.beta(a, np.exp(3.5))))


@pytest.fixture(scope="session")
def mle(table):
    return hp.fit(table, ["logp", "fsp3"], covariates="source")


@pytest.fixture(scope="session")
def posterior(table):
    return hp.sample(table, ["logp", "fsp3"], degree=2, method="laplace", seed=1)
