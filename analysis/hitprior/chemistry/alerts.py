"""RDKit's PAINS filters (Baell and Holloway, 2010), behind a screen that skips most of them."""

import csv
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem, DataStructs, RDConfig
from rdkit.Chem.FilterCatalog import FilterCatalog, FilterCatalogParams


def pains(mol: Chem.Mol) -> str:
    """Return the name of the first PAINS filter that matches, or an empty string.

    A pattern can match only if all of its fingerprint's bits are among the molecule's, which leaves
    about 35 of the 480 to try.
    """
    names, patterns, screens = _filters()
    possible = np.flatnonzero(~(screens & ~_screen(mol)[:, None]).any(axis=0)).tolist()
    return next((names[number] for number in possible if mol.HasSubstructMatch(patterns[number])), "")


def _screen(mol: Chem.Mol) -> NDArray[np.uint64]:
    return np.frombuffer(DataStructs.BitVectToBinaryText(Chem.PatternFingerprint(mol)), np.uint64)


@cache
def _filters() -> tuple[list[str], list[Chem.Mol], NDArray[np.uint64]]:
    catalogue = FilterCatalog(FilterCatalogParams.FilterCatalogs.PAINS)
    names = [catalogue.GetEntry(number).GetDescription() for number in range(catalogue.GetNumEntries())]
    # The catalogue does not show its patterns, but RDKit ships the file from which it was made.
    with Path(RDConfig.RDDataDir, "Pains", "wehi_pains.csv").open(encoding="utf-8", newline="") as file:
        smarts = {label: pattern for pattern, label in csv.reader(file)}
    patterns = [Chem.MolFromSmarts(smarts[f"<regId={name}>"], mergeHs=True) for name in names]
    return names, patterns, np.stack(list(map(_screen, patterns)), axis=1)
