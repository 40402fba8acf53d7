"""The two-dimensional descriptors of Clemons et al.: four groups, each of which spans a chemical space."""

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdMolDescriptors

from hitprior.chemistry.descriptors import logp
from hitprior_models.arrays import IntArray

PROPERTIES = ("molecular_weight", "logp", "psa", "donors", "acceptors", "rotatable_bonds")
ELEMENTS = {
    "carbons": 6,
    "nitrogens": 7,
    "oxygens": 8,
    "fluorines": 9,
    "phosphorus": 15,
    "sulfurs": 16,
    "chlorines": 17,
    "bromines": 35,
}
TOPOLOGY = ("rings", "aromatic_rings", "ring_systems", "side_chains", "branches")
# Hall and Kier's names spell a carbon's bonds to heavy atoms: s single, d double, a aromatic.
CARBON_TYPES = ("sCH3", "ssCH2", "sssCH", "ssssC", "dsCH", "dssC", "aaCH", "aasC", "aaaC")
COLUMNS = (*PROPERTIES, "fsp3", "heavy_atoms", *ELEMENTS, *TOPOLOGY, *CARBON_TYPES)

# An atom's bonds as one number, with a decimal place for each kind, indexed by twice the bond order.
_BOND_CODE = np.array([0, 0, 1, 10, 100, *[1000] * 8])
_LETTER_CODE = {"s": 1, "a": 10, "d": 100}
_TYPE_CODES = np.array([sum(_LETTER_CODE.get(letter, 0) for letter in name) for name in CARBON_TYPES])
_ATOMIC_NUMBERS = np.array([*ELEMENTS.values()])
_TABLE = Chem.GetPeriodicTable()
_OUTER_ELECTRONS = np.array([0, *map(_TABLE.GetNOuterElecs, range(1, 119))])
_PERIOD = np.array([0, *map(_TABLE.GetRow, range(1, 119))])


def property_values(molecule: Chem.Mol) -> list[float]:
    """Return the `COLUMNS` of a parent."""
    atoms = [molecule.GetAtomWithIdx(index) for index in range(molecule.GetNumAtoms())]
    elements = np.array([atom.GetAtomicNum() for atom in atoms])
    hydrogens = np.array([atom.GetTotalNumHs() for atom in atoms])
    bonds = _BOND_CODE[(2 * Chem.GetAdjacencyMatrix(molecule, useBO=True, prefix="order")).astype(int)]
    return [
        round(rdMolDescriptors._CalcMolWt(molecule), 8),
        logp(molecule),
        round(rdMolDescriptors.CalcTPSA(molecule, includeSandP=True), 8),
        rdMolDescriptors.CalcNumHBD(molecule),
        rdMolDescriptors.CalcNumHBA(molecule),
        rdMolDescriptors.CalcNumRotatableBonds(molecule),
        rdMolDescriptors.CalcFractionCSP3(molecule),
        len(atoms),
        *np.bincount(elements, minlength=_ATOMIC_NUMBERS.max() + 1)[_ATOMIC_NUMBERS].tolist(),
        *_topology(molecule, bonds),
        *_carbon_estates(molecule, elements, hydrogens, bonds),
    ]


def _topology(molecule: Chem.Mol, bonds: IntArray) -> list[int]:
    """Count by Euler's formula: components = atoms − bonds + rings."""
    info = molecule.GetRingInfo()
    ring_atoms = list(set().union(*info.AtomRings()))
    rings = molecule.GetNumBonds() - len(bonds) + 1
    ring_systems = len(ring_atoms) - len(set().union(*info.BondRings())) + rings
    in_chain = np.ones(len(bonds), dtype=bool)
    in_chain[ring_atoms] = False
    of_chains = bonds[in_chain] > 0
    side_chains = len(of_chains) - np.count_nonzero(of_chains[:, in_chain]) // 2
    branches = np.count_nonzero(of_chains.sum(axis=1) > 2)
    aromatic_rings = rdMolDescriptors.CalcNumAromaticRings(molecule)
    return [rings, aromatic_rings, ring_systems, int(side_chains), int(branches)]


def _carbon_estates(
    molecule: Chem.Mol, elements: IntArray, hydrogens: IntArray, bonds: IntArray
) -> list[float]:
    """Sum ``S_i = I_i + Σ_j (I_i − I_j) / (d_ij + 1)²`` by carbon type.

    RDKit's own version loops over pairs of atoms in Python, and would take longer than all the rest.
    """
    degree = np.maximum((bonds > 0).sum(axis=0), 1)
    intrinsic = (4 / _PERIOD[elements] ** 2 * (_OUTER_ELECTRONS[elements] - hydrogens) + 1) / degree
    influence = 1 / np.square(Chem.GetDistanceMatrix(molecule) + 1)
    state = intrinsic * (1 + influence.sum(axis=0)) - influence @ intrinsic
    is_type = (bonds.sum(axis=0) * (elements == 6)) == _TYPE_CODES[:, None]
    return (is_type @ state).round(8).tolist()
