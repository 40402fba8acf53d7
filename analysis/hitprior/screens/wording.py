"""Lists and options as messages write them."""

import shlex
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


def merged_facts(each: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """Join what several inputs say under each title, without repeats."""
    titles = dict.fromkeys(title for facts in each for title in facts)
    return {
        title: listed(dict.fromkeys(facts[title] for facts in each if title in facts)) for title in titles
    }


def option(field: str) -> str:
    """Return the command line's name for a field of Layout."""
    return "--" + field.replace("_", "-")


def answer(condition: str, **fields: str | Sequence[str]) -> str:
    """Return a line that gives one answer to a question, as options that can be pasted into a shell."""
    words = []
    for field, value in fields.items():
        # Commas separate a list's items, so a pattern stands in for a comma inside one.
        if text := value if isinstance(value, str) else ",".join(item.replace(",", "*") for item in value):
            words += [option(field), text]
    return f"\n{condition}, add: {shlex.join(words)}"
