"""Give each candidate the values that the model needs, and the flags that its structure raises."""

from collections.abc import Container, Sequence
from concurrent.futures import Executor

import pandas as pd

from hitprior.chemistry.features import COMPUTED, FLAG_FEATURES
from hitprior.model.fitted import FittedModel
from hitprior.model.terms.structure_score import fingerprints_of
from hitprior.runtime.advice import advice
from hitprior.runtime.text import quoted
from hitprior.screens.compounds import Compounds, output_name, rename_clashing
from hitprior.screens.describing import features_of
from hitprior_models import InputError


def model_inputs(
    candidates: Compounds, fit: FittedModel, flags: Sequence[str], executor: Executor | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows with the model's inputs, and the columns that come from their structures alone.

    A structure that the model needs and cannot use shows in ``status``.
    """
    table = candidates.compounds.reset_index(drop=True)
    if "smiles" not in table:
        if fit.record_prior and table["n_tested"].any():
            table = table.reindex(columns=table.columns.union(fit.spec.predictors, sort=False))
        remedy = advice(" If one of those holds structures, name it with {Layout.smiles_column}.")
        _require_inputs(table, fit, "The candidates have no column smiles, so they need", remedy)
        no_flags = pd.DataFrame({"pains": pd.Series(index=table.index, dtype="boolean")})
        return table.assign(smiles=pd.Series(index=table.index, dtype="str")), no_flags
    _refuse_other_origin(candidates, fit)
    computed = [name for name in fit.spec.predictors if _is_computed(name, candidates, fit)]
    described = candidates.with_features([*computed, *fit.spec.features, *flags], executor)
    features = described.features
    added = {name: features[name] for name in computed}
    for term in fit.spec.distinct_terms:
        added |= term.encode(described) if term.features else {}
    if added:
        status = table["status"].where(table["status"] != "ok", features["status"])
        table = rename_clashing(table, added).assign(**added, status=status)
    _require_inputs(table, fit, "The model was fitted to your own values, so the candidates need")
    columns = flag_columns(features.reindex(table.index))
    if fit.record_prior and fit.fingerprint is not None:
        columns["similarity"] = fit.fingerprint.similarity(fingerprints_of(described))
    return table, columns


def flag_columns(features: pd.DataFrame) -> pd.DataFrame:
    """Return ``pains``, ``pains_filter`` and ``scaffold``. What has not been computed is missing."""
    flags = features.reindex(columns=list(FLAG_FEATURES)).astype("str")
    alert = flags["pains_filter"]
    return flags.assign(
        pains=(alert != "").astype("boolean").mask(alert.isna()), pains_filter=alert.mask(alert == "")
    )


def with_flags[T: pd.DataFrame](ranking: T, executor: Executor | None) -> T:
    """Fill in `flag_columns` for the rows that were chosen from a ranking without them."""
    if "scaffold" not in ranking:
        return ranking
    flags = flag_columns(features_of(ranking["smiles"], FLAG_FEATURES, executor))
    return ranking.assign(**{name: values.array for name, values in flags.items()})


def predictors_of(table: pd.DataFrame, fit: FittedModel, taken: Container[str]) -> pd.DataFrame:
    """Return the model's predictors under their own names, from a table in which these names are taken."""
    return pd.DataFrame({name: table[output_name(name, taken)] for name in fit.spec.predictors}, table.index)


def _is_computed(name: str, candidates: Compounds, fit: FittedModel) -> bool:
    """Say whether to take a predictor from the structure: a vendor's logP is not RDKit's."""
    if name not in COMPUTED or name in candidates.computed:
        return False
    # A model of file format 1 does not always record where its values came from.
    return fit.from_structure.get(name, name not in candidates.compounds)


def _refuse_other_origin(candidates: Compounds, fit: FittedModel) -> None:
    given = set(candidates.compounds.columns) - set(candidates.computed)
    if lacking := [name for name, is_own in fit.from_structure.items() if not is_own and name not in given]:
        raise InputError(
            f"The model was fitted to your own values, so the candidates need your {quoted(lacking)} too: "
            "hitprior's may be on another scale. If the training values were hitprior's, fit the model "
            "again with the structures beside them."
        )


def _require_inputs(table: pd.DataFrame, fit: FittedModel, why: str, remedy: str = "") -> None:
    if missing := [name for name in fit.spec.predictors if output_name(name, ["status"]) not in table]:
        raise InputError(
            f"{why} {quoted(missing)}. They have {quoted(table.columns.drop('status'), 30)}." + remedy
        )
