"""Each assay beside the others: its hit rate, the kind of compound that it finds, and its likes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats

from hitprior.fitting.ranker import Ranker, require_ranker
from hitprior.ranking.candidates import CandidateSource, as_candidates
from hitprior.runtime.display import Summarised, Summary
from hitprior.screens.assays.base_rates import AssayScale
from hitprior.screens.assays.likeness import ALIKE, assay_correlations
from hitprior.screens.outcomes import counts, hit_matrix, hits_in, sum_over_assays, sum_over_compounds
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray

FEWEST_ASSAYS = 5
_FEWEST_HITS = 5
# The chance of any false flag in a screen.
_FALSE_FLAG = 0.05
# For each measure: the least difference that matters, and the words for a low and for a high value.
_FLAGS: dict[str, tuple[float, str, str]] = {
    "rate": (np.log(2), "has few hits", "has many hits"),
    "logp": (0.3, "finds polar compounds", "finds greasy compounds"),
    "elsewhere": (np.log(1.5), "finds compounds that are quiet elsewhere", "finds frequent hitters"),
}

type Estimate = tuple[FloatArray, FloatArray]


@dataclass(frozen=True, eq=False, repr=False)
class AssaySummary(Summarised):
    """The result of `assay_summary`.

    Attributes
    ----------
    table
        One row per ``assay``: ``n_tested``, ``n_active`` and ``hit_rate``; ``logp_shift``, the mean logP of
        its hits less that of its other compounds; ``frequent_hitter_ratio``, how many times as often as those
        its hits are active in other assays; the assay that it is ``most_like``, with their ``correlation``
        and ``shared_hits``; and ``unusual``, which says in words what sets it apart, or is empty.
    outliers
        For each assay that is unlike the others, how. Sharing hits with another does not count here.
    correlations
        Assays × assays.
    warnings
        What could not be judged.
    """

    table: pd.DataFrame
    outliers: dict[str, str]
    correlations: pd.DataFrame
    warnings: list[str]

    def _summary(self) -> Summary:
        title = f"{len(self.table):,} assays, of which {(self.table['unusual'] != '').sum():,} stand out"
        return Summary(title, warnings=self.warnings, table=self.table.set_index("assay").round(3))


def assay_summary(ranker: Ranker, library: CandidateSource) -> AssaySummary:
    """Describe each assay, and flag those that are unlike the others or that share their hits.

    A value is flagged if it lies further from the median assay's than both counting error and the usual
    differences between assays explain.

    Parameters
    ----------
    ranker
        From `fit_ranker`.
    library
        A Collection or a report's folder, with outcomes assay by assay.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
    >>> table = hp.assay_summary(hp.fit_ranker(library), library).table
    >>> len(table), bool(table.logp_shift.mean() > 0)
    (20, True)
    """
    require_ranker(ranker)
    rows = as_candidates(library, ranker).with_computed(["logp"])
    if (outcomes := rows.outcomes) is None:
        raise InputError("A summary of the assays needs outcomes assay by assay, not only counts.")
    active, tested = counts(outcomes, "assay")
    scale = ranker.assay_scale
    base_rates = (scale if scale and not scale.unknown(outcomes) else AssayScale.estimate(outcomes)).rates_of(
        outcomes
    )
    logp = (
        rows.compounds["logp"].to_numpy(float, na_value=np.nan)
        if "logp" in rows.compounds
        else np.full(len(rows.compounds), np.nan)
    )
    measures = {
        "rate": (np.where(tested > 0, special.logit(base_rates), np.nan), 1 / (active + 0.5)),
        "logp": _shift(outcomes, logp),
        "elsewhere": _hits_elsewhere(outcomes, base_rates),
    }
    correlations = assay_correlations(outcomes)
    hits = hit_matrix(outcomes)
    np.fill_diagonal(correlations, -1)
    nearest = correlations.argmax(axis=1)
    table = pd.DataFrame({"assay": rows.assays, "n_tested": tested, "n_active": active})
    table = table.assign(
        hit_rate=table["n_active"] / table["n_tested"],
        logp_shift=measures["logp"][0],
        frequent_hitter_ratio=np.exp(measures["elsewhere"][0]),
        most_like=table["assay"].array[nearest],
        correlation=correlations.max(axis=1),
        shared_hits=hits.multiply(hits[:, nearest]).sum(axis=0).astype(int),
    )
    table.loc[table["correlation"] <= 0, ["most_like", "correlation", "shared_hits"]] = None
    flags = [_flags(values, variances, *_FLAGS[name]) for name, (values, variances) in measures.items()]
    outliers = {
        name: " and ".join(filter(None, own))
        for name, *own in zip(rows.assays, *flags, strict=True)
        if any(own)
    }
    flags.append(
        ("shares its hits with " + table["most_like"]).where(table["correlation"] >= ALIKE, "").tolist()
    )
    np.fill_diagonal(correlations, 1)
    too_few = f"With fewer than {FEWEST_ASSAYS} assays, none can be called unlike the others."
    return AssaySummary(
        table.assign(unusual=["; ".join(filter(None, own)) for own in zip(*flags, strict=True)]),
        outliers,
        pd.DataFrame(correlations, rows.assays, rows.assays),
        [too_few] if len(table) < FEWEST_ASSAYS else [],
    )


def _shift(outcomes: pd.DataFrame, values: FloatArray) -> Estimate:
    """Return each assay's mean over its hits less that over its misses, and the variance of that."""
    powers = [np.where(np.isfinite(values), values**power, 0) for power in range(3)]
    of_all, of_hits = (
        np.array([sum_over_compounds(part, each) for each in powers])
        for part in (outcomes, hits_in(outcomes))
    )
    n_hits, n_misses = (
        np.where(size >= _FEWEST_HITS, size, np.nan) for size in (of_hits[0], of_all[0] - of_hits[0])
    )
    variance = of_all[2] / (n_hits + n_misses) - (of_all[1] / (n_hits + n_misses)) ** 2
    return of_hits[1] / n_hits - (of_all[1] - of_hits[1]) / n_misses, variance * (1 / n_hits + 1 / n_misses)


