"""The four descriptors of Hansson et al., and scaffolds."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor
from typing import TYPE_CHECKING

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdMolDescriptors

from hitprior.chemistry.batches import map_structures, tabulate_structures
from hitprior.chemistry.ionisation import ionisation_class
from hitprior.chemistry.parents import StructureError
from hitprior_models.arrays import BoolArray

if TYPE_CHECKING:
    import pandas as pd

DESCRIPTORS = ("logp", "fsp3", "heavy_atoms", "fmf")


def describe(
    smiles: Iterable[str], *, ionisation: bool = False, executor: Executor | None = None
) -> pd.DataFrame:
    """Compute the descriptors of each structure's parent.

    A salt, a charged form and any atom order of one compound give the same values.

    Parameters
    ----------
    smiles
        SMILES or CXSMILES, of up to 10,000 characters and 1,000 atoms, hydrogens included
        (insulin has 788). A Series keeps its index.
    ionisation
        Add the column ``ionisation``: neutral, acid, base, zwitterion, cation or anion.
    executor
        Where to run. The default is every local core.

    Returns
    -------
    pandas.DataFrame
        One row for each input: ``smiles`` as given, ``logp`` (Wildman and Crippen), ``fsp3`` (the share of
        carbons that are sp3), ``heavy_atoms``, ``fmf`` (the share of heavy atoms in rings and the linkers
        between them) and ``status``, which is "ok" or the reason why the values are missing.

    Examples
    --------
    >>> import hitprior as hp
    >>> hp.describe(["NCCc1ccccc1.Cl", "[Na+].[Cl-]"]).round(2)
               smiles  logp  fsp3  heavy_atoms   fmf               status
    0  NCCc1ccccc1.Cl  1.19  0.25            9  0.67                   ok
    1     [Na+].[Cl-]   NaN   NaN         <NA>   NaN  no organic fragment
    """
    columns = dict.fromkeys(DESCRIPTORS, "float64") | {"heavy_atoms": "Int64"}
    if ionisation:
        columns["ionisation"] = "str"
    function = _descriptors_and_class if ionisation else descriptor_values
    return tabulate_structures(function, smiles, columns, description="Descriptors", executor=executor)


def scaffolds(smiles: Iterable[str], *, executor: Executor | None = None) -> list[str | None]:
    """Return the Murcko scaffold of each parent: empty if it has no ring, ``None`` if it is unusable.

    Stereoisomers share a scaffold.

    Examples
    --------
    >>> scaffolds(["NCCc1ccccc1.Cl", "CCO", "?"])
    ['c1ccccc1', '', None]
    """
    found = map_structures(scaffold_smiles, smiles, description="Scaffolds", executor=executor)
    return [None if isinstance(scaffold, StructureError) else scaffold for scaffold in found]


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


def _descriptors_and_class(molecule: Chem.Mol) -> tuple[float, float, int, float, str]:
    return *descriptor_values(molecule), ionisation_class(molecule)


def scaffold_smiles(molecule: Chem.Mol) -> str:
    """Return the Murcko scaffold of a parent, without stereochemistry."""
    scaffold = Chem.MurckoDecompose(molecule)
    scaffold.UpdatePropertyCache(strict=False)
    return Chem.MolToSmiles(scaffold, isomericSmiles=False)
