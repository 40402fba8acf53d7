"""Colours, labels and the canvas that every figure shares. Nothing here touches pyplot or rcParams."""

from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from hitprior.chemistry.features import COMPUTED
from hitprior.runtime.text import phrase

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY = "#CC79A7", "#56B4E9"
INK, GREY, FAINT = "#1F2933", "#7B8794", "#E4E7EB"
COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, INK, GREY)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")

_NAMES = {
    "logp": "logP",
    "fsp3": "Fsp3",
    "fmf": "fMF",
    "psa": "polar surface area",
    "donors": "H-bond donors",
    "acceptors": "H-bond acceptors",
    **{name: name.replace("_", " ") for name in COMPUTED if "_" in name},
}
_AXIS_LABELS = {
    "logp": "Lipophilicity (logP)",
    "fsp3": "Fraction of sp³ carbons (Fsp3)",
    "heavy_atoms": "Size (heavy atoms)",
    "fmf": "Framework fraction (fMF)",
    "psa": "Polar surface area (Å²)",
    "molecular_weight": "Molecular weight",
}


class Canvas(Figure):
    """A figure that a notebook displays although pyplot has never heard of it."""

    def _repr_png_(self) -> bytes:
        return png(self, dpi=100)


def panels(
    count: int = 1, *, columns: int = 2, size: tuple[float, float] = (4.4, 3.2), **options: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure of ``count`` styled panels, each ``size`` inches. ``options`` go to ``subplots``."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Canvas(figsize=(size[0] * columns, size[1] * rows), layout="constrained", facecolor="white")
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, [tidy(ax) for ax in axes[:count]]


def panel(ax: Axes | None = None, *, size: tuple[float, float] = (6.4, 4.0)) -> tuple[Figure, Axes]:
    """Return the caller's axes and their figure, or a new figure of one panel."""
    if ax is None:
        figure, (ax,) = panels(size=size)
        return figure, ax
    root = ax.get_figure(root=True)
    assert root is not None
    return root, ax


def descriptor_panels(descriptors: Sequence[str], ylabel: str) -> tuple[Figure, list[Axes]]:
    """Return a figure with a labelled panel for each descriptor, all on one vertical scale."""
    count = len(descriptors)
    columns, size = {1: (1, (6.4, 4.2)), 2: (2, (4.5, 3.7)), 3: (3, (3.2, 3.7)), 4: (2, (4.5, 3.1))}.get(
        count, (3, (3.2, 2.9))
    )
    figure, axes = panels(count, columns=columns, size=size, sharey=True)
    for ax, descriptor in zip(axes, descriptors, strict=True):
        ax.set_xlabel(label(descriptor))
    for ax in axes[::columns]:
        ax.set_ylabel(ylabel)
    return figure, axes


def tidy(ax: Axes) -> Axes:
    """Give a panel light axes and a faint horizontal grid."""
    if ax.name == "rectilinear":
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set_color(GREY)
        ax.grid(axis="y", color=FAINT, linewidth=0.7)
        ax.set_axisbelow(True)
    ax.tick_params(color=GREY, labelcolor=INK, labelsize=9)
    ax.set_prop_cycle(color=COLOURS)
    return ax


def legend_below(figure: Figure, columns: int = 3) -> None:
    """Put one legend under the panels, with each label once."""
    entries = {
        text: handle
        for ax in figure.axes
        for handle, text in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    # Four entries in three columns would leave one on a line of its own.
    columns = 2 if (len(entries), columns) == (4, 3) else columns
    figure.legend(
        entries.values(), entries.keys(), loc="outside lower center", ncols=columns, frameon=False, fontsize=9
    )


def percent(axis: Axis) -> None:
    """Label an axis of fractions, linear or logarithmic, in per cent."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:.6g}%"))


def log_rates(ax: Axes) -> None:
    """Put hit rates on a logarithmic vertical axis, labelled in per cent."""
    ax.set_yscale("log")
    low, high = ax.get_ylim()
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)) if high > 3 * low else MaxNLocator(5))
    ax.yaxis.set_minor_locator(NullLocator())
    percent(ax.yaxis)


def ramp(count: int) -> list[Any]:
    """Return colours for ordered levels, dark to light."""
    return list(colormaps["viridis"](np.linspace(0.15, 0.85, count)))


def literal(text: object) -> str:
    """Return a user's text so that matplotlib draws it as typed."""
    escaped = str(text).replace("$", r"\$")
    # A legend skips any label that starts with an underscore; the prefix has no width.
    return f"\u200b{escaped}" if escaped.startswith("_") else escaped


def name(descriptor: str) -> str:
    """Return a descriptor's short name as plain text, for a sentence or a table."""
    return _NAMES.get(descriptor, descriptor)


def names(descriptors: Sequence[str]) -> str:
    """Return a model's descriptors as plain text, such as ``logP + Fsp3``."""
    return " + ".join(map(name, descriptors))


def series(descriptors: Iterable[str], last: str = "and") -> str:
    """Return descriptors as ``logP, Fsp3 and fMF``."""
    return phrase(map(name, descriptors), last)


def label(descriptor: str) -> str:
    """Return a descriptor's axis label, ready to draw."""
    return literal(_AXIS_LABELS.get(descriptor, descriptor))


def png(figure: Figure, dpi: int = 160) -> bytes:
    """Return the figure as a PNG file's bytes."""
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi)
    return buffer.getvalue()
