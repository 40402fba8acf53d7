"""RDKit's PAINS filters (Baell and Holloway, 2010), behind a screen that skips most of them.

A filter can match only a molecule that has enough bonds of each kind that the filter has. A kind is a bond's
order with the queries at its two ends. That leaves about 10 of the 480 filters to try.
"""

import csv
import re
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from rdkit import Chem, RDConfig
from rdkit.Chem import rdMolDescriptors
from rdkit.Chem.FilterCatalog import FilterCatalog, FilterCatalogParams

from hitprior_models.arrays import BoolArray

# Queries that depend only on an atom's Morgan invariant and aromaticity, so that their answers can be cached.
_SIMPLE_QUERY = re.compile(r"(#\d+|[HX]\d|R(?!\d)|Cl|Br|[CNOSFIcnos!&,+*])+")
_ORDERS = {"-": 1, ":": 1.5, "=": 2, "#": 3}
_ALL_ORDERS = np.arange(13) / 2


def pains(mol: Chem.Mol) -> str:
    """Return the name of the first PAINS filter that matches, or an empty string."""
    filters = _filters()
    matching = (number for number in filters.possible(mol) if mol.HasSubstructMatch(filters.patterns[number]))
    return next((filters.names[number] for number in matching), "")


class _Filters:
    def __init__(self) -> None:
        catalogue = FilterCatalog(FilterCatalogParams.FilterCatalogs.PAINS)
        self.names = [
            catalogue.GetEntry(entry).GetDescription() for entry in range(catalogue.GetNumEntries())
        ]
        # The catalogue does not show its patterns, but RDKit ships the file from which it was made.
        with Path(RDConfig.RDDataDir, "Pains", "wehi_pains.csv").open(encoding="utf-8", newline="") as file:
            smarts = {label: pattern for pattern, label in csv.reader(file)}
        self.patterns = [Chem.MolFromSmarts(smarts[f"<regId={name}>"], mergeHs=True) for name in self.names]

        needs = [Counter(map(_kind, pattern.GetBonds())) for pattern in self.patterns]
        kinds = {kind: number for number, kind in enumerate(set().union(*needs))}
        self._needed_kinds = np.array([kinds[kind] for need in needs for kind in need])
        self._needed_counts = np.array([count for need in needs for count in need.values()])
        self._starts = np.cumsum([0, *map(len, needs[:-1])])
        self._allows_order = np.transpose([np.isin(_ALL_ORDERS, orders) for orders, _ in kinds]).copy()
        self._ends = [list(map(Chem.AtomFromSmarts, ends)) for _, ends in kinds]
        self._matches_by_type: dict[int, BoolArray] = {}

    def possible(self, mol: Chem.Mol) -> list[int]:
        """Return the numbers of the filters for which the molecule has enough bonds of every kind."""
        orders = Chem.GetAdjacencyMatrix(mol, useBO=True, prefix="order")
        is_aromatic = (orders == 1.5).any(axis=0)
        types = (2 * np.array(rdMolDescriptors.GetConnectivityInvariants(mol)) + is_aromatic).tolist()
        for index, atom_type in enumerate(types):
            if atom_type not in self._matches_by_type:
                self._matches_by_type[atom_type] = self._matches(mol.GetAtomWithIdx(index))
        atoms = np.array([self._matches_by_type[atom_type] for atom_type in types])
        first, second = np.triu(orders).nonzero()
        either_way = atoms[first] & atoms[second, ::-1]
        allowed = self._allows_order[(2 * orders[first, second]).astype(int)]
        found = ((either_way[:, 0] | either_way[:, 1]) & allowed).sum(axis=0, dtype=np.int16)
        has_enough = found[self._needed_kinds] >= self._needed_counts
        return np.logical_and.reduceat(has_enough, self._starts).nonzero()[0].tolist()

    def _matches(self, atom: Chem.Atom) -> BoolArray:
        """Return 2 × kinds: whether the atom can be at each end of each kind of bond."""
        return np.transpose([[end.Match(atom) for end in ends] for ends in self._ends]).copy()


_filters = cache(_Filters)


def _kind(bond: Chem.Bond) -> tuple[tuple[float, ...], tuple[str, ...]]:
    """Return the orders that a pattern's bond allows, and the simple part of the query at each end."""
    symbols = (bond.GetSmarts() or "-,:").partition("&")[0]
    orders = _ALL_ORDERS if symbols == "~" else [_ORDERS[symbol] for symbol in symbols.split(",")]
    # A semicolon is the weakest "and", so what stands before it must hold.
    queries = [
        atom.GetSmarts().strip("[]").partition(";")[0] for atom in (bond.GetBeginAtom(), bond.GetEndAtom())
    ]
    ends = sorted(f"[{query}]" if _SIMPLE_QUERY.fullmatch(query) else "*" for query in queries)
    return tuple(orders), tuple(ends)
