"""Tables with one row a compound: wide tables, counts, and structures alone."""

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
# Unless the first rows hold this share of outcomes, a column is not read any further.
_GLANCE, _WORTH_READING = 2_000, 0.2


def read_wide(block: Block, columns: Columns, layout: Layout, decided: dict[str, bool]) -> Screen:
    """Read a block row for row. ``decided`` remembers, from block to block, which columns are assays."""
    compounds = {
        name: pd.Series(cells, dtype="str")
        for name, cells in compound_columns.identities(block, columns).items()
    }
    facts, warnings = compound_columns.understood(columns, block), list[str]()
    status, results = compound_columns.faults(block), dict[str, Results]()
    kind: Kind
    if "n_active" in columns.roles:
        kind, (active, tested, complete) = "counts", _counts(block, columns, layout)
        compounds |= {"n_active": active, "n_tested": tested}
        status = status.where(complete, "a count is missing")
        facts["Outcomes"] = f"{quote(columns.roles['n_active'])} of {quote(columns.roles['n_tested'])}"
    else:
        results = {} if columns.needs else _assays(block, columns, layout, decided)
        kind = "wide" if results else "structures"
        facts["Outcomes"] = coding(layout) if results else columns.needs or _no_outcomes(columns)
        warnings += [f"{columns.file}: {columns.needs}"] if columns.needs else []
    free = [name for name in columns.free if name not in results]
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


def _assays(block: Block, columns: Columns, layout: Layout, decided: dict[str, bool]) -> dict[str, Results]:
    results, doubtful = {}, []
    for name in columns.free:
        if layout.assays:
            decided[name] = matches(name, layout.assays) and not matches(name, layout.exclude)
        if not decided.get(name, could_be_assay(name, layout)):
            continue
        if name not in decided and len(block) > _GLANCE:
            glance = read_labels(block.part(0, _GLANCE), name, layout)
            if glance.share_known < _WORTH_READING and (glance.codes != UNTESTED).sum() > _GLANCE / 2:
                decided[name] = False
                continue
        labels = read_labels(block, name, layout)
        if (labels.codes == UNTESTED).all():
            continue
        if name not in decided:
            decided[name] = labels.share_known >= (0.5 if layout.active else 1)
            doubtful += [labels] if not decided[name] and _nearly_an_assay(labels, layout) else []
        if decided[name]:
            codes = labels.checked(layout, _NO_ASSAY)
            rows = np.flatnonzero(codes != UNTESTED).astype(np.int32)
            results[name] = Results(rows, codes[rows])
    # Alone in a catalogue, a column of mostly 0 and 1 is a property. Among assays it is one with a bad cell.
    for labels in doubtful:
        if results or len(doubtful) > 1 or labels.is_numbered_from_one() or labels.has_unknown_words():
            labels.checked(layout, _NO_ASSAY)
    return results


def _nearly_an_assay(labels: Labels, layout: Layout) -> bool:
    if layout.has_threshold:
        return labels.share_known > 0 or numbers.read(labels.block, labels.column, layout).ambiguous
    if labels.share_known >= 0.75 or labels.is_numbered_from_one():
        return True
    return labels.share_known >= _WORTH_READING and labels.has_unknown_words()


def _no_outcomes(columns: Columns) -> str:
    among = f" among {quoted(columns.free)}" if columns.free else ""
    return (
        f"no outcomes{among}. A screen needs one column an assay (1 or 0, active or inactive), the columns "
        "assay and outcome, or n_active and n_tested. Name other labels with --active and --inactive; "
        f"for numeric readouts, {THRESHOLD_ADVICE}."
    )
