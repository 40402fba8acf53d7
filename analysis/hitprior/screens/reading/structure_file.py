"""Take structures, and any other columns, from a second file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from hitprior.io.column_names import matches
from hitprior.io.formats import open_table
from hitprior.io.layout import Layout
from hitprior.io.paths import checksum_files, find_files
from hitprior.io.roles import SHARED_WITH_STRUCTURES, find_columns
from hitprior.runtime.advice import advice
from hitprior.runtime.text import quote, quoted
from hitprior.screens.reading.merging import CONFLICT, stack_screens
from hitprior.screens.reading.variants import compare_structures
from hitprior.screens.reading.wide import read_wide
from hitprior.screens.screen import Screen
from hitprior_models import InputError


@dataclass(frozen=True, eq=False)
class Structures:
    """A file of structures with one row per id, and the names that its columns have in the file."""

    screen: Screen
    columns: list[str]


def read_structures(layout: Layout, properties: Sequence[str]) -> Structures | None:
    """Read the layout's file of structures, if it names one."""
    if layout.structures is None:
        return None
    files = find_files(layout.structures)
    parts = []
    names = []
    for file in files:
        table = open_table(file, replace(layout, sheet=None))
        (block,) = table.blocks()
        names += table.columns
        named = {field: getattr(layout, field) for field in SHARED_WITH_STRUCTURES}
        present = {
            field: name
            for field, name in named.items()
            if any(matches(c, [name or ""]) for c in table.columns)
        }
        own = Layout(decimal=layout.decimal, categories=layout.categories, **present)
        columns = find_columns(block, own, properties, outcomes=False)
        if "id" not in columns.roles:
            raise InputError(
                f"{table.name}: no column of compound ids among {quoted(columns.free)}. "
                + advice("Name it with {Layout.id_column}, or add a header line if there is none.")
            )
        parts.append(read_wide(block, columns, own, dict.fromkeys(columns.free, False)))
    screen = stack_screens(parts)
    compounds = screen.compounds.dropna(subset="compound_id")
    if "smiles" in compounds:
        compounds["smiles"], variants = compare_structures(compounds["compound_id"], compounds["smiles"])
        compounds.loc[variants.index, "status"] = CONFLICT
        compounds = compounds.sort_values("smiles", key=pd.Series.isna, kind="stable")
    compounds = compounds.drop_duplicates("compound_id")
    return Structures(replace(screen, compounds=compounds, sources=checksum_files(files)), names)


def with_structures(screen: Screen, structures: Screen) -> Screen:
    """Fill in what the screen lacks from the row of the same id."""
    file = structures.files
    if not screen.has_ids:
        raise InputError(
            f"{screen.sources[0].name}: no column of ids to look up in {file}. "
            + advice("Name it with {Layout.id_column}.")
        )
    compounds = screen.compounds.copy()
    known = structures.compounds.set_index("compound_id")
    found = compounds["compound_id"].isin(known.index)
    if not found.any() and screen.sources[0].sha256 is not None:
        raise InputError(
            f"{file}: none of its ids (such as {quote(known.index[0])}) is among the screen's (such as "
            f"{quote(compounds['compound_id'].iloc[0])}). "
            + advice("Name the column that they share with {Layout.id_column}.")
        )
    given = known.reindex(compounds["compound_id"]).reset_index(drop=True)
    if "smiles" in given:
        lacking = compounds["smiles"].isna() if "smiles" in compounds else True
        replaced = lacking & (compounds["status"] == "ok")
        compounds["status"] = compounds["status"].mask(
            replaced, given["status"].fillna(f"its id is not in {file}")
        )
    for name in given.columns.drop("status"):
        if name not in compounds:
            compounds.insert(1 if name == "smiles" else len(compounds.columns), name, given[name])
        elif compounds[name].dtype == given[name].dtype != "category":
            compounds[name] = compounds[name].fillna(given[name])
    facts = dict(screen.understood)
    facts["Structures"] = (
        f"{facts['Structures']}, else from {file}" if "smiles" in screen.compounds else f"from {file}"
    )
    facts["Structures"] += f", which has {found.sum():,} of the {len(found):,} ids"
    if own := structures.understood.get("Your own values"):
        facts.setdefault("Your own values", f"{own} of {file}")
    warnings = [*screen.warnings, *structures.warnings]
    all_sources = (*screen.sources, *structures.sources)
    return replace(screen, compounds=compounds, understood=facts, warnings=warnings, sources=all_sources)
