"""The Morgan fingerprints of many structures, as a sparse matrix."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import pandas as pd
from scipy import sparse

from hitprior.chemistry.fingerprints import BIT, N_BITS
from hitprior_models.arrays import BoolArray, IntArray
from hitprior_models.threads import map_slices

N_FOLDS = 5
_BLOCK = 25_000


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """One row of unit length for each structure, and a hash of its bits, which is -1 if it is unusable."""

    design: sparse.csr_array
    hashes: IntArray

    @property
    def folds(self) -> IntArray:
        """Each structure's fold, or -1 if it is unusable."""
        return np.where(self.hashes < 0, -1, self.hashes % N_FOLDS)

    def take(self, rows: IntArray) -> "Fingerprints":
        """Return those at these positions."""
        return Fingerprints(self.design[rows], self.hashes[rows])

    @classmethod
    def joined(cls, parts: Sequence["Fingerprints"]) -> "Fingerprints":
        """Return the parts end to end."""
        return cls(
            sparse.vstack([part.design for part in parts], "csr"),
            np.concatenate([part.hashes for part in parts]),
        )

    def structures_by_bit(self, rows: BoolArray) -> IntArray:
        """Count the distinct structures that have each bit, among these rows."""
        _, first = np.unique(self.hashes[rows], return_index=True)
        distinct = np.sort(np.flatnonzero(rows)[first])

        def count(block: slice) -> IntArray:
            return np.bincount(self.design[distinct[block]].indices, minlength=N_BITS)

        return sum(map_slices(count, len(distinct), _BLOCK), np.zeros(N_BITS, np.int64))

    @classmethod
    def of_bits(cls, bits: Iterable[bytes | None]) -> "Fingerprints":
        """Return the fingerprints of what `morgan_bits` gave."""
        stored = pd.Series(bits, dtype="large_binary[pyarrow]").fillna(b"")
        # Room for every bit and its repeats. The part that is never written takes no memory.
        room = stored.nbytes // BIT.itemsize
        shares, columns = np.empty(room, np.float32), np.empty(room, np.int32)
        starts, hashes = np.zeros(len(stored) + 1, np.int32), np.empty(len(stored), np.int64)
        for first in range(0, len(stored), _BLOCK):
            rows = stored.iloc[first : first + _BLOCK].to_numpy(object)
            block = _unit_rows(rows)
            entries = slice(starts[first], starts[first] + block.nnz)
            shares[entries], columns[entries] = block.data, block.indices
            starts[first : first + len(rows) + 1] = starts[first] + block.indptr
            hashes[first : first + len(rows)] = [crc32(row) if row else -1 for row in rows]
        return cls(sparse.csr_array((shares, columns, starts), shape=(len(stored), N_BITS)), hashes)

    def map_blocks[T](self, function: Callable[[sparse.csr_array], T]) -> list[T]:
        """Apply a function to the rows in blocks, where it would otherwise copy them all."""
        return list(map_slices(lambda rows: function(self.design[rows]), max(len(self.hashes), 1), _BLOCK))


def _unit_rows(rows: Sequence[bytes]) -> sparse.csr_array:
    """Return the root of each bit's share. That has unit length, so size alone cannot give a high score."""
    lengths = np.array([len(row) // BIT.itemsize for row in rows], dtype=np.int32)
    columns = np.frombuffer(b"".join(rows), BIT).astype(np.int32)
    starts = np.concatenate([[0], np.cumsum(lengths)], dtype=np.int32)
    shares = np.repeat(np.reciprocal(np.maximum(lengths, 1), dtype=np.float32), lengths)
    design = sparse.csr_array((shares, columns, starts), shape=(len(rows), N_BITS))
    design.sum_duplicates()
    return design.sqrt()
