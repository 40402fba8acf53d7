"""Figures of the predictive checks and of the sensitivity to the prior."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from hitprior.evaluation.checks import Checks
from hitprior.evaluation.sensitivity import Sensitivity
from hitprior.plot import style
from hitprior.screens.binning import box_statistics
from hitprior_models import InputError

_RESIDUAL_QUANTILES = {"p05": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "p95": 0.95}


def rootogram(checks: Checks) -> Figure:
    """Draw how many compounds have each number of hits, against what the model expects.

    On the left the observed counts hang from the expected ones, on a square-root scale, so a bar that
    stops short of zero or passes it is a misfit. On the right a logarithmic scale shows the tail.

    Parameters
    ----------
    checks
        What :func:`hitprior.check` returned.
    """
    table = checks.rootogram
    figure, (hanging, tail) = style.panels(2, size=(4.6, 3.6))
    hits = table["hits"]
    observed = np.sqrt(table["observed"])
    expected = np.sqrt(table["expected"])
    is_long = len(table) > 40
    # One artist, however many bars: a screen of a thousand assays has as many.
    edges = np.arange(len(table) + 1) - 0.5
    hanging.stairs(expected, edges, baseline=expected - observed, fill=True, color="#B8C2CC")
    hanging.plot(hits, expected, "-" if is_long else "o-", color=style.BLUE, markersize=3, linewidth=1.2)
    hanging.axhline(0, color=style.INK, linewidth=0.8)
    hanging.use_sticky_edges = False
    hanging.set_ylabel("Square root of the number of compounds")

    tail.fill_between(
        hits,
        table["lower"],
        table["upper"],
        linewidth=0,
        color=style.BLUE,
        alpha=0.25,
        label="Range of simulated screens",
    )
    tail.plot(hits, table["expected"], color=style.BLUE, linewidth=1.2, label="Expected")
    tail.plot(hits, table["observed"], "o", color=style.INK, markersize=2 if is_long else 4, label="Observed")
    tail.set_yscale("symlog", linthresh=1, linscale=0.4)
    tail.set(ylabel="Compounds", ylim=(-0.3, None))
    tail.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
    tail.yaxis.set_minor_locator(NullLocator())
    for ax in (hanging, tail):
        ax.set_xlabel("Hits of a compound")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    style.legend_below(figure)
    return figure


def residuals(checks: Checks) -> Figure:
    """Draw the randomised quantile residuals by bin of each descriptor.

    The lines are their 5th, 25th, 50th, 75th and 95th percentiles, which lie on the dashed levels if
    the model is right.

    Parameters
    ----------
    checks
        What :func:`hitprior.check` returned.
    """
    descriptors = list(checks.trends.index)
    if not descriptors:
        raise InputError("The model has no descriptor to draw its residuals against.")
    figure, axes = style.descriptor_panels(descriptors, "Quantile residual")
    for ax, name in zip(axes, checks.residuals.columns.drop("residual"), strict=True):
        boxes = box_statistics(checks.residuals, name, "residual")
        centres = (boxes["left"] + boxes["right"]) / 2
        for column, level in _RESIDUAL_QUANTILES.items():
            ax.axhline(level, color=style.GREY, linestyle="--", linewidth=0.8, label="If the model is right")
            ax.plot(
                centres, boxes[column], "o-", color=style.BLUE, markersize=3, label="Percentiles in a bin"
            )
        ax.set(ylim=(0, 1), yticks=list(_RESIDUAL_QUANTILES.values()))
        ax.grid(False)
    style.legend_below(figure)
    return figure


def sensitivity(result: Sensitivity) -> Figure:
    """Draw each effect under the fitted prior, a narrower one and a wider one.

    Parameters
    ----------
    result
        What :func:`hitprior.prior_sensitivity` returned.
    """
    figure, axes = style.descriptor_panels(list(result.curves["descriptor"].unique()), "Mean hit rate")
    for ax, (_, curves) in zip(axes, result.curves.groupby("descriptor", sort=False), strict=True):
        for (prior, curve), line in zip(curves.groupby("prior", sort=False), ("-", "--", ":"), strict=True):
            ax.plot(curve["value"], curve["hit_rate"], line, label=f"Prior {prior}")
    axes[0].set_ylim(bottom=0)
    style.percent(axes[0].yaxis)
    style.legend_below(figure)
    return figure
