"""Apply a function to the parents of many structures, on every core."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import batched
from typing import TYPE_CHECKING

from rdkit import Chem

from hitprior.chemistry.locking import using_rdkit
from hitprior.chemistry.parents import StructureError, parent
from hitprior.runtime.progress import progress
from hitprior.runtime.workers import map_tasks
from hitprior_models import InputError

if TYPE_CHECKING:
    import pandas as pd

_CHUNK = 500
# Fewer structures than this are done before worker processes would have started.
_WORTH_WORKERS = 3_000


def map_structures[T](
    function: Callable[[Chem.Mol], T],
    smiles: Iterable[str],
    *,
    description: str,
    executor: Executor | None = None,
) -> list[T | StructureError]:
    """Return ``function(parent(s))`` for each SMILES, in order, or the `StructureError` that it raised.

    ``description`` labels the progress bar. ``function`` must be picklable.

    Examples
    --------
    >>> map_structures(lambda molecule: molecule.GetNumAtoms(), ["CCO.Cl", ""], description="Counting")
    [3, StructureError('no structure')]
    """
    structures = list(smiles)
    work = partial(_map_chunk, function)
    chunks = batched(structures, _CHUNK)
    if executor is None and len(structures) <= _CHUNK:
        return work(structures)
    in_process = executor is None and len(structures) < _WORTH_WORKERS
    results: list[T | StructureError] = []
    with progress(description, len(structures)) as advance:
        for chunk in map(work, chunks) if in_process else map_tasks(work, chunks, executor):
            results += chunk
            advance(len(chunk))
    return results


def tabulate_structures(
    function: Callable[[Chem.Mol], Sequence[object]],
    smiles: Iterable[str],
    columns: Mapping[str, str],
    *,
    description: str,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Return ``smiles``, the values of ``function`` under ``columns`` (names with types), and ``status``."""
    import pandas as pd  # Worker processes import this module, and never need pandas.

    if isinstance(smiles, pd.DataFrame):
        raise InputError('Expected SMILES, not a whole table. Pass its column, such as table["smiles"].')
    structures = [smiles] if isinstance(smiles, str) else list(smiles)
    results = map_structures(function, structures, description=description, executor=executor)
    missing = (None,) * len(columns)
    rows = [missing if isinstance(result, StructureError) else result for result in results]
    table = pd.DataFrame(rows, columns=list(columns)).astype(columns)
    table.insert(0, "smiles", pd.array(structures, dtype="str"))
    reasons = [str(result) if isinstance(result, StructureError) else "ok" for result in results]
    table["status"] = pd.array(reasons, dtype="str")
    return table.set_axis(smiles.index) if isinstance(smiles, pd.Series) else table


def _map_chunk[T](function: Callable[[Chem.Mol], T], structures: Iterable[str]) -> list[T | StructureError]:
    results: list[T | StructureError] = []
    with using_rdkit():
        for smiles in structures:
            try:
                results.append(function(parent(smiles)))
            except StructureError as error:
                # A new one, since the traceback would keep the molecule alive.
                results.append(StructureError(str(error)))
    return results
