"""The data before any model: Figures 1 and 2 of Hansson et al."""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hitprior.plot import style
from hitprior.screens.binning import box_statistics
from hitprior.screens.collection import Collection
from hitprior_models import InputError

# The order of the paper's panels.
_DESCRIPTORS = ("logp", "heavy_atoms", "fsp3", "fmf")


def hit_rate_boxes(data: Collection | pd.DataFrame, descriptors: Sequence[str] = _DESCRIPTORS) -> Figure:
    """Draw the compounds' observed hit rates by bin of each descriptor: the paper's Figure 1.

    Boxes span the quartiles, and whiskers the 5th to the 95th percentile. Bins with under 1% of the
    compounds are left out.

    Parameters
    ----------
    data
        Compounds with ``n_active``, ``n_tested`` and the descriptors.
    descriptors
        One panel for each.
    """
    figure, axes = style.descriptor_panels(descriptors, "Observed hit rate")
    for ax, descriptor in zip(axes, descriptors, strict=True):
        _draw(ax, box_statistics(_compounds(data), descriptor))
        style.percent(ax.yaxis)
    style.legend_below(figure)
    return figure


def descriptor_boxes(data: Collection | pd.DataFrame, descriptors: Sequence[str] = _DESCRIPTORS) -> Figure:
    """Draw each descriptor by bin of each other one: the paper's Figure 2.

    Parameters
    ----------
    data
        Compounds with the descriptors.
    descriptors
        Two or more. There is one panel for each pair.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(500, 20, seed=1))
    >>> len(hp.plot.descriptor_boxes(library).axes)
    6
    """
    pairs = list(combinations(descriptors, 2))
    if not pairs:
        raise InputError("descriptor_boxes needs two or more descriptors.")
    figure, axes = style.panels(len(pairs), columns=3, size=(3.2, 2.8) if len(pairs) > 1 else (5, 3.4))
    for ax, (binned, other) in zip(axes, pairs, strict=True):
        _draw(ax, box_statistics(_compounds(data), binned, other))
        ax.set(xlabel=style.label(binned), ylabel=style.literal(style.name(other)))
    style.legend_below(figure)
    return figure


def _compounds(data: Collection | pd.DataFrame) -> pd.DataFrame:
    return data.compounds if isinstance(data, Collection) else data


def _draw(ax: Axes, boxes: pd.DataFrame) -> None:
    centres = (boxes.left + boxes.right) / 2
    width = 0.62 * (boxes.right - boxes.left)
    ax.vlines(centres, boxes.p05, boxes.p95, color=style.GREY, linewidth=1, zorder=1)
    bars = ax.bar(
        centres, boxes.q3 - boxes.q1, width, boxes.q1, color="#CFE6F5", edgecolor=style.BLUE, linewidth=0.7
    )
    bars.set_label("Middle half of the compounds")
    ax.hlines(boxes["median"], centres - width / 2, centres + width / 2, color=style.BLUE, label="Median")
    ax.plot(centres, boxes["mean"], "D-", color=style.RED, markersize=4, linewidth=1.2, label="Mean")
    ax.use_sticky_edges = False
