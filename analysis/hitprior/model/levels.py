"""The levels of a categorical predictor, and how another table's values are matched to them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray


def is_flag(values: pd.Series) -> bool:
    """Say whether a numeric column holds 0 and 1 and nothing else, which makes it a category."""
    if not is_numeric_dtype(values) or values.name in DESCRIPTORS or values.astype(float).max() != 1:
        return False
    return set(values.dropna().unique()) == {0, 1}


def labels_of(values: pd.Series) -> tuple[str, ...]:
    """Return a column's distinct values as text, the most common first."""
    if is_numeric_dtype(values) and not is_bool_dtype(values) and (values.dropna() % 1 == 0).all():
        values = values.astype("Int64")
    sizes = (
        values.dropna().astype("str").value_counts().sort_index().sort_values(ascending=False, kind="stable")
    )
    if len(sizes) == 1:
        raise InputError(f'"{values.name}" has the same value for every compound. Leave it out of the model.')
    return tuple(sizes.index)


def level_codes(values: pd.Series, levels: Sequence[str]) -> FloatArray:
    """Return the position of each value among the levels, or NaN if it is missing or unknown.

    A value that is not spelled like any level matches the one that is the same number: a column with a
    gap turns 1 into 1.0, and a spreadsheet turns True into TRUE.
    """
    rows, distinct = pd.factorize(values)
    texts = pd.Series(distinct).astype("str")
    positions = pd.Series(range(len(levels)), index=list(levels))
    numbers = as_numbers(pd.Series(levels)).dropna().drop_duplicates(keep=False)
    found = texts.map(positions).fillna(as_numbers(texts).map(pd.Series(numbers.index, index=numbers)))
    # A missing value has the code -1.
    return np.append(found.to_numpy(float), np.nan)[rows]


def as_numbers(values: pd.Series) -> pd.Series:
    """Return values as floats, with true as 1 and false as 0, and NaN for any other text."""
    if is_numeric_dtype(values):
        return values.astype(float)
    spelled = values.astype("str").str.strip().str.lower().replace({"true": "1", "false": "0"})
    return pd.to_numeric(spelled, errors="coerce").astype(float)
