"""RDKit's PAINS filters (Baell and Holloway, 2010), behind a screen that skips most of them."""

import csv
from functools import cache
from pathlib import Path

import numpy as np
from rdkit import Chem, DataStructs, RDConfig
from rdkit.Chem.FilterCatalog import FilterCatalog, FilterCatalogParams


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
    names = [catalogue.GetEntry(number).GetDescription() for number in range(catalogue.GetNumEntries())]
    # The catalogue does not show its patterns, but RDKit ships the file from which it was made.
    with Path(RDConfig.RDDataDir, "Pains", "wehi_pains.csv").open(encoding="utf-8", newline="") as file:
        smarts = {label: pattern for pattern, label in csv.reader(file)}
    patterns = [Chem.MolFromSmarts(smarts[f"<regId={name}>"], mergeHs=True) for name in names]
    return names, patterns, [Chem.PatternFingerprint(pattern) for pattern in patterns]
