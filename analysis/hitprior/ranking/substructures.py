"""The atoms and the substructures that carry a fingerprint score."""

from dataclasses import dataclass

import numpy as np
from rdkit import Chem
from scipy.sparse.csgraph import connected_components

from hitprior.chemistry.depiction import Drawing, drawable_parent, svg_of
from hitprior.chemistry.fingerprints import atoms_by_bit, morgan_bits
from hitprior.model.fingerprint_rows import Fingerprints
from hitprior.model.fingerprint_score import FingerprintScore
from hitprior.model.fitted import FittedModel, require_fit
from hitprior.model.terms.structure_score import FINGERPRINT
from hitprior_models.arrays import FloatArray

# An atom belongs to a substructure if it has this share of the strongest atom's weight.
_STRONG = 0.5
# In log odds of the score. Below it, a substructure is not worth naming.
_LEAST_WEIGHT = 0.1
_MOST_NAMED = 2


@dataclass(frozen=True)
class Substructure:
    """Connected atoms of a parent, their SMILES, and what they add to the fingerprint score."""

    atoms: tuple[int, ...]
    smiles: str
    weight: float


def draw(ranker: FittedModel, smiles: str) -> Drawing:
    """Draw a structure, with the substructures that raise its score in orange, or that lower it in blue.

    Parameters
    ----------
    ranker
        A ranker, or another fit with a fingerprint score. Without one, nothing is highlighted.
    smiles
        The structure. Its parent is drawn.

    Returns
    -------
    str
        An SVG document, which a notebook shows as a picture.

    Examples
    --------
    >>> import hitprior as hp
    >>> ranker = hp.fit_ranker(hp.prepare(hp.datasets.simulate(500, 20, seed=1)))
    >>> hp.draw(ranker, "Oc1ccccc1O").rstrip().endswith("</svg>")
    True
    """
    require_fit(ranker, or_ranker=True)
    return svg_of(*highlighted(ranker, smiles))


def highlighted(ranker: FittedModel, smiles: str) -> tuple[Chem.Mol, dict[int, bool]]:
    """Return the parent and the atoms of its `substructures`, each with whether it raises the score."""
    molecule = drawable_parent(smiles)
    found = (
        substructures(ranker.fingerprint, float(ranker.typical[FINGERPRINT]), molecule)
        if ranker.fingerprint
        else []
    )
    return molecule, {atom: each.weight > 0 for each in found for atom in each.atoms}


def _atom_weights(score: FingerprintScore, typical: float, molecule: Chem.Mol) -> FloatArray:
    """Share each fragment's weight evenly among its atoms, so that a typical sum is 0."""
    fingerprint = Fingerprints.of_bits([morgan_bits(molecule)])
    weights = np.zeros(molecule.GetNumAtoms())
    row = fingerprint.design
    fragments = atoms_by_bit(molecule)
    for bit, part in zip(
        row.indices, row.data * score.weights[fingerprint.folds[0], row.indices], strict=True
    ):
        for atoms in fragments[bit]:
            weights[list(atoms)] += part / len(fragments[bit]) / len(atoms)
    return weights + (score.intercepts[fingerprint.folds[0]] - typical) / len(weights)


def substructures(score: FingerprintScore, typical: float, molecule: Chem.Mol) -> list[Substructure]:
    """Return the stretches of atoms that most move the score from a typical one, as the whole does."""
    weights = _atom_weights(score, typical, molecule)
    signed = weights * np.sign(weights.sum())
    strong = signed >= _STRONG * signed.max()
    # Half an aromatic ring, or a carbonyl without its oxygen, is not a group that a chemist would know.
    chosen = strong.copy()
    for ring in map(list, molecule.GetRingInfo().AtomRings()):
        chosen[ring] |= strong[ring].any() and all(
            molecule.GetAtomWithIdx(atom).GetIsAromatic() for atom in ring
        )
    orders = Chem.GetAdjacencyMatrix(molecule, useBO=True, force=True)
    chosen |= (orders[chosen] >= 2).any(axis=0)
    n_parts, part_of = connected_components(orders[chosen][:, chosen], directed=False)
    parts = [np.flatnonzero(chosen)[part_of == number].tolist() for number in range(n_parts)]
    return [
        Substructure(
            tuple(atoms),
            Chem.MolFragmentToSmiles(molecule, atoms, isomericSmiles=False),
            weights[atoms].sum(),
        )
        for atoms in sorted(parts, key=lambda atoms: -signed[atoms].sum())[:_MOST_NAMED]
        if signed[atoms].sum() >= _LEAST_WEIGHT
    ]
