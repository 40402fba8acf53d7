"""Turn a page into one HTML file, with its tables and figures as files beside it."""

import gzip
import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from hitprior.io.csv_writer import spreadsheet_safe, write_csv
from hitprior.plot.style import png
from hitprior.report.page.blocks import Finder, Format, Page, Picture, Table
from hitprior.report.page.glossary import Glossary, heading_of

# The most rows of a table that the page holds: the first of these that keeps it within its size.
_MOST_ROWS = (10_000, 2_000, 300, 100)
_MOST_BYTES = 10_000_000
_SHORT_CELL, _LONGEST_CELL = 20, 300
_DOTS_PER_INCH = 150
_SEARCHED = [
    "compound_id",
    "smiles",
    "n_active",
    "n_tested",
    "hit_rate",
    "lower",
    "upper",
    "hit_assays",
    "status",
]
_SVG_CLUTTER = re.compile(
    r" class='[^']*'|;?(fill-rule|stroke-linecap|stroke-linejoin|stroke-opacity):[\w.]+|<\?xml.*?>"
)


@dataclass(frozen=True)
class _Cell:
    text: str
    number: float | None = None
    strong: bool = False
    image: str | None = None
    # The lower bound, estimate and upper bound, in per cent of the bar's width.
    bar: tuple[float, ...] | None = None


def render(page: Page, folder: Path) -> None:
    """Write ``report.html``, ``figures/`` and ``tables/`` into an empty folder."""
    (folder / "figures").mkdir()
    (folder / "tables").mkdir()
    images = {}
    for block in page.blocks:
        if isinstance(block, Picture):
            images[block.name] = png(block.figure, _DOTS_PER_INCH)
            (folder / "figures" / f"{block.name}.png").write_bytes(images[block.name])
        elif isinstance(block, Table):
            write_csv(_without_drawings(block), folder / "tables" / f"{block.name}.csv")
    for most_rows in _MOST_ROWS:
        if len(document := html_of(page, images, most_rows).encode()) <= _MOST_BYTES:
            break
    (folder / "report.html").write_bytes(document)


def html_of(page: Page, images: Mapping[str, bytes] | None = None, most_rows: int = _MOST_ROWS[0]) -> str:
    """Return the page as one document, given the PNG of each of its pictures."""
    templates = Environment(
        loader=PackageLoader("hitprior.report.page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["packed"] = _packed
    return templates.get_template("page.html").render(
        page=page,
        images={
            name: f"data:image/png;base64,{b64encode(content).decode()}"
            for name, content in (images or {}).items()
        },
        most_rows=most_rows,
        columns_of=lambda table: _columns(table, most_rows),
        csv_of=lambda table: spreadsheet_safe(_without_drawings(table).head(most_rows)).to_csv(
            index=False, lineterminator="\r\n"
        ),
        index_of=_search_index,
        new_terms=Glossary().first_used_in,
        kind=lambda block: type(block).__name__,
    )


def _packed(text: str) -> str:
    """Compress text that the page's script unpacks when it is wanted."""
    return b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def _without_drawings(table: Table) -> pd.DataFrame:
    return table.frame.drop(columns=[table.drawing] if table.drawing else [])


def _search_index(finder: Finder) -> str:
    """Return the rows as columns, with rates in hundredths of a per cent, which compress best."""
    rows = finder.ranking.reindex(columns=_SEARCHED)
    rates = {name: (10_000 * rows[name]).round().astype("Int64") for name in ("hit_rate", "lower", "upper")}
    columns = rows.assign(**rates).items()
    return "{" + ",".join(f'"{name}":{values.to_json(orient="values")}' for name, values in columns) + "}"


def _columns(table: Table, most_rows: int) -> list[dict[str, Any]]:
    shown = table.frame.head(most_rows)
    headings = table.columns or {column: heading_of(str(column)) for column in shown.columns}
    columns = []
    for column, heading in headings.items():
        style = table.formats.get(column)
        if column == table.drawing:
            cells = [_drawing(svg) for svg in shown[column]]
        elif table.interval and column == table.interval.estimate:
            bounds = shown[[table.interval.lower, column, table.interval.upper]]
            cells = _bars(bounds.to_numpy(float, na_value=np.nan), style)
        else:
            cells = [
                _Cell(_text(value, style), _number(value), (row, column) in table.strong)
                for row, value in enumerate(shown[column])
            ]
        if column == table.drawing:
            kind = "drawing"
        elif any(cell.number is not None for cell in cells):
            kind = "interval" if any(cell.bar for cell in cells) else "number"
        else:
            kind = "long" if any(len(cell.text) > _SHORT_CELL for cell in cells) else "short"
        columns.append({"heading": heading, "cells": cells, "kind": kind})
    return columns


def _drawing(svg: object) -> _Cell:
    # As an image, an SVG document can neither run a script nor fetch anything.
    if not isinstance(svg, str):
        return _Cell("")
    return _Cell(
        "",
        image="data:image/svg+xml," + quote(_SVG_CLUTTER.sub("", svg).replace("\n", " "), safe=" =:/;,.<>'"),
    )


def _bars(bounds: np.ndarray, style: Format | None) -> list[_Cell]:
    known = bounds[np.isfinite(bounds)]
    low = known.min(initial=0)
    high = known.max(initial=0)
    return [
        _Cell(
            "{1} ({0} to {2})".format(*(_text(value, style) for value in row)),
            number=float(row[1]),
            bar=tuple(np.round(100 * (row - low) / (high - low or 1), 1)),
        )
        if np.isfinite(row).all()
        else _Cell(_text(row[1], style), _number(row[1]))
        for row in bounds
    ]


def _number(value: Any) -> float | None:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return float(value) if is_number and not pd.isna(value) else None


def _text(value: Any, style: Format | None) -> str:
    if pd.isna(value) is True:
        return ""
    if style is not None:
        return style(value) if callable(style) else format(value, style)
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        return f"{value:,.0f}" if abs(float(value)) >= 1000 else f"{value:.3g}"
    text = str(value)
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"
