"""Turn candidates of any form into `Compounds`, with a history on the model's scale."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hitprior.fitting.ranker import Ranker
from hitprior.io.layout import Layout
from hitprior.model.fitted import FittedModel
from hitprior.runtime.advice import answer
from hitprior.runtime.outputs import PathLike
from hitprior.runtime.text import listed, quote, quoted
from hitprior.screens.assays.offset_error import error_columns, without_offsets
from hitprior.screens.cleaning.replicates import resolve_replicates
from hitprior.screens.collection import Collection
from hitprior.screens.compounds import Compounds
from hitprior.screens.outcomes import codes
from hitprior.screens.reading.reader import ScreenSource, read_screen
from hitprior.screens.screen import Screen
from hitprior.screens.stored import as_report_folder, read_library
from hitprior_models import InputError

type CandidateSource = Compounds | Screen | pd.DataFrame | PathLike | Iterable[str] | Iterable[PathLike]

_READ_COLUMNS = {"compound_id", "smiles", "n_active", "n_tested", "assay_offset", "status"}


def as_candidates(source: CandidateSource, fit: FittedModel, hits_of: str | None = None) -> Compounds:
    """Return the candidates with ``compound_id``, counts and ``status``. No predictor is an assay."""
    predictors = fit.spec.predictors
    if isinstance(source, Collection):
        # A Fit does not reach beyond the rules that its compounds met, but a ranker scores every record.
        found = (source if isinstance(fit, Ranker) else replace(source, set_aside=None)).with_set_aside()
        removed = len(source.compounds) + len(source.rejected) - len(found.compounds)
        origins = source.origins(name for name in source.computed if name in predictors)
        computed = [name for name in source.computed if origins.get(name, True)]
        return replace(found, computed=computed, unused=+Counter({"compounds removed by cleaning": removed}))
    if isinstance(source, Compounds):
        return source
    if folder := as_report_folder(source):
        return read_library(folder)
    if isinstance(source, Screen):
        return _from_screen(source, predictors)
    if isinstance(source, pd.DataFrame):
        return _from_table(source, _read(source, fit, hits_of), predictors)
    if isinstance(source, str | os.PathLike):
        return _from_screen(_read(source, fit, hits_of), predictors)
    if not isinstance(source, Iterable):
        raise InputError(f"Candidates are a file, a table, a Collection or a list of SMILES, not {source!r}.")
    items = list(source)
    if items and all(isinstance(item, os.PathLike) for item in items):
        return _from_screen(_read(items, fit, hits_of), predictors)
    columns = {
        "compound_id": pd.array(np.arange(1, len(items) + 1), dtype="int64[pyarrow]").astype("str"),
        "smiles": pd.array(items, dtype="str"),
    }
    table = pd.DataFrame(columns, index=source.index if isinstance(source, pd.Series) else None)
    return Compounds(compounds=table.assign(n_active=0, n_tested=0, status="ok"), has_ids=False)


def only_hits(candidates: Compounds, assay: str) -> Compounds:
    """Return the hits of one assay, with that assay taken out of their history."""
    if (outcomes := candidates.outcomes) is None:
        raise InputError(
            f"The candidates have no outcomes assay by assay, so the hits of {quote(assay)} are unknown."
        )
    names = candidates.assays
    if assay not in names:
        raise InputError(f"No assay is named {quote(assay)}. There are {quoted(names, 30)}.")
    hit = (outcomes["assay"] == assay) & (outcomes["outcome"] != 0)
    rows = np.sort(codes(outcomes, "compound_id")[hit.to_numpy()]).astype(np.int64)
    if not len(rows):
        raise InputError(f"{quote(assay)} has no hits among the candidates.")
    hits = candidates.take(rows).with_assays(name for name in names if name != assay)
    facts = {**candidates.understood, "Hits of": f"{assay}, which is left out of their history"}
    return replace(
        hits, compounds=hits.compounds.set_axis(candidates.compounds.index[rows]), understood=facts
    )


def on_model_scale(candidates: Compounds, fit: FittedModel) -> Compounds:
    """Set ``assay_offset`` from the model's base rates, or take it out if the model has no offset."""
    compounds, outcomes, scale = candidates.compounds, candidates.outcomes, fit.assay_scale
    compounds = compounds.drop(columns=error_columns(compounds))
    facts = dict(candidates.understood)
    warnings = list(candidates.notes)
    if outcomes is not None:
        facts["History"] = listed(outcomes["assay"].cat.categories) or "none"
    if not fit.spec.offset:
        compounds = without_offsets(compounds)
    elif outcomes is not None and scale is not None:
        compounds = compounds.assign(assay_offset=scale.offsets(outcomes))
        if unknown := scale.unknown(outcomes):
            warnings.append(
                f"The model does not know these assays, so each counts as average: {quoted(unknown)}. "
                "If one is not an assay, exclude it."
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
    if "smiles" not in compounds:
        own = [name for name in fit.computed_predictors if name not in candidates.computed]
        if own:
            warnings.append(
                f"The candidates have no structures, so their {quoted(own)} is taken to be hitprior's own, "
                "as the model's is. Values from another program give wrong scores: give the structures."
            )
    return replace(candidates, compounds=compounds, understood=facts, notes=warnings)


def check_history(screen: Screen, layout: Layout, fit: FittedModel, hits_of: str | None = None) -> None:
    """Ask about one or two filled 0/1 columns that the model does not know, such as ``in_stock``."""
    known = {*(fit.assay_scale.names if fit.assay_scale else ()), *fit.spec.predictors}
    if screen.kind != "wide" or layout.assays or layout.include or hits_of or known & set(screen.results):
        return
    if len(screen.results) <= 2 and all(
        len(found) >= len(screen.compounds) for found in screen.results.values()
    ):
        raise InputError(
            f"{screen.sources[0].name}: the model knows no assay named {quoted(screen.assays)}. Say how to "
            "read such a column of 0 and 1."
            + answer("As a property of the compounds", exclude=screen.assays)
            + answer("As an assay, whose results change the scores", include=screen.assays)
        )


def _read(source: ScreenSource, fit: FittedModel, hits_of: str | None) -> Screen:
    try:
        screen = read_screen(source, properties=fit.spec.predictors)
        check_history(screen, Layout(), fit, hits_of)
    except InputError as error:
        error.add_note(
            "To give a Layout, read the candidates first: hp.rank(fit, hp.read_screen(candidates, layout))."
        )
        raise
    return screen


def _from_screen(screen: Screen, predictors: Sequence[str]) -> Compounds:
    # A screen that was read without the model at hand has its 0/1 covariates among the assays.
    flags = {name: results for name, results in screen.results.items() if name in predictors}
    if flags:
        columns = {name: pd.Series(found.labels).groupby(found.rows).first() for name, found in flags.items()}
        assays = {name: results for name, results in screen.results.items() if name not in flags}
        compounds = screen.compounds.assign(**columns)
        screen = replace(
            screen, compounds=compounds, results=assays, kind=screen.kind if assays else "structures"
        )
    return replace(resolve_replicates(screen), understood=screen.left_out)


def _from_table(table: pd.DataFrame, screen: Screen, predictors: Sequence[str]) -> Compounds:
    candidates = _from_screen(screen, predictors)
    if screen.kind == "long" or len(candidates.compounds) != len(table):
        return candidates
    compounds = candidates.compounds.set_axis(table.index)
    # The reader knows only numbers and text, so the columns that play no part go back to their own types.
    for name in set(table.columns) & set(compounds.columns) - {*_READ_COLUMNS, *predictors}:
        compounds[name] = table[name].array
    return replace(candidates, compounds=compounds)
