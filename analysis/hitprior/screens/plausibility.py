"""Stop, or warn, where a screen was read without fault but can hardly mean what it says."""

from collections import Counter
from collections.abc import Sequence

from hitprior.screens.layout import Layout
from hitprior.screens.names import READOUTS, USUAL, is_flag, key, matches
from hitprior.screens.screen import Screen
from hitprior.screens.wording import quote, quoted
from hitprior_models import InputError

# Fewer results than this may well all be of one kind.
_ENOUGH = 10


def doubts(screen: Screen, parts: Sequence[Screen], layout: Layout) -> list[str]:
    """Return warnings about the merged screen, or raise if it is almost surely misread."""
    return [
        *_about_shape(screen, parts, layout),
        *_about_labels(screen, layout),
        *_about_names(screen, layout),
    ]


def _about_names(screen: Screen, layout: Layout) -> list[str]:
    warnings = []
    spellings = Counter(name.casefold() for name in screen.results)
    if alike := [name for name in screen.assays if spellings[name.casefold()] > 1]:
        warnings.append(f"The assays {quoted(alike)} differ only in case, and count as separate assays.")
    if screen.kind == "wide" and not layout.assays:
        numeric = screen.compounds.select_dtypes("number")
        binary = [
            name for name in numeric if name.isupper() and set(numeric[name].dropna().unique()) == {0, 1}
        ]
        if unsure := [name for name in binary if not (is_flag(name) or matches(name, layout.exclude))]:
            warnings.append(
                f"{quoted(unsure)}: only 0 and 1, but named like a property, so not taken for an assay. "
                "Settle it with --assays or --exclude."
            )
    return warnings


def _about_shape(screen: Screen, parts: Sequence[Screen], layout: Layout) -> list[str]:
    file = screen.sources[0].name
    if screen.kind == "long" and len(screen.results) > 1 and screen.n_results == len(screen.compounds):
        return ["No compound has two results. If the ids only number the rows, name others with --id-column."]
    if screen.kind != "wide" or layout.assays or not screen.merged_rows:
        return []
    shared = [name for name, n in Counter(name for part in parts for name in part.results).items() if n > 1]
    if generic := [name for name in shared if key(name) in (*USUAL["outcome"], *READOUTS)]:
        raise InputError(
            f"{file} and other files have a column {quote(generic[0])}. If each file is one assay, name that "
            "column with --outcome-column; if the files hold replicates, name the assays with --assays."
        )
    if len(screen.results) == 1 and screen.merged_rows >= len(screen.compounds) / 2:
        raise InputError(
            f"{file}: compounds repeat, and {quote(screen.assays[0])} is the only column of outcomes. If a "
            "row is one result, name that column with --outcome-column and the assays' with --assay-column."
        )
    if shared:
        return [f"Several files have the assays {quoted(shared)}. A compound's results there are replicates."]
    return []


def _about_labels(screen: Screen, layout: Layout) -> list[str]:
    if not screen.results or screen.n_results < _ENOUGH:
        return []
    if not screen.n_hits:
        return ["No result is active. Check the labels or the threshold."]
    negative = sum(int((results.labels == -1).sum()) for results in screen.results.values())
    signed = bool(negative) and not layout.has_threshold
    if any((results.labels == 0).any() for results in screen.results.values()):
        if signed and negative > screen.n_results / 4:
            return [
                f"{negative:,} results are -1, and count as hits. If -1 means untested, give --active 1 "
                "--inactive 0."
            ]
        return []
    if signed:
        raise InputError(
            f"{screen.sources[0].name}: the outcomes are 1 and -1 with no 0, so every result would be a hit. "
            "If -1 means inactive, give --active 1 --inactive -1."
        )
    return ["No result is inactive. An empty cell means untested, so write 0 where a compound was inactive."]
