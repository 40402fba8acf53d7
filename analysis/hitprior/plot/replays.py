"""The figure of a replay."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hitprior.campaign.replaying import FIXED, RANDOM, ROUNDS, Replay
from hitprior.plot import style


def replay(result: Replay, *, ax: Axes | None = None) -> Figure:
    """Draw the share of hits found against the share screened: in rounds, by the fixed ranking and at random.

    Parameters
    ----------
    result
        What `hitprior.replay` returned.
    ax
        The axes to draw on.
    """
    figure, ax = style.panel(ax)
    for number, (_, own) in enumerate(result.table[result.table["method"] == ROUNDS].groupby("assay")):
        label = None if number else "in rounds, single assays"
        ax.plot([0, *own["screened"]], [0, *own["found"]], color=style.SKY, linewidth=0.8, label=label)
    lines = {ROUNDS: (style.BLUE, "-o"), FIXED: (style.ORANGE, "-s"), RANDOM: (style.GREY, "--")}
    for method, (colour, line) in lines.items():
        means = result.means[method]
        ax.plot([0, *means.index], [0, *means], line, color=colour, markersize=4, linewidth=2, label=method)
    ax.set(
        xlabel="Share of the compounds screened",
        ylabel="Share of the hits found",
        xlim=(0, None),
        ylim=(0, 1),
    )
    style.percent(ax.xaxis)
    style.percent(ax.yaxis)
    ax.legend(frameon=False, fontsize=9, loc="upper left")
    return figure
