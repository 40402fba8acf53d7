"""The predictors that hitprior can compute from a structure, and whether a table's values are those."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np
import pandas as pd

from hitprior.chemistry import DESCRIPTORS, describe
from hitprior.screens import Collection

COMPUTED = (*DESCRIPTORS, "ionisation")
_STRUCTURES_CHECKED = 50


def with_computed(
    table: pd.DataFrame, names: Iterable[str], executor: Executor | None = None
) -> pd.DataFrame:
    """Add those of these columns that the table lacks and that its structures can give."""
    missing = [name for name in names if name in COMPUTED and name not in table]
    if not missing or "smiles" not in table:
        return table
    described = describe(table["smiles"], ionisation="ionisation" in missing, executor=executor)
    return table.assign(**{name: described[name].array for name in missing})


def collection_with_computed(
    library: Collection, names: Iterable[str], executor: Executor | None = None
) -> Collection:
    """Apply `with_computed` once to a collection that is about to be fitted many times."""
    return replace(library, compounds=with_computed(library.compounds, names, executor))


def matches_structures(table: pd.DataFrame, names: list[str]) -> dict[str, bool]:
    """Say of each column whether a sample of it is what hitprior computes, if structures can show that."""
    if not names or "smiles" not in table:
        return {}
    rows = table[["smiles", *names]].dropna()
    rows = rows.iloc[:: max(len(rows) // _STRUCTURES_CHECKED, 1)].reset_index(drop=True)
    computed = describe(rows["smiles"], ionisation="ionisation" in names).query("status == 'ok'")

    def agree(name: str) -> bool:
        given = rows.loc[computed.index, name]
        if name == "ionisation":
            return given.tolist() == computed[name].tolist()
        return np.allclose(pd.to_numeric(given, errors="coerce"), computed[name].astype(float), atol=0.01)

    return {name: agree(name) for name in names} if len(computed) else {}
