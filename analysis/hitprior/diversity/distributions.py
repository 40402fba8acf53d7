"""Kolmogorov-Smirnov tests between the groups of a table."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

_COLUMNS = ["first", "second", "n_first", "n_second", "median_first", "median_second", "ks", "p_value"]
# The exact distribution takes time in proportion to the product of the sizes.
_MOST_PAIRS_FOR_EXACT = 250_000


def pairwise_tests(values: pd.Series, groups: pd.Series) -> pd.DataFrame:
    """Return a two-sided test for each pair of categories in which both have two values or more."""
    samples = {
        name: sample.to_numpy(float) for name, sample in values.dropna().groupby(groups) if len(sample) > 1
    }
    rows = []
    for (first, x), (second, y) in combinations(samples.items(), 2):
        # SciPy warns when it falls back on the asymptotic p, which it does where p is all but 1.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            test = stats.ks_2samp(
                x, y, method="exact" if len(x) * len(y) <= _MOST_PAIRS_FOR_EXACT else "asymp"
            )
        rows.append([first, second, len(x), len(y), np.median(x), np.median(y), test.statistic, test.pvalue])
    types = ["str", "str", int, int, float, float, float, float]
    return pd.DataFrame(rows, columns=_COLUMNS).astype(dict(zip(_COLUMNS, types, strict=True)))
