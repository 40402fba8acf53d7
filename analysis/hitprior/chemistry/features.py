"""All that a ranking wants of a structure, from one parse."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from rdkit import Chem

from hitprior.chemistry.alerts import pains
from hitprior.chemistry.batches import map_here, map_structures
from hitprior.chemistry.descriptors import descriptor_values, scaffold_smiles
from hitprior.chemistry.fingerprints import Bits, morgan_bits
from hitprior.chemistry.ionisation import ionisation_class
from hitprior.chemistry.parents import StructureError


@dataclass(frozen=True)
class Wanted:
    """The features that cost time and are not always needed."""

    descriptors: bool
    fingerprint: bool
    ionisation: bool = False


class Features(NamedTuple):
    """One structure's features. They are missing unless ``status`` is "ok"."""

    status: str
    descriptors: tuple[float, ...] | None = None
    bits: Bits | None = None
    pains: str | None = None
    scaffold: str | None = None
    ionisation: str | None = None


def structure_features(smiles: Iterable[str], wanted: Wanted, executor: Executor | None) -> list[Features]:
    """Return the features of each parent, in order."""
    found = map_structures(partial(_features, wanted), smiles, description="Structures", executor=executor)
    return _with_reasons(found)


def features_here(smiles: Iterable[str], wanted: Wanted) -> list[Features]:
    """Return the same from this thread and with no progress bar, as a worker must."""
    return _with_reasons(map_here(partial(_features, wanted), smiles))


def _with_reasons(found: list[Features | StructureError]) -> list[Features]:
    return [Features(str(result)) if isinstance(result, StructureError) else result for result in found]


def _features(wanted: Wanted, mol: Chem.Mol) -> Features:
    return Features(
        "ok",
        descriptor_values(mol) if wanted.descriptors else None,
        morgan_bits(mol) if wanted.fingerprint else None,
        pains(mol),
        scaffold_smiles(mol),
        ionisation_class(mol) if wanted.ionisation else None,
    )
