"""Which assays share their hits, and groups of assays that keep those together."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet, linkage
from scipy.spatial.distance import squareform

from hitprior.runtime.text import quoted
from hitprior.screens.outcomes import codes, of_compounds, size_of
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray

# Assays whose outcomes have this correlation, on average, are plainly alike.
ALIKE = 0.5
_MOST_CELLS = 20_000_000
# Two assays that share few compounds correlate by chance, so this many uncorrelated ones are added.
_PRIOR_COMPOUNDS = 30


def assay_correlations(outcomes: pd.DataFrame) -> FloatArray:
    """Return the correlation of each two assays' outcomes, over the compounds that both tested."""
    n_compounds, n_assays = (size_of(outcomes, name) for name in ("compound_id", "assay"))
    sample = np.arange(0, n_compounds, n_compounds * n_assays // _MOST_CELLS + 1)
    outcomes = of_compounds(outcomes, sample) if len(sample) < n_compounds else outcomes
    tested, hit = np.zeros((2, len(sample), n_assays), np.float32)
    cells = codes(outcomes, "compound_id"), codes(outcomes, "assay")
    tested[cells] = 1
    hit[cells] = outcomes["outcome"].to_numpy() != 0
    shared, hits, both = (
        np.array(one.T @ other, float) for one, other in ((tested, tested), (hit, tested), (hit, hit))
    )
    variances = hits * (shared - hits)
    correlations = (both * shared - hits * hits.T) / np.sqrt(np.maximum(variances * variances.T, 1))
    return correlations * shared / (shared + _PRIOR_COMPOUNDS)


def alike_groups(outcomes: pd.DataFrame, most: int, named: Iterable[Sequence[str]] = ()) -> list[list[str]]:
    """Cut the assays into at most so many groups of about one size.

    Assays that share their hits stay together, and so do those of each ``named`` group. So, as far as the
    sizes allow, do neighbours in sorted name, since related assays tend to be named alike.
    """
    names = list(outcomes["assay"].cat.categories)
    clusters = DisjointSet(names)
    leaves = list(names)
    for group in named:
        if isinstance(group, str) or not set(group) <= set(names):
            raise InputError(f"A group is a list of assays among {quoted(names)}, and {group!r} is not.")
        for one, other in pairwise(group):
            clusters.merge(one, other)
    distances = squareform(1 - assay_correlations(outcomes), checks=False)
    for one, other, distance, size in linkage(distances, "average") if len(names) > 1 else ():
        leaves.append(leaves[int(one)])
        # Where all assays correlate, that is promiscuity and not a family of assays.
        if distance <= 1 - ALIKE and size <= max(len(names) / 3, 2):
            clusters.merge(leaves[int(one)], leaves[int(other)])
    groups = sorted(map(sorted, clusters.subsets()))
    while len(groups) > most:
        sizes = np.array(list(map(len, groups)))
        first = (sizes[:-1] + sizes[1:]).argmin()
        groups[first : first + 2] = [sorted(groups[first] + groups[first + 1])]
    return groups
