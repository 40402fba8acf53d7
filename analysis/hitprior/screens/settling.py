"""The rules that leave one outcome for each compound and assay."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hitprior.screens.outcomes import counts, from_results
from hitprior.screens.screen import OTHER, Results, Screen


@dataclass(frozen=True, eq=False)
class Settled:
    """Every compound of a screen with its counts, and the outcomes where they are known."""

    compounds: pd.DataFrame
    outcomes: pd.DataFrame | None


def settle(screen: Screen) -> Settled:
    """Apply the concentration, label and replicate rules, and remove no compound."""
    compounds = screen.compounds
    if screen.kind == "counts":
        return Settled(compounds.copy(), None)
    if screen.kind == "structures":
        return Settled(with_counts(compounds, 0, 0), None)
    results = {
        name: by_majority(active_or_inactive(at_common_concentration(results)))
        for name, results in screen.results.items()
    }
    outcomes = from_results(results, compounds["compound_id"])
    return Settled(with_counts(compounds, *counts(outcomes, "compound_id")), outcomes)


def with_counts(compounds: pd.DataFrame, active: np.ndarray | int, tested: np.ndarray | int) -> pd.DataFrame:
    """Return the table with its counts after the id and the structure."""
    names = compounds.filter(["compound_id", "smiles"])
    return pd.concat(
        [names.assign(n_active=active, n_tested=tested), compounds.drop(columns=names.columns)], axis=1
    )


def at_common_concentration(results: Results) -> Results:
    """Keep the concentration with most results; of a tie, the lowest. An unstated one is a level too."""
    if results.concentrations is None:
        return results
    levels, sizes = np.unique(results.concentrations, return_counts=True, equal_nan=True)
    common = levels[sizes.argmax()]
    keep = np.isnan(results.concentrations) if np.isnan(common) else results.concentrations == common
    return Results(results.rows, results.labels).where(keep)


def active_or_inactive(results: Results) -> Results:
    """Discard every other label."""
    return results.where(results.labels != OTHER)


def by_majority(results: Results) -> Results:
    """Leave one outcome a compound, in order of row: a hit only if most replicates are hits.

    Its sign is that of most of those hits, and positive in a tie.
    """
    if (np.diff(results.rows) > 0).all():
        return Results(results.rows, results.labels)
    order = np.argsort(results.rows)
    rows, labels = results.rows[order], results.labels[order].astype(np.int32)
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    hit = np.add.reduceat(np.where(labels == 0, -1, 1), starts) > 0
    sign = np.where(np.add.reduceat(labels, starts) < 0, -1, 1)
    return Results(rows[starts], (hit * sign).astype(np.int8))
