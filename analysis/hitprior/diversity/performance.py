"""Performance diversity: the entropy of each set's assay profiles, compared fairly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hitprior.diversity.rarefaction import Rarefier
from hitprior.diversity.sets import CompoundSets, known_names
from hitprior.runtime.display import Summarised, Summary
from hitprior_models import InputError
from hitprior_models.inference.predictive import require_fraction

# With many assays and few compounds nearly every profile is new, whatever the set.
_SATURATED = 0.8


@dataclass(frozen=True, repr=False, eq=False)
class Performance(Summarised):
    """The entropy of each set, in bits, from `compare_performance`.

    Attributes
    ----------
    table
        The paper's comparison. For each set: ``n_compounds`` tested, ``n_hits`` (compounds ever active),
        ``n_profiles``, and three measures: ``entropy``, ``hits_entropy`` and ``weighted_entropy``.
    equal_size
        For each set and ``measure``, the mean (``bits``) over random subsets of one ``size``, and the
        interval (``lower``, ``upper``) that holds most of those subsets.
    curves
        The same, at sizes up to each set's own.
    added
        For each candidate set and measure, the change in the collection's entropy on adding the
        ``whole_set``, and on adding a random subset of one ``size``. A set that dilutes it scores below 0.
        ``new_profiles`` counts the patterns of activity that the collection lacks.
    shared
        Where the sets were tested in different assays, the whole comparison again on those that they share.
    warnings
        Why the sets may not be comparable.
    """

    table: pd.DataFrame
    equal_size: pd.DataFrame
    curves: pd.DataFrame
    added: pd.DataFrame
    shared: "Performance | None" = None
    warnings: tuple[str, ...] = ()

    def _summary(self) -> Summary:
        facts = {"on the shared assays": "see .shared"} if self.shared else {}
        return Summary("Profile entropy, in bits", facts, self.warnings, self.table.set_index("set").round(3))


def compare_performance(
    sets: CompoundSets,
    *,
    signed: bool = True,
    size: int | None = None,
    collection: str | Sequence[str] | None = None,
    prob: float = 0.9,
    seed: int = 0,
) -> Performance:
    """Compare the sets' profile entropies: as they are, at equal size, and as additions to a collection.

    A missing outcome counts as inactive, but a compound that was never tested is left out.

    Parameters
    ----------
    sets
        From `compound_sets`, with outcomes assay by assay.
    signed
        Tell an outcome of -1 from one of 1. Otherwise profiles are binary.
    size
        The compounds in a subset; by default half of the smallest set. A set with fewer gets NaN. Hits
        alone are always compared at half of the fewest hits in any set.
    collection
        The sets that you own. By default each set is added to all the others, which shows what retiring it
        would lose; to rank candidates against each other, name one collection for them all.
    prob
        The share of subsets inside an interval.
    seed
        Seeds the subsets.
    """
    require_fraction("prob", prob)
    owned = known_names(collection, sets.names) if collection else None

    def compare(these: CompoundSets) -> Performance:
        profiles = these.profiles(signed=signed)
        members = these.compounds[these.compounds.n_tested > 0].groupby("set").groups
        counts = {name: profiles.counts(rows) for name, rows in members.items() if len(rows)}
        if untested := [name for name in owned or [] if name not in counts]:
            raise InputError(f"{', '.join(untested)} was never tested, so it has no entropy to add to.")
        rarefier = Rarefier(profiles, counts, prob, seed)
        totals = _totals(rarefier).astype({"set": sets.compounds["set"].dtype})
        return Performance(
            totals,
            rarefier.at_equal_size(size),
            rarefier.curves(),
            rarefier.added(owned, size),
            warnings=_saturation(rarefier),
        )

    largest = sets.table.n_tested.max()
    if size is not None and largest and not 1 <= size <= largest:
        raise InputError(
            f"size must be from 1 to {largest:,}, the largest set's tested compounds, not {size}."
        )
    whole = compare(sets)
    shared = sets.shared_assays
    if not sets.assay_warnings:
        return whole
    on_shared = compare(sets.with_assays(shared)) if shared else None
    return replace(whole, shared=on_shared, warnings=(*sets.assay_warnings, *whole.warnings))


def _saturation(rarefier: Rarefier) -> tuple[str, ...]:
    hits = np.sum(list(rarefier.counts.values()), axis=0)[rarefier.profiles.hits > 0]
    if not hits.any() or (alone := np.count_nonzero(hits == 1) / hits.sum()) < _SATURATED:
        return ()
    return (
        f"{alone:.0%} of the active compounds have a profile of their own, so entropy is near its ceiling "
        "and mostly counts the active compounds.",
    )


def _totals(rarefier: Rarefier) -> pd.DataFrame:
    profiles = rarefier.profiles
    return pd.DataFrame(
        {
            "set": name,
            "n_compounds": counts.sum(),
            "n_hits": counts[profiles.hits > 0].sum(),
            "n_profiles": np.count_nonzero(counts),
            **profiles.entropies(counts),
        }
        for name, counts in rarefier.counts.items()
    )
