"""Bring candidates of any form to one: a row each, with a history on the model's scale."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from hitprior.hitrate import Fit
from hitprior.runtime.files import PathLike
from hitprior.screens import Collection, Screen, read_screen, settle
from hitprior.screens.outcomes import codes, counts, of_assays, of_compounds
from hitprior.screens.wording import listed, quote, quoted
from hitprior_models import InputError

type CandidateSource = Collection | Screen | pd.DataFrame | PathLike | Iterable[str] | Iterable[PathLike]

_COUNTS = ["n_active", "n_tested"]


@dataclass(frozen=True, eq=False)
class Candidates:
    """Compounds to score. A ``prepared`` table's descriptors are used as they are."""

    compounds: pd.DataFrame
    outcomes: pd.DataFrame | None = None
    prepared: bool = False
    facts: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def gather(source: CandidateSource) -> Candidates:
    """Return the candidates, with ``compound_id``, counts and ``status``."""
    if isinstance(source, Collection):
        return Candidates(_with_status(source.compounds), source.outcomes, prepared=True)
    if isinstance(source, Screen):
        settled = settle(source)
        warnings = list(source.warnings)
        if source.merged_rows:
            warnings.append(
                f"{source.merged_rows:,} rows repeat an earlier compound, and add to its history."
            )
        return Candidates(settled.compounds, settled.outcomes, warnings=warnings)
    if isinstance(source, pd.DataFrame):
        return _from_table(source)
    if isinstance(source, str | os.PathLike):
        return gather(read_screen(source))
    if not isinstance(source, Iterable):
        raise InputError(f"Candidates are a file, a table, a Collection or a list of SMILES, not {source!r}.")
    items = list(source)
    if items and all(isinstance(item, os.PathLike) for item in items):
        return gather(read_screen(items))
    index = source.index if isinstance(source, pd.Series) else None
    table = pd.DataFrame({"smiles": pd.array(items, dtype="str"), "n_active": 0, "n_tested": 0}, index=index)
    return Candidates(_with_status(_with_ids(table)))


def hits_of(candidates: Candidates, assay: str) -> Candidates:
    """Return the hits of one assay, with that assay taken out of their history."""
    if (outcomes := candidates.outcomes) is None:
        raise InputError(
            f"The candidates have no outcomes assay by assay, so the hits of {quote(assay)} are unknown."
        )
    names = list(outcomes["assay"].cat.categories)
    if assay not in names:
        raise InputError(f"No assay is named {quote(assay)}. There are {quoted(names, 30)}.")
    hit = (outcomes["assay"] == assay) & (outcomes["outcome"] != 0)
    rows = np.sort(codes(outcomes, "compound_id")[hit.to_numpy()]).astype(np.int64)
    if not len(rows):
        raise InputError(f"{quote(assay)} has no hits among the candidates.")
    history = of_assays(of_compounds(outcomes, rows), [name for name in names if name != assay])
    active, tested = counts(history, "compound_id")
    compounds = candidates.compounds.take(rows).assign(n_active=active, n_tested=tested)
    facts = {"Hits of": f"{assay}, which is left out of their history"}
    return replace(candidates, compounds=compounds, outcomes=history, facts=facts)


def on_model_scale(candidates: Candidates, fit: Fit) -> Candidates:
    """Set ``assay_offset`` from the model's base rates, or take it out if the model has no offset."""
    compounds, outcomes, scale = candidates.compounds, candidates.outcomes, fit.assay_scale
    facts, warnings = dict(candidates.facts), list(candidates.warnings)
    if outcomes is not None:
        facts["History"] = listed(outcomes["assay"].cat.categories) or "none"
    if not fit.spec.offset:
        compounds = compounds.drop(columns="assay_offset", errors="ignore")
    elif outcomes is not None and scale is not None:
        compounds = compounds.assign(assay_offset=scale.offsets(outcomes))
        if unknown := scale.unknown(outcomes):
            warnings.append(
                f"The model does not know these assays, so each counts as average: {quoted(unknown)}. "
                "If one is no assay, exclude it."
            )
    elif "assay_offset" in compounds:
        facts["History"] = "counts, with their own assay_offset, taken to be on the model's scale"
        compounds = compounds.assign(
            assay_offset=compounds["assay_offset"].mask(compounds["n_tested"] == 0, 0.0)
        )
    elif compounds["n_tested"].any():
        warnings.append(
            "The history cannot be matched to the model's assays, so its assays count as average."
        )
    return replace(candidates, compounds=compounds, facts=facts, warnings=warnings)


def _from_table(table: pd.DataFrame) -> Candidates:
    if table.columns.has_duplicates:
        raise InputError(
            f"The table has two columns named {quoted(table.columns[table.columns.duplicated()])}."
        )
    if set(_COUNTS) <= set(table.columns):
        return _from_counts(pd.DataFrame(table))
    screen = read_screen(table)
    candidates = gather(screen)
    if screen.kind == "long" or len(candidates.compounds) != len(table):
        return candidates
    return replace(candidates, compounds=candidates.compounds.set_axis(table.index))


def _from_counts(table: pd.DataFrame) -> Candidates:
    active, tested = (
        pd.to_numeric(table[name], errors="coerce").to_numpy(float, na_value=np.nan) for name in _COUNTS
    )
    missing = table[_COUNTS].isna().any(axis=1).to_numpy()
    sound = (
        (active >= 0)
        & (active <= tested)
        & (tested < 2**53)
        & (active == np.floor(active))
        & (tested == np.floor(tested))
    )
    if (wrong := ~sound & ~missing).any():
        row = wrong.argmax()
        raise InputError(
            f"Row {table.index[row]}: n_active is {table['n_active'].iloc[row]} and n_tested is "
            f"{table['n_tested'].iloc[row]}. Counts are whole numbers, with no more hits than tests."
        )
    compounds = _with_status(_with_ids(table))
    compounds[_COUNTS] = np.where(missing, 0, [active, tested]).T.astype(np.int64)
    compounds["status"] = compounds["status"].mask(missing, "a count is missing")
    if "smiles" not in compounds:
        compounds = compounds.rename(
            columns={"SMILES": "smiles"} if "SMILES" in compounds else {"Smiles": "smiles"}
        )
    return Candidates(compounds, prepared=True)


def _with_ids(table: pd.DataFrame) -> pd.DataFrame:
    if "compound_id" in table:
        return table
    return table.assign(
        compound_id=pd.array(np.arange(1, len(table) + 1), dtype="int64[pyarrow]").astype("str")
    )


def _with_status(table: pd.DataFrame) -> pd.DataFrame:
    return set_aside(table, ["status"]).assign(status="ok")


def set_aside(table: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """Rename any of these columns to ``input_<name>``, so that a score does not overwrite it."""
    for name in names:
        if name in table:
            table = set_aside(table, [f"input_{name}"]).rename(columns={name: f"input_{name}"})
    return table
