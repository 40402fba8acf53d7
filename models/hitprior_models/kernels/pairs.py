"""Passes over the tested pairs of a screen, given as one compound code and one assay code for each."""

import numpy as np

from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.kernels.compiling import kernel


@kernel
def sum_over_partners(owners: np.ndarray, partners: np.ndarray, values: FloatArray, size: int) -> FloatArray:
    """Return, for each of ``size`` owners, the sum of its partners' ``values``."""
    totals = np.zeros(size)
    for pair in range(len(owners)):
        totals[owners[pair]] += values[partners[pair]]
    return totals


@kernel
def count_pairs(owners: np.ndarray, labels: np.ndarray, size: int) -> tuple[IntArray, IntArray]:
    """Return, for each of ``size`` owners, how many of its pairs have a label other than 0, and all."""
    active, tested = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for pair in range(len(owners)):
        active[owners[pair]] += labels[pair] != 0
        tested[owners[pair]] += 1
    return active, tested


@kernel
def recoded_pairs(
    compounds: np.ndarray,
    assays: np.ndarray,
    labels: np.ndarray,
    new_compound: np.ndarray,
    new_assay: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the pairs under their new codes, without those for which either is -1."""
    size = 0
    for pair in range(len(labels)):
        size += (new_compound[compounds[pair]] >= 0) & (new_assay[assays[pair]] >= 0)
    # One spare place lets every pair be written, with no branch.
    out = np.empty(size + 1, np.int32), np.empty(size + 1, assays.dtype), np.empty(size + 1, np.int8)
    place = 0
    for pair in range(len(labels)):
        compound, assay = new_compound[compounds[pair]], new_assay[assays[pair]]
        out[0][place], out[1][place], out[2][place] = compound, assay, labels[pair]
        place += (compound >= 0) & (assay >= 0)
    return out[0][:size], out[1][:size], out[2][:size]


@kernel
def add_to_cells(
    compounds: np.ndarray,
    assays: np.ndarray,
    values: FloatArray,
    columns: IntArray,
    first: int,
    out: FloatArray,
) -> None:
    """Add each assay's value to its column of ``out``, whose rows are the compounds from ``first`` on."""
    for pair in range(len(compounds)):
        row = compounds[pair] - first
        if row >= 0 and row < len(out):
            out[row, columns[assays[pair]]] += values[assays[pair]]


@kernel
def linked_assays(compounds: np.ndarray, assays: np.ndarray, n_compounds: int, n_assays: int) -> IntArray:
    """Return, for each assay, the lowest one that a chain of shared compounds links it to (union-find)."""
    parent, first_assay = np.arange(n_assays), np.full(n_compounds, -1)
    for pair in range(len(compounds)):
        if first_assay[compounds[pair]] < 0:
            first_assay[compounds[pair]] = assays[pair]
        one, other = _root(parent, np.int64(assays[pair])), _root(parent, first_assay[compounds[pair]])
        parent[max(one, other)] = min(one, other)
    return np.array([_root(parent, assay) for assay in range(n_assays)], dtype=np.int64)


@kernel
def _root(parent: IntArray, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node
