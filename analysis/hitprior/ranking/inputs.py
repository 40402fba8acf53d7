"""Give each candidate the values that the model needs, and the flags that its structure raises."""

from collections.abc import Callable, Collection, Iterable

import numpy as np
import pandas as pd

from hitprior.chemistry import DESCRIPTORS
from hitprior.chemistry.features import Features, Wanted
from hitprior.hitrate import Fit
from hitprior.hitrate.computed import COMPUTED
from hitprior.hitrate.fingerprint import Fingerprints
from hitprior.hitrate.terms import output_name
from hitprior.ranking.candidates import Candidates, set_aside
from hitprior.screens.wording import quoted
from hitprior_models import InputError

type Featuriser = Callable[[Iterable[str], Wanted], list[Features]]


def model_inputs(
    candidates: Candidates, fit: Fit, featurise: Featuriser
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows with the model's inputs, and their PAINS flags and scaffolds.

    A structure that the model needs and cannot use shows in ``status``.
    """
    table = candidates.compounds.reset_index(drop=True)
    if "smiles" not in table:
        advice = " If one of those holds structures, name it with --smiles-column."
        _require_inputs(table, fit, "The candidates have no column smiles, so they need", advice)
        no_flags = pd.DataFrame({"pains": _flags([None] * len(table))})
        return table.assign(smiles=pd.Series(index=table.index, dtype="str")), no_flags
    _refuse_other_origin(candidates, fit)
    computed = [name for name in fit.spec.predictors if _is_computed(name, candidates, fit)]
    numeric = [name for name in computed if name in DESCRIPTORS]
    wanted = Wanted(bool(numeric), fit.fingerprint is not None, "ionisation" in computed)
    features = featurise(table["smiles"].tolist(), wanted)
    missing = (np.nan,) * len(DESCRIPTORS)
    values = pd.DataFrame([row.descriptors or missing for row in features], columns=DESCRIPTORS, dtype=float)
    added = dict(values.astype({"heavy_atoms": "Int64"})[numeric].items())
    if wanted.ionisation:
        added["ionisation"] = _text(row.ionisation for row in features)
    if fit.fingerprint is not None:
        added["fingerprint"] = fit.fingerprint.apply(Fingerprints.of_bits([row.bits for row in features]))
    if added:
        status = table["status"].where(table["status"] != "ok", _text(row.status for row in features))
        table = set_aside(table, added).assign(**added, status=status)
    _require_inputs(table, fit, "The model was fitted to your own values, so the candidates need")
    flags = {
        "pains": _flags([None if row.pains is None else bool(row.pains) for row in features]),
        "pains_filter": _text(row.pains or None for row in features),
        "scaffold": _text(row.scaffold for row in features),
    }
    return table, pd.DataFrame(flags)


def predictors_of(table: pd.DataFrame, fit: Fit, taken: Collection[str]) -> pd.DataFrame:
    """Return the model's predictors under their own names, from a table in which these names are taken."""
    return pd.DataFrame({name: table[output_name(name, taken)] for name in fit.spec.predictors}, table.index)


def _is_computed(name: str, candidates: Candidates, fit: Fit) -> bool:
    """Say whether to take a predictor from the structure: a vendor's logP is not RDKit's."""
    if name not in COMPUTED or name in candidates.computed:
        return False
    # A model of file format 1 does not always record where its values came from.
    return fit.from_structure.get(name, name not in candidates.compounds)


def _refuse_other_origin(candidates: Candidates, fit: Fit) -> None:
    given = set(candidates.compounds.columns) - set(candidates.computed)
    if lacking := [name for name, is_own in fit.from_structure.items() if not is_own and name not in given]:
        raise InputError(
            f"The model was fitted to your own values, so the candidates need your {quoted(lacking)} too: "
            "hitprior's may be on another scale. If the training values were hitprior's, fit the model "
            "again with the structures beside them."
        )


def _require_inputs(table: pd.DataFrame, fit: Fit, why: str, advice: str = "") -> None:
    if missing := [name for name in fit.spec.predictors if output_name(name, ["status"]) not in table]:
        raise InputError(
            f"{why} {quoted(missing)}. They have {quoted(table.columns.drop('status'), 30)}.{advice}"
        )


def _flags(values: list[bool | None]) -> pd.Series:
    return pd.Series(values, dtype="boolean")


def _text(values: Iterable[str | None]) -> pd.Series:
    return pd.Series(list(values), dtype="str")
