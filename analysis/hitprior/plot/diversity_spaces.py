"""Figures of the sets' properties and chemical spaces: Figures 1 to 3 of Clemons et al."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hitprior.chemistry.properties import PROPERTIES
from hitprior.diversity import ChemicalSpace, CompoundSets
from hitprior.plot import style
from hitprior.plot.diversity_style import cumulative, property_label, scatter
from hitprior.plot.style import FAINT, GREY, INK, legend_below, literal, panel, panels
from hitprior_models import InputError

_SHORTEST_LABELLED = 0.12
_LINE = 0.15


def property_map(
    sets: CompoundSets, x: str = "molecular_weight", y: str = "logp", *, ax: Axes | None = None
) -> Figure:
    """Draw the sets on two properties, with up to 1,500 compounds of each.

    Parameters
    ----------
    sets
        From `hp.diversity.compound_sets`.
    x, y
        Numeric columns of the input, or descriptors.
    ax
        The axes to draw on.
    """
    figure, ax = panel(ax)
    scatter(ax, sets.values(x), sets.values(y), sets.compounds["set"])
    ax.set(xlabel=literal(property_label(x)), ylabel=literal(property_label(y)))
    ax.legend(frameon=False, fontsize=9, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def property_distributions(sets: CompoundSets) -> Figure:
    """Draw each set's cumulative distribution of the six properties.

    Parameters
    ----------
    sets
        From `hp.diversity.compound_sets`.
    """
    values = sets.described()
    figure, axes = panels(len(PROPERTIES), columns=3, size=(3.0, 2.6), sharey=True)
    for ax, name in zip(axes, PROPERTIES, strict=True):
        cumulative(ax, values[name], sets.compounds["set"][values.index])
        ax.set(xlabel=property_label(name), ylabel=ax.get_ylabel() if ax in axes[::3] else "")
    legend_below(figure)
    return figure


def chemical_space(space: ChemicalSpace, components: tuple[int, int] = (1, 2)) -> Figure:
    """Draw a space's coefficient map and its compounds by set; with hits, also by specificity and by T².

    Parameters
    ----------
    space
        From `hp.diversity.chemical_space`.
    components
        The two components to show, counted from 1.
    """
    x, y = (f"PC{number}" for number in components)
    if not {x, y} <= set(space.explained.index):
        raise InputError(
            f"{x} and {y} cannot be drawn: this space has only {', '.join(space.explained.index)}."
        )
    scores = space.scores
    hits = scores[scores.specificity.notna() & (scores.specificity != "inactive")]
    figure, axes = panels(4 if len(hits) else 2, size=(4.4, 3.7))
    _coefficient_map(axes[0], space.coefficients[x], space.coefficients[y])
    axes[0].set(
        xlabel=f"{x} ({space.explained[x]:.0%} of variance)", ylabel=f"{y} ({space.explained[y]:.0%})"
    )
    scatter(axes[1], scores[x], scores[y], scores["set"])
    if len(hits):
        axes[2].sharex(axes[1])
        axes[2].sharey(axes[1])
        scatter(axes[2], hits[x], hits[y], hits.specificity)
        cumulative(axes[3], hits.t2, hits.specificity)
        axes[3].set_xlim(0, max(hits.t2.quantile(0.95), 1))
        axes[3].set_xlabel("Hotelling's T² (squared distance from the centre)")
    for ax in axes[1:3]:
        ax.set(xlabel=f"{x} (standard deviations)", ylabel=f"{y} (standard deviations)")
    titles = ["Coefficients", "Compounds by set", "Hits by specificity", "How central the hits lie"]
    for ax, title in zip(axes, titles, strict=False):
        ax.set_title(title, loc="left", fontsize=10)
    legend_below(figure)
    return figure


def _coefficient_map(ax: Axes, x: pd.Series, y: pd.Series) -> None:
    ax.grid(visible=False, axis="y")
    ax.axhline(0, color=FAINT, zorder=0)
    ax.axvline(0, color=FAINT, zorder=0)
    ax.quiver(0 * x, 0 * y, x, y, angles="xy", scale_units="xy", scale=1, color=INK, width=0.006)
    labelled = np.hypot(x, y) >= _SHORTEST_LABELLED
    # Labels stand in a column on each side, so that those of near-parallel arrows do not collide.
    for side in (1, -1):
        heights = y[labelled & ((x >= 0) == (side > 0))].sort_values()
        lines = _LINE * np.arange(len(heights))
        places = np.maximum.accumulate(heights - lines) + lines
        places -= (places - heights).mean()
        edge = side * (x[heights.index].abs().max() + 0.12)
        for name, place in places.items():
            ax.annotate(
                style.name(name),
                (x[name], y[name]),
                (edge, place),
                ha="left" if side > 0 else "right",
                va="center",
                fontsize=8.5,
                arrowprops={
                    "arrowstyle": "-",
                    "color": GREY,
                    "linewidth": 0.6,
                    "linestyle": ":",
                    "relpos": (side < 0, 0.5),
                },
            )
    ax.set(xlim=(min(x.min(), 0) - 0.7, x.max() + 0.95), ylim=(-1.05, 1.05), aspect="equal")
