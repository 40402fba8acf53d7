"""Quotations and lists as messages write them."""

from collections.abc import Iterable, Mapping, Sequence

_LONGEST_QUOTE = 60


def quote(value: object) -> str:
    """Return a user's text in quotation marks, cut short if it is long."""
    text = str(value)
    return f'"{text}"' if len(text) <= _LONGEST_QUOTE else f'"{text[:_LONGEST_QUOTE]}…"'


def listed(items: Iterable[str], most: int = 12) -> str:
    """Join items with commas. A long list keeps both its ends, where the odd one out tends to be."""
    items = list(items)
    if len(items) > most:
        items = [*items[: most // 2], f"… {len(items) - most:,} more …", *items[-most // 2 :]]
    return ", ".join(items)


def quoted(values: Iterable[object], most: int = 12) -> str:
    """Join users' texts, each in quotation marks."""
    return listed(map(quote, values), most)


def tallied(counts: Mapping[str, int]) -> str:
    """Join each reason with its count, leaving out those of 0."""
    return "; ".join(f"{reason}: {count:,}" for reason, count in counts.items() if count)


def merged_facts(each: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """Join what several inputs say under each title, without repeats."""
    titles = dict.fromkeys(title for facts in each for title in facts)
    return {
        title: listed(dict.fromkeys(facts[title] for facts in each if title in facts)) for title in titles
    }


def phrase(items: Iterable[str], last: str = "and") -> str:
    """Join items as ``a, b and c``."""
    *rest, final = list(items) or [""]
    return f"{', '.join(rest)} {last} {final}" if rest else final
