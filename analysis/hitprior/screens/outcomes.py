"""The long table of outcomes after cleaning, and sums over it.

Its ``compound_id`` and ``assay`` are categorical, so an outcome takes six or seven bytes.
"""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from hitprior.screens.screen import Results
from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.kernels.pairs import count_pairs, recoded_pairs, sum_over_partners
from hitprior_models.threads import map_slices

_PAIRS_IN_A_SLICE = 2**23
# So that it fits a cell of a spreadsheet.
_LONGEST_TEXT = 30_000


def from_results(results: dict[str, Results], ids: pd.Series) -> pd.DataFrame:
    """Return the outcome table, emptying ``results`` on the way so that nothing is held twice."""
    names = sorted(results)
    sizes = [len(results[name]) for name in names]
    rows, labels = np.empty(sum(sizes), np.int32), np.empty(sum(sizes), np.int8)
    start = 0
    for name, size in zip(names, sizes, strict=True):
        assay = results.pop(name)
        rows[start : start + size], labels[start : start + size] = assay.rows, assay.labels
        start += size
    assays = np.repeat(np.arange(len(names), dtype=np.min_scalar_type(-len(names) - 1)), sizes)
    return from_codes(rows, ids, assays, names, labels)


def from_codes(
    rows: np.ndarray, ids: Any, assays: np.ndarray, names: Any, labels: np.ndarray
) -> pd.DataFrame:
    """Return the outcome table, given each outcome's position among the ids and among the assays' names."""
    return _table(rows, _levels(ids), assays, _levels(names), labels)


def of_assays(outcomes: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Return the outcomes in these assays, with the compounds' codes unchanged."""
    levels = _levels(sorted(names))
    moved = levels.categories.get_indexer(outcomes["assay"].cat.categories)
    rows, assays, labels = _recoded(outcomes, np.arange(size_of(outcomes, "compound_id")), moved)
    return _table(rows, outcomes["compound_id"].dtype, assays, levels, labels)


def of_compounds(outcomes: pd.DataFrame, positions: IntArray, *, recode: bool = True) -> pd.DataFrame:
    """Return the outcomes of the compounds at these positions, coded in that order or as they were."""
    ids = outcomes["compound_id"].cat.categories
    moved = np.full(len(ids), -1)
    moved[positions] = np.arange(len(positions)) if recode else positions
    rows, assays, labels = _recoded(outcomes, moved, np.arange(size_of(outcomes, "assay")))
    levels = _levels(ids[positions]) if recode else outcomes["compound_id"].dtype
    return _table(rows, levels, assays, outcomes["assay"].dtype, labels)


def joined(first: pd.DataFrame, second: pd.DataFrame, ids: pd.Series) -> pd.DataFrame:
    """Return the outcomes of two sets of compounds in the same assays. ``ids`` are those of both."""
    n_first = np.int32(size_of(first, "compound_id"))
    rows = np.concatenate(
        [codes(first, "compound_id"), codes(second, "compound_id") + n_first], dtype=np.int32
    )
    assays = np.concatenate([codes(first, "assay"), codes(second, "assay")])
    labels = np.concatenate([first["outcome"], second["outcome"]])
    return _table(rows, _levels(ids), assays, first["assay"].dtype, labels)


def assays_hit(outcomes: pd.DataFrame) -> pd.Series:
    """Return the names of the assays that each compound hit, as one text."""
    hits = hits_in(outcomes)
    size = size_of(outcomes, "compound_id")
    rows, assays = codes(hits, "compound_id"), codes(hits, "assay")
    names = pa.array(list(outcomes["assay"].cat.categories), pa.large_string()).take(
        assays[np.lexsort((assays, rows))]
    )
    lists = pa.LargeListArray.from_arrays(np.append(0, np.bincount(rows, minlength=size).cumsum()), names)
    text = pd.Series(pc.binary_join(lists, pa.scalar("; ", pa.large_string())), dtype="str")
    return text.where(text.str.len() <= _LONGEST_TEXT, text.str[:_LONGEST_TEXT] + "…")


def hit_matrix(outcomes: pd.DataFrame) -> sparse.csr_array:
    """Return compounds × assays, with 1 for a hit."""
    hits = hits_in(outcomes)
    shape = tuple(size_of(outcomes, name) for name in ("compound_id", "assay"))
    return sparse.csr_array(
        (np.ones(len(hits), np.float32), (codes(hits, "compound_id"), codes(hits, "assay"))), shape
    )


def codes(outcomes: pd.DataFrame, column: str) -> NDArray[np.signedinteger]:
    """Return a categorical column's codes without a copy."""
    return outcomes[column].array.codes


def size_of(outcomes: pd.DataFrame, column: str) -> int:
    """Return how many compounds or assays there are, those without an outcome included."""
    return len(outcomes[column].dtype.categories)


def counts(outcomes: pd.DataFrame, by: str) -> tuple[IntArray, IntArray]:
    """Return how many outcomes are hits, and how many there are, for each compound or assay."""
    size = size_of(outcomes, by)
    return count_pairs(codes(outcomes, by), outcomes["outcome"].to_numpy(), size)


def hits_in(outcomes: pd.DataFrame) -> pd.DataFrame:
    """Return the outcomes that are hits."""
    return outcomes.take(np.flatnonzero(outcomes["outcome"].to_numpy()))


def sum_over_assays(outcomes: pd.DataFrame, values: FloatArray) -> FloatArray:
    """Return each compound's sum of one value per assay, over the assays in which it was tested."""
    return _sum_over_partners(outcomes, "compound_id", "assay", values)


def sum_over_compounds(outcomes: pd.DataFrame, values: FloatArray) -> FloatArray:
    """Return each assay's sum of one value per compound, over the compounds that it tested."""
    return _sum_over_partners(outcomes, "assay", "compound_id", values)


def mean_over_assays(outcomes: pd.DataFrame, values: FloatArray) -> FloatArray:
    """Return `sum_over_assays` as a mean. It is NaN for a compound that was tested in no assay."""
    tested = sum_over_assays(outcomes, np.ones(len(values)))
    return sum_over_assays(outcomes, values) / np.where(tested > 0, tested, np.nan)


def _sum_over_partners(outcomes: pd.DataFrame, owner: str, partner: str, values: FloatArray) -> FloatArray:
    owners, partners, size = codes(outcomes, owner), codes(outcomes, partner), size_of(outcomes, owner)

    def sums(pairs: slice) -> FloatArray:
        return sum_over_partners(owners[pairs], partners[pairs], values, size)

    return sum(map_slices(sums, len(outcomes), _PAIRS_IN_A_SLICE), np.zeros(size))


def _recoded(outcomes: pd.DataFrame, compounds: IntArray, assays: IntArray) -> tuple[np.ndarray, ...]:
    columns = codes(outcomes, "compound_id"), codes(outcomes, "assay"), outcomes["outcome"].to_numpy()
    return recoded_pairs(*columns, compounds.astype(np.int32), assays.astype(np.int32))


def _levels(names: Any) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(names, dtype="str").rename(None))


def _table(rows: np.ndarray, ids: Any, assays: np.ndarray, names: Any, labels: np.ndarray) -> pd.DataFrame:
    columns = {
        "compound_id": pd.Categorical.from_codes(rows, dtype=ids, validate=False),
        "assay": pd.Categorical.from_codes(assays, dtype=names, validate=False),
        "outcome": labels,
    }
    return pd.DataFrame(columns, copy=False)
