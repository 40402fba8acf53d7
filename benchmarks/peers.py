"""The same model in R and in stock PyMC, each given its best fair setup."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import hitprior as hp
from benchmarks.harness import Measured, measure
from hitprior.model.training import Training
from hitprior_models.inference.optimise import starting_values
from hitprior_models.inference.regression import Regression

DESCRIPTORS = ["logp", "fsp3", "heavy_atoms"]


def quartic(table: pd.DataFrame) -> Regression:
    return Training.read(table, hp.Model.polynomial(DESCRIPTORS, 4, offset=False)).regression()


def fit_in_r(peer: str, table: pd.DataFrame) -> Measured[float]:
    """Return the log-likelihood, and R's own timing, which leaves out starting R and reading the table."""
    regression = quartic(table)
    start = np.transpose(regression.design.values(starting_values(regression).coefficients))
    with TemporaryDirectory() as folder:
        files = [Path(folder, "rows.csv"), Path(folder, "start.csv")]
        table[["n_active", "n_tested", *DESCRIPTORS]].to_csv(files[0], index=False)
        pd.DataFrame(start).to_csv(files[1], index=False)
        command = ["Rscript", Path(__file__).with_suffix(".R"), peer, *files]
        run = measure(lambda: subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout)
    seconds, log_likelihood = map(float, run.value.split())
    return Measured(log_likelihood, seconds, run.peak_gb)


def stock_model(regression: Regression, orthonormal: bool = True) -> Any:
    """Return the regression on ``pm.BetaBinomial``, with the same prior in either basis."""
    import pymc as pm

    basis = regression.design.bases[0]
    design = (
        basis.design(regression.design.variables[0])
        if orthonormal
        else basis.monomials(regression.design.variables[0])
    )
    with pm.Model() as model:
        weights = pm.Flat("weights", shape=(2, basis.n_terms))
        if regression.prior is not None:
            coefficients = weights if orthonormal else weights @ np.linalg.inv(basis.transform).T
            pm.Potential(
                "prior", -0.5 * ((coefficients.ravel() / regression.prior_density.scales) ** 2).sum()
            )
        log_shapes = weights @ design
        a, b = pm.math.exp(log_shapes[0]), pm.math.exp(log_shapes[1] + regression.design.offsets[1])
        pm.BetaBinomial(
            "n_active", alpha=a, beta=b, n=regression.n.astype(int), observed=regression.y.astype(int)
        )
    return model
