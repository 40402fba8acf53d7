"""Three-dimensional shape: ratios of the principal moments of inertia (PMI), and alpha-shape distances."""

from __future__ import annotations

import math
from collections.abc import Iterable
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem.rdMolDescriptors import CalcNPR1, CalcNPR2

from hitprior.chemistry.batches import tabulate_structures
from hitprior.chemistry.conformers import OUT_OF_TIME, low_energy_conformers
from hitprior.chemistry.locking import using_rdkit
from hitprior.chemistry.parents import StructureError
from hitprior.chemistry.shape_cache import open_cache
from hitprior.runtime.outputs import PathLike
from hitprior.runtime.progress import progress
from hitprior.runtime.workers import map_tasks
from hitprior_models import InputError

if TYPE_CHECKING:
    import pandas as pd

CORNERS = {"rod": (0.0, 1.0), "disc": (0.5, 0.5), "sphere": (1.0, 1.0)}
DISTANCES = (*CORNERS, "alpha_flat", "alpha_sphere")

# Part of the cache's key: raise it with any change to how conformers or their shapes are computed.
_REVISION = 1
_WORTH_WORKERS = 3
_COLUMNS = {
    **dict.fromkeys(("npr1", "npr2", *DISTANCES), "float64"),
    "n_conformers": "Int64",
    "force_field": "str",
    "status": "str",
}


@dataclass(frozen=True)
class ShapeSettings:
    """How conformers are made and where their shapes are kept.

    Parameters
    ----------
    seconds
        The time limit for one molecule. One that reaches it has no shape, and is tried again next time.
    cache
        The folder of results, by default ``hitprior`` in the user's cache folder, if that can be
        written. It holds no structures.
    seed
        Seeds the conformers, and the choice of a sample.
    """

    seconds: float = 60
    cache: PathLike | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.seconds <= 1e6:
            raise InputError(f"The time limit must be above 0 and at most 1e6 seconds, not {self.seconds}.")
        if not isinstance(self.seed, int | np.integer) or self.seed < 0:
            raise InputError(f"The seed must be a whole number, 0 or more, not {self.seed!r}.")


def describe_shapes(
    smiles: Iterable[str], settings: ShapeSettings | None = None, *, executor: Executor | None = None
) -> pd.DataFrame:
    """Compute the shape of each structure's parent, as medians over its low-energy conformers.

    This takes a second or more for each molecule that is not yet in the cache.

    Parameters
    ----------
    smiles
        The structures. A Series keeps its index.
    settings
        The time limit, the cache and the seed.
    executor
        Where to run. The default is every local core.

    Returns
    -------
    pandas.DataFrame
        One row for each input. ``npr1`` and ``npr2`` are the two smaller moments of inertia over the
        largest; ``rod``, ``disc`` and ``sphere`` are that point's distances from the corners of the
        triangle. ``alpha_flat`` and ``alpha_sphere`` are the alpha-shape distances, which a strictly linear
        molecule lacks. Then ``n_conformers``, ``force_field``, and ``status``: "ok" or why there is no shape.

    Examples
    --------
    >>> import hitprior as hp
    >>> hp.diversity.describe_shapes(["c1ccccc1"], hp.diversity.ShapeSettings(cache="shapes")).npr1.round(2)
    0    0.5
    Name: npr1, dtype: float64
    """
    import pandas as pd  # Worker processes import this module, and never need pandas.

    settings = settings or ShapeSettings()
    parents = tabulate_structures(
        _canonical, smiles, {"parent": "str"}, description="Structures", executor=executor
    )
    found = _look_up_or_compute(parents.parent.dropna().unique(), settings, executor)
    rows = [
        found[parent] if status == "ok" else {"status": status}
        for parent, status in zip(parents.parent, parents.status, strict=True)
    ]
    table = pd.DataFrame(rows, columns=list(_COLUMNS), index=parents.index).astype(_COLUMNS)
    table.insert(0, "smiles", parents.smiles.array)
    return table


def _canonical(molecule: Chem.Mol) -> tuple[str]:
    return (Chem.MolToSmiles(molecule),)


def _look_up_or_compute(
    parents: Iterable[str], settings: ShapeSettings, executor: Executor | None
) -> dict[str, Any]:
    with open_cache(settings.cache, f"{_REVISION} {rdBase.rdkitVersion} {settings.seed}") as cache:
        found = {parent: cache.get(parent) for parent in parents}
        missing = [parent for parent, result in found.items() if result is None]
        work = partial(_shape, seed=settings.seed, seconds=settings.seconds)
        in_process = executor is None and len(missing) < _WORTH_WORKERS
        results = (work(parent) for parent in missing) if in_process else map_tasks(work, missing, executor)
        with progress("Conformers", len(missing)) as advance, closing(results):
            for parent, result in zip(missing, results, strict=True):
                found[parent] = result
                # Running out of time says as much about the machine as about the molecule.
                if result["status"] != OUT_OF_TIME:
                    cache.put(parent, result)
                advance(1)
    return found


def _shape(smiles: str, seed: int, seconds: float) -> dict[str, Any]:
    from hitprior.chemistry.alpha import alpha_distances  # POT takes seconds to import.

    try:
        with using_rdkit():
            ensemble = low_energy_conformers(smiles, seed, seconds)
    except StructureError as error:
        return {"status": str(error)}
    molecule = ensemble.molecule
    each = [
        [
            CalcNPR1(molecule, number),
            CalcNPR2(molecule, number),
            *alpha_distances(molecule.GetConformer(number).GetPositions()),
        ]
        for number in ensemble.kept
    ]
    npr1, npr2, alpha_flat, alpha_sphere = np.median(each, axis=0).tolist()
    return {
        "npr1": npr1,
        "npr2": npr2,
        **{corner: math.dist((npr1, npr2), place) for corner, place in CORNERS.items()},
        "alpha_flat": alpha_flat,
        "alpha_sphere": alpha_sphere,
        "n_conformers": len(each),
        "force_field": ensemble.force_field,
        "status": "ok",
    }
