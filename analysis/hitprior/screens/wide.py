"""Tables with one row a compound: wide tables, counts, and structures alone."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hitprior.screens import compound_columns, numbers
from hitprior.screens.columns import Columns, could_be_assay
from hitprior.screens.formats.table import Block
from hitprior.screens.labels import THRESHOLD_ADVICE, UNTESTED, Labels, coding, read_labels
from hitprior.screens.layout import Layout
from hitprior.screens.names import matches
from hitprior.screens.screen import OK, Kind, Results, Screen
from hitprior.screens.wording import quote, quoted
from hitprior_models import InputError

_NO_ASSAY = " If the column is no assay, say so with --exclude."
_GLANCE = 2_000


def read_wide(block: Block, columns: Columns, layout: Layout, decided: dict[str, bool]) -> Screen:
    """Read a block row for row. ``decided`` remembers, from block to block, which columns are assays."""
    compounds = {
        name: pd.Series(cells, dtype="str")
        for name, cells in compound_columns.identities(block, columns).items()
    }
    facts, warnings = compound_columns.understood(columns, block), list[str]()
    status, results = compound_columns.faults(block, columns), dict[str, Results]()
    kind: Kind
    if "n_active" in columns.roles:
        kind, (active, tested, complete) = "counts", _counts(block, columns, layout)
        compounds |= {"n_active": active, "n_tested": tested}
        status = status.where(complete, "a count is missing")
        facts["Outcomes"] = f"{quote(columns.roles['n_active'])} of {quote(columns.roles['n_tested'])}"
    else:
        results = {} if columns.needs else _assays(block, columns, layout, decided, warnings)
        kind = "wide" if results else "structures"
        facts["Outcomes"] = coding(layout) if results else columns.needs or _no_outcomes(columns)
        warnings += [f"{columns.file}: no outcomes were read; {columns.needs}"] if columns.needs else []
    free = [name for name in columns.free if name not in results and not decided.get(name)]
    if "concentration" in columns.roles and results:
        stated = numbers.concentrations(block, columns.roles, layout).astype(np.float32)
        results = {name: replace(found, concentrations=stated[found.rows]) for name, found in results.items()}
    elif "concentration" in columns.roles:
        free += [column for role, column in columns.roles.items() if role.startswith("concentration")]
        del facts["Concentrations"]
    for column, name in compound_columns.own_columns(columns, free).items():
        if compound_columns.is_row_number(block, column):
            continue
        if (values := compound_columns.typed(block, column, name, layout, warnings)) is not None:
            compounds[name] = values
    if kind == "wide":
        # The offset follows from the outcomes; a stored one belongs to other assays.
        compounds.pop("assay_offset", None)
    origins = pd.DataFrame(
        {"source": pd.Series(columns.file, range(len(block)), "category"), "line": block.lines}
    )
    table = pd.DataFrame({**compounds, "status": status.fillna(OK)})
    return Screen(kind, table, origins, results, understood=facts, warnings=warnings)


def _counts(block: Block, columns: Columns, layout: Layout) -> tuple[pd.Series, pd.Series, np.ndarray]:
    names = columns.roles["n_active"], columns.roles["n_tested"]
    active, tested = (numbers.counts(block, name, layout) for name in names)
    if (excess := active > tested).any():
        row = excess.argmax()
        raise InputError(
            f"{block.at(row)}: {names[0]} is {active[row]:.0f} but {names[1]} is {tested[row]:.0f}. "
            "A compound cannot hit more often than it was tested: mend the row."
        )
    complete = ~np.isnan(active + tested)
    n_active, n_tested = (np.where(complete, values, 0).astype(np.int64) for values in (active, tested))
    return pd.Series(n_active), pd.Series(n_tested), complete


def _assays(
    block: Block, columns: Columns, layout: Layout, decided: dict[str, bool], warnings: list[str]
) -> dict[str, Results]:
    results, doubtful = {}, []
    for name in columns.free:
        if layout.assays:
            decided[name] = matches(name, layout.assays) and not matches(name, layout.exclude)
        if name not in decided and (
            not could_be_assay(name, layout) or _plainly_no_assay(block, name, layout)
        ):
            decided[name] = False
        if not decided.get(name, True):
            continue
        labels = read_labels(block, name, layout)
        if (labels.codes == UNTESTED).all():
            continue
        if name not in decided:
            decided[name] = labels.share_known >= (0.5 if layout.active else 1)
            doubtful += [] if decided[name] else [labels]
        if decided[name]:
            codes = labels.checked(layout, _NO_ASSAY)
            rows = np.flatnonzero(codes != UNTESTED).astype(np.int32)
            results[name] = Results(rows, codes[rows])
    flawed = [labels for labels in doubtful if _nearly_an_assay(labels, layout)]
    # Alone in a catalogue, a column of mostly 0 and 1 is a property. Among assays it is one with a bad cell.
    for labels in flawed:
        if results or len(flawed) > 1 or labels.is_numbered_from_one() or labels.has_unknown_words():
            labels.checked(layout, _NO_ASSAY)
    partly = [
        labels.column
        for labels in doubtful
        if labels.share_known >= 0.5 or (layout.active and labels.share_known)
    ]
    if partly and results:
        warnings.append(
            f"{columns.file}: not taken for assays, though some cells look like outcomes: {quoted(partly)}. "
            "Settle it with --assays or --exclude."
        )
    return results


def _plainly_no_assay(block: Block, name: str, layout: Layout) -> bool:
    """Spare the reading of a long column whose first rows are full and hold no outcome."""
    if len(block) <= _GLANCE:
        return False
    glance = read_labels(block.part(0, _GLANCE), name, layout)
    many_values = len(block.part(0, _GLANCE).distinct(name)[0]) > _GLANCE / 10
    return many_values and glance.share_known < 0.1 and not _nearly_an_assay(glance, layout)


def _nearly_an_assay(labels: Labels, layout: Layout) -> bool:
    if layout.has_threshold:
        return labels.share_known > 0.2 or numbers.read(labels.block, labels.column, layout).ambiguous
    if labels.share_known >= 0.75 or labels.is_numbered_from_one():
        return True
    return labels.share_known > 0 and labels.has_unknown_words() and labels.has_few_labels()


def _no_outcomes(columns: Columns) -> str:
    among = f" among {quoted(columns.free)}" if columns.free else ""
    return (
        f"no outcomes{among}. A screen needs one column an assay (1 or 0, active or inactive), the columns "
        "assay and outcome, or n_active and n_tested. Name other labels with --active and --inactive; "
        f"for numeric readouts, {THRESHOLD_ADVICE}."
    )
