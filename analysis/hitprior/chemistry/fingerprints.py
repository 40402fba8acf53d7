"""Morgan fingerprints, as the bits that are set."""

from functools import cache

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

RADIUS = 2
N_BITS = 2**15
BIT = np.dtype("<u2")


def morgan_bits(mol: Chem.Mol) -> bytes:
    """Return the set bits in order, as `BIT`, each as often as it occurs. Stereoisomers have the same."""
    counts = _generator().GetCountFingerprint(mol).GetNonzeroElements()
    return np.sort(np.array(list(counts), BIT).repeat(list(counts.values()))).tobytes()


@cache
def _generator() -> rdFingerprintGenerator.FingerprintGenerator64:
    return rdFingerprintGenerator.GetMorganGenerator(radius=RADIUS, fpSize=N_BITS)


def atoms_by_bit(mol: Chem.Mol) -> dict[int, list[set[int]]]:
    """Return, for each set bit, the atoms of each fragment that sets it."""
    found = rdFingerprintGenerator.AdditionalOutput()
    found.AllocateBitInfoMap()
    _generator().GetCountFingerprint(mol, additionalOutput=found)
    distances = Chem.GetDistanceMatrix(mol)
    return {
        bit: [set(np.flatnonzero(distances[atom] <= radius).tolist()) for atom, radius in fragments]
        for bit, fragments in found.GetBitInfoMap().items()
    }


def fragments_of_bit(mol: Chem.Mol, bit: int) -> dict[int, list[int]]:
    """Return the atoms of each distinct fragment that sets this bit, by the fragment's own number."""
    found = rdFingerprintGenerator.AdditionalOutput()
    found.AllocateBitInfoMap()
    _generator().GetSparseCountFingerprint(mol, additionalOutput=found)
    return {
        number: np.flatnonzero(Chem.GetDistanceMatrix(mol)[atom] <= radius).tolist()
        for number, ((atom, radius), *_) in found.GetBitInfoMap().items()
        if number % N_BITS == bit
    }
