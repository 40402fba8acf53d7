"""Names, colours and marks that the figures of compound sets share."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from hitprior.plot.style import COLOURS, INK, RED, SKY, literal, name, ramp

MEASURES = {
    "entropy": "All compounds",
    "hits_entropy": "Hits only",
    "weighted_entropy": "Specificity-weighted",
}
DISTANCES = {
    "rod": "PMI distance from a rod",
    "disc": "PMI distance from a disc",
    "sphere": "PMI distance from a sphere",
    "alpha_flat": "Alpha-shape distance from flat",
    "alpha_sphere": "Alpha-shape distance from a sphere",
}

_UNITS = {"molecular_weight": " (Da)", "psa": " (Å²)"}
_SPECIFICITY = {"specific": SKY, "intermediate": INK, "promiscuous": RED}
_POINTS_PER_GROUP = 1_500
_LONGEST_NAME = 32


def property_label(column: str) -> str:
    """Return a property's name with its unit, as plain text."""
    return name(column) + _UNITS.get(column, "")


def set_label(text: object) -> str:
    """Return a set's name ready to draw, with the middle of a long one cut out."""
    whole = str(text)
    half = _LONGEST_NAME // 2
    return literal(whole if len(whole) <= _LONGEST_NAME else f"{whole[:half]}…{whole[-half:]}")


def colours(groups: pd.Series) -> dict[str, Any]:
    """Return a colour for each set, or each group of hits, that is the same in every figure."""
    if groups.name == "specificity":
        return dict(_SPECIFICITY)
    names = groups.astype("category").cat.categories
    palette = ramp(len(names)) if len(names) > len(COLOURS) else COLOURS
    return dict(zip(names, palette, strict=False))


def scatter(ax: Axes, x: pd.Series, y: pd.Series, groups: pd.Series) -> None:
    """Draw up to 1,500 points of each group, mixed so that no group hides another, and without outliers."""
    palette = colours(groups)
    points = pd.DataFrame({"x": x, "y": y, "group": groups})[groups.isin(palette)]
    points = points.sample(frac=1, random_state=0).groupby("group").head(_POINTS_PER_GROUP)
    few = len(points) < 500
    if not few:
        low, high = (points[["x", "y"]].quantile(share) for share in (0.003, 0.997))
        points = points[points.x.between(low.x, high.x) & points.y.between(low.y, high.y)]
    shades = to_rgba_array([palette[group] for group in points.group])
    ax.scatter(points.x, points.y, s=18 if few else 6, color=shades, alpha=0.8 if few else 0.5, linewidths=0)
    for group in filter(set(points.group).__contains__, palette):
        ax.plot([], [], "o", color=palette[group], label=set_label(group))


def cumulative(ax: Axes, values: pd.Series, groups: pd.Series) -> None:
    """Draw each group's cumulative distribution."""
    shares = np.linspace(0, 1, 1001)
    for group, colour in colours(groups).items():
        if len(sample := values[groups == group].dropna()):
            steps = np.quantile(sample, shares, method="inverted_cdf")
            ax.step(steps, shares, color=colour, linewidth=1.6, label=set_label(group))
    if len(known := values.dropna()) >= 500 and known.quantile(0.005) < known.quantile(0.995):
        low, high = known.quantile([0.005, 0.995])
        ax.set_xlim(low - (high - low) / 30, high)
    ax.set_ylim(0, 1.02)
    ax.set_ylabel("Cumulative share")
