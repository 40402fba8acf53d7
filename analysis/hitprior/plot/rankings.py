"""Figures of a backtest and of a ranking."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from hitprior.plot.style import BLUE, FAINT, GREY, INK, ORANGE, legend_below, literal, panel, panels, percent
from hitprior.ranking.backtesting.calibration import BY_HITS, BY_RANK
from hitprior.ranking.backtesting.holdout import NEW_ASSAYS
from hitprior.ranking.backtesting.runner import Backtest
from hitprior.ranking.backtesting.split import BASE_RATE
from hitprior.ranking.ranked_table import require_columns

_MEASURES = {"auc": ("AUC", 0.5), "enrichment_1": ("Enrichment of the top 1%", 1.0)}


def backtest(result: Backtest) -> Figure:
    """Draw each score's AUC and enrichment: a dot for the mean, and a line over the range of the splits.

    Parameters
    ----------
    result
        What `hitprior.backtest` returned.
    """
    splits = result.splits[result.splits["score"] != BASE_RATE]
    scores = list(splits["score"].unique())
    settings = list(splits["setting"].unique())
    figure, axes = panels(2, size=(4.6, 1.3 + 0.34 * len(scores)), sharey=True)
    for ax, (measure, (title, chance)) in zip(axes, _MEASURES.items(), strict=True):
        ax.axvline(chance, color=GREY, linewidth=0.8, linestyle="--", label="chance")
        for number, (setting, colour, marker) in enumerate(zip(settings, (BLUE, ORANGE), "os", strict=False)):
            values = (
                splits[splits["setting"] == setting]
                .groupby("score")[measure]
                .agg(["mean", "min", "max"])
                .reindex(scores)
            )
            height = np.arange(len(scores)) + 0.26 * (number - (len(settings) - 1) / 2)
            ax.hlines(height, values["min"], values["max"], color=colour, linewidth=1.4)
            ax.plot(values["mean"], height, marker, color=colour, markersize=5, label=setting)
        ax.set_xlabel(title)
    axes[0].set_yticks(range(len(scores)), scores)
    axes[0].invert_yaxis()
    legend_below(figure)
    return figure


def calibration(result: Backtest) -> Figure:
    """Draw predicted and observed hit rates in held-out assays, by place in the ranking and by past hits.

    The model drawn is the backtest's ``main_score``.

    Parameters
    ----------
    result
        What `hitprior.backtest` returned.
    """
    score = result.main_score
    table = result.calibration[
        (result.calibration["score"] == score) & (result.calibration["setting"] == NEW_ASSAYS)
    ]
    figure, axes = panels(2, size=(4.6, 3.5), sharey=True)
    for ax, by, title in zip(
        axes, (BY_RANK, BY_HITS), ("Place in the ranking", "Hits in the history"), strict=True
    ):
        rows = table[table["by"] == by]
        places = np.arange(len(rows))
        ax.plot(places, rows["predicted"], "-s", color=BLUE, markersize=5, linewidth=1, label="predicted")
        ranges = (rows["predicted"] * rows[end] for end in ("ratio_min", "ratio_max"))
        ax.vlines(places + 0.1, *ranges, color=ORANGE, linewidth=1.4)
        ax.plot(
            places + 0.1,
            rows["observed"].where(rows["observed"] > 0),
            "o",
            color=ORANGE,
            label="observed, with its range over splits",
        )
        labels = rows["group"].str.replace(r" past hits?", "", regex=True).str.replace(" ", "\n", n=1)
        ax.set_xticks(places, labels)
        ax.set_xlabel(title)
    axes[0].set(yscale="log", ylabel="Hit rate in held-out assays")
    _log_percent(axes[0].yaxis)
    legend_below(figure)
    return figure


def ranking(ranked: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Draw each compound's hit rate with its interval, beside the rate from its structure alone.

    Parameters
    ----------
    ranked
        Rows of a table from `hitprior.rank`. The first 40 that have a score are drawn.
    ax
        The axes to draw on.
    """
    require_columns(
        ranked, ["compound_id", "n_active", "n_tested", "prior_rate", "hit_rate", "lower", "upper"]
    )
    rows = ranked[ranked["hit_rate"].notna()].head(40)
    figure, ax = panel(ax, size=(6.8, 1.4 + 0.24 * len(rows)))
    height = np.arange(len(rows))
    ax.hlines(height, rows["lower"], rows["upper"], color=BLUE, alpha=0.3, linewidth=6, label="interval")
    ax.plot(rows["hit_rate"], height, "o", color=BLUE, markersize=5, label="with its history")
    ax.plot(rows["prior_rate"], height, "|", color=INK, markersize=9, label="from structure alone")
    records = zip(rows["compound_id"], rows["n_active"], rows["n_tested"], strict=True)
    ax.set_yticks(height, [literal(f"{str(name)[:30]} ({hits} of {tests})") for name, hits, tests in records])
    ax.set(xlabel="Hit rate in an average assay", xlim=(0, None), ylim=(len(rows) - 0.4, -0.6))
    ax.grid(axis="x", color=FAINT, linewidth=0.7)
    percent(ax.xaxis)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, fontsize=9)
    return figure


def _log_percent(axis: Axis) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_minor_formatter(NullFormatter())
    percent(axis)
