"""The four descriptors of Hansson et al., and scaffolds."""

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdMolDescriptors

from hitprior_models.arrays import BoolArray

DESCRIPTORS = ("logp", "fsp3", "heavy_atoms", "fmf")


def logp(molecule: Chem.Mol) -> float:
    """Return Wildman and Crippen's logP, without the rounding error that depends on the atom order."""
    return round(rdMolDescriptors.CalcCrippenDescriptors(molecule)[0], 8)


def framework(molecule: Chem.Mol) -> BoolArray:
    """Mark the atoms that are left when terminal atoms are pruned until none remain."""
    bonded = Chem.GetAdjacencyMatrix(molecule)
    degree = bonded.sum(axis=0)
    while len(terminal := (degree == 1).nonzero()[0]):
        degree -= bonded[terminal].sum(axis=0)
        degree[terminal] = 0
    return degree > 1


def descriptor_values(molecule: Chem.Mol) -> tuple[float, float, int, float]:
    """Return the `DESCRIPTORS` of a parent."""
    heavy_atoms = molecule.GetNumHeavyAtoms()
    fmf = int(np.count_nonzero(framework(molecule))) / heavy_atoms
    return logp(molecule), rdMolDescriptors.CalcFractionCSP3(molecule), heavy_atoms, fmf


def scaffold_smiles(molecule: Chem.Mol) -> str:
    """Return the Murcko scaffold of a parent, without stereochemistry."""
    scaffold = Chem.MurckoDecompose(molecule)
    scaffold.UpdatePropertyCache(strict=False)
    return Chem.MolToSmiles(scaffold, isomericSmiles=False)
