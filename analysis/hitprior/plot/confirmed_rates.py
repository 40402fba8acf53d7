"""Primary hits beside confirmed hits."""

from matplotlib.figure import Figure

from hitprior.evaluation.confirmation import Confirmation
from hitprior.plot import style


def confirmation(result: Confirmation) -> Figure:
    """Draw the primary and the confirmed hit rate by fifth of each descriptor, with their intervals.

    The scale is logarithmic, so a trend that survives follow-up gives parallel lines.

    Parameters
    ----------
    result
        What :func:`hitprior.confirmation` returned.
    """
    figure, axes = style.descriptor_panels(list(result.trends.index), "Hit rate")
    for ax, (_, rates) in zip(axes, result.rates.groupby("descriptor", sort=False), strict=True):
        for kind, colour, marker in (("primary", style.BLUE, "o"), ("confirmed", style.RED, "s")):
            shown = rates[rates[kind] > 0]
            ax.vlines(shown["value"], shown[f"{kind}_lower"], shown[f"{kind}_upper"], color=colour)
            ax.plot(
                shown["value"],
                shown[kind],
                marker=marker,
                markersize=4,
                color=colour,
                label=f"{kind.title()} hits",
            )
    style.log_rates(axes[0])
    style.legend_below(figure)
    return figure
