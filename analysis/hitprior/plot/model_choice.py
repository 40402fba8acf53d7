"""Models by their information criteria."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from hitprior.evaluation.model_scores import BIC_TIE, ELPD_TIE
from hitprior.plot import style
from hitprior_models import InputError


def bic_by_degree(scan: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Draw each set of descriptors' BIC against the polynomials' degree: the paper's Figure 3.

    The height is the distance above the best model. A fit that has not converged is a hollow mark.

    Parameters
    ----------
    scan
        What :func:`hitprior.scan_degrees` returned. A scan by LOO is drawn as -2 × elpd.
    ax
        Axes to draw on.
    """
    if not scan["converged"].any():
        raise InputError("No model of this scan has converged, so there is nothing to draw.")
    figure, ax = style.panel(ax, size=(8.4, 4.2))
    criterion, scores = ("BIC", scan["bic"]) if "bic" in scan else ("−2 × LOO elpd", -2 * scan["elpd_loo"])
    scan = scan.assign(excess=scores - scores[scan["converged"]].min())
    sets = scan.groupby("descriptors", sort=False)
    for (descriptors, rows), colour, marker in zip(sets, cycle(style.COLOURS), cycle(style.MARKERS)):
        label = style.literal(style.names(descriptors.split("+")))
        ax.plot(
            rows["degree"], rows["excess"].where(rows["converged"]), marker=marker, color=colour, label=label
        )
        failed = rows[~rows["converged"]]
        ax.plot(failed["degree"], failed["excess"], marker, color=colour, markerfacecolor="white")
    ax.axhspan(0, BIC_TIE, color=style.FAINT, alpha=0.6, linewidth=0, label="A tie with the best")
    # Linear up to a tie, so that close models stay apart, and logarithmic beyond.
    ax.set_yscale("symlog", linthresh=BIC_TIE, linscale=0.4)
    ax.set_ylim(min(-2, 1.5 * scan["excess"].min()), 1.5 * max(scan["excess"].max(), BIC_TIE))
    _plain_ticks(ax.yaxis)
    ax.set(
        xticks=scan["degree"].unique(),
        xlabel="Degree of the polynomials",
        ylabel=f"{criterion} above the best",
    )
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    return figure


def comparison(table: pd.DataFrame) -> Figure:
    """Draw how far each model lies behind the best, by BIC and by predictive density.

    The bars on LOO or K-fold are two standard errors of the paired difference either way.

    Parameters
    ----------
    table
        What :func:`hitprior.compare` returned.
    """
    columns = [column for column in ("delta_bic", "elpd_diff") if column in table]
    if not columns:
        raise InputError("No model of this comparison has converged, so there is nothing to draw.")
    size = (9.4 / len(columns), 1.3 + 0.42 * len(table))
    figure, axes = style.panels(len(columns), size=size, sharey=True)
    rows = np.arange(len(table))
    for ax, column in zip(axes, columns, strict=True):
        ax.axvline(0, color=style.GREY, linewidth=0.8)
        ax.set_xscale("symlog", linthresh=BIC_TIE)
        if column == "delta_bic":
            ax.plot(table[column], rows, "o", color=style.INK, label="BIC")
            ax.set_xlabel("BIC above the best")
        else:
            _predictive(ax, table, rows)
        ax.set_xlim(min(-2, ax.get_xlim()[0]), max(1.2 * BIC_TIE, 1.3 * ax.get_xlim()[1]))
        _plain_ticks(ax.xaxis)
    axes[0].set_yticks(rows, [style.literal(name) for name in table.index])
    axes[0].set_ylim(len(table) - 0.5, -0.5)
    style.legend_below(figure, 4)
    return figure


def _predictive(ax: Axes, table: pd.DataFrame, rows: np.ndarray) -> None:
    label = "LOO" if "elpd_loo" in table else "K-fold"
    ax.errorbar(
        -table["elpd_diff"],
        rows,
        xerr=2 * table["se_diff"],
        fmt="o",
        color=style.BLUE,
        label=f"{label} ± 2 SE",
    )
    ax.axvspan(0, ELPD_TIE, color=style.FAINT, alpha=0.6, linewidth=0, label="Too small to matter")
    if "elpd_waic" in table:
        waic = table["elpd_waic"].where(table["elpd_diff"].notna())
        ax.plot(waic.max() - waic, rows + 0.25, "^", color=style.ORANGE, markersize=5, label="WAIC")
    ax.set_xlabel("Predictive density (elpd) below the best")


def _plain_ticks(axis: Axis) -> None:
    axis.set_major_formatter(
        FuncFormatter(lambda value, _: f"{value / 1000:,.0f}k" if value >= 1e4 else f"{value:,.0f}")
    )
    axis.set_minor_locator(NullLocator())
