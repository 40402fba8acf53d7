"""Figures of the sets' behaviour in assays: Figure 5 of Clemons et al., rarefaction and hit rates."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from hitprior.diversity import HitRates, Performance
from hitprior.plot.diversity_style import MEASURES, colours, property_label, set_label
from hitprior.plot.style import BLUE, GREY, INK, ORANGE, legend_below, literal, panel, panels, percent, series


def entropy_bars(performance: Performance) -> Figure:
    """Draw each set's three entropies as bars, and their values at equal size as points with intervals.

    Parameters
    ----------
    performance
        From `hp.diversity.compare_performance`.
    """
    table = performance.table
    palette = colours(table["set"])
    rows = np.arange(len(table))
    figure, axes = panels(3, columns=3, size=(3.0, 1.6 + 0.35 * len(table)), sharey=True)
    for ax, (measure, title) in zip(axes, MEASURES.items(), strict=True):
        equal = performance.equal_size[performance.equal_size.measure == measure]
        ax.barh(rows, table[measure], 0.65, color=[palette[name] for name in table["set"]], alpha=0.55)
        ax.hlines(rows, equal.lower, equal.upper, color=INK)
        ax.plot(equal.bits, rows, "o", color=INK, markersize=4, label="At equal size (bars: the whole set)")
        ax.set_title(title, loc="left", fontsize=10)
        ax.set_xlabel("Entropy (bits)")
        ax.grid(visible=False, axis="y")
    axes[0].set_yticks(rows, map(set_label, table["set"]))
    axes[0].invert_yaxis()
    legend_below(figure)
    return figure


def rarefaction(performance: Performance) -> Figure:
    """Draw the entropy of random subsets of each set against their size.

    Parameters
    ----------
    performance
        From `hp.diversity.compare_performance`.
    """
    palette = colours(performance.table["set"])
    figure, axes = panels(3, columns=3, size=(3.0, 3.2))
    for ax, (measure, title) in zip(axes, MEASURES.items(), strict=True):
        for name, curve in performance.curves[performance.curves.measure == measure].groupby(
            "set", sort=False
        ):
            ax.fill_between(
                curve["size"], curve.lower, curve.upper, color=palette[name], alpha=0.2, linewidth=0
            )
            ax.plot(
                curve["size"], curve.bits, "-o", color=palette[name], markevery=[-1], label=set_label(name)
            )
        if ax.lines:
            ax.set_xscale("log")
            ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
            ax.tick_params(axis="x", which="minor", labelbottom=False)
        ax.set_title(title, loc="left", fontsize=10)
        ax.set_xlabel("Hits drawn" if measure == "hits_entropy" else "Compounds drawn")
    axes[0].set_ylabel("Entropy (bits)")
    legend_below(figure)
    return figure


def entropy_trend(trend: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Draw the change in entropy, plain and weighted, over windows along a property.

    Parameters
    ----------
    trend
        From `hp.diversity.entropy_trend`.
    ax
        The axes to draw on.
    """
    figure, ax = panel(ax)
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.plot(trend.centre, trend.entropy_change, color=INK, label="Profile entropy")
    ax.plot(trend.centre, trend.weighted_entropy_change, "--", color=BLUE, label="Specificity-weighted")
    along = property_label(trend.attrs.get("along", "property"))
    ax.set(xlabel=literal(f"Window's median {along}"), ylabel="Change from first window (bits)")
    ax.legend(frameon=False, fontsize=9)
    return figure


def set_hit_rates(rates: HitRates, *, ax: Axes | None = None) -> Figure:
    """Draw each set's hit rate with its credible interval, before and after adjusting for descriptors.

    Parameters
    ----------
    rates
        From `hp.diversity.hit_rates`.
    ax
        The axes to draw on.
    """
    names = rates.table["set"].unique()
    figure, ax = panel(ax, size=(6.4, 1.6 + 0.55 * len(names)))
    adjustment = literal(f"Adjusted for {series(rates.descriptors)}")
    for adjusted, part in rates.table.groupby("adjusted"):
        colour, marker, text, shift = (
            (ORANGE, "s", adjustment, 0.14) if adjusted else (BLUE, "o", "As it is", -0.14)
        )
        rows = np.arange(len(part)) + shift
        ax.hlines(rows, part.lower, part.upper, color=colour, linewidth=2)
        ax.plot(part.hit_rate, rows, marker, color=colour, label=text)
    ax.set_yticks(range(len(names)), map(set_label, names))
    ax.set(xlim=(0, None), ylim=(len(names) - 0.5, -0.5), xlabel="Mean hit rate, in the average assay")
    percent(ax.xaxis)
    ax.legend(frameon=False, fontsize=9, loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return figure
