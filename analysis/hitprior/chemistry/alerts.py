"""RDKit's PAINS filters (Baell and Holloway, 2010), behind a screen that skips most of them."""

from functools import cache

import numpy as np
from rdkit import Chem, DataStructs
from rdkit.Chem.FilterCatalog import FilterCatalog, FilterCatalogParams

_PICKLE_START = b"\xef\xbe\xad\xde"


def pains(mol: Chem.Mol) -> str:
    """Return the name of the first PAINS filter that matches, or an empty string.

    A pattern can match only if all of its fingerprint's bits are among the molecule's, which leaves
    about 35 of the 480 to try.
    """
    names, patterns, screens = _filters()
    covered = DataStructs.BulkTverskySimilarity(Chem.PatternFingerprint(mol), screens, 0, 1)
    possible = np.flatnonzero(np.array(covered) == 1)
    return next((names[number] for number in possible if mol.HasSubstructMatch(patterns[number])), "")


@cache
def _filters() -> tuple[list[str], list[Chem.Mol], list[DataStructs.ExplicitBitVect]]:
    catalogue = FilterCatalog(FilterCatalogParams.FilterCatalogs.PAINS)
    entries = [catalogue.GetEntry(number) for number in range(catalogue.GetNumEntries())]
    # An entry shows its pattern only as the pickled molecule inside its serialised form.
    serialised = (entry.Serialize() for entry in entries)
    patterns = [Chem.Mol(entry[entry.index(_PICKLE_START) :]) for entry in serialised]
    screens = [Chem.PatternFingerprint(pattern) for pattern in patterns]
    return [entry.GetDescription() for entry in entries], patterns, screens
