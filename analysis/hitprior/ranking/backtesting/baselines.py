"""The scores in use today, for a backtest to set beside the model's."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from hitprior.ranking.history_scores import binomial_score
from hitprior_models.arrays import BoolArray, FloatArray, IntArray

# The compound, the assay and whether it was a hit, for each outcome of some whole assays, sorted by assay.
type Batch = tuple[IntArray, IntArray, BoolArray]


def history_scores(compounds: pd.DataFrame) -> dict[str, FloatArray]:
    """Return the hit fraction and the binomial tail. An untested compound has the base rate and zero."""
    hits, tests = compounds["n_active"].to_numpy(float), compounds["n_tested"].to_numpy(float)
    base_rate = hits.sum() / tests.sum()
    return {
        "hit fraction": np.divide(hits, tests, out=np.full(len(hits), base_rate), where=tests > 0),
        "binomial tail": binomial_score(hits, tests, base_rate),
    }


def scaffold_score(scaffold: IntArray, batches: Iterable[Batch]) -> FloatArray:
    """Return a score after Badapple's for each compound, from its scaffold's record.

    It is the product, over the scaffold's compounds, assays and outcomes, of ``active / (tested +
    median tested)``. Badapple has a hierarchy of scaffolds; here a compound has its Murcko scaffold.
    ``scaffold`` has one code per compound.
    """
    size = scaffold.max() + 1
    by_compound = np.zeros((2, len(scaffold)))
    assays = np.zeros((2, size))
    for compound, assay, hit in batches:
        for kind, rows in enumerate((hit, np.ones_like(hit))):
            by_compound[kind] += np.bincount(compound[rows], minlength=len(scaffold))
            pairs = pd.unique(assay[rows] * size + scaffold[compound[rows]])
            assays[kind] += np.bincount(pairs % size, minlength=size)
    compounds, outcomes = (
        [np.bincount(scaffold, each) for each in pair] for pair in (by_compound > 0, by_compound)
    )
    shares = [
        active / (tested + np.median(tested[tested > 0])) for active, tested in (compounds, assays, outcomes)
    ]
    return np.prod(shares, axis=0)[scaffold]
