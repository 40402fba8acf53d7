"""Accuracy on PubChem assays not yet seen, against the rivals, and coverage on simulated screens."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingClassifier

import hitprior as hp
from benchmarks.harness import data_folder, quick, show
from benchmarks.screens import KINDS
from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior.model.terms.structure_score import StructureScore
from hitprior.ranking.backtesting.holdout import (
    NEW_ASSAYS,
    NEW_SCAFFOLDS,
    held_out_assays,
    held_out_scaffolds,
)
from hitprior.ranking.backtesting.metrics import discrimination
from hitprior.ranking.backtesting.split import FINGERPRINT_MODEL, Split
from hitprior.ranking.inputs import FLAG_FEATURES
from hitprior.screens.compounds import Compounds
from hitprior.screens.outcomes import codes

MODEL = hp.Model.polynomial(["logp", "fsp3", "heavy_atoms"], 3, covariates="fingerprint")
LEAST_TESTS = 15
MISSES_KEPT = 0.25


def pubchem() -> hp.Collection:
    name = "pubchem25_sample50k.csv.gz" if quick() else "pubchem25_matrix.csv.gz"
    table = pd.read_csv(data_folder() / "screens" / name, nrows=2500 if quick() else None)
    return hp.prepare(hp.read_screen(table[table.iloc[:, 1:].count(axis=1) >= LEAST_TESTS]))


def accuracy(library: hp.Collection) -> None:
    """Run `hp.backtest`'s own five splits, and gradient boosting on each of them."""
    held_out = held_out_assays(library, 2 if quick() else 5, seed=0)
    result = hp.backtest(library, MODEL, splits=held_out)
    rows = []
    for number, future in enumerate(held_out, start=1):
        for setting, unseen in [(NEW_ASSAYS, None), (NEW_SCAFFOLDS, held_out_scaffolds(library, 0, number))]:
            split = Split.of(library, future, unseen)
            hits, tests = (
                split.future.compounds.loc[split.evaluated, ["n_active", "n_tested"]].to_numpy(float).T
            )
            measures = discrimination(boosted(split)[split.evaluated], hits, tests)
            rows.append({"setting": setting, "score": "gradient boosting", "split": number, **measures})
    table = replace(result, splits=pd.concat([result.splits, pd.DataFrame(rows)])).table
    for setting, scores in table.groupby("setting"):
        title = f"PubChem, {len(library.compounds):,} compounds, {setting}: means over {len(held_out)} splits"
        show(title, scores.drop(columns="setting").to_dict("records"))
    calibration = result.calibration.groupby(["setting", "score"]).get_group((NEW_ASSAYS, FINGERPRINT_MODEL))
    show(
        "Calibration",
        calibration[
            ["group", "compounds", "stated", "predicted", "observed", "ratio_min", "ratio_max"]
        ].to_dict("records"),
    )


def boosted(split: Split) -> np.ndarray:
    """Learn each history outcome from the descriptors, the fingerprint score and the other history assays."""
    compounds, outcomes = split.history.compounds, split.history.outcomes
    rows = Compounds(compounds=compounds, features=split.history.features)
    (score,) = StructureScore().learn(rows.take(split.training))
    fingerprint = score.encode(rows)["fingerprint"]
    known = compounds[[*DESCRIPTORS, "n_active", "n_tested"]].assign(fingerprint=fingerprint)
    compound, hit = codes(outcomes, "compound_id"), outcomes["outcome"].to_numpy() != 0
    kept = split.training[compound] & (hit | (np.random.default_rng(0).random(len(hit)) < MISSES_KEPT))
    scale = split.history.assay_scale
    rows = known.take(compound[kept]).assign(assay=logit(scale.base_rates)[codes(outcomes, "assay")[kept]])
    rows = rows.assign(n_active=rows["n_active"] - hit[kept], n_tested=rows["n_tested"] - 1)
    booster = HistGradientBoostingClassifier(
        learning_rate=0.05,
        max_iter=500,
        min_samples_leaf=200,
        early_stopping=True,
        monotonic_cst={"n_active": 1, "n_tested": -1, "fingerprint": 1, "assay": 1},
        random_state=0,
    ).fit(rows, hit[kept])
    # Over all of the history's assays, so that no one assay's taste decides.
    return np.mean(
        [booster.predict_proba(known.assign(assay=level))[:, 1] for level in logit(scale.base_rates)], axis=0
    )


def coverage() -> None:
    rows = []
    sizes = [(1000, 20)] if quick() else [(2000, 20), (20_000, 20), (20_000, 100)]
    for (kind, options), (n_compounds, n_assays) in product(KINDS.items(), sizes):
        held = {"with history": [], "structure alone": []}
        for seed in range(1 if quick() else 5):
            library = hp.prepare(hp.datasets.simulate(n_compounds, n_assays, seed=seed, **options))
            fit = hp.fit(library, MODEL.descriptors, 4, prior=hp.Prior())
            untested = library.compounds.assign(n_active=0, n_tested=0)
            for shares, candidates in zip(held.values(), (library, untested), strict=True):
                ranking = hp.rank(fit, candidates)
                shares.append(ranking["true_rate"].between(ranking["lower"], ranking["upper"]).mean())
        spans = {
            name: f"{np.mean(shares):.1%} ({min(shares):.1%} to {max(shares):.1%})"
            for name, shares in held.items()
        }
        rows.append({"screen": kind, "compounds": n_compounds, "assays": n_assays, **spans})
    show("90% intervals that hold the true rate: mean and range over the seeds", rows)


def main() -> None:
    accuracy(pubchem().with_features([*MODEL.features, *FLAG_FEATURES]))
    coverage()


if __name__ == "__main__":
    main()
