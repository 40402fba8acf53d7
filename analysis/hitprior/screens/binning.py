"""The descriptors before any model: the boxes of Hansson's Figures 1 and 2."""

import numpy as np
import pandas as pd

from hitprior_models import InputError

_LEAST_SHARE = 0.01
_ABOUT_BINS = 10
_QUANTILES = {"p05": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "p95": 0.95}


def box_statistics(compounds: pd.DataFrame, by: str, of: str | None = None) -> pd.DataFrame:
    """Summarise column ``of``, or each compound's observed hit rate, in bins of column ``by``.

    Bins have a round width and hold ``left < x <= right``; the lowest also holds its left edge. As in
    the paper, a bin with under 1% of the compounds is left out. The columns are ``left``, ``right``,
    ``n_compounds``, ``mean``, ``p05``, ``q1``, ``median``, ``q3`` and ``p95``.
    """
    x = numbers(compounds, by)
    y = numbers(compounds, of) if of else numbers(compounds, "n_active") / numbers(compounds, "n_tested")
    known = np.isfinite(x) & np.isfinite(y)
    if not known.any():
        raise InputError(f'No compound has both "{by}" and {of or "a hit rate"}.')
    width = round_width(x[known].to_numpy())
    # Without the rounding, 0.3 / 0.1 and 0.7 / 0.1 fall on the wrong side of an edge.
    steps = (x[known] / width).round(9)
    bins = np.maximum(np.ceil(steps), np.floor(steps.min()) + 1)
    groups = y[known].groupby(bins.to_numpy())
    table = groups.quantile(list(_QUANTILES.values())).unstack().set_axis(list(_QUANTILES), axis=1)
    edges = {"left": (table.index - 1) * width, "right": table.index * width}
    table = pd.DataFrame({**edges, "n_compounds": groups.size(), "mean": groups.mean()}).join(table)
    return table[table.n_compounds >= _LEAST_SHARE * known.sum()].reset_index(drop=True)


def numbers(compounds: pd.DataFrame, column: str) -> pd.Series:
    """Return a numeric column as floats, or say why it is not one."""
    if column not in compounds or not pd.api.types.is_numeric_dtype(compounds[column]):
        numeric = ", ".join(map(str, compounds.select_dtypes("number").columns))
        raise InputError(f'There is no numeric column "{column}". The numeric columns are: {numeric}.')
    return compounds[column].astype(float)


def round_width(values: np.ndarray) -> float:
    """Return 1, 2 or 5 times a power of ten, so that about ten bins span the bulk of the values."""
    span = np.ptp(np.quantile(values, [0.005, 0.995])) or np.ptp(values) or 1.0
    power = 10.0 ** np.floor(np.log10(span / _ABOUT_BINS))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= span / _ABOUT_BINS * (1 - 1e-9))
