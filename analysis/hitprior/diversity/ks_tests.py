"""Kolmogorov-Smirnov tests between the groups of a table."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

_COLUMNS = {
    **dict.fromkeys(["first", "second"], "str"),
    **dict.fromkeys(["n_first", "n_second"], "int64"),
    **dict.fromkeys(["median_first", "median_second", "ks", "p_value"], "float64"),
    "smaller": "str",
}
# The exact distribution takes time in proportion to the product of the sizes.
_MOST_PAIRS_FOR_EXACT = 250_000


def pairwise_tests(values: pd.Series, groups: pd.Series) -> pd.DataFrame:
    """Return a two-sided test for each pair of categories in which both have two values or more.

    ``smaller`` is the group that leads where the cumulative curves are furthest apart. The medians can
    say otherwise, if the difference lies in a tail.
    """
    samples = {
        name: sample.to_numpy(float) for name, sample in values.dropna().groupby(groups) if len(sample) > 1
    }
    rows = []
    for (first, x), (second, y) in combinations(samples.items(), 2):
        method = "exact" if len(x) * len(y) <= _MOST_PAIRS_FOR_EXACT else "asymp"
        # SciPy warns when it falls back on the asymptotic p, which it does where p is all but 1.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            test = stats.ks_2samp(x, y, method=method)
        smaller = (first if test.statistic_sign > 0 else second) if test.statistic else None
        rows.append([first, second, len(x), len(y), np.median(x), np.median(y), *test, smaller])
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
