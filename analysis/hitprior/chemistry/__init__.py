"""From a SMILES to its parent structure, and from the parent to numbers."""
