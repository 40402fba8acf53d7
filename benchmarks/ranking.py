"""The ranker on held-out assays of three public screens, beside the paper's model and gradient boosting."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingClassifier

import hitprior as hp
from benchmarks.harness import quick, show
from benchmarks.screens import public_screens
from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior.model.terms.structure_score import StructureScore
from hitprior.ranking.backtesting.holdout import held_out_assays, held_out_scaffolds
from hitprior.ranking.backtesting.metrics import discrimination
from hitprior.ranking.backtesting.split import BASE_RATE, FINGERPRINT_MODEL, RANKER, Split
from hitprior.screens.outcomes import codes

PAPER = hp.Model.polynomial(["logp", "fsp3", "heavy_atoms"], 3, covariates="fingerprint", prior=hp.Prior())
MISSES_KEPT = 100_000
GROUPS = {"top 1%": "top 1%", "50% to 100%": "lower half"} | {
    f"{hits} past hit{'s' * (hits != 1)}": f"{hits} hits" for hits in range(3)
}


def accuracy(name: str, library: hp.Collection) -> None:
    library = library.described()
    fitters = {
        RANKER: hp.fit_ranker,
        FINGERPRINT_MODEL: lambda rows: hp.fit(replace(rows, outcomes=None), PAPER),
    }
    splits, measures, groups = held_out_assays(library, 2 if quick() else 10, seed=0), [], []
    for future in splits:
        split = Split.of(library, future, None)
        found = split.evaluate(fitters)
        hits, tests = split.future.compounds.loc[split.evaluated, ["n_active", "n_tested"]].to_numpy(float).T
        boosting = {
            "score": "gradient boosting",
            **discrimination(boosted(split)[split.evaluated], hits, tests),
        }
        table = pd.concat([found.measures, pd.DataFrame([boosting])]).set_index("score")
        gain = (
            (table.pop("log_score") - found.measures.set_index("score").log_score[BASE_RATE])
            * tests.sum()
            / hits.sum()
        )
        measures.append(table.assign(log_score_gained_per_hit=gain).drop(BASE_RATE))
        groups.append(found.groups)
    title = f"{name}, {len(library.compounds):,} compounds, {len(splits)} splits"
    show(title, pd.concat(measures).groupby("score", sort=False).mean().reset_index().to_dict("records"))
    sums = pd.concat(groups)
    sums["group"] = sums.group.map(GROUPS).mask(
        lambda group: group.isna() & (sums.by == "past hits"), "3 or more"
    )
    sums = sums.groupby(["score", "group"], sort=False)[["observed", "predicted"]].sum()
    ratios = (sums.observed / sums.predicted).unstack(sort=False)
    show("Observed over predicted (target: 0.8 to 1.25)", ratios.reset_index().to_dict("records"))
    unseen = Split.of(library, splits[0], held_out_scaffolds(library, 0, 1)).evaluate({RANKER: hp.fit_ranker})
    show("By similarity, for unseen scaffolds in the first split", unseen.by_similarity.to_dict("records"))


def boosted(split: Split) -> np.ndarray:
    """Learn each history outcome from the descriptors, the fingerprint score and the other history assays.

    The size of the trees, and their number, are tuned on a third of those assays.
    """
    history, rng = split.history, np.random.default_rng(0)
    (score,) = StructureScore().learn(history.take(split.training))
    known = history.compounds[[*DESCRIPTORS, "n_active", "n_tested", "assay_offset"]].assign(
        **score.encode(history)
    )
    compound, hit = codes(history.outcomes, "compound_id"), history.outcomes["outcome"].to_numpy() != 0
    kept = split.training[compound] & (hit | (rng.random(len(hit)) < MISSES_KEPT / len(hit)))
    assay, hit, levels = (
        codes(history.outcomes, "assay")[kept],
        hit[kept],
        logit(history.assay_scale.base_rates),
    )
    rows = known.take(compound[kept]).assign(assay=levels[assay])
    rows = rows.assign(n_active=rows["n_active"] - hit, n_tested=rows["n_tested"] - 1)
    booster = partial(
        HistGradientBoostingClassifier,
        min_samples_leaf=50,
        monotonic_cst={"n_active": 1, "n_tested": -1, "fingerprint": 1, "assay": 1},
        random_state=0,
    )
    tunes = assay >= np.quantile(assay, 2 / 3)
    trials = [
        booster(max_leaf_nodes=leaves, max_iter=300, early_stopping=True).fit(
            rows[~tunes], hit[~tunes], X_val=rows[tunes], y_val=hit[tunes]
        )
        for leaves in (4, 12, 36)
    ]
    best = max(trials, key=lambda trial: trial.validation_score_.max())
    final = booster(max_leaf_nodes=best.max_leaf_nodes, max_iter=best.n_iter_, early_stopping=False).fit(
        rows, hit
    )
    return np.mean(
        [
            final.predict_proba(known.assign(assay=level))[:, 1]
            for level in np.quantile(levels, [1 / 6, 0.5, 5 / 6])
        ],
        axis=0,
    )


if __name__ == "__main__":
    for screen in public_screens():
        accuracy(*screen)
