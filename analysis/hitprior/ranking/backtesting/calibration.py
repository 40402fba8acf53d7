"""Predicted against observed hit rates, at the top of a ranking and by number of past hits."""

from itertools import pairwise

import numpy as np
import pandas as pd

from hitprior.ranking.backtesting.holdout import NEW_ASSAYS
from hitprior_models.arrays import FloatArray, IntArray

BY_RANK, BY_HITS = "rank", "past hits"
_TOP_SHARES = (0.001, 0.01, 0.1)
_BANDS = (0.1, 0.25, 0.5, 1.0)
_HIT_EDGES = (0, 1, 2, 3, 4, 5, 10, 30, 100)
# A misfit is worth a sentence when it is this large, beyond chance, on one side in every split, and larger
# than the variation between them.
_RATIO, _STANDARD_ERRORS = 1.25, 3.0
_MOST_ON_A_SIDE = 2


def sum_by_group(sums: pd.DataFrame, score: FloatArray, past_hits: IntArray) -> pd.DataFrame:
    """Add up ``sums``, which has one row per compound, for each group of compounds."""
    place = np.empty(len(score))
    place[np.argsort(-score, kind="stable")] = np.arange(len(score)) / len(score)
    groups = {(BY_RANK, f"top {100 * share:g}%"): place < share for share in _TOP_SHARES}
    for start, end in pairwise(_BANDS):
        groups[BY_RANK, f"{start:.0%} to {end:.0%}"] = (place >= start) & (place < end)
    for least, beyond in pairwise((*_HIT_EDGES, np.inf)):
        if beyond == np.inf:
            span = f"{least} or more"
        else:
            span = f"{least}" if beyond == least + 1 else f"{least} to {beyond - 1}"
        label = "1 past hit" if span == "1" else f"{span} past hits"
        groups[BY_HITS, label] = (past_hits >= least) & (past_hits < beyond)
    return pd.DataFrame(
        {"by": by, "group": group, "compounds": members.sum(), **sums[members].sum()}
        for (by, group), members in groups.items()
    )


def pool_splits(groups: pd.DataFrame) -> pd.DataFrame:
    """Return each group's pooled rates, its mean size, and the range of observed over predicted."""
    each = groups.assign(ratio=groups["observed"] / groups["predicted"]).groupby(
        ["setting", "score", "by", "group"], sort=False
    )
    rates = each[["stated", "predicted", "observed"]].sum().div(each["outcomes"].sum(), axis=0)
    table = each[["compounds", "outcomes"]].mean().join(rates)
    table = table.assign(
        ratio=rates["observed"] / rates["predicted"],
        ratio_min=each["ratio"].min(),
        ratio_max=each["ratio"].max(),
        ratio_sd=each["ratio"].std(),
    )
    return table[table["outcomes"] > 0].reset_index()


def describe_misfits(calibration: pd.DataFrame, score: str) -> list[str]:
    """Return a sentence for each of a score's misfits on new assays, the largest first."""
    rows = calibration[(calibration["score"] == score) & (calibration["setting"] == NEW_ASSAYS)]
    # Splits share outcomes, so chance is judged by the size of one split.
    errors = (rows["observed"] - rows["predicted"]).abs() * np.sqrt(
        rows["outcomes"] / (rows["predicted"] * (1 - rows["predicted"]))
    )
    under = (rows["ratio"] > _RATIO) & (rows["ratio_min"] > 1) & (rows["ratio"] - rows["ratio_sd"] > 1)
    over = (rows["ratio"] < 1 / _RATIO) & (rows["ratio_max"] < 1) & (rows["ratio"] + rows["ratio_sd"] < 1)
    sizes = np.maximum(rows["ratio"], 1 / rows["ratio"])
    largest = pd.concat(
        [sizes[side & (errors > _STANDARD_ERRORS)].nlargest(_MOST_ON_A_SIDE) for side in (under, over)]
    )
    return [
        f"In the backtest, compounds {'with' if row.by == BY_HITS else 'in the ranking’s'} {row.group} hit "
        f"{'more' if row.ratio > 1 else 'less'} often than predicted: "
        f"{_percent(row.observed)} against {_percent(row.predicted)}."
        for row in rows.loc[largest.sort_values(ascending=False).index].itertuples()
    ]


def _percent(rate: float) -> str:
    return f"{rate:.1%}" if rate >= 0.01 else f"{rate:.2%}"
