"""How well a score for each compound predicts its outcomes in other assays."""

import numpy as np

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


def shares_of_hits(score: FloatArray, assay: IntArray, hit: BoolArray, top: float = 0.1) -> list[float]:
    """Return the share of each assay's hits among its best-scored compounds. ``assay`` is sorted."""
    shares = []
    starts = np.flatnonzero(np.diff(assay)) + 1
    for own, hits in zip(np.split(score, starts), np.split(hit, starts), strict=True):
        size = top * len(own)
        if hits.any():
            cut = -np.partition(-own, int(size))[int(size)]
            above = own > cut
            shares.append((hits[above].sum() + hits[own == cut].mean() * (size - above.sum())) / hits.sum())
    return shares


def at_base_rates(rate: FloatArray, assay: IntArray, hit: BoolArray) -> FloatArray:
    """Scale the odds of each assay's predictions by one factor, so that they sum to its hits.

    No history can predict how often a new assay hits. So a ranking is judged given that rate. ``assay``
    is sorted.
    """
    starts = np.flatnonzero(np.diff(assay, prepend=-1))
    tests = np.diff(starts, append=len(assay))
    # Half an outcome either way keeps an assay of no hits, or all hits, finite.
    wanted = np.clip(np.add.reduceat(hit, starts, dtype=float), 0.5, np.maximum(tests - 0.5, 0.5))
    odds = 1 / (1 / np.clip(rate, 1e-12, 1 - 1e-12) - 1)
    for _ in range(_NEWTON_STEPS):
        scaled = odds / (1 + odds)
        totals = np.add.reduceat(scaled, starts)
        step = (wanted - totals) / np.maximum(totals - np.add.reduceat(scaled**2, starts), 1e-300)
        if np.abs(step).max() < 1e-6:
            break
        odds *= np.exp(np.clip(step, -1.5, 1.5)).repeat(tests)
    return scaled
