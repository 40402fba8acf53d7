"""Bring together the rows, of one table or of several, that belong to one compound."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hitprior.io.compound_columns import NUMERIC_ROLES
from hitprior.runtime.advice import Message, advice
from hitprior.runtime.text import merged_facts, quote, quoted
from hitprior.screens.assays.offset_error import without_offsets
from hitprior.screens.reading.variants import compare_structures
from hitprior.screens.screen import NO_ID, Results, Screen
from hitprior_models import InputError
from hitprior_models.arrays import IntArray

CONFLICT = "its id has more than one structure"
# A column that differs between the rows of more than this share of compounds describes results.
_MOSTLY_CONSTANT = 0.1


def stack_screens(parts: Sequence[Screen]) -> Screen:
    """Return the parts end to end, with no row merged yet."""
    if len(parts) == 1:
        return parts[0]
    _check_alike(parts)
    pieces = defaultdict(list)
    start = 0
    for part in parts:
        for name, results in part.results.items():
            pieces[name].append(replace(results, rows=results.rows + np.int32(start)))
        start += len(part.compounds)
    compounds = pd.concat([part.compounds for part in parts], ignore_index=True)
    warnings = [warning for part in parts for warning in part.warnings]
    for name in compounds.select_dtypes(object, exclude="str"):
        is_category = any(name in part.compounds.select_dtypes("category") for part in parts)
        compounds[name] = compounds[name].astype("str").astype("category" if is_category else "str")
    if "assay_offset" in compounds:
        compounds = without_offsets(compounds)
        warnings.append("Each file's assay_offset is centred on its own compounds, so none was used.")
    if shared := [name for name, found in pieces.items() if len(found) > 1]:
        warnings.append(
            f"Several files have the assays {quoted(shared)}. A compound's results there are replicates."
        )
    return Screen(
        kind="long" if any(part.kind == "long" for part in parts) else parts[0].kind,
        compounds=compounds,
        origins=pd.concat([part.origins for part in parts], ignore_index=True).astype({"source": "category"}),
        results={name: Results.joined(found) for name, found in pieces.items()},
        understood=merged_facts([part.understood for part in parts]),
        warnings=warnings,
        why_no_outcomes=parts[0].why_no_outcomes,
    )


def _check_alike(parts: Sequence[Screen]) -> None:
    def file(part: Screen) -> str:
        return str(part.origins["source"].iloc[0])

    holds = {"long": "outcomes", "wide": "outcomes", "counts": "counts", "structures": "no outcomes"}
    first = parts[0]
    for part in parts:
        if holds[part.kind] != holds[first.kind]:
            raise InputError(
                f"{file(first)} holds {holds[first.kind]} but {file(part)} holds {holds[part.kind]}. "
                + advice("Give files of one kind, and a file of structures with {Layout.structures}. ")
                + Message(
                    "To compare the files as sets, give hp.diversity.compound_sets a dict of screens.",
                    "To compare the files as sets, use hitprior diversity --set-per-file.",
                )
            )
        if ("compound_id" in part.compounds) != ("compound_id" in first.compounds):
            raise InputError(
                f"Only one of {file(first)} and {file(part)} has compound ids, so their compounds cannot be "
                "matched. Give the column of ids one name in every file, or take it out of all."
            )


def merge_rows(screen: Screen, first_number: int = 1) -> Screen:
    """Return the screen with one row and one id per compound. Structures alone stay row for row."""
    screen = replace(screen, has_ids="compound_id" in screen.compounds)
    compounds = screen.compounds.copy()
    warnings = list(screen.warnings)
    if screen.has_ids:
        groups = _by_id(compounds, screen, warnings)
    else:
        groups = _by_structure(screen)
        compounds.insert(0, "compound_id", pd.Series(groups + first_number).astype("str"))
    if groups.max() + 1 == len(groups):
        return replace(screen, compounds=compounds, warnings=warnings)

    grouped = compounds.groupby(groups)
    united = grouped.first().reset_index(drop=True)
    united["status"] = (
        compounds["status"].where(compounds["status"] != "ok").groupby(groups).first().fillna("ok")
    )
    if screen.kind == "counts":
        united[["n_active", "n_tested"]] = grouped[["n_active", "n_tested"]].sum()
    left_out = {}
    own = united.columns.drop(["compound_id", "smiles", "status", "n_active", "n_tested"], errors="ignore")
    if varying := [
        name for name in own if not _clear_disagreements(united, name, grouped[name].nunique(), warnings)
    ]:
        united = united.drop(columns=varying)
        left_out["Columns left out"] = f"{quoted(varying)}, which differ between the rows of a compound"
    rows = groups.astype(np.int32)
    return replace(
        screen,
        compounds=united,
        origins=screen.origins[~pd.Series(groups).duplicated()].reset_index(drop=True),
        results={name: replace(found, rows=rows[found.rows]) for name, found in screen.results.items()},
        left_out=left_out,
        warnings=warnings,
        merged_rows=0 if screen.kind == "long" else len(groups) - len(united),
    )


def _by_structure(screen: Screen) -> IntArray:
    """Match the nth row with a SMILES in one file to the nth row with that SMILES in another."""
    compounds = screen.compounds
    sources = screen.origins["source"]
    if screen.kind == "structures" or "smiles" not in compounds:
        return np.arange(len(compounds))
    if screen.kind == "long":
        return pd.factorize(compounds["smiles"], use_na_sentinel=False)[0]
    if sources.nunique() == 1:
        return np.arange(len(compounds))
    smiles = compounds["smiles"].fillna(" " + compounds.index.to_series().astype("str"))
    occurrence = smiles.groupby([sources, smiles], sort=False).cumcount()
    return smiles.groupby([smiles, occurrence], sort=False).ngroup().to_numpy()


def _by_id(compounds: pd.DataFrame, screen: Screen, warnings: list[str]) -> IntArray:
    """Group the rows by id, first giving an id of its own to each row that has none or shares one wrongly."""
    ids = compounds["compound_id"]
    if (absent := ids.isna()).any():
        origins = screen.origins[absent]
        ids = ids.fillna(origins["source"].astype("str") + ":" + origins["line"].astype("str"))
        # Where a row is a compound it needs no id, but results cannot be gathered without one.
        if screen.kind == "long" or (screen.kind != "structures" and screen.origins["source"].nunique() > 1):
            compounds.loc[absent, "status"] = NO_ID
    smiles, variants = compare_structures(ids, compounds.get("smiles", pd.Series(dtype="str")))
    if "smiles" in compounds and screen.kind != "structures":
        compounds["smiles"] = smiles
    if len(variants):
        clashing = ids[variants.index].unique()
        kept_apart = (
            "Each row stands alone" if screen.kind == "structures" else "They are kept apart and not fitted"
        )
        warnings.append(
            f"Ids with more than one structure ({len(clashing):,}): {quoted(clashing, 6)}. {kept_apart}."
        )
        if screen.kind != "structures":
            compounds.loc[variants.index, "status"] = CONFLICT
            later = variants[variants > 1]
            ids = ids.mask(ids.index.isin(later.index), ids + " (structure " + later.astype("str") + ")")
    compounds["compound_id"] = ids
    return np.arange(len(ids)) if screen.kind == "structures" else pd.factorize(ids)[0]


def _clear_disagreements(united: pd.DataFrame, name: str, n_values: pd.Series, warnings: list[str]) -> bool:
    """Empty the cells on which a compound's rows disagree, and say whether the column is worth keeping."""
    differs = n_values.to_numpy() > 1
    if differs.mean() > _MOSTLY_CONSTANT and name not in (*NUMERIC_ROLES, "ionisation"):
        return False
    if differs.any():
        united[name] = united[name].mask(differs)
        ids = united["compound_id"][differs]
        warnings.append(
            f"{quote(name)} is left empty where a compound's rows disagree on it: {quoted(ids, 4)}."
        )
    return True
