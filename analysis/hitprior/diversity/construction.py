"""From screens to sets of compounds with their descriptors."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np
import pandas as pd

from hitprior.chemistry.batches import tabulate_structures
from hitprior.chemistry.properties import COLUMNS, property_values
from hitprior.diversity.membership import as_screen, label_sets, split, stack_as_sets
from hitprior.diversity.sets import CompoundSets, known_names, numeric_column, with_specificity
from hitprior.runtime.text import merged_facts
from hitprior.screens.cleaning.replicates import resolve_replicates
from hitprior.screens.outcomes import of_compounds
from hitprior.screens.reading.merging import CONFLICT
from hitprior.screens.screen import NO_ID, Screen
from hitprior_models import InputError

type SetSource = Screen | pd.DataFrame | Mapping[str, Screen | pd.DataFrame]

# For these reasons a row's outcomes are not one compound's. For any other, only its structure is lost.
_NO_PROFILE = (CONFLICT, NO_ID)


def compound_sets(
    data: SetSource,
    column: str = "set",
    *,
    parts: int | None = None,
    only: Sequence[str] = (),
    specificity: tuple[int, int] = (2, 6),
    executor: Executor | None = None,
) -> CompoundSets:
    """Sort compounds into sets and describe their structures, for the other functions of `hp.diversity`.

    Parameters
    ----------
    data
        A screen or a table, with outcomes, counts or structures alone. Or a dict of them, one for each set.
    column
        The column that names each compound's set or, with ``parts``, the property to split by: a numeric
        column of the input or a descriptor such as ``"logp"``, ``"fsp3"`` or ``"molecular_weight"``.
    parts
        Split at the property's quantiles into this many sets of about equal size.
    only
        Keep just these sets, in this order.
    specificity
        The fewest hits of an intermediate and of a promiscuous compound. Hits with fewer are specific.
    executor
        Where to compute descriptors. The default is every local core.

    Examples
    --------
    >>> import hitprior as hp, pandas as pd
    >>> table = pd.DataFrame({"smiles": ["CO", "CCO", "CCCO", "CCCCO"], "kinase": [0, 0, 1, 1]})
    >>> hp.diversity.compound_sets(table, "carbons", parts=2)
    4 compounds in 2 sets
                 n_compounds  n_structures  n_tested  n_hits
    set
    carbons ≤ 2            2             2         2       0
    carbons > 2            2             2         2       2
    """
    if len(specificity) != 2 or not 1 < specificity[0] <= specificity[1]:
        raise InputError(
            "Specificity groups need two numbers of hits, 2 or more and in order, such as 2 and 6; not "
            f"{specificity}."
        )
    if isinstance(data, Mapping):
        named = {name: as_screen(part) for name, part in data.items()}
        screens = list(named.values())
        given = stack_as_sets(named)
        sources = [
            source if source.name == name else replace(source, name=f"{name}: {source.name}")
            for name, screen in named.items()
            for source in screen.sources
        ]
    else:
        screens = [as_screen(data, column)]
        given = resolve_replicates(screens[0])
        sources = list(screens[0].sources)
    if parts is None and not (isinstance(data, Mapping) and column == "set"):
        given = label_sets(given, column)
    compounds = given.compounds
    notes = [warning for screen in screens for warning in screen.warnings]
    notes += [
        f"{reason.capitalize()}, and so not counted: {count:,}." for reason, count in given.unused.items()
    ]
    if parts is None:
        unwanted = ~compounds["set"].isin(
            known_names(only, compounds["set"].cat.categories) or compounds["set"]
        )
    else:
        unwanted = pd.Series(False, compounds.index)
    descriptors, status = _describe(compounds, ~unwanted, notes, executor)
    if parts is not None:
        compounds = compounds.assign(set=split(numeric_column(column, compounds, descriptors), parts))
    names = known_names(only, compounds["set"].cat.categories) or compounds["set"].cat.categories
    reason = pd.Series(pd.NA, compounds.index, dtype="str").case_when(
        [
            (compounds.status.isin(_NO_PROFILE), compounds.status),
            (compounds["set"].isna(), "with no set" if parts is None else f"with no value of {column}"),
            (~compounds["set"].isin(names), "in a set that was not chosen"),
        ]
    )
    rows = np.flatnonzero(reason.isna())
    if not len(rows):
        raise InputError(f"No compound is in a set (most often: {reason.mode().iloc[0]}).")
    kept = compounds.assign(status=status).iloc[rows].reset_index(drop=True)
    kept["set"] = kept["set"].cat.set_categories(names, ordered=False).cat.remove_unused_categories()
    return CompoundSets(
        compounds=with_specificity(kept, specificity),
        features=descriptors.iloc[rows].reset_index(drop=True),
        outcomes=None if given.outcomes is None else of_compounds(given.outcomes, rows),
        left_out=compounds.filter(["compound_id", "smiles"]).assign(reason=reason).dropna(subset="reason"),
        specificity=(specificity[0], specificity[1]),
        split_by=None if parts is None else str(numeric_column(column, compounds, descriptors).name),
        sources=sources,
        understood=merged_facts([screen.understood for screen in screens]),
        notes=notes,
    )


def _describe(
    compounds: pd.DataFrame, wanted: pd.Series, notes: list[str], executor: Executor | None
) -> tuple[pd.DataFrame, pd.Series]:
    """Return the descriptors and each structure's status. The input's own values win, if complete."""
    if "smiles" not in compounds:
        return compounds[[]], pd.Series("no structure", compounds.index)
    table = tabulate_structures(
        property_values,
        compounds.smiles[wanted & (compounds.status == "ok")],
        dict.fromkeys(COLUMNS, "float64"),
        description="Properties",
        executor=executor,
    ).reindex(compounds.index)
    status = table.status.fillna(compounds.status)
    for name, own in compounds.filter(["logp", "fsp3", "heavy_atoms"]).items():
        if own[table.status == "ok"].notna().all():
            table[name] = own.astype(float)
        else:
            notes.append(f"The input's {name} has gaps, so the sets are compared on computed values.")
    return table[list(COLUMNS)], status
