"""Ionisation class near pH 7, from functional groups. No pKa is predicted."""

from rdkit import Chem

ACIDS = {
    "carboxylic acid": "[CX3](=O)[OX2H1]",
    "sulfur or phosphorus oxoacid": "[SX4,SX3,PX4](=O)[OX2H1]",
    "tetrazole": "[$([nH]1nnnc1),$([nH]1nncn1)]",
    "acyl sulfonamide": "[#6X3](=O)[NX3H1][SX4](=O)=O",
}
BASES = {
    "aliphatic amine": "[NX3;+0;!$(N~[!#6]);!$(N~[#6;!X4])]",
    # An acyl, sulfonyl, cyano, nitro or hydroxyl group on either nitrogen takes the basicity away.
    "amidine or guanidine": "[CX3;$(C=[NX2]);$(C-[NX3]);!$(C~N~[!#6]);!$(C~N-C=[O,S]);!$(C~N-C#N)]",
}

_ACIDS = [Chem.MolFromSmarts(smarts) for smarts in ACIDS.values()]
_BASES = [Chem.MolFromSmarts(smarts) for smarts in BASES.values()]


def ionisation_class(molecule: Chem.Mol) -> str:
    """Return neutral, acid, base, zwitterion, or for a permanent charge cation or anion, for a parent."""
    charge = Chem.GetFormalCharge(molecule)
    negative = charge < 0 or any(map(molecule.HasSubstructMatch, _ACIDS))
    positive = charge > 0 or any(map(molecule.HasSubstructMatch, _BASES))
    if negative and positive:
        return "zwitterion"
    if negative:
        return "anion" if charge else "acid"
    if positive:
        return "cation" if charge else "base"
    return "neutral"
