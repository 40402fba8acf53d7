"""Draw a structure."""

from rdkit import Chem
from rdkit.Chem.Draw import rdMolDraw2D

from hitprior.chemistry.locking import using_rdkit
from hitprior.chemistry.parents import parent, smiles_with_stereo_groups

_SIZE = (210, 120)


def parent_svg(smiles: str) -> str:
    """Return an SVG document of the parent structure, on a clear background."""
    # Through a SMILES, so that no CXSMILES label is drawn in an atom's place.
    mol = Chem.MolFromSmiles(smiles_with_stereo_groups(parent(smiles)))
    drawer = rdMolDraw2D.MolDraw2DSVG(*_SIZE)
    drawer.drawOptions().clearBackground = False
    drawer.drawOptions().bondLineWidth = 1
    with using_rdkit():
        rdMolDraw2D.PrepareAndDrawMolecule(drawer, mol)
    drawer.FinishDrawing()
    return str(drawer.GetDrawingText())
