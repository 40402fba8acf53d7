"""The rules that leave one outcome for each compound and assay."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from hitprior.io.labels import OTHER
from hitprior.screens.compounds import Compounds
from hitprior.screens.outcomes import counts, from_results
from hitprior.screens.screen import Results, Screen

# Concentrations within 10% of each other are one. The steps of a dilution series are further apart.
_SAME_LOG_CONCENTRATION = np.log(1.1)
_UNSTATED_LOG_CONCENTRATION = 1000.0


def resolve_replicates(screen: Screen) -> Compounds:
    """Apply the concentration, label and replicate rules, and remove no compound."""
    compounds = screen.compounds
    unused = +Counter({"rows merged into an earlier compound": screen.merged_rows})
    read = Compounds(
        compounds=compounds.copy(),
        computed=screen.computed,
        unused=unused,
        sources=screen.sources,
        notes=screen.warnings,
        has_ids=screen.has_ids,
    )
    if screen.kind == "counts":
        return read
    if screen.kind == "structures":
        return replace(read, compounds=with_counts(compounds, 0, 0))
    rules: dict[str, Callable[[Results], Results]] = {
        "results at a compound's other concentrations": at_common_concentration,
        "results neither active nor inactive": active_or_inactive,
        "results merged with their replicates": by_majority,
    }
    results = dict(screen.results)
    for reason, rule in rules.items():
        for name, before in results.items():
            results[name] = rule(before)
            unused[reason] += len(before) - len(results[name])
    outcomes = from_results(results, compounds["compound_id"])
    compounds = with_counts(compounds, *counts(outcomes, "compound_id"))
    return replace(read, compounds=compounds, outcomes=outcomes, unused=+unused)


def with_counts(compounds: pd.DataFrame, active: np.ndarray | int, tested: np.ndarray | int) -> pd.DataFrame:
    """Return the table with its counts after the id and the structure."""
    names = compounds.filter(["compound_id", "smiles"])
    return pd.concat(
        [names.assign(n_active=active, n_tested=tested), compounds.drop(columns=names.columns)], axis=1
    )


def at_common_concentration(results: Results) -> Results:
    """Keep, for each compound, its results at the concentration nearest to the assay's most common one.

    A compound that was tested at one concentration keeps its results. In a tie the lower one is taken.
    An unstated concentration is a level of its own, above every other.
    """
    plain = Results(results.rows, results.labels)
    if results.concentrations is None or not len(results):
        return plain
    logs = np.log(np.maximum(results.concentrations, np.finfo(np.float32).tiny), dtype=float)
    logs = np.nan_to_num(logs, nan=_UNSTATED_LOG_CONCENTRATION, posinf=_UNSTATED_LOG_CONCENTRATION)
    if np.ptp(logs) <= _SAME_LOG_CONCENTRATION:
        return plain
    ordered = np.sort(logs)
    ends = np.searchsorted(ordered, ordered + _SAME_LOG_CONCENTRATION, side="right")
    start = np.argmax(ends - np.arange(len(ordered)))
    common = np.median(ordered[start : ends[start]])
    repeated = np.bincount(results.rows)[results.rows] > 1
    rows, logs = results.rows[repeated], logs[repeated]
    # Rounded, so that 5 and 20 are equally far from 10.
    by_nearness = np.lexsort((logs, np.abs(logs - common).round(5)))
    nearest = pd.Series(logs[by_nearness]).groupby(rows[by_nearness]).first()
    keep = ~repeated
    keep[repeated] = np.abs(logs - nearest.loc[rows].to_numpy()) <= _SAME_LOG_CONCENTRATION
    return plain.where(keep)


def active_or_inactive(results: Results) -> Results:
    """Discard every other label."""
    return results.where(results.labels != OTHER)


def by_majority(results: Results) -> Results:
    """Leave one outcome per compound, in order of row: a hit only if most replicates are hits.

    Its sign is that of most of those hits, and positive in a tie.
    """
    if (np.diff(results.rows) > 0).all():
        return Results(results.rows, results.labels)
    order = np.argsort(results.rows)
    rows = results.rows[order]
    labels = results.labels[order].astype(np.int32)
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    hit = np.add.reduceat(np.where(labels == 0, -1, 1), starts) > 0
    sign = np.where(np.add.reduceat(labels, starts) < 0, -1, 1)
    return Results(rows[starts], (hit * sign).astype(np.int8))
