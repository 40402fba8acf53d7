"""From a SMILES to its parent structure, and from the parent to numbers."""

from hitprior.chemistry.batches import map_structures
from hitprior.chemistry.descriptors import (
    DESCRIPTORS,
    describe,
    descriptor_values,
    scaffold_smiles,
    scaffolds,
)
from hitprior.chemistry.parents import StructureError, parent, parent_smiles

__all__ = [
    "DESCRIPTORS",
    "StructureError",
    "describe",
    "descriptor_values",
    "map_structures",
    "parent",
    "parent_smiles",
    "scaffold_smiles",
    "scaffolds",
]
