"""The scores in use today, for a backtest to set beside the model's."""

import numpy as np
import pandas as pd

from hitprior.ranking.history_scores import binomial_score
from hitprior_models.arrays import BoolArray, FloatArray, IntArray


def history_scores(compounds: pd.DataFrame) -> dict[str, FloatArray]:
    """Return the hit fraction and the binomial tail. An untested compound has the base rate and zero."""
    hits, tests = compounds["n_active"].to_numpy(float), compounds["n_tested"].to_numpy(float)
    base_rate = hits.sum() / tests.sum()
    return {
        "hit fraction": np.divide(hits, tests, out=np.full(len(hits), base_rate), where=tests > 0),
        "binomial tail": binomial_score(hits, tests, base_rate),
    }


def scaffold_score(scaffold: IntArray, compound: IntArray, assay: IntArray, hit: BoolArray) -> FloatArray:
    """Return a score after Badapple's for each compound, from its scaffold's record.

    It is the product, over the scaffold's compounds, assays and outcomes, of ``active / (tested +
    median tested)``. Badapple has a hierarchy of scaffolds; here a compound has its Murcko scaffold.
    ``scaffold`` has one code per compound, and the other arrays one entry per outcome.
    """
    score = np.ones(scaffold.max() + 1)
    owner = scaffold[compound]
    for unit in (compound, owner * (assay.max() + 1) + assay, np.arange(len(hit))):
        tested = np.bincount(owner[~pd.Index(unit).duplicated()], minlength=len(score))
        active = np.bincount(owner[hit][~pd.Index(unit[hit]).duplicated()], minlength=len(score))
        score *= active / (tested + np.median(tested[tested > 0]))
    return score[scaffold]
