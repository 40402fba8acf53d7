"""Split the PubChem assays in two: does an interval for the difference of the halves' curves cover zero?"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

import hitprior as hp
from benchmarks.harness import quick, show
from benchmarks.screens import pubchem

_GRIDS = {"logp": np.linspace(0.5, 5, 19), "fsp3": np.linspace(0.05, 0.7, 14)}
_HELD = {"logp": {"fsp3": 0.25}, "fsp3": {"logp": 3.0}}


def curves(library: Any, assays: list[str]) -> pd.DataFrame:
    """Return the logit of both effects, with the half-width of each band."""
    half = library.with_assays(assays)
    half = half.take(np.flatnonzero(half.compounds.n_tested > 0))
    result = hp.jackknife(hp.fit(half, list(_GRIDS), 4, prior=hp.Prior()), half)
    bands = logit(
        pd.concat(
            {
                name: result.effect(name, at=_HELD[name], grid=grid).drop(columns=name)
                for name, grid in _GRIDS.items()
            }
        )
    )
    widths = {"credible": bands.upper - bands.lower, "jackknife": bands.assay_upper - bands.assay_lower}
    return (pd.DataFrame(widths) / 2).assign(rate=bands.hit_rate)


if __name__ == "__main__":
    library, rng, covered = pubchem(), np.random.default_rng(0), []
    # The jackknife would search these too for its stepwise order, which is not measured here.
    library = replace(library, compounds=library.compounds.drop(columns=["heavy_atoms", "fmf"]))
    for _ in range(1 if quick() else 20):
        one, other = (
            curves(library, list(half)) for half in np.array_split(rng.permutation(library.assays), 2)
        )
        covered.append(np.hypot(one, other).drop(columns="rate").ge((one.rate - other.rate).abs(), axis=0))
    shares = pd.concat(covered).groupby(level=0).mean()
    shares.loc["both"] = pd.concat(covered).mean()
    title = (
        f"Share of points at which the 90% interval covers zero, {len(library.compounds):,} "
        "compounds (target: 0.80 to 0.97)"
    )
    show(title, shares.rename_axis("curve").reset_index().to_dict("records"))
