"""Shannon entropy of assay profiles: how evenly compounds spread over patterns of activity."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import xlogy

from hitprior_models import InputError
from hitprior_models.arrays import FloatArray, IntArray

MEASURES = ("entropy", "hits_entropy", "weighted_entropy")

_CELLS_PER_BLOCK = 1 << 20


@dataclass(frozen=True)
class Profiles:
    """Compounds sorted into distinct profiles.

    ``kind`` is each compound's profile, and ``hits`` each profile's number of non-zero outcomes. Profiles
    are numbered in a way that does not depend on the order of the compounds.
    """

    kind: IntArray
    hits: IntArray

    @classmethod
    def from_hits(cls, n_compounds: int, compound: IntArray, assay: IntArray, sign: IntArray) -> Self:
        """Sort compounds by their non-zero outcomes, which are given as three parallel arrays."""
        # A profile is known by a sum of random 64-bit keys, so no compounds × assays matrix is needed.
        # The chance that any two of a million distinct profiles collide is 3e-8.
        feature = 2 * assay.astype(np.int64) + (sign < 0)
        keys = np.random.default_rng(0).integers(2**64, size=feature.max(initial=0) + 1, dtype=np.uint64)
        sums = np.zeros(n_compounds, dtype=np.uint64)
        np.add.at(sums, compound, keys[feature])
        kind, distinct = pd.factorize(sums, sort=True)
        hits = np.zeros(len(distinct), dtype=np.int64)
        hits[kind] = np.bincount(compound, minlength=n_compounds)
        return cls(kind, hits)

    @classmethod
    def from_matrix(cls, matrix: ArrayLike | pd.DataFrame) -> Self:
        """Sort the rows of a compounds × assays matrix of -1, 0, 1 and missing values."""
        try:
            table = (
                matrix if isinstance(matrix, pd.DataFrame) else pd.DataFrame(np.asarray(matrix), copy=False)
            )
        except (TypeError, ValueError) as error:
            raise InputError(f"Profiles must be a matrix with one row per compound ({error})") from error
        if np.ndim(matrix) != 2 or table.empty:
            raise InputError(f"Profiles must be a matrix with one row per compound, not {np.shape(matrix)}.")
        step = max(_CELLS_PER_BLOCK // table.shape[1], 1)
        blocks = [_hits_in(table, start, start + step) for start in range(0, len(table), step)]
        return cls.from_hits(len(table), *map(np.concatenate, zip(*blocks, strict=True)))

    def counts(self, compounds: ArrayLike | slice = slice(None)) -> IntArray:
        """Return how many of these compounds have each profile."""
        return np.bincount(self.kind[compounds], minlength=len(self.hits))  # type: ignore[index]

    def entropies(self, counts: IntArray) -> dict[str, float]:
        """Return the `MEASURES`, in bits, of compounds with these `counts`. No compounds give NaN."""
        present = counts.nonzero()[0]
        counts, hits = counts[present], self.hits[present]
        # With n = Σc, H = log n − Σ c log c / n, so the sums for each number of hits give all three.
        sizes, terms = np.bincount(hits, counts), np.bincount(hits, xlogy(counts, counts))
        strata = sizes.nonzero()[0]
        return {
            "entropy": float(_bits(sizes.sum(), terms.sum())),
            "hits_entropy": float(_bits(sizes[1:].sum(), terms[1:].sum())),
            "weighted_entropy": (
                float(0.5**strata @ _bits(sizes[strata], terms[strata])) if len(strata) else np.nan
            ),
        }


def profile_entropy(matrix: ArrayLike | pd.DataFrame, *, hits_only: bool = False) -> float:
    """Return ``H = −Σ p(x) log2 p(x)`` over the distinct rows ``x`` of a matrix, in bits.

    Parameters
    ----------
    matrix
        Compounds × assays, of 0 and 1, or of -1, 0 and 1 for signed profiles. Missing values count as 0.
    hits_only
        Leave out the compounds that were never active. The result is NaN if that is all of them.

    Examples
    --------
    >>> import hitprior as hp
    >>> hp.diversity.profile_entropy([[0, 0], [0, 0], [1, 0], [-1, 0]])
    1.5
    """
    profiles = Profiles.from_matrix(matrix)
    return profiles.entropies(profiles.counts())["hits_entropy" if hits_only else "entropy"]


def weighted_profile_entropy(matrix: ArrayLike | pd.DataFrame) -> float:
    """Return ``Σ 2^−m H(S_m)`` in bits, where ``S_m`` is the rows with ``m`` non-zero outcomes.

    Variety among specific compounds thus counts for more than variety among promiscuous ones.

    Parameters
    ----------
    matrix
        Compounds × assays, of 0 and 1, or of -1, 0 and 1 for signed profiles. Missing values count as 0.

    Examples
    --------
    >>> import hitprior as hp
    >>> hp.diversity.weighted_profile_entropy([[1, 0], [0, 1], [1, 1]])
    0.5
    """
    profiles = Profiles.from_matrix(matrix)
    return profiles.entropies(profiles.counts())["weighted_entropy"]


def _bits(size: FloatArray | float, terms: FloatArray | float) -> FloatArray:
    with np.errstate(invalid="ignore"):
        # Rounded, or one profile alone would have an entropy of ±1e-16.
        return np.round((xlogy(size, size) - terms) / size / np.log(2), 12) + 0.0


def _hits_in(table: pd.DataFrame, start: int, stop: int) -> tuple[IntArray, IntArray, IntArray]:
    try:
        block = table.iloc[start:stop].astype(float).to_numpy()
    except (TypeError, ValueError) as error:
        raise InputError(f"Profiles must be numbers ({error}). Pass the assays' columns alone.") from error
    rows, columns = (np.abs(block) > 0).nonzero()
    values = block[rows, columns]
    if len(wrong := (np.abs(values) != 1).nonzero()[0]):
        raise InputError(
            f"Profiles may hold only -1, 0, 1 and missing values, but row {start + rows[wrong[0]]}, "
            f"column {table.columns[columns[wrong[0]]]} holds {values[wrong[0]]:g}."
        )
    return start + rows, columns, values.astype(np.int64)
