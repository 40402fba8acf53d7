"""What a page is made of. Every string here is plain text, which the template escapes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

type Format = str | Callable[[Any], str]


@dataclass(frozen=True)
class Paragraph:
    """Running text."""

    text: str


@dataclass(frozen=True)
class Note:
    """Text set apart: a caution, or why something is absent."""

    text: str


@dataclass(frozen=True)
class Heading:
    """A heading inside a section."""

    text: str


@dataclass(frozen=True)
class Bullets:
    """A list of sentences."""

    items: Sequence[str]


@dataclass(frozen=True)
class Facts:
    """Names and values, in two columns."""

    values: Mapping[str, object]


@dataclass(frozen=True)
class Picture:
    """A figure, also saved as ``figures/<name>.png``. The caption says how to read it."""

    name: str
    figure: Figure
    caption: str


@dataclass(frozen=True)
class Interval:
    """The columns of an estimate and its bounds, drawn as one bar in the estimate's place."""

    estimate: str
    lower: str
    upper: str


@dataclass(frozen=True)
class Table:
    """A table, also saved whole and unrounded as ``tables/<name>.csv``. Its index is not used.

    ``columns`` maps the columns to show to their headings; by default all show, under their names as words.
    ``formats`` maps a column to a format specification, such as ``".1%"``, or to a function.
    ``drawing`` names a column of SVG documents, which the CSV leaves out.
    ``strong`` holds the (row position, column) of each cell to set in bold.
    A ``folded`` table opens on a click. The first ``most_rows`` rows show, and the others on request.
    """

    name: str
    frame: pd.DataFrame
    caption: str
    columns: Mapping[str, str] | None = None
    formats: Mapping[str, Format] = field(default_factory=dict)
    drawing: str | None = None
    interval: Interval | None = None
    strong: Sequence[tuple[int, str]] = ()
    folded: bool = False
    most_rows: int = 100


@dataclass(frozen=True)
class Finder:
    """A search among the rows of a ranking. ``text`` says which they are."""

    ranking: pd.DataFrame
    text: str


@dataclass(frozen=True)
class Folded:
    """Blocks that open on a click."""

    title: str
    blocks: Sequence["Block"]


type Block = Paragraph | Note | Heading | Bullets | Facts | Picture | Table | Finder | Folded


@dataclass(frozen=True)
class Section:
    """A titled run of blocks. Its ``warnings`` and ``findings`` go to the top of the page."""

    title: str
    blocks: Sequence[Block]
    findings: Sequence[str] = ()
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Page:
    """A whole report. ``headline`` maps a few labels to the figures shown large under the title.

    ``lead`` is drawn beside the findings. ``appendix`` is a second part, with findings of its own. A page
    that ``is_wide`` has no list of contents.
    """

    title: str
    subtitle: str
    sections: Sequence[Section]
    headline: Mapping[str, str] = field(default_factory=dict)
    lead: Picture | None = None
    appendix: Sequence[Section] = ()
    is_wide: bool = False

    @property
    def blocks(self) -> list[Block]:
        """Every block, those inside a fold included."""
        outer = [block for section in (*self.sections, *self.appendix) for block in section.blocks]
        inner = [block for fold in outer if isinstance(fold, Folded) for block in fold.blocks]
        return [*([self.lead] if self.lead else []), *outer, *inner]

    @property
    def findings(self) -> list[str]:
        """Every section's findings, in order."""
        return [finding for section in (*self.sections, *self.appendix) for finding in section.findings]

    @property
    def warnings(self) -> list[str]:
        """Every section's warnings, each once."""
        return list(
            dict.fromkeys(
                warning for section in (*self.sections, *self.appendix) for warning in section.warnings
            )
        )
