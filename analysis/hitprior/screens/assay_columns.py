"""Decide which columns of a wide table are assays, and ask where a guess would change the counts."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from hitprior.screens import numbers
from hitprior.screens.columns import Columns, compounds_repeat, could_be_assay
from hitprior.screens.formats.table import Block
from hitprior.screens.labels import FLAG_LABELS, OTHER, UNTESTED, Labels, check_labels, read_labels
from hitprior.screens.layout import Layout
from hitprior.screens.names import READOUTS, RELATIONS, USUAL, key, matches
from hitprior.screens.wording import answer, listed, quote, quoted
from hitprior_models import InputError

_FIRST_ROWS = 2_000
# In fewer rows than this, an assay may well be mostly positive.
_ENOUGH_ROWS = 10
_RARE_HITS = 0.2


def read_assays(
    block: Block, columns: Columns, layout: Layout, decided: dict[str, bool], warnings: list[str]
) -> list[Labels]:
    """Return the assays. ``decided`` remembers, from block to block, which columns they are."""
    assays, others = [], []
    new = {name for name in columns.free if name not in decided}
    for name in columns.free:
        if layout.assays or layout.has_threshold:
            decided.setdefault(name, matches(name, layout.assays) and not matches(name, layout.exclude))
        elif name in new and (not could_be_assay(name, layout) or _has_many_values(block, name)):
            decided[name] = False
        if decided.get(name, True) and ((labels := read_labels(block, name, layout)).codes != UNTESTED).any():
            if decided.setdefault(name, labels.share_known >= (0.5 if layout.active else 1)):
                assays.append(labels)
            else:
                others.append(labels)
    flawed = [labels for labels in others if _has_stray_cells(labels)]
    # Alone in a catalogue, a column of mostly 0 and 1 is a property. Among assays it is one with a bad cell.
    if not assays and len(flawed) == 1 and not (flawed[0].is_numbered_from_one() or _has_words(flawed[0])):
        flawed = []
    check_labels([*assays, *flawed], layout, wide=True)
    if assays and new and not layout.assays:
        unsettled = {name for name in new if not matches(name, layout.include)}
        _ask_about_unlike(block, columns, layout, assays, unsettled)
        if partly := [
            labels.column for labels in others if labels.share_known >= (0.01 if layout.active else 0.5)
        ]:
            warnings.append(
                f"{columns.file}: not taken for assays, though some cells look like outcomes: "
                f"{quoted(partly)}. Settle it with --assays or --exclude."
            )
    return assays


def _has_many_values(block: Block, name: str) -> bool:
    """Spare the reading of a long column whose first rows are nearly all different."""
    first = replace(block, cells=pa.table({name: block.cells[name][:_FIRST_ROWS]}))
    return len(first.distinct(name)[0]) > _FIRST_ROWS / 2


def _has_stray_cells(labels: Labels) -> bool:
    if labels.is_numbered_from_one():
        return True
    if labels.is_count() or not (labels.codes < OTHER).any():
        return False
    few_labels = len(labels.cells) <= 8 and _style(labels) != "yes and no"
    return labels.share_known >= 0.75 or ((labels.share_known >= 0.5 or few_labels) and _has_words(labels))


def _has_words(labels: Labels) -> bool:
    return any(
        not re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", cell, re.IGNORECASE) for cell in labels.unknown()
    )


def _ask_about_unlike(
    block: Block, columns: Columns, layout: Layout, assays: Sequence[Labels], unsettled: set[str]
) -> None:
    """Raise for columns of outcomes that may as well be flags, or the outcomes of a long table."""
    styles = {labels.column: _style(labels) for labels in assays}
    generic = [name for name in columns.usual_outcomes() if name in styles]
    is_lone = len(assays) == 1
    if is_lone and compounds_repeat(block, columns, 1.5):
        doubts = dict.fromkeys(styles, "is the only column of outcomes, and compounds repeat")
    else:
        doubts = dict.fromkeys(generic, "is named like the outcomes of a long table")
    sizes = Counter(styles.values())
    common = max(sizes, key=lambda style: (sizes[style], style in ("0 and 1", "words")))
    rates = {labels.column: _hit_rate(labels) for labels in assays}
    complete = {labels.column for labels in assays if _is_complete(labels)}
    positive = {name for name in complete if rates[name] > 0.5}
    rest = [rate for name, rate in rates.items() if name not in positive]
    may_be_flags = len(assays) <= 2 and common in FLAG_LABELS
    hits_are_rare = np.median(rest) < _RARE_HITS if rest else may_be_flags
    properties = [name for name in columns.free if name not in styles]
    outnumbered = may_be_flags and len(_numeric(block.part(0, _FIRST_ROWS), properties, layout)) > len(assays)
    for name, style in styles.items():
        if style != common:
            doubts[name] = f"holds {style}, where the other assays hold {common}"
        elif name in positive and hits_are_rare:
            doubts[name] = f"is complete and {rates[name]:.0%} positive, which is unlike a screen"
        elif (outnumbered and name in complete) or (is_lone and may_be_flags and style != "0 and 1"):
            doubts.setdefault(name, f"holds {style}, and may be a property")
    if names := [name for name in doubts if name in unsettled]:
        outcome = next((name for name in names if name in generic or is_lone), None)
        raise InputError(
            f"{columns.file}: {listed(f'{quote(name)} {doubts[name]}' for name in names)}. Say how to read "
            f"{'it' if len(names) == 1 else 'them'}."
            + (_long_reading(block, columns, outcome) if outcome else "")
            + answer("As a property of the compounds", exclude=names)
            + answer("As an assay", include=names)
        )


def _style(labels: Labels) -> str:
    if labels.is_count():
        return "counts"
    return next((style for style, words in FLAG_LABELS.items() if labels.cells & words.keys()), "words")


def _hit_rate(labels: Labels) -> float:
    return float(np.count_nonzero(np.abs(labels.codes) == 1) / max(np.count_nonzero(labels.codes < OTHER), 1))


def _is_complete(labels: Labels) -> bool:
    return len(labels.codes) >= _ENOUGH_ROWS and bool((labels.codes < OTHER).mean() >= 0.95)


def _numeric(block: Block, names: Sequence[str], layout: Layout) -> dict[str, np.ndarray]:
    """Return the distinct numbers in each column that could be an assay and is mostly readouts."""
    found, any_threshold = {}, Layout(active_above=0, decimal=layout.decimal or ".", discard=layout.discard)
    for name in names:
        if could_be_assay(name, layout):
            # A number whose decimal mark is in doubt still counts.
            for guess in (replace(any_threshold, decimal=layout.decimal), any_threshold):
                if read_labels(block, name, guess).share_known >= 0.5:
                    values = numbers.readouts(block, numbers.folded(block.distinct(name)[0]), guess).values
                    found[name] = values[np.isfinite(values)]
                    break
    return found


def require_named_assays(tables: Sequence[tuple[Block, Columns]], layout: Layout) -> None:
    """Refuse to choose among the numeric columns of wide tables that are read by a threshold."""
    if not layout.has_threshold or layout.assays:
        return
    ranges: dict[str, list[float]] = {}
    long_reading = ""
    for block, columns in tables:
        found = {} if "n_active" in columns.roles else _numeric(block, columns.free, layout)
        for name, values in found.items():
            ranges.setdefault(name, []).extend([values.min(), values.max()])
        if found and not long_reading:
            usual = [name for name in columns.usual_outcomes() if name in found]
            long_reading = _long_reading(
                block, columns, usual[0] if usual else max(found, key=lambda name: len(found[name]))
            )
    if not ranges:
        return
    shown = listed((f"{quote(name)} ({min(ends):g} to {max(ends):g})" for name, ends in ranges.items()), 40)
    free = dict.fromkeys(name for _, columns in tables for name in columns.free)
    message = (
        f"{listed(columns.file for _, columns in tables)}: with a threshold, name the assays with --assays, "
        f"in which * matches any text. The numeric columns are {shown}.{long_reading}"
    )
    stem = Counter(re.split(r"(?<=.)[\d\W_]", name)[0] for name in ranges).most_common(1)[0][0]
    family = [name for name in free if matches(name, [f"{stem}*"])]
    if len(ranges) / 2 < len(family) < len(ranges) and ranges.keys() >= set(family):
        message += answer(f"If the assays are {quoted(family)}", assays=f"{stem}*")
    rest = [name for name in free if name not in ranges]
    every = (
        {"assays": list(ranges)} if len(ranges) <= max(len(rest), 12) else {"assays": ["*"], "exclude": rest}
    )
    raise InputError(message + answer("If every one of them is an assay", **every))


def _long_reading(block: Block, columns: Columns, outcome: str) -> str:
    """Offer to read one result per row, with the column that best tells a compound's rows apart."""
    if compounds_repeat(block, columns):
        first = block.part(0, 10 * _FIRST_ROWS)
        compounds = first.distinct(columns.compound)[1].astype(np.int64)
        merits = {}
        for name in columns.free:
            cells, rows = first.distinct(name)
            n_pairs = len(np.unique(compounds * len(cells) + rows))
            is_label = not cells.null_count and len(cells) < len(first) and key(name) not in RELATIONS
            if name != outcome and is_label and n_pairs > compounds.max() + 1:
                merits[name] = (bool(re.search("(?i)assay|target|tgt", name)), n_pairs, -len(cells))
        if merits:
            assay = max(merits, key=merits.__getitem__)
            return answer("If each row is one result", assay_column=assay, outcome_column=outcome)
    if key(outcome) in (*USUAL["outcome"], *READOUTS) and not compounds_repeat(block, columns, 1.5):
        return answer("If each file is one assay", outcome_column=outcome)
    return ""
