"""Tables with one row per compound: wide tables, counts, and structures alone."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hitprior.io import compound_columns, numbers
from hitprior.io.assay_columns import read_assays
from hitprior.io.count_rules import require_valid_counts
from hitprior.io.formats.table import Block
from hitprior.io.labels import THRESHOLD_ADVICE, UNTESTED, Labels, describe_coding
from hitprior.io.layout import Layout
from hitprior.io.roles import Columns
from hitprior.runtime.advice import advice
from hitprior.runtime.text import quote, quoted
from hitprior.screens.screen import Kind, Results, Screen


def read_wide(block: Block, columns: Columns, layout: Layout, decided: dict[str, bool]) -> Screen:
    """Read a block row for row. ``decided`` remembers, from block to block, which columns are assays."""
    compounds = {
        name: pd.Series(cells, dtype="str")
        for name, cells in compound_columns.read_identities(block, columns).items()
    }
    facts = compound_columns.describe_roles(columns, block)
    warnings: list[str] = []
    status = compound_columns.read_status(block, columns)
    results: dict[str, Results] = {}
    kind: Kind
    if "n_active" in columns.roles:
        kind = "counts"
        active, tested, complete = _counts(block, columns, layout)
        compounds |= {"n_active": active, "n_tested": tested}
        status = status.where(complete, "a count is missing")
        facts["Outcomes"] = f"{quote(columns.roles['n_active'])} of {quote(columns.roles['n_tested'])}"
    else:
        assays = [] if columns.needs else read_assays(block, columns, layout, decided, warnings)
        results = {labels.column: _results(labels) for labels in assays}
        kind = "wide" if results else "structures"
        facts["Outcomes"] = describe_coding(layout) if results else "none"
        if columns.needs:
            warnings.append(
                f"{columns.file}: no outcomes were read, because it is unclear which column holds them. "
                "Name it with the option outcome_column."
            )
    free = [name for name in columns.free if name not in results and not decided.get(name)]
    if "concentration" in columns.roles and results:
        stated = numbers.read_concentrations(block, columns.roles, layout).astype(np.float32)
        results = {name: replace(found, concentrations=stated[found.rows]) for name, found in results.items()}
    elif "concentration" in columns.roles:
        free += [column for role, column in columns.roles.items() if role.startswith("concentration")]
        del facts["Concentrations"]
    for column, name in compound_columns.own_columns(columns, free).items():
        if compound_columns.is_row_number(block, column):
            continue
        if (values := compound_columns.read_typed(block, column, name, layout, warnings)) is not None:
            compounds[name] = values
    if kind == "wide":
        # The offset follows from the outcomes; a stored one belongs to other assays.
        compounds.pop("assay_offset", None)
    origins = pd.DataFrame(
        {"source": pd.Series(columns.file, range(len(block)), "category"), "line": block.lines}
    )
    table = pd.DataFrame({**compounds, "status": status.fillna("ok")})
    reason = (columns.needs or _no_outcomes(columns)) if kind == "structures" else ""
    return Screen(kind, table, origins, results, understood=facts, warnings=warnings, why_no_outcomes=reason)


def _counts(block: Block, columns: Columns, layout: Layout) -> tuple[pd.Series, pd.Series, np.ndarray]:
    names = columns.roles["n_active"], columns.roles["n_tested"]
    active, tested = (numbers.read_counts(block, name, layout) for name in names)
    require_valid_counts(active, tested, names, block.at)
    complete = ~np.isnan(active + tested)
    n_active, n_tested = (np.where(complete, values, 0).astype(np.int64) for values in (active, tested))
    return pd.Series(n_active), pd.Series(n_tested), complete


def _results(labels: Labels) -> Results:
    rows = np.flatnonzero(labels.codes != UNTESTED).astype(np.int32)
    return Results(rows, labels.codes[rows])


def _no_outcomes(columns: Columns) -> str:
    among = f" among {quoted(columns.free)}" if columns.free else ""
    return (
        f"no outcomes{among}. A screen needs one column per assay (1 or 0, active or inactive), the columns "
        "assay and outcome, or n_active and n_tested. "
        + advice("Name other labels with {Layout.active} and {Layout.inactive}; for numeric readouts, ")
        + THRESHOLD_ADVICE
    )
