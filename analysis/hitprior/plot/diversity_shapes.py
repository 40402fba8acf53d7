"""Figures of three-dimensional shape: Figure 4 of Clemons et al."""

import pandas as pd
from matplotlib.figure import Figure

from hitprior.chemistry.shape import CORNERS
from hitprior.diversity import Shapes
from hitprior.plot.diversity_style import DISTANCES, colours, cumulative, set_label
from hitprior.plot.style import GREY, INK, legend_below, panels
from hitprior_models import InputError


def shape_triangles(shapes: Shapes, by: str = "set") -> Figure:
    """Draw each group's compounds on the triangle of rod, disc and sphere, with a cross at their median.

    Parameters
    ----------
    shapes
        From `hp.diversity.compare_shapes`.
    by
        ``"set"`` or ``"specificity"``.
    """
    sample = _sample(shapes, by)
    groups = sample.groupby(by)
    figure, axes = panels(groups.ngroups, columns=3, size=(3.1, 3.0), sharex=True, sharey=True)
    outline = [*CORNERS.values(), CORNERS["rod"]]
    for ax, (name, rows) in zip(axes, groups, strict=True):
        ax.grid(visible=False, axis="y")
        ax.plot(*zip(*outline, strict=True), color=GREY, linewidth=0.8)
        for corner, (x, y) in CORNERS.items():
            ax.text(x, y + (0.012 if y == 1 else -0.04), corner, ha="center", fontsize=8.5, color=INK)
        ax.scatter(rows.npr1, rows.npr2, s=10, color=colours(sample[by])[name], alpha=0.6, linewidths=0)
        ax.plot(rows.npr1.median(), rows.npr2.median(), "P", color="white", markeredgecolor=INK, markersize=9)
        ax.set_title(f"{set_label(name)} (n = {len(rows):,})", loc="left", fontsize=10)
        ax.set(
            xlim=(-0.08, 1.12),
            ylim=(0.44, 1.06),
            xlabel="I₁ / I₃",
            ylabel="I₂ / I₃" if ax in axes[::3] else "",
        )
    return figure


def shape_distances(shapes: Shapes, by: str = "set") -> Figure:
    """Draw each group's cumulative distribution of the five distances from canonical shapes.

    Parameters
    ----------
    shapes
        From `hp.diversity.compare_shapes`.
    by
        ``"set"`` or ``"specificity"``.
    """
    sample = _sample(shapes, by)
    figure, axes = panels(len(DISTANCES), columns=3, size=(3.1, 2.7), sharey=True)
    for ax, (distance, text) in zip(axes, DISTANCES.items(), strict=True):
        cumulative(ax, sample[distance], sample[by])
        ax.set(xlabel=text, ylabel=ax.get_ylabel() if ax in axes[::3] else "")
    legend_below(figure)
    return figure


def _sample(shapes: Shapes, by: str) -> pd.DataFrame:
    if (sample := shapes.sample(by)).empty:
        raise InputError(f"No compound with a shape has a {by}, so there is nothing to draw.")
    return sample
