"""Read a SMILES strictly, and reduce it to its parent: one uncharged organic fragment."""

import re
from functools import cache

from rdkit import Chem
from rdkit.Chem import rdqueries
from rdkit.Chem.MolStandardize import rdMolStandardize

from hitprior.chemistry.counterions import COUNTER_IONS, SALT_FORMERS, SOLVENTS
from hitprior.chemistry.locking import using_rdkit
from hitprior_models import InputError

MAX_SMILES_LENGTH = 10_000
# Hydrogens included. RDKit stops typing atoms after 1,000 matches of a pattern, so beyond this logP is wrong.
MAX_ATOMS = 1_000
NO_STRUCTURE = "no structure"
TOO_LARGE = f"more than {MAX_ATOMS:,} atoms, hydrogens included"

# RDKit stops reading at a space or a character that it does not know, and returns what came before.
_ONE_SMILES = re.compile(r"[!-~]+(?:[ \t]+\|[ -~]*\|)?")
# CXSMILES marks for bridged rings and wavy bonds. RDKit refuses forms that ChemAxon's programs write.
_STEREO_MARKS = re.compile(r"(?<=[|,])(?:T[EHL]B|w):[\d.:,]*")
_NITRO = re.compile(r"\[N\+\]\(=O\)\[O-\]|O=\[N\+\]\(\[O-\]\)|\[N\+\]\(\[O-\]\)=O")
# The standardisers cost more than the descriptors, and most compounds give them nothing to do.
_MAY_NEED_STANDARDISING = re.compile(r"[.*|]|\[(?!C@@?H?\]|nH\])")
_POLYMERS = {"SRU", "MON", "MER", "COP", "CRO", "MOD", "GRA", "ANY"}
_CARBON = Chem.MolFromSmarts("[#6]")
_WILDCARD = Chem.MolFromSmarts("[#0]")
_SEPARATED_OXIDE = Chem.MolFromSmarts("[#15,#16,#33,#34;+1,+2]-[OX1,SX1;-1]")


class StructureError(InputError):
    """A structure cannot be used. The message is the reason, without the structure itself."""


def parent(smiles: str) -> Chem.Mol:
    """Return the parent structure, or raise `StructureError` with the reason that there is none.

    Metal salts are disconnected and charges neutralised. Inorganic fragments, solvents and known counter-ions
    go, in that order, for as long as something else remains; the largest of the rest is the parent.
    Isotopes, atom maps and explicit hydrogens are dropped. Tautomers stay as drawn.

    Examples
    --------
    >>> parent("CC(=O)O[Na]").GetNumAtoms()
    4
    """
    with using_rdkit():
        molecule = read_smiles(smiles)
        if _MAY_NEED_STANDARDISING.search(_NITRO.sub("", smiles)):
            try:
                return _main_fragment(molecule)
            except Chem.MolSanitizeException as error:
                raise StructureError("no valid parent structure") from error
        if not molecule.HasSubstructMatch(_CARBON):
            raise StructureError("no organic fragment")
    return molecule


def smiles_with_stereo_groups(molecule: Chem.Mol) -> str:
    """Return the canonical SMILES, as a CXSMILES if the molecule has stereo groups, as a racemate does."""
    return Chem.MolToCXSmiles(molecule, Chem.SmilesWriteParams(), Chem.CXSmilesFields.CX_ENHANCEDSTEREO)


def read_smiles(smiles: object) -> Chem.Mol:
    """Return the whole structure as it is drawn, or raise `StructureError`."""
    if not isinstance(smiles, str) or not (text := smiles.strip()):
        raise StructureError(NO_STRUCTURE)
    if len(text) > MAX_SMILES_LENGTH:
        raise StructureError(f"SMILES longer than {MAX_SMILES_LENGTH:,} characters")
    if not _ONE_SMILES.fullmatch(text):
        raise StructureError("SMILES holds a space or a character outside ASCII")
    if "|" in text:
        text = _STEREO_MARKS.sub("", text)
    if len(text) > MAX_ATOMS:
        # Counted before ring perception, which can be slow on a large structure.
        unchecked = Chem.MolFromSmiles(text, sanitize=False)
        if unchecked is not None and unchecked.GetNumAtoms() > MAX_ATOMS:
            raise StructureError(TOO_LARGE)
    molecule = Chem.MolFromSmiles(text)
    if molecule is None:
        if Chem.MolFromSmiles(text, sanitize=False) is None:
            raise StructureError("SMILES cannot be read")
        raise StructureError("impossible valence or aromatic ring")
    if molecule.GetNumAtoms(onlyExplicit=False) > MAX_ATOMS:
        raise StructureError(TOO_LARGE)
    if "|" in text:
        check_marks(molecule)
        # Or an SD file would get the extension's text as a data field.
        molecule.ClearProp("_CXSMILES_Data")
    return molecule


