"""Draw a structure."""

from collections.abc import Mapping

from rdkit import Chem
from rdkit.Chem.Draw import rdMolDraw2D

from hitprior.chemistry.locking import using_rdkit
from hitprior.chemistry.parents import parent, smiles_with_stereo_groups

SIZE = (210, 120)
_COLOURS = {True: (1.0, 0.78, 0.5), False: (0.68, 0.84, 0.96)}


class Drawing(str):
    """An SVG document, which a notebook shows as a picture."""

    __slots__ = ()

    def _repr_svg_(self) -> str:
        return str(self)


def drawable_parent(smiles: str) -> Chem.Mol:
    """Return the parent by way of a SMILES, so that no CXSMILES label is drawn in an atom's place."""
    return Chem.MolFromSmiles(smiles_with_stereo_groups(parent(smiles)))


def svg_of(molecule: Chem.Mol, highlights: Mapping[int, bool]) -> Drawing:
    """Draw on a clear background. An atom is highlighted in orange for true, and in blue for false."""
    drawer = rdMolDraw2D.MolDraw2DSVG(*SIZE)
    drawer.drawOptions().clearBackground = False
    drawer.drawOptions().bondLineWidth = 1
    return Drawing(_draw(drawer, molecule, highlights).GetDrawingText())


def png_of(molecule: Chem.Mol, highlights: Mapping[int, bool]) -> bytes:
    """Draw the same as a PNG file's bytes, at twice the size."""
    drawer = rdMolDraw2D.MolDraw2DCairo(2 * SIZE[0], 2 * SIZE[1])
    return bytes(_draw(drawer, molecule, highlights).GetDrawingText())


def _draw[T: rdMolDraw2D.MolDraw2D](drawer: T, molecule: Chem.Mol, highlights: Mapping[int, bool]) -> T:
    drawer.drawOptions().highlightRadius = 0.5
    drawer.drawOptions().highlightBondWidthMultiplier = 24
    atoms = {atom: _COLOURS[raises] for atom, raises in highlights.items()}
    bonds = {
        bond.GetIdx(): atoms[bond.GetBeginAtomIdx()]
        for bond in molecule.GetBonds()
        if bond.GetBeginAtomIdx() in atoms and bond.GetEndAtomIdx() in atoms
    }
    with using_rdkit():
        rdMolDraw2D.PrepareAndDrawMolecule(drawer, molecule, "", list(atoms), list(bonds), atoms, bonds)
    drawer.FinishDrawing()
    return drawer
