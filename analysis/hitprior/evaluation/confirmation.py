"""Do the trends of primary hits survive follow-up? The check that Hansson et al. report in passing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior.evaluation.followup import Matched, match, read_follow_up
from hitprior.model.specification import Names, as_names
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.outputs import PathLike
from hitprior.screens.binning import numbers
from hitprior.screens.collection import Collection
from hitprior.screens.screen import Screen
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray
from hitprior_models.inference.predictive import interval_ends

_BINS = 5
_REPLICATES = 400
_RAKING_ROUNDS = 3
# With fewer confirmed hits in the two end bins, the bootstrap's interval is far too narrow.
_LEAST_CONFIRMED = 5


@dataclass(frozen=True, eq=False, repr=False)
class Confirmation(Summarised):
    """Primary and confirmed hit rates along each descriptor.

    Attributes
    ----------
    rates
        One row for each fifth of each ``descriptor``: its mean ``value``, ``n_hits``, ``n_followed``,
        ``n_confirmed``, and the rates ``primary`` and ``confirmed``, each with ``_lower`` and ``_upper``.
    trends
        One row per descriptor: the same two, as the ratio of the highest fifth to the lowest, and a
        ``verdict``: ``holds``, ``reverses``, ``unclear``, ``no primary trend`` or ``too few hits``.
    accounting
        What became of every follow-up result.
    n_hits, n_followed, n_confirmed
        The primary hits of the assays that had follow-up, those followed up, and those confirmed.
    """

    rates: pd.DataFrame
    trends: pd.DataFrame
    accounting: dict[str, int]
    n_hits: int
    n_followed: int
    n_confirmed: int

    def _summary(self) -> Summary:
        title = (
            f"Follow-up of {self.n_followed:,} of {self.n_hits:,} primary hits confirmed "
            f"{self.n_confirmed:,}. Hit rate of the highest fifth over the lowest:"
        )
        return Summary(title, table=self.trends.round(2))


def confirmation(
    library: Collection,
    follow_up: Screen | PathLike | pd.DataFrame,
    descriptors: Names = DESCRIPTORS,
    *,
    prob: float = 0.9,
    seed: int = 0,
) -> Confirmation:
    """Compare the trends of confirmed hits with those of primary hits.

    Follow-up is run on primary hits, and not on all of them. So the confirmed rate of a bin is its
    primary rate times the share that confirmed there. For that share, the hits followed up are weighted
    until they match all hits, by assay and by bin (raking). This assumes that they are otherwise like the
    rest. Assays without follow-up count toward neither rate.

    Parameters
    ----------
    library
        A collection with outcomes assay by assay.
    follow_up
        A long table with the compound's id or SMILES, the primary ``assay`` and the ``confirmatory``
        outcome, or anything else that `read_screen` reads whose assays have the primary assays' names.
    descriptors
        The columns to look along, each in fifths.
    prob, seed
        The probability of the intervals, and the seed of their Bayesian bootstrap over compounds.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(3000, 20, seed=1))
    >>> retested = library.outcomes.query("outcome == 1").iloc[::2]
    >>> hp.confirmation(library, retested, "logp").trends.verdict.tolist()
    ['holds']
    """
    if not isinstance(library, Collection):
        raise InputError("confirmation takes a Collection, as hp.prepare makes it.")
    ends = interval_ends(prob)
    matched = match(library, read_follow_up(follow_up))
    results = {
        name: _rates_by_bin(matched, numbers(library.compounds, name), ends, seed)
        for name in as_names(descriptors)
    }
    if not results:
        raise InputError("confirmation needs at least one descriptor.")
    rates = pd.concat({name: table for name, (table, _) in results.items()}, names=["descriptor"])
    trends = pd.DataFrame(
        [trend for _, trend in results.values()], pd.Index(list(results), name="descriptor")
    )
    outcome = matched.hits["confirmed"]
    totals = len(outcome), int(outcome.count()), int(outcome.sum())
    return Confirmation(
        rates.reset_index("descriptor").reset_index(drop=True), trends, matched.accounting, *totals
    )


def _rates_by_bin(
    matched: Matched, values: pd.Series, ends: list[float], seed: int
) -> tuple[pd.DataFrame, dict[str, object]]:
    if values.isna().any():
        raise InputError(f'"{values.name}" is missing for {values.isna().sum():,} compounds.')
    tested = matched.n_tested > 0
    # Bins are closed above, and an edge at the maximum would leave the top bin empty.
    edges = np.quantile(values[tested], np.arange(1, _BINS) / _BINS, method="lower")
    below_top = values[tested & (values < values[tested].max())].max()
    bins = np.searchsorted(np.unique(np.fmin(edges, below_top) if np.isfinite(below_top) else []), values)
    n_bins = bins[tested].max() + 1
    hits = matched.hits
    hit_bins = bins[hits["row"]]
    n_tested = np.bincount(bins[tested], matched.n_tested[tested])
    cells = hits["assay"].to_numpy() * n_bins + hit_bins
    shape = (hits["assay"].max() + 1, n_bins)
    # Each hit is of one kind: not followed up, not confirmed, or confirmed.
    cells = 3 * cells + hits["confirmed"].fillna(-1).to_numpy(int) + 1

    def tally(weights: FloatArray | None) -> np.ndarray:
        return np.bincount(cells, weights, 3 * np.prod(shape)).reshape(*shape, 3)[..., ::-1].cumsum(axis=2).T

    # The bootstrap keeps these. Raking again would hide the variation in an assay with one hit followed up.
    raked = _raking_weights(*tally(None)[1:])

    def rates(weights: FloatArray | None) -> FloatArray:
        confirmed, followed, primary = tally(weights)
        with np.errstate(invalid="ignore"):
            share = (raked * confirmed).sum(axis=1) / (raked * followed).sum(axis=1)
        rate = primary.sum(axis=1) / n_tested
        return np.array([rate, np.where(rate > 0, rate * share, 0)])

    random = np.random.default_rng(seed)
    compounds, distinct = pd.factorize(hits["row"])
    draws = np.array([rates(random.exponential(size=len(distinct))[compounds]) for _ in range(_REPLICATES)])
    estimate = rates(None)
    totals = tally(None).sum(axis=2)
    table = pd.DataFrame(
        {
            "value": values[tested].groupby(bins[tested]).mean(),
            **dict(zip(("n_hits", "n_followed", "n_confirmed"), totals[::-1], strict=True)),
            **_with_bounds(estimate, draws, ends),
        }
    )
    if n_bins < 2 or totals[0, [0, -1]].min() < _LEAST_CONFIRMED:
        return table, {
            **_with_bounds(np.full(2, np.nan), np.full((1, 2), np.nan), ends),
            "verdict": "too few hits",
        }
    trend = _with_bounds(estimate[:, -1] / estimate[:, 0], draws[..., -1] / draws[..., 0], ends)
    return table, {**trend, "verdict": _verdict(trend)}


def _raking_weights(followed: FloatArray, primary: FloatArray) -> FloatArray:
    """Return bins × assays of weights that scale the hits followed up to all hits, in both margins."""
    weights = np.ones(followed.shape)
    # The two margins alternate. The assays come last, so their totals are matched exactly.
    for axis in (0, 1) * _RAKING_ROUNDS + (0,):
        reached = (weights * followed).sum(axis=axis, keepdims=True)
        weights *= primary.sum(axis=axis, keepdims=True) / np.where(reached > 0, reached, np.inf)
    return weights


def _with_bounds(estimate: FloatArray, draws: FloatArray, ends: list[float]) -> dict[str, FloatArray]:
    parts = dict(zip(("", "_lower", "_upper"), (estimate, *np.quantile(draws, ends, axis=0)), strict=True))
    kinds = enumerate(("primary", "confirmed"))
    return {kind + suffix: values[position] for position, kind in kinds for suffix, values in parts.items()}


def _verdict(trend: dict[str, FloatArray]) -> str:
    primary, confirmed = (
        int(trend[f"{kind}_lower"] > 1) - int(trend[f"{kind}_upper"] < 1) for kind in ("primary", "confirmed")
    )
    return {1: "holds", -1: "reverses", 0: "unclear"}[primary * confirmed] if primary else "no primary trend"
