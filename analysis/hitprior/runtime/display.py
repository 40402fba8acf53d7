"""Short text and HTML displays of results, with any warning first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import ClassVar, Self

import pandas as pd

_MOST_ROWS, _MOST_SECTION_ROWS = 20, 60
_SHORT = "{:.4g}".format


@dataclass(frozen=True)
class Summary:
    """What a result says of itself. All of it is plain text. ``sections`` are further tables, by title."""

    title: str
    facts: Mapping[str, str] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    table: pd.DataFrame | None = None
    sections: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    def text(self) -> str:
        """Return the display for a terminal."""
        lines = [f"Warning: {warning}" for warning in self.warnings]
        lines += [self.title, *(f"  {name}: {value}" for name, value in self.facts.items())]
        if self.table is not None:
            lines.append(self.table.to_string(max_rows=_MOST_ROWS))
        for title, table in self.sections.items():
            lines += ["", title, table.to_string(max_rows=_MOST_SECTION_ROWS, float_format=_SHORT)]
        return "\n".join(lines)

    def html(self) -> str:
        """Return the display for a notebook."""
        parts = [f"<p><strong>Warning:</strong> {escape(warning)}</p>" for warning in self.warnings]
        facts = "".join(f"<li>{escape(name)}: {escape(value)}</li>" for name, value in self.facts.items())
        parts.append(f"<p><strong>{escape(self.title)}</strong></p><ul>{facts}</ul>")
        if self.table is not None:
            parts.append(self.table.to_html(max_rows=_MOST_ROWS, border=0))
        for title, table in self.sections.items():
            rows = table.to_html(max_rows=_MOST_SECTION_ROWS, border=0, float_format=_SHORT)
            parts.append(f"<p><strong>{escape(title)}</strong></p>{rows}")
        return _without_maths("".join(parts))


class Summarised:
    """A result that displays as its ``_summary``. Declare dataclasses with ``repr=False``."""

    def _summary(self) -> Summary:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._summary().text()

    def _repr_html_(self) -> str:
        return self._summary().html()


class AnnotatedTable(pd.DataFrame):
    """A DataFrame with facts and warnings. They are kept in ``attrs``, which slices inherit."""

    title: ClassVar[str]

    @classmethod
    def of(cls, table: pd.DataFrame, facts: Mapping[str, str], warnings: Sequence[str]) -> Self:
        """Return the table with these facts and warnings."""
        annotated = cls(table)
        annotated.attrs = {"facts": dict(facts), "warnings": list(warnings)}
        return annotated

    @property
    def warnings(self) -> list[str]:
        """What a reader should know before using the rows."""
        return self.attrs.get("warnings", [])

    def heading(self) -> Summary:
        """Return what is displayed above the rows."""
        return Summary(self.title, self.attrs.get("facts", {}), self.warnings)

    def __repr__(self) -> str:
        return f"{self.heading().text()}\n{super().__repr__()}"

    def _repr_html_(self) -> str:
        return self.heading().html() + _without_maths(super()._repr_html_() or "")


def _without_maths(html: str) -> str:
    # The classes keep MathJax from typesetting a name such as $x_1$.
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
