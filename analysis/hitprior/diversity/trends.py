"""How performance diversity changes along a property."""

import numpy as np
import pandas as pd

from hitprior.diversity.entropy import Profiles
from hitprior.diversity.sets import CompoundSets
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray

_WINDOWS = 100


def entropy_trend(
    sets: CompoundSets, along: str = "logp", *, window: int | None = None, signed: bool = True, seed: int = 0
) -> pd.DataFrame:
    """Slide a window of equal size along the tested compounds of all sets, ranked by a property.

    Parameters
    ----------
    sets
        From `compound_sets`.
    along
        A numeric column of the input, or else of ``sets.descriptors``.
    window
        The compounds in a window. The default is a fifth of them.
    signed
        Tell an outcome of -1 from one of 1.
    seed
        Breaks ties in the property, so that the order of rows does not.

    Returns
    -------
    pandas.DataFrame
        Up to 100 evenly spaced windows: ``centre`` (the property's median), ``entropy``,
        ``weighted_entropy``, their ``..._change`` from the first window, and ``mean_tested``, since more
        assays alone give more entropy. ``attrs`` holds ``along``, ``window``, ``n_compounds`` and
        ``n_left_out``, the compounds that are untested or lack the property.

    Examples
    --------
    >>> import hitprior as hp
    >>> sets = hp.diversity.compound_sets(hp.datasets.simulate(500, 10, seed=1), "fsp3", parts=2)
    >>> hp.diversity.entropy_trend(sets, "logp").entropy_change.iloc[0].item()
    0.0
    """
    profiles = sets.profiles(signed=signed)
    values, n_tested = sets.values(along).to_numpy(), sets.compounds.n_tested.to_numpy()
    kept = np.isfinite(values) & (n_tested > 0)
    ranked = Profiles(profiles.kind[kept], profiles.hits)
    total = int(kept.sum())
    size = max(total // 5, 2) if window is None else window
    if not 2 <= size <= total:
        raise InputError(
            f"A window must hold from 2 to all {total:,} tested compounds with {along}, not {size}."
        )
    if np.ptp(values[kept]) == 0:
        raise InputError(f"Every tested compound has the same {along}, so there is no trend along it.")
    table = window_entropies(ranked, values[kept], n_tested[kept], size, seed)
    table.attrs = {"along": along, "window": size, "n_compounds": total, "n_left_out": len(kept) - total}
    return table


def window_entropies(
    profiles: Profiles, values: FloatArray, n_tested: FloatArray, size: int, seed: int
) -> pd.DataFrame:
    """Return the table of `entropy_trend`. The number of windows is fixed, so only the sorts outgrow n."""
    by_profile = np.argsort(profiles.kind * (n_tested.max() + 1) + n_tested)
    by_value = by_profile[np.argsort(values[by_profile], kind="stable")]
    shuffled = np.random.default_rng(seed).permutation(by_value)
    order = shuffled[np.argsort(values[shuffled], kind="stable")]
    ranked = Profiles(profiles.kind[order], profiles.hits)
    values = values[order]
    tests = n_tested[order]
    rows = []
    for start in np.unique(np.linspace(0, len(order) - size, _WINDOWS).round().astype(int)):
        inside = slice(start, start + size)
        centre = (values[start + (size - 1) // 2] + values[start + size // 2]) / 2
        entropies = ranked.entropies(ranked.counts(inside))
        rows.append({"centre": centre, **entropies, "mean_tested": tests[inside].mean()})
    table = pd.DataFrame(rows).drop(columns="hits_entropy")
    for measure in ("entropy", "weighted_entropy"):
        table[f"{measure}_change"] = table[measure] - table[measure].iloc[0]
    return table
