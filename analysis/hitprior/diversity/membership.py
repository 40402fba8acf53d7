"""Decide which set each compound belongs to: by its screen, by a column, or by a property's rank."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype, union_categoricals

from hitprior.runtime.advice import Message
from hitprior.runtime.text import quote, quoted
from hitprior.screens.assays.offset_error import without_offsets
from hitprior.screens.cleaning.replicates import resolve_replicates
from hitprior.screens.compounds import Compounds
from hitprior.screens.outcomes import codes
from hitprior.screens.reading.reader import read_screen
from hitprior.screens.screen import Screen
from hitprior_models import InputError


def as_screen(data: Screen | pd.DataFrame, column: str | None = None) -> Screen:
    """Read a DataFrame as a screen in which ``column`` is not an assay, whatever its values."""
    if isinstance(data, pd.DataFrame):
        return read_screen(data, properties=[column] if column else [])
    if not isinstance(data, Screen):
        raise InputError(
            f"Expected a Screen or a DataFrame, not a {type(data).__name__}. Pass what hp.read_screen "
            "returns, without hp.prepare, whose property window would trim the sets."
        )
    return data


def stack_as_sets(screens: Mapping[str, Screen]) -> Compounds:
    """Return the screens end to end, each as a set. A compound that is in two stays in both."""
    parts = {name: resolve_replicates(screen) for name, screen in screens.items()}
    kinds = {screen.kind for screen in screens.values()}
    if not kinds or ("counts" in kinds and kinds & {"long", "wide"}):
        raise InputError(
            "Give one screen or more, and either outcomes by assay or counts for all that were tested."
        )
    compounds = pd.concat(
        [part.compounds.assign(set=str(name)) for name, part in parts.items()], ignore_index=True
    )
    compounds["set"] = pd.Categorical(compounds["set"], list(map(str, parts)))
    # An offset is centred on its own screen, and two vendors' values of logP come from two programs.
    incomparable = ["logp", "fsp3", "heavy_atoms"] if "smiles" in compounds else []
    compounds = without_offsets(compounds).drop(columns=incomparable, errors="ignore")
    starts = np.cumsum([0, *(len(part.compounds) for part in parts.values())])
    tested = [
        (start, part.outcomes)
        for start, part in zip(starts, parts.values(), strict=False)
        if part.outcomes is not None
    ]
    unused = sum((part.unused for part in parts.values()), Counter[str]())
    if not tested:
        return Compounds(compounds=compounds, unused=unused)
    rows = np.concatenate(
        [codes(outcomes, "compound_id").astype(np.int32) + np.int32(start) for start, outcomes in tested]
    )
    outcomes = {
        "compound_id": pd.Categorical.from_codes(rows, compounds.index),
        "assay": union_categoricals([outcomes["assay"] for _, outcomes in tested], sort_categories=True),
        "outcome": np.concatenate([outcomes["outcome"] for _, outcomes in tested]),
    }
    return Compounds(compounds=compounds, outcomes=pd.DataFrame(outcomes), unused=unused)


def label_sets(rows: Compounds, column: str) -> Compounds:
    """Return the compounds with the labels of ``column`` as their ``set``."""
    compounds = rows.compounds
    found = [name for name in compounds if name.casefold() == column.casefold()]
    if not found:
        own = compounds.columns.drop(["n_active", "n_tested", "status"])
        raise InputError(
            f"There is no column {quote(column)} among {quoted(own, 30)}. "
            + Message(
                "Name the column of sets with column=, split by a property with parts=, or pass a dict of "
                "screens.",
                "Name the column of sets with --set-column, or use --split-by or --set-per-file.",
                ["column", "parts"],
            )
        )
    labels = compounds[column if column in found else found[0]]
    if is_numeric_dtype(labels) and (labels.dropna() % 1 != 0).any():
        raise InputError(
            f"{quote(column)} holds measurements, not names of sets. Split by it with "
            + Message("parts=.", "--split-by.", ["parts"])
        )
    names = pd.Categorical(labels).remove_unused_categories()
    if is_numeric_dtype(labels):
        names = names.rename_categories(lambda number: f"{number:.0f}")
    return replace(rows, compounds=compounds.assign(set=names.rename_categories(str)))


def split(values: pd.Series, parts: int) -> pd.Series:
    """Cut a property at its quantiles. Equal values stay together, so there may be fewer parts."""
    if parts < 2:
        raise InputError(f"A split needs 2 parts or more, not {parts}.")
    known = values[np.isfinite(values)]
    cuts = np.unique(known.quantile(np.arange(1, parts) / parts, interpolation="lower"))
    cuts = cuts[cuts < known.max()]
    if not len(cuts):
        raise InputError(f"{quote(values.name)} varies too little to split the compounds in {parts}.")
    digits = next(n for n in range(3, 18) if len({f"{cut:.{n}g}" for cut in cuts}) == len(cuts))
    edges = [np.format_float_positional(cut, digits, fractional=False, trim="-") for cut in cuts]
    between = [f"{values.name} {low} to {high}" for low, high in pairwise(edges)]
    names = [f"{values.name} ≤ {edges[0]}", *between, f"{values.name} > {edges[-1]}"]
    return (
        pd.cut(known, [-np.inf, *cuts, np.inf], labels=names, ordered=False)
        .cat.set_categories(names)
        .reindex(values.index)
    )
