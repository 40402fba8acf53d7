"""Do the report's bands cover a truth that is not in its family, after it has chosen the descriptors?

The truth is the degree-6 MLE in logP and Fsp3 of the 300,079 PubChem compounds. Each screen is 50,000 of
them with their hits drawn again: in alike assays, or in two sub-libraries tested in different ones.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import hitprior as hp
from benchmarks.harness import data_folder, quick, show
from benchmarks.screens import UnlikeAssays
from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior.evaluation.degrees import band_model

_TRUE_DESCRIPTORS = ["logp", "fsp3"]


def true_log_shapes(truth: Any, table: pd.DataFrame) -> np.ndarray:
    values = table[_TRUE_DESCRIPTORS].to_numpy()
    monomials = np.prod(values[:, None, :] ** truth.basis.exponents, axis=2)
    return truth.coefficients().estimate.to_numpy().reshape(2, -1) @ monomials.T


def covered(truth: Any, fit: Any, name: str, assays: UnlikeAssays | None) -> float:
    curve = fit.effect(name)
    log_shapes = true_log_shapes(truth, curve.assign(**{k: v for k, v in fit.typical.items() if k != name}))
    rate = expit(np.subtract(*log_shapes)) if assays is None else assays.mean_rate(*log_shapes)
    return ((curve.lower <= rate) & (rate <= curve.upper)).mean()


if __name__ == "__main__":
    compounds, rng = pd.read_parquet(data_folder() / "tables" / "pubchem25.parquet"), np.random.default_rng(0)
    truth, results = hp.fit(compounds, _TRUE_DESCRIPTORS, 6), []
    for seed in range(2 if quick() else 50):
        table = compounds.sample(50_000, random_state=rng)
        table["n_active"] = truth.family.simulate(
            table.n_tested.to_numpy(), true_log_shapes(truth, table), rng
        )
        assays, rates = (
            UnlikeAssays.draw(rng, 30),
            rng.beta(*np.exp(true_log_shapes(truth, table).clip(-300, 300))),
        )
        library = assays.screen(table[list(DESCRIPTORS)], rates, rng)
        for kind, data, met in (("alike", table, None), ("unlike, in two sub-libraries", library, assays)):
            fit = hp.sample(data, band_model(data, hp.stepwise(data).order), method="auto", seed=seed)
            results += [
                {
                    "assays": kind,
                    "curve": name,
                    "covered": covered(truth, fit, name, met),
                    "nuts": fit.method == "nuts",
                }
                for name in _TRUE_DESCRIPTORS
            ]
    summary = (
        pd.DataFrame(results)
        .groupby(["assays", "curve"])
        .agg(
            screens=("covered", "size"),
            by_nuts=("nuts", "sum"),
            coverage=("covered", "mean"),
            standard_error=("covered", "sem"),
        )
    )
    show(
        "Mean coverage of 90% bands along the curve (target: at least 0.85)",
        summary.reset_index().to_dict("records"),
    )
