"""Turn a page into one HTML file, with its tables and figures as files beside it."""

from base64 import b64encode
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from hitprior.io.csv_writer import write_csv
from hitprior.plot.style import png
from hitprior.report.page.blocks import Format, Page, Picture, Table

_LONGEST_CELL = 300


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
    for block in (block for section in page.sections for block in section.blocks):
        if isinstance(block, Picture):
            content = png(block.figure)
            (folder / "figures" / f"{block.name}.png").write_bytes(content)
            images[block.name] = _data_address("image/png", content)
        elif isinstance(block, Table):
            frame = block.frame.drop(columns=[block.drawing] if block.drawing else [])
            write_csv(frame, folder / "tables" / f"{block.name}.csv")
    templates = Environment(
        loader=PackageLoader("hitprior.report.page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    html = templates.get_template("page.html").render(
        page=page, images=images, columns_of=_columns, kind=lambda block: type(block).__name__
    )
    (folder / "report.html").write_text(html, encoding="utf-8")


def _data_address(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def _columns(table: Table) -> list[dict[str, Any]]:
    shown = table.frame.head(table.most_rows)
    headings = table.columns or {column: str(column) for column in shown.columns}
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
        columns.append(
            {
                "heading": heading,
                "cells": cells,
                "numeric": any(cell.number is not None and cell.bar is None for cell in cells),
                "sortable": table.sortable and column != table.drawing,
            }
        )
    return columns


def _drawing(svg: object) -> _Cell:
    # As an image, an SVG document can neither run a script nor fetch anything.
    return _Cell("", image=_data_address("image/svg+xml", svg.encode()) if isinstance(svg, str) else None)


def _bars(bounds: np.ndarray, style: Format | None) -> list[_Cell]:
    known = bounds[np.isfinite(bounds)]
    low, high = known.min(initial=0), known.max(initial=0)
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
