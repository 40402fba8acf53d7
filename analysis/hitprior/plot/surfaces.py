"""The mean hit rate over two descriptors: Figures 5 and S3 of Hansson et al."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hitprior.effects.observed import observed_rates
from hitprior.fitting.result import Fit
from hitprior.model.fitted import require_fit
from hitprior.plot import style
from hitprior_models import InputError

_BINS = 8
_POPULATIONS = ((style.GREEN, "o", 10), (style.ORANGE, "s", 16), ("#5B2A86", "D", 22))


def surface(fit: Fit, first: str = "logp", second: str = "fsp3", *, baseline: Fit | None = None) -> Figure:
    """Draw the mean hit rate over two descriptors in 3-D, with the observed means of bins: Figure 5.

    Parameters
    ----------
    fit
        A fit with its data. Any further descriptor is held at its median.
    first, second
        The two descriptors. With ``second="heavy_atoms"`` this is Figure S3.
    baseline
        A fit in ``first`` alone, whose surface is drawn beside the other.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
    >>> figure = hp.plot.surface(hp.fit(library, ["logp", "fsp3"]), baseline=hp.fit(library, "logp"))
    """
    grids = _grids(fit, first, second, baseline)
    seen = observed_rates(fit, [first, second], bins=_BINS)
    top = max(seen["observed"].max(), *(grid.max(axis=None) for grid in grids.values()))
    # Look from the lowest corner, so that the surface rises away from the eye.
    first_slope, second_slope = (
        next(iter(grids.values())).diff(axis=axis).mean(axis=None) for axis in (1, 0)
    )
    turn = 125 if first_slope > 0 else 55
    view: dict[str, Any] = {"projection": "3d", "elev": 22, "azim": -turn if second_slope > 0 else turn}
    figure, axes = style.panels(len(grids), size=(4.7, 4.3), subplot_kw=view)
    for ax, (title, grid), colour in zip(axes, grids.items(), (style.SKY, style.GREY), strict=False):
        _draw_surface(ax, grid, seen, colour, top)
        ax.set_title(title, fontsize=10)
    style.legend_below(figure)
    return figure


def contour(fit: Fit, first: str = "logp", second: str = "fsp3", *, baseline: Fit | None = None) -> Figure:
    """Draw what `surface` draws as a map. Each dot is a bin, coloured by its observed rate on the same scale.

    Parameters
    ----------
    fit, first, second, baseline
        As for `surface`.
    """
    grids = _grids(fit, first, second, baseline)
    seen = observed_rates(fit, [first, second], bins=_BINS)
    figure, axes = style.panels(len(grids), size=(4.7, 3.9), sharex=True, sharey=True)
    top = max(grid.max(axis=None) for grid in grids.values())
    levels = MaxNLocator(14).tick_values(0, top)
    scale: dict[str, Any] = {"cmap": "viridis", "norm": BoundaryNorm(levels, 256, extend="max")}
    sizes = _dot_area(seen["n_compounds"], seen)
    for ax, (title, grid) in zip(axes, grids.items(), strict=True):
        filled = ax.contourf(grid.columns, grid.index, grid, levels, extend="max", **scale)
        ax.scatter(
            seen.iloc[:, 0],
            seen.iloc[:, 1],
            sizes,
            seen["observed"],
            edgecolors="white",
            linewidths=0.9,
            **scale,
        )
        ax.set_title(title, fontsize=10)
        ax.set_xlabel(style.label(first))
        ax.grid(False)
    axes[0].set_ylabel(style.label(second))
    bar = figure.colorbar(filled, ax=axes, label="Mean hit rate")
    style.percent(bar.ax.yaxis)
    for count in np.unique(seen["n_compounds"].quantile([0.25, 0.6, 1], interpolation="nearest")):
        axes[0].scatter([], [], _dot_area(count, seen), style.GREY, label=f"A bin of {count:,} compounds")
    style.legend_below(figure)
    return figure


def _dot_area(n_compounds: Any, seen: pd.DataFrame) -> Any:
    return 20 + 110 * n_compounds / seen["n_compounds"].max()


def _grids(fit: Fit, first: str, second: str, baseline: Fit | None) -> dict[str, pd.DataFrame]:
    """Return each model's mean rate as ``second`` × ``first``, NaN where the data do not reach."""
    require_fit(fit)
    grid = fit.surface(first, second)
    points = grid.iloc[:, :2].set_axis([first, second], axis=1)
    if points[first].nunique() < 2 or points[second].nunique() < 2:
        raise InputError(f'The data vary too little in "{first}" and "{second}" for a surface.')
    rates = {f"Model in {style.names(fit.spec.descriptors)}": grid["hit_rate"]}
    if baseline is not None:
        held = points.assign(
            **{name: value for name, value in baseline.typical.items() if name not in (first, second)}
        )
        rates[f"Model in {style.names(baseline.spec.descriptors)} alone"] = baseline.predict(held)["hit_rate"]
    return {
        style.literal(title): rate.set_axis(pd.MultiIndex.from_frame(points)).unstack(first)
        for title, rate in rates.items()
    }


def _draw_surface(ax: Any, grid: pd.DataFrame, seen: pd.DataFrame, colour: str, top: float) -> None:
    first, second = str(grid.columns.name), str(grid.index.name)
    x, y = np.meshgrid(grid.columns, grid.index)
    ax.computed_zorder = False
    ax.plot_surface(
        x, y, grid.to_numpy(), color=colour, alpha=0.5, edgecolor=colour, linewidth=0.3, shade=False
    )
    _mark_populations(ax, seen)
    ax.set(zlim=(0, top), xlabel=style.literal(style.name(first)), ylabel=style.literal(style.name(second)))
    ax.zaxis.set_rotate_label(False)
    ax.set_zlabel("Mean hit rate", labelpad=6, rotation=90)
    ax.set_box_aspect((1, 1, 0.8), zoom=0.9)
    ax.locator_params(nbins=5)
    style.percent(ax.zaxis)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.set_pane_color("white")
        axis.line.set_color(style.GREY)


def _mark_populations(ax: Axes, seen: pd.DataFrame) -> None:
    # The paper's classes are under 500, to 1,000 and above; a smaller screen takes them a tenth as large.
    high = int(np.clip(10 ** np.round(np.log10(seen["n_compounds"].median())), 10, 1000))
    labels = (f"Observed, under {high // 2:,} compounds", f"{high // 2:,} to {high:,}", f"over {high:,}")
    classes = np.digitize(seen["n_compounds"], [high // 2, high + 1])
    for position, (label, (colour, marker, size)) in enumerate(zip(labels, _POPULATIONS, strict=True)):
        dots = seen[classes == position]
        look: dict[str, Any] = {
            "color": colour,
            "marker": marker,
            "s": size,
            "depthshade": False,
            "zorder": 3,
        }
        ax.scatter(dots.iloc[:, 0], dots.iloc[:, 1], dots["observed"], label=label, **look)
