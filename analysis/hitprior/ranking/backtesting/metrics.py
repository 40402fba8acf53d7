"""How well a score for each compound predicts its outcomes in other assays."""

import numpy as np
import pandas as pd
from scipy import special

from hitprior_models.arrays import BoolArray, FloatArray, IntArray

_NEWTON_STEPS = 30


def discrimination(score: FloatArray, hits: FloatArray, tests: FloatArray) -> dict[str, float]:
    """Return the AUC over outcomes, and the enrichment of the top 1% and 10% of compounds.

    Ties count as the average over every way to break them.
    """
    _, tier = np.unique(-score, return_inverse=True)
    tier_hits, tier_tests = np.bincount(tier, hits), np.bincount(tier, tests)
    misses = tier_tests - tier_hits
    auc = misses @ (np.cumsum(tier_hits) - tier_hits / 2) / (hits.sum() * misses.sum())
    compounds = np.bincount(tier)

    def enrichment(share: float) -> float:
        taken = np.clip((share * len(score) - (np.cumsum(compounds) - compounds)) / compounds, 0, 1)
        return float((taken @ tier_hits) / (taken @ tier_tests) / (hits.sum() / tests.sum()))

    return {"auc": float(auc), "enrichment_1": enrichment(0.01), "enrichment_10": enrichment(0.1)}


def share_of_hits(score: FloatArray, assay: IntArray, hit: BoolArray, top: float = 0.1) -> float:
    """Return the share of an assay's hits among its best-scored compounds, as a mean over the assays."""
    shares = []
    for rows in pd.Series(assay).groupby(assay).indices.values():
        own, hits, size = score[rows], hit[rows], top * len(rows)
        if hits.any():
            cut = -np.partition(-own, int(size))[int(size)]
            above = own > cut
            shares.append((hits[above].sum() + hits[own == cut].mean() * (size - above.sum())) / hits.sum())
    return float(np.mean(shares))


def at_base_rates(rate: FloatArray, assay: IntArray, hit: BoolArray) -> FloatArray:
    """Scale the odds of each assay's predictions by one factor, so that they sum to its hits.

    No history can predict how often a new assay hits. So a ranking is evaluated given that rate.
    """
    tests = np.bincount(assay)
    # Half an outcome either way keeps an assay of no hits, or all hits, finite.
    wanted = np.clip(np.bincount(assay, hit), 0.5, np.maximum(tests - 0.5, 0.5))
    logit, shift = special.logit(np.clip(rate, 1e-12, 1 - 1e-12)), np.zeros(len(tests))
    for _ in range(_NEWTON_STEPS):
        scaled = special.expit(logit + shift[assay])
        slope = np.bincount(assay, scaled * (1 - scaled))
        step = np.divide(
            wanted - np.bincount(assay, scaled), slope, out=np.zeros(len(tests)), where=slope > 0
        )
        if np.abs(step).max() < 1e-6:
            break
        shift += np.clip(step, -1.5, 1.5)
    return scaled


def log_score(chance: FloatArray, hit: BoolArray) -> float:
    """Return the mean log probability given to what happened."""
    return float(np.log(np.where(hit, chance, 1 - chance)).mean())
