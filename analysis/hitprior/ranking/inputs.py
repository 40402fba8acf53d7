"""Give each candidate the values that the model needs, and the flags that its structure raises."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from hitprior.chemistry import DESCRIPTORS
from hitprior.chemistry.features import Features, Wanted
from hitprior.hitrate import Fit
from hitprior.hitrate.fingerprint import Fingerprints
from hitprior.ranking.candidates import set_aside
from hitprior.screens.wording import quoted
from hitprior_models import InputError

type Featuriser = Callable[[Iterable[str], Wanted], list[Features]]


def with_features(table: pd.DataFrame, fit: Fit, prepared: bool, featurise: Featuriser) -> pd.DataFrame:
    """Add the model's inputs, ``pains`` and ``scaffold``. An unusable structure shows in ``status``."""
    if "smiles" not in table or (table["smiles"].isna().all() and _has_inputs(table, fit)):
        _require_inputs(table, fit, "The candidates have no column smiles, so they need")
        return table.assign(
            smiles=pd.Series(index=table.index, dtype="str"), pains=_flags([None] * len(table))
        )
    computed = [name for name in fit.spec.descriptors if _is_computed(name, table, fit, prepared)]
    features = featurise(table["smiles"].tolist(), Wanted(bool(computed), fit.fingerprint is not None))
    missing = (np.nan,) * len(DESCRIPTORS)
    values = pd.DataFrame([row.descriptors or missing for row in features], columns=DESCRIPTORS, dtype=float)
    added = dict(
        values[computed].astype({"heavy_atoms": "Int64"} if "heavy_atoms" in computed else {}).items()
    )
    if fit.fingerprint is not None:
        added["fingerprint"] = fit.fingerprint.apply(Fingerprints.of_bits([row.bits for row in features]))
    if added:
        table = table.assign(
            status=table["status"].where(table["status"] != "ok", _text(row.status for row in features))
        )
    added["pains"] = _flags([None if row.pains is None else bool(row.pains) for row in features])
    added["pains_filter"] = _text(row.pains or None for row in features)
    added["scaffold"] = _text(row.scaffold for row in features)
    table = set_aside(table, added).assign(**added)
    _require_inputs(table, fit, "The model was fitted to your own values, so the candidates need")
    return table


def _is_computed(name: str, table: pd.DataFrame, fit: Fit, prepared: bool) -> bool:
    """Say whether to take a descriptor from the structure: a vendor's logP is not RDKit's."""
    if name not in DESCRIPTORS:
        return False
    if name not in table:
        return fit.from_structure.get(name, True)
    return not prepared and fit.from_structure.get(name, False)


def _has_inputs(table: pd.DataFrame, fit: Fit) -> bool:
    return all(name in table for name in (*fit.spec.descriptors, *fit.spec.covariates))


def _require_inputs(table: pd.DataFrame, fit: Fit, why: str) -> None:
    if missing := [name for name in (*fit.spec.descriptors, *fit.spec.covariates) if name not in table]:
        raise InputError(f"{why} {quoted(missing)}. They have {quoted(table.columns.drop('status'), 30)}.")


def _flags(values: list[bool | None]) -> pd.Series:
    return pd.Series(values, dtype="boolean")


def _text(values: Iterable[str | None]) -> pd.Series:
    return pd.Series(list(values), dtype="str")
