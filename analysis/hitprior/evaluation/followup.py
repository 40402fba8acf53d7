"""Read follow-up outcomes and set them against a collection's primary hits."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from hitprior.io.column_names import key
from hitprior.io.formats import open_table
from hitprior.io.layout import Layout
from hitprior.io.paths import find_files
from hitprior.runtime.outputs import PathLike
from hitprior.runtime.text import quoted
from hitprior.screens.cleaning.replicates import resolve_replicates
from hitprior.screens.collection import Collection
from hitprior.screens.outcomes import codes, counts, hits_in, of_assays
from hitprior.screens.reading.reader import read_screen
from hitprior.screens.screen import Screen
from hitprior_models import InputError
from hitprior_models.arrays import IntArray

_USUAL_COLUMNS = {
    "assay_column": ("primaryaid", "primaryassay"),
    "outcome_column": ("confirmatory", "confirmed", "confirmation"),
}


@dataclass(frozen=True, eq=False)
class Matched:
    """The primary hits of the assays that had follow-up.

    ``hits`` has ``row``, ``assay`` (a code) and ``confirmed``, which is NaN without follow-up.
    ``n_tested`` is each compound's tests in those assays. ``accounting`` places every follow-up result.
    """

    hits: pd.DataFrame
    n_tested: IntArray
    accounting: dict[str, int]


def read_follow_up(source: Screen | PathLike | pd.DataFrame, options: Layout | None = None) -> Screen:
    """Read follow-up outcomes as any screen, but knowing the usual names of their columns.

    Of the ``options`` for the primary screen, only those that say what cells mean apply.
    """
    if isinstance(source, Screen):
        return source
    options = options or Layout()
    layout = Layout(encoding=options.encoding, minus_one=options.minus_one, discard=options.discard)
    table = source if isinstance(source, pd.DataFrame) else open_table(find_files(source)[0], layout)
    header = {key(str(column)): column for column in table.columns}
    named: dict[str, Any] = {
        role: header[name] for role, names in _USUAL_COLUMNS.items() for name in names if name in header
    }
    return read_screen(source, replace(layout, **named))


def match(library: Collection, follow_up: Screen) -> Matched:
    """Pair each primary hit with its follow-up outcome, by compound and by the primary assay's name."""
    if library.outcomes is None:
        raise InputError("The follow-up check needs the primary outcomes assay by assay, not only counts.")
    resolved = resolve_replicates(follow_up)
    if resolved.outcomes is None:
        raise InputError('The follow-up file has no outcomes. It needs columns "assay" and "confirmatory".')
    primary_names = {_plain(name): name for name in library.assays} | {name: name for name in library.assays}
    assays = {name: primary_names.get(name) or primary_names.get(_plain(name)) for name in follow_up.assays}
    if not any(assays.values()):
        raise InputError(
            f"The follow-up file's assays ({quoted(follow_up.assays)}) are not the screen's "
            f"({quoted(library.assays)}). Name each follow-up by its primary assay."
        )
    column = _shared_key(library, follow_up)
    later = pd.DataFrame(
        {
            "compound": resolved.compounds[column].array[codes(resolved.outcomes, "compound_id")],
            "assay": resolved.outcomes["assay"].astype("str").map(assays),
            "confirmed": resolved.outcomes["outcome"] != 0,
        }
    )
    known = later.dropna(subset="assay")
    ours = known[known["compound"].notna() & known["compound"].isin(library.compounds[column])]
    # Two names of one assay, or two ids of one structure, are replicates: a tie is not confirmed.
    verdicts = (ours.groupby(["compound", "assay"])["confirmed"].mean() > 0.5).astype(float)

    active = hits_in(library.outcomes)
    hits = pd.DataFrame({"row": codes(active, "compound_id"), "assay": active["assay"].astype("str").array})
    hits = hits.assign(compound=library.compounds[column].array[hits["row"]])
    used = len(ours.merge(hits[["compound", "assay"]].drop_duplicates()))
    if not used:
        raise InputError(
            f"None of the {len(later):,} follow-up outcomes is of a primary hit in this screen. "
            f"Compounds are matched by the text of their {column}."
        )
    hits = hits.join(verdicts, on=["compound", "assay"])
    hits = hits[hits.groupby("assay")["confirmed"].transform("count") > 0]
    assay_codes, followed = pd.factorize(hits["assay"])
    accounting = {
        "replicates, other labels or concentrations": follow_up.n_results - len(later),
        "of an assay that is not in the collection": len(later) - len(known),
        "of a compound that is not in the collection": len(known) - len(ours),
        "of a compound that was not a primary hit": len(ours) - used,
        "of a primary hit, and used": used,
    }
    _, n_tested = counts(of_assays(library.outcomes, list(followed)), "compound_id")
    return Matched(hits.assign(assay=np.asarray(assay_codes)).drop(columns="compound"), n_tested, accounting)


def _plain(assay: str) -> str:
    """PubChem's assays go by ``AID628`` in one file and by ``628`` in the next."""
    return key(assay).removeprefix("aid")


def _shared_key(library: Collection, follow_up: Screen) -> str:
    # Ids that were made up in reading are row numbers, and would match the wrong compounds.
    if library.has_ids and follow_up.has_ids:
        return "compound_id"
    if "smiles" in library.compounds and "smiles" in follow_up.compounds:
        return "smiles"
    raise InputError("The screen and the follow-up file must both have compound ids, or both have SMILES.")
