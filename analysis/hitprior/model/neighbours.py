"""The same and similar structures. Similarity is Tanimoto's, between Morgan fingerprints."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from hitprior.chemistry.batches import map_structures
from hitprior.chemistry.parents import smiles_with_stereo_groups
from hitprior.model.fingerprint_rows import Fingerprints
from hitprior.screens.describing import positions_among
from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.threads import map_slices

# Two structures with this similarity are analogues.
ANALOGUE = 0.5
_QUERIES = 64


def same_parents(
    smiles: pd.Series, queries: Fingerprints, other_smiles: pd.Series, among: Fingerprints
) -> IntArray:
    """Return the position of each query's parent among the others, or -1."""
    # Only structures with equal fingerprints need to be read again.
    shared = np.setdiff1d(np.intersect1d(queries.hashes, among.hashes), [-1])
    own, others = (np.flatnonzero(np.isin(each.hashes, shared)) for each in (queries, among))
    places = positions_among(_parents(other_smiles.iloc[others]), _parents(smiles.iloc[own]))
    found = np.full(len(smiles), -1)
    found[own[places >= 0]] = others[places[places >= 0]]
    return found


def _parents(smiles: pd.Series) -> pd.Series:
    return pd.Series(map_structures(smiles_with_stereo_groups, smiles, description="Matching"), dtype="str")


def analogues(queries: Fingerprints, among: Fingerprints) -> sparse.csr_array:
    """Return queries × others, true for each pair of analogues."""
    parts = _map_similarities(lambda block: sparse.csr_array(block.T >= ANALOGUE), queries, among)
    return sparse.vstack([sparse.csr_array((0, len(among.hashes)), dtype=bool), *parts], "csr")


def nearest_similarity(queries: Fingerprints, among: Fingerprints) -> FloatArray:
    """Return each query's similarity to the most similar of the others."""
    parts = _map_similarities(lambda block: block.max(axis=0, initial=0), queries, among)
    return np.concatenate([np.empty(0), *parts])


def series_of(fingerprints: Fingerprints) -> IntArray:
    """Cluster by Butina's method: the structure with most analogues takes those that are still free."""
    near = analogues(fingerprints, fingerprints)
    series = np.full(len(fingerprints.hashes), -1)
    for centre in np.argsort(-np.diff(near.indptr), kind="stable"):
        if series[centre] < 0:
            members = np.append(near.indices[near.indptr[centre] : near.indptr[centre + 1]], centre)
            series[members[series[members] < 0]] = centre
    return series


def _map_similarities[T](
    summarise: Callable[[FloatArray], T], queries: Fingerprints, among: Fingerprints
) -> list[T]:
    own, others = (each.design.astype(bool).astype(np.float32) for each in (queries, among))
    sizes = others.sum(axis=1)[:, None]

    def of_block(rows: slice) -> T:
        block = own[rows].T.toarray(order="C")
        shared = others @ block
        shared /= np.maximum(sizes + block.sum(axis=0) - shared, 1)
        return summarise(shared)

    return list(map_slices(of_block, own.shape[0], _QUERIES))