def _hits_elsewhere(outcomes: pd.DataFrame, base_rates: FloatArray) -> Estimate:
    """Return the log ratio of the hits elsewhere of each assay's hits and misses, and its variance."""
    hits = hits_in(outcomes)
    own_hits = counts(outcomes, "compound_id")[0].astype(float)
    n_hits, n_tested = counts(outcomes, "assay")
    exposure = sum_over_assays(outcomes, base_rates)
    of_hits = sum_over_compounds(hits, own_hits - 1)
    of_misses = sum_over_compounds(outcomes, own_hits) - of_hits - n_hits
    due_to_hits = sum_over_compounds(hits, exposure) - n_hits * base_rates
    due_to_misses = sum_over_compounds(outcomes, exposure) - n_tested * base_rates - due_to_hits
    # What the hits would have had elsewhere, were they like the misses.
    expected = of_misses * due_to_hits / np.maximum(due_to_misses, 1e-9)
    can_tell = (n_hits >= _FEWEST_HITS) & (expected >= 1)
    variance = (sum_over_compounds(hits, (own_hits - 1) ** 2) + 1) / (of_hits + 1) ** 2
    return np.log(np.where(can_tell, (of_hits + 0.5) / (np.abs(expected) + 0.5), np.nan)), variance


def _flags(values: FloatArray, variances: FloatArray, least: float, low: str, high: str) -> list[str]:
    known = np.isfinite(values)
    if known.sum() < FEWEST_ASSAYS:
        return [""] * len(values)
    gaps = values - np.median(values[known])
    between = max(
        stats.median_abs_deviation(values[known], scale="normal") ** 2 - np.median(variances[known]), 0
    )
    # The median absolute deviation is worth about 0.37 degrees of freedom for each assay.
    limit = special.stdtrit(1 + 0.37 * known.sum(), 1 - _FALSE_FLAG / (2 * len(_FLAGS) * known.sum()))
    stands_out = np.abs(gaps) > np.maximum(limit * np.sqrt(between + variances), least)
    return np.where(stands_out, np.where(gaps > 0, high, low), "").tolist()
