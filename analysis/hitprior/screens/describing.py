"""Describe each structure once, and look it up after that."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hitprior.chemistry.features import structure_features
from hitprior_models.arrays import IntArray


@dataclass
class _Known:
    table: pd.DataFrame
    features: Sequence[str]


_known: ContextVar[_Known | None] = ContextVar("known", default=None)


@contextmanager
def reusing(described: pd.DataFrame, features: Sequence[str] = ()) -> Iterator[None]:
    """Have `features_of` look structures up in a table from `structure_features`, inside the block.

    A structure that has to be described gets all of ``features`` at once, and joins the table. Without
    ``features`` it gets only what was asked for, and the table does not grow.
    """
    if not {"smiles", *features} <= set(described):
        described = structure_features([], features)
    token = _known.set(_Known(described, features))
    try:
        yield
    finally:
        _known.reset(token)


def features_of(smiles: pd.Series, names: Sequence[str], executor: Executor | None = None) -> pd.DataFrame:
    """Return these features and ``status``, with the structures' index."""
    known = _known.get()
    columns = [*dict.fromkeys(names), "status"]
    if known is None or not set(names) <= set(known.features or known.table):
        return structure_features(smiles, names, executor)[columns]
    texts = smiles.astype("str").fillna("")
    table = known.table
    if len(new := texts[positions_among(table["smiles"], texts) < 0].unique()):
        table = pd.concat([table, structure_features(new, known.features or names, executor)], join="inner")
        if known.features:
            known.table = table
    return table[columns].take(positions_among(table["smiles"], texts)).set_axis(smiles.index)


def positions_among(among: pd.Series, wanted: pd.Series) -> IntArray:
    """Return where each wanted text first stands among the others, or -1."""
    texts, others = (pa.array(each.astype("str"), pa.large_string()) for each in (wanted, among))
    return np.array(pc.index_in(texts, others, skip_nulls=True).fill_null(-1), np.int64)
