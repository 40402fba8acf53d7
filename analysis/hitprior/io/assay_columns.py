"""Decide which columns of a wide table are assays, and ask where a guess would change the counts."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from hitprior.io import numbers
from hitprior.io.column_names import READOUTS, RELATIONS, USUAL, key, matches
from hitprior.io.formats.table import Block
from hitprior.io.labels import FLAG_LABELS, OTHER, UNTESTED, Labels, check_labels, read_labels
from hitprior.io.layout import Layout
from hitprior.io.roles import Columns, compounds_repeat, could_be_assay
from hitprior.runtime.advice import advice, answer
from hitprior.runtime.text import listed, quote, quoted
from hitprior_models import InputError

_FIRST_ROWS = 2_000
# In fewer rows than this, an assay may well be mostly positive.
_ENOUGH_ROWS = 10
_COMPLETE = 0.95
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
    # Among assays, a column of mostly 0 and 1 has a bad cell. In a catalogue it is a property.
    if flawed and not assays and not any(map(_has_words, flawed)):
        is_lone = len(flawed) == 1 and not flawed[0].is_numbered_from_one()
        flawed = [] if is_lone or _are_outnumbered(flawed, columns, layout) else flawed
    check_labels([*assays, *flawed], layout, wide=True)
    if assays and new and not layout.assays:
        _ask_about_unlike(assays, columns, layout, new)
        least = 0 if layout.active else 0.5
        if partly := [labels.column for labels in others if labels.share_known > least]:
            warnings.append(
                f"{columns.file}: not taken for assays, though some cells look like outcomes: "
                f"{quoted(partly)}. Decide with the option assays or exclude."
            )
    return assays


def _has_many_values(block: Block, name: str) -> bool:
    """Avoid reading all of a long column whose first rows are nearly all different."""
    first = replace(block, cells=pa.table({name: block.cells[name][:_FIRST_ROWS]}))
    return len(first.distinct(name)[0]) > _FIRST_ROWS / 2


def _has_stray_cells(labels: Labels) -> bool:
    if labels.is_numbered_from_one():
        return True
    if not (labels.codes < OTHER).any():
        return False
    few_labels = len(labels.cells) <= 8 and _style(labels) != "yes and no"
    return labels.share_known >= 0.75 or ((labels.share_known >= 0.5 or few_labels) and _has_words(labels))


def _has_words(labels: Labels) -> bool:
    return any(
        not re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", cell, re.IGNORECASE) for cell in labels.unknown()
    )


def _ask_about_unlike(assays: Sequence[Labels], columns: Columns, layout: Layout, new: set[str]) -> None:
    """Raise for columns of outcomes that may as well be flags, or the outcomes of a long table."""
    block = assays[0].block
    doubts = _unlike(assays, columns, layout)
    outcomes = [name for name in columns.usual_outcomes() if any(name == labels.column for labels in assays)]
    doubts |= dict.fromkeys(outcomes, "is named like the outcomes of a long table")
    if len(assays) == 1 and compounds_repeat(block, columns, 1.5):
        outcomes = [assays[0].column]
        doubts[outcomes[0]] = "is the only column of outcomes, and compounds repeat"
    if names := [name for name in doubts if name in new and not matches(name, layout.include)]:
        raise InputError(
            f"{columns.file}: {listed(f'{quote(name)} {doubts[name]}' for name in names)}. Say how to read "
            f"{'it' if len(names) == 1 else 'them'}."
            + (_long_reading(block, columns, outcomes[0]) if outcomes and outcomes[0] in names else "")
            + answer("As a property of the compounds", exclude=names)
            + answer("As an assay", include=names)
        )


def _unlike(assays: Sequence[Labels], columns: Columns, layout: Layout) -> dict[str, str]:
    """Return the columns that are unlike the other assays or unlike a screen, each with the reason."""
    styles = Counter(map(_style, assays))
    common = max(styles, key=lambda style: (styles[style], style in ("0 and 1", "words")))
    rates = {labels: _hit_rate(labels) for labels in assays}
    complete = {labels for labels in assays if (labels.codes < OTHER).mean() >= _COMPLETE}
    positive = {labels for labels in complete if rates[labels] > 0.5 and len(labels.codes) >= _ENOUGH_ROWS}
    # One or two columns have no others to be compared with, so they may be a catalogue's flags.
    may_be_flags = len(assays) <= 2 and common in FLAG_LABELS
    rest = [rates[labels] for labels in assays if labels not in positive]
    hits_are_rare = np.median(rest) < _RARE_HITS if rest else may_be_flags
    among_properties = may_be_flags and _are_outnumbered(assays, columns, layout)
    lone_flag = may_be_flags and len(assays) == 1 and common != "0 and 1"
    doubts = {}
    for labels in assays:
        if (style := _style(labels)) != common:
            doubts[labels.column] = f"holds {style}, where the other assays hold {common}"
        elif labels in positive and hits_are_rare:
            doubts[labels.column] = (
                f"is complete and {rates[labels]:.0%} positive, where hits are usually rare"
            )
        elif lone_flag or (among_properties and labels in complete):
            doubts[labels.column] = f"holds {style}, and may be a property"
    return doubts


def _style(labels: Labels) -> str:
    if labels.is_count():
        return "counts"
    return next((style for style, words in FLAG_LABELS.items() if labels.cells & words.keys()), "words")


def _hit_rate(labels: Labels) -> float:
    outcomes = labels.codes[labels.codes < OTHER]
    return float((outcomes != 0).mean()) if len(outcomes) else 0.0


def _are_outnumbered(found: Sequence[Labels], columns: Columns, layout: Layout) -> bool:
    """Say whether the table has more other numeric columns than these, as a table of properties does."""
    others = {*columns.free} - {labels.column for labels in found}
    return len(_numeric(found[0].block.part(0, _FIRST_ROWS), others, layout)) > len(found)


def _numeric(block: Block, names: Iterable[str], layout: Layout) -> dict[str, np.ndarray]:
    """Return the distinct numbers of each column that could be an assay and holds readouts."""
    found = {}
    # A number whose decimal mark is in doubt still counts.
    guesses = [Layout(active_above=0, decimal=mark) for mark in (layout.decimal, ".")]
    for name in names:
        for guess in guesses if could_be_assay(name, layout) else []:
            if read_labels(block, name, guess).share_known > 0.2:
                values = numbers.parse_readouts(
                    block, numbers.normalise_text(block.distinct(name)[0]), guess
                ).values
                found[name] = values[np.isfinite(values)]
                break
    return found


def require_named_assays(tables: Sequence[tuple[Block, Columns]], layout: Layout) -> None:
    """Refuse to choose among the numeric columns of wide tables that are read by a threshold."""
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
        f"{listed((columns.file for _, columns in tables))}"
        + advice(
            ": with a threshold, name the assays with {Layout.assays}, in which * matches any text. The "
            "numeric columns are "
        )
        + f"{shown}."
        + long_reading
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
        preferences = {}
        for name in columns.free:
            cells, rows = first.distinct(name)
            n_pairs = len(np.unique(compounds * len(cells) + rows))
            is_label = not cells.null_count and len(cells) < len(first) and key(name) not in RELATIONS
            if name != outcome and is_label and n_pairs > compounds.max() + 1:
                preferences[name] = (bool(re.search("(?i)assay|target|tgt", name)), n_pairs, -len(cells))
        if preferences:
            assay = max(preferences, key=preferences.__getitem__)
            return answer("If each row is one result", assay_column=assay, outcome_column=outcome)
    if key(outcome) in (*USUAL["outcome"], *READOUTS) and not compounds_repeat(block, columns, 1.5):
        return answer("If each file is one assay", outcome_column=outcome)
    return ""
