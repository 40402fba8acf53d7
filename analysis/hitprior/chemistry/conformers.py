"""Seeded low-energy conformers of one structure, within a time limit."""

import math
import time
from dataclasses import dataclass

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers

from hitprior.chemistry.locking import using_rdkit
from hitprior.chemistry.parents import StructureError

CONFORMERS = 16
ENERGY_WINDOW = 3.0  # kcal/mol
# Beyond this a single step of RDKit's, which nothing can interrupt, would overrun the time limit.
MAX_HEAVY_ATOMS = 150
OUT_OF_TIME = "time limit reached"

_EMBEDDING_ATTEMPTS = 30
# RDKit's default of 200 steps leaves about half of all conformers unconverged.
_STEPS_PER_ROUND = 1_000
_ROUNDS = 10


@dataclass(frozen=True)
class Ensemble:
    """A molecule with its hydrogens and conformers, and the ids of those of low energy."""

    molecule: Chem.Mol
    kept: list[int]
    force_field: str


def low_energy_conformers(smiles: str, seed: int, seconds: float) -> Ensemble:
    """Embed 16 conformers by ETKDG, minimise them, and keep those within 3 kcal/mol of the lowest.

    Running out of time raises `StructureError`: a part of the ensemble would depend on the machine's speed.
    """
    deadline = time.monotonic() + seconds
    molecule = Chem.MolFromSmiles(smiles)
    if molecule is None:
        raise StructureError("no valid parent structure")
    if molecule.GetNumHeavyAtoms() > MAX_HEAVY_ATOMS:
        raise StructureError(f"more than {MAX_HEAVY_ATOMS} heavy atoms")
    molecule = Chem.AddHs(molecule)
    if molecule.GetNumAtoms() == 1:
        raise StructureError("a single atom")
    # MMFF retypes the aromatic atoms of the molecule that it is shown.
    if rdForceFieldHelpers.MMFFHasAllMoleculeParams(Chem.Mol(molecule)):
        force_field = "MMFF94"
    elif rdForceFieldHelpers.UFFHasAllMoleculeParams(molecule):
        force_field = "UFF"
    else:
        raise StructureError("no force field covers its atoms")
    try:
        _embed(molecule, seed, deadline)
        energies = np.array(
            [_minimise(molecule, each.GetId(), force_field, deadline) for each in molecule.GetConformers()]
        )
    except RuntimeError as error:  # how RDKit reports a geometry that it cannot handle
        raise StructureError("no conformer found") from error
    if not np.isfinite(energies).any():
        raise StructureError("no conformer converged")
    ids = np.array([conformer.GetId() for conformer in molecule.GetConformers()])
    return Ensemble(molecule, ids[energies <= energies.min() + ENERGY_WINDOW].tolist(), force_field)


def _embed(molecule: Chem.Mol, seed: int, deadline: float) -> None:
    # RDKit multiplies its seed by the conformer's number, so a seed of 0 gives 16 copies of one conformer.
    first_seed, second_seed = np.random.default_rng(seed).integers(1, 2**26, size=2).tolist()
    settings = rdDistGeom.ETKDGv3()
    settings.maxIterations = _EMBEDDING_ATTEMPTS
    settings.clearConfs = False

    def add(count: int, seed: int) -> bool:
        settings.randomSeed = seed
        settings.timeout = math.ceil(_seconds_left(deadline))
        with using_rdkit():
            found = list(rdDistGeom.EmbedMultipleConfs(molecule, count, settings))
        if -1 in found:
            raise StructureError(OUT_OF_TIME)
        return bool(found)

    # One conformer first, so that an impossible structure fails at a sixteenth of the cost.
    if not add(1, first_seed):
        settings.useRandomCoords = True
        if not add(1, first_seed):
            raise StructureError("no conformer found; its stereochemistry may be impossible")
    add(CONFORMERS - 1, second_seed)


def _minimise(molecule: Chem.Mol, conformer: int, force_field: str, deadline: float) -> float:
    """Minimise a conformer in place, and return its energy, which is infinite if it does not converge."""
    if force_field == "UFF":
        field = rdForceFieldHelpers.UFFGetMoleculeForceField(molecule, confId=conformer)
    else:
        types = rdForceFieldHelpers.MMFFGetMoleculeProperties(molecule)
        field = rdForceFieldHelpers.MMFFGetMoleculeForceField(molecule, types, confId=conformer)
    for _ in range(_ROUNDS):
        _seconds_left(deadline)
        if field.Minimize(maxIts=_STEPS_PER_ROUND) == 0:
            return field.CalcEnergy()
    return math.inf


def _seconds_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise StructureError(OUT_OF_TIME)
    return left
