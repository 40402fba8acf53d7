"""The error of the assay offsets, as a few columns that travel with the counts.

Where sub-libraries were tested in different assays, the few compounds or assays that they share decide the
offsets, and an interval that took those as known would be far too narrow. The columns are the principal
components of that error: the true offsets are the estimates plus each column times an independent standard
normal.
"""

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from hitprior.screens.assays.base_rates import PRIOR_HITS, AssayScale
from hitprior.screens.outcomes import (
    codes,
    counts,
    hits_in,
    mean_over_assays,
    size_of,
    sum_over_assays,
    sum_over_compounds,
)
from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.kernels.pairs import add_to_cells

_PREFIX = "assay_offset_error_"
# A component is kept if it could add this share to the variance of some effect.
_LEAST_ADDED_VARIANCE = 0.2
_MOST_COMPONENTS = 30
_MOST_GROUPS = 1_000
_CELLS_IN_A_CHUNK = 2**22
# Before the data, assays that tested the same compounds may all be easier or harder, by this in log odds.
_LEVEL_SD = 1.0


def error_columns(table: pd.DataFrame) -> list[str]:
    """Return the names of a table's components of the offsets' error."""
    return [name for name in table.columns if str(name).startswith(_PREFIX)]


def without_offsets(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table without ``assay_offset`` and its error."""
    return table.drop(columns=["assay_offset", *error_columns(table)], errors="ignore")


def with_offsets(compounds: pd.DataFrame, outcomes: pd.DataFrame, scale: AssayScale) -> pd.DataFrame:
    """Return the compounds with ``assay_offset``, and with its error where that matters."""
    return with_offset_error(with_offsets_alone(compounds, outcomes, scale), outcomes, scale)


def with_offsets_alone(compounds: pd.DataFrame, outcomes: pd.DataFrame, scale: AssayScale) -> pd.DataFrame:
    """Return the compounds with a new ``assay_offset``, and without the error of the old one."""
    return compounds.drop(columns=error_columns(compounds)).assign(assay_offset=scale.offsets(outcomes))


def with_offset_error(compounds: pd.DataFrame, outcomes: pd.DataFrame, scale: AssayScale) -> pd.DataFrame:
    """Return the compounds with the error of their offsets, where that matters."""
    errors = {f"{_PREFIX}{number}": column for number, column in enumerate(_components(outcomes, scale), 1)}
    return compounds.assign(**errors)


def unlinked_groups(table: pd.DataFrame, groups: pd.Series, reference: object) -> list[object]:
    """Return the groups of rows whose offsets the data cannot compare with those of the reference group."""
    errors = table[error_columns(table)].groupby(groups).mean()
    distances = np.sqrt(((errors - errors.loc[reference]) ** 2).sum(axis=1))
    return list(distances.index[distances >= _LEVEL_SD])


def _components(outcomes: pd.DataFrame, scale: AssayScale) -> list[FloatArray]:
    if outcomes.empty:
        return []
    rates = scale.rates_of(outcomes)
    groups = _assay_groups(outcomes)
    exposure = sum_over_assays(outcomes, rates)
    information, overlap, mean_shares = _moments(outcomes, rates, exposure, groups)
    sizes = np.sqrt(np.maximum(np.diag(overlap), 1e-300))
    prior = np.diag(1 / (PRIOR_HITS * np.bincount(groups))) + _LEVEL_SD**2 * overlap / np.outer(sizes, sizes)
    # The offsets are centred, so an error that all compounds share has no effect.
    centring = np.eye(len(prior)) - mean_shares
    added, directions = eigh(centring.T @ overlap @ centring, information + np.linalg.inv(prior))
    tested = exposure > 0
    columns = []
    for direction in directions.T[added > _LEAST_ADDED_VARIANCE][::-1][:_MOST_COMPONENTS]:
        error = sum_over_assays(outcomes, rates * direction[groups]) / np.where(tested, exposure, 1)
        error = (error - mean_shares @ direction) * tested
        # An eigenvector's sign is arbitrary.
        columns.append(error * np.sign(error[np.abs(error).round(9).argmax()]))
    return columns


def _moments(
    outcomes: pd.DataFrame, rates: FloatArray, exposure: FloatArray, groups: IntArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the information on the log odds of the groups of assays, and two moments of their shares.

    An assay's share of a compound's expected hits is the derivative of that compound's offset in the
    assay's log odds. The second moment is weighted by the expected hits; the mean is not.
    """
    hits = hits_in(outcomes)
    size = int(groups.max()) + 1
    discordant, overlap, total_shares = np.zeros((size, size)), np.zeros((size, size)), np.zeros(size)
    for start in range(0, len(exposure), _CELLS_IN_A_CHUNK // size):
        expected = exposure[start : start + _CELLS_IN_A_CHUNK // size, None]
        shares, shares_of_hits, n_hits = cells = np.zeros((3, len(expected), size))
        for pairs, values, out in zip(
            (outcomes, hits, hits), (rates, rates, np.ones(len(rates))), cells, strict=True
        ):
            add_to_cells(codes(pairs, "compound_id"), codes(pairs, "assay"), values, groups, start, out)
        cells[:2] /= np.where(expected > 0, expected, 1)
        discordant += n_hits.T @ (shares - shares_of_hits)
        overlap += (shares * expected).T @ shares
        total_shares += shares.sum(axis=0)
    links = (discordant + discordant.T) / 2
    return np.diag(links.sum(axis=0)) - links, overlap, total_shares / np.count_nonzero(exposure)


def _assay_groups(outcomes: pd.DataFrame) -> IntArray:
    """Return each assay's group. Past 1,000 assays, those that tested similar compounds share one."""
    n_assays = size_of(outcomes, "assay")
    if n_assays <= _MOST_GROUPS:
        return np.arange(n_assays)
    # Assays that tested the same compounds get the same mean of their neighbours' numbers.
    neighbours = sum_over_compounds(outcomes, mean_over_assays(outcomes, np.arange(float(n_assays))))
    order = np.argsort(neighbours / np.maximum(counts(outcomes, "assay")[1], 1), kind="stable")
    return np.argsort(order) * _MOST_GROUPS // n_assays