def check_marks(molecule: Chem.Mol) -> None:
    """Raise `StructureError` if an alias or a repeat unit stands for atoms that are not drawn."""
    for name in ("molFileAlias", "atomLabel"):
        for atom in molecule.GetAtomsMatchingQuery(rdqueries.HasPropQueryAtom(name)):
            symbol = {"C": "C|Me", "H": "[HDT]"}.get(atom.GetSymbol(), atom.GetSymbol())
            # The atom's own symbol, as in NH2 or C12, or a position, as in 3a.
            harmless = rf"(H\d?)?({symbol})(H\d?)?[-+]?|({symbol})?(\d+[a-z]?)?['*]*|[a-z]"
            if atom.GetAtomicNum() and not re.fullmatch(harmless, alias := atom.GetProp(name).strip()):
                raise StructureError(f'the atom alias "{alias[:40]}" is not drawn out')
    kinds = {group.GetProp("TYPE") for group in Chem.GetMolSubstanceGroups(molecule)}
    if kinds & _POLYMERS or molecule.HasProp("_molLinkNodes"):
        raise StructureError("structure has a repeat unit")


def _main_fragment(molecule: Chem.Mol) -> Chem.Mol:
    if molecule.HasSubstructMatch(_WILDCARD):
        raise StructureError("structure has a wildcard atom")
    for atom in molecule.GetAtoms():
        atom.SetIsotope(0)
        atom.SetAtomMapNum(0)
    disconnected = _metal_disconnector().Disconnect(Chem.RemoveAllHs(molecule))
    fragments = Chem.GetMolFrags(disconnected, asMols=True)
    organic = [_neutral(fragment) for fragment in fragments if fragment.HasSubstructMatch(_CARBON)]
    if not organic:
        raise StructureError("no organic fragment")
    chosen = max(organic, key=_claim_to_be_parent) if len(organic) > 1 else organic[0]
    # A charge, an isotope or a metal may have been all that made an atom a stereocentre.
    Chem.AssignStereochemistry(chosen, cleanIt=True, force=True)
    return chosen


def _neutral(fragment: Chem.Mol) -> Chem.Mol:
    if not any(atom.GetFormalCharge() for atom in fragment.GetAtoms()):
        return fragment
    molecule = _uncharger().uncharge(_normaliser().normalize(fragment))
    # Sulfoxides and their kin are drawn both ways, and Crippen's logP tells the drawings apart.
    while pair := molecule.GetSubstructMatch(_SEPARATED_OXIDE):
        centre, oxygen = map(molecule.GetAtomWithIdx, pair)
        centre.SetFormalCharge(centre.GetFormalCharge() - 1)
        oxygen.SetFormalCharge(0)
        molecule.GetBondBetweenAtoms(*pair).SetBondType(Chem.BondType.DOUBLE)
    Chem.SanitizeMol(molecule)
    return molecule


def _claim_to_be_parent(fragment: Chem.Mol) -> tuple[int, int, str]:
    # The SMILES breaks ties, so that the order of the fragments never does.
    rank = _companions().get(Chem.MolToSmiles(fragment, isomericSmiles=False), 0)
    return rank, fragment.GetNumHeavyAtoms(), Chem.MolToSmiles(fragment)


@cache
def _companions() -> dict[str, int]:
    return {
        Chem.CanonSmiles(smiles): rank
        for rank, group in [(-3, SOLVENTS), (-2, COUNTER_IONS), (-1, SALT_FORMERS)]
        for smiles in group.values()
    }


@cache
def _uncharger() -> rdMolStandardize.Uncharger:
    # Forced, or a betaine would keep a carboxylate that its hydrochloride lacks.
    return rdMolStandardize.Uncharger(canonicalOrder=True, force=True)


@cache
def _metal_disconnector() -> rdMolStandardize.MetalDisconnector:
    # RDKit's defaults leave thiolates bound, and cut organometallics such as phenylmercury acetate apart.
    ionic = ",".join(f"#{n}" for n in [3, 4, 11, 12, 19, 20, 37, 38, 55, 56])
    others = ",".join(f"#{n}" for n in [13, *range(21, 32), *range(39, 51), *range(57, 84)])
    ligand = "[#7,#8,#15,#16,#34,F,Cl,Br,I]"
    disconnector = rdMolStandardize.MetalDisconnector()
    disconnector.SetMetalNof(Chem.MolFromSmarts(f"[{ionic}]~{ligand}"))
    disconnector.SetMetalNon(Chem.MolFromSmarts(f"[{others};!$(*~[#6])]~{ligand}"))
    return disconnector


@cache
def _normaliser() -> rdMolStandardize.Normalizer:
    return rdMolStandardize.Normalizer()
