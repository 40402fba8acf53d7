"""The hit rate along each descriptor: how sure we are of its mean, and how far compounds scatter."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from pandas.api.types import is_numeric_dtype

from hitprior.effects.observed import observed_rates
from hitprior.evaluation.jackknife import Jackknife
from hitprior.fitting.result import Fit
from hitprior.model.fitted import require_fit
from hitprior.model.specification import as_names
from hitprior.plot import style
from hitprior.runtime.text import quoted
from hitprior_models import InputError

_OBSERVED_BINS = 10
# A curve among several gets a dot only where a bin is large enough to say something.
_LEAST_EXPECTED_HITS = 5
_SPREAD_POINTS = 17


def effects(
    fit: Fit,
    descriptors: Sequence[str] | None = None,
    *,
    by: str | None = None,
    average: bool | None = None,
    jackknife: Jackknife | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw the mean hit rate along each predictor, with its 90% bands, over the observed rates.

    The compounds of a bin differ from the rest in their other predictors too. So each dot is adjusted for
    those: it is the curve, times the bin's observed over expected hits. Where the model fits, the dots lie
    on the curve. Hollow dots are the rates as observed.

    Parameters
    ----------
    fit
        Any fit. One that was saved without its data is drawn without observed rates.
    descriptors
        Numbers or categories, one panel for each. By default a polynomial's descriptors, or all of a
        formula's predictors but its groups.
    by
        A category, for a curve at each of its levels.
    average
        Average over the training compounds' other predictors, which is the default if the fit has them.
        ``False`` holds those at their medians.
    jackknife
        The result of :func:`hitprior.jackknife` for this fit. It adds the band for assays in general.
    ax
        Axes to draw one predictor on.
    """
    names = _chosen(fit, descriptors, by)
    average = fit.has_data if average is None else average
    return draw_curves(
        fit, {name: (jackknife or fit).effect(name, by=by, average=average) for name in names}, by, ax
    )


def draw_curves(
    fit: Fit, curves: Mapping[str, pd.DataFrame], by: str | None = None, ax: Axes | None = None
) -> Figure:
    """Draw `effects` from the table of each predictor."""
    figure, axes = _panels(list(curves), "Mean hit rate", ax)
    for panel, (name, table) in zip(axes.values(), curves.items(), strict=True):
        seen = (
            observed_rates(fit, [name, by] if by else [name], bins=_OBSERVED_BINS) if fit.has_data else None
        )
        if by is None:
            _draw_effect(panel, table, seen, style.BLUE, None)
            continue
        levels = fit.spec.levels[by]
        if len(levels) > len(style.COLOURS):
            raise InputError(f'"{by}" has {len(levels):,} levels, and a panel can show {len(style.COLOURS)}.')
        for number, (level, colour) in enumerate(zip(levels, style.COLOURS, strict=False)):
            curve, bins = (None if rows is None else rows[rows.iloc[:, 1] == level] for rows in (table, seen))
            shift = 0.5 * ((number + 0.5) / len(levels) - 0.5)
            _draw_effect(panel, curve, bins, colour, style.literal(f"{style.name(by)}: {level}"), shift)
    return _finish(figure, list(axes.values()), is_own=ax is None)


def spread(fit: Fit, descriptors: Sequence[str] | None = None) -> Figure:
    """Draw how far single compounds' true hit rates scatter about the mean, along each descriptor.

    This is variation between compounds. More data narrow the mean's band, but not this.

    Parameters
    ----------
    fit
        A fit of any family but the binomial.
    descriptors
        One panel for each. By default, all of the fit's.
    """
    require_fit(fit)
    figure, axes = _panels(_chosen(fit, descriptors or fit.spec.descriptors), "A compound's own hit rate")
    if categories := [name for name in axes if name in fit.spec.levels]:
        raise InputError(f'The spread is drawn along numbers, and "{categories[0]}" is a category.')
    for descriptor, ax in axes.items():
        mean = fit.effect(descriptor)
        # Quantiles are slow, and the curves are smooth.
        grid = mean.iloc[np.linspace(0, len(mean) - 1, _SPREAD_POINTS).astype(int), 0].tolist()
        for low, high, alpha in [(0.05, 0.95, 0.16), (0.25, 0.75, 0.3)]:
            lower, upper = (
                fit.effect(descriptor, quantile=share, grid=grid).rate_quantile for share in (low, high)
            )
            ax.fill_between(
                grid,
                lower,
                upper,
                color=style.GREY,
                linewidth=0,
                alpha=alpha,
                label=f"Spread: the middle {high - low:.0%} of compounds",
            )
        _draw_effect(ax, mean, None, style.BLUE, None)
    return _finish(figure, list(axes.values()), is_own=True)


def _chosen(fit: Fit, names: Sequence[str] | None, by: str | None = None) -> list[str]:
    require_fit(fit)
    spec = fit.spec
    usual = spec.descriptors if spec.main_polynomial and spec.descriptors else spec.predictors
    chosen = list(as_names(names or [name for name in usual if name != by and name not in spec.groups]))
    if not chosen:
        raise InputError("The model has no descriptor, so there is no effect to draw.")
    return chosen


def _panels(chosen: list[str], ylabel: str, ax: Axes | None = None) -> tuple[Figure, dict[str, Axes]]:
    if ax is None:
        figure, axes = style.descriptor_panels(chosen, ylabel)
        return figure, dict(zip(chosen, axes, strict=True))
    if len(chosen) > 1:
        raise InputError(f"ax= takes one predictor. Name one of {quoted(chosen)}.")
    ax.set(xlabel=style.label(chosen[0]), ylabel=ylabel)
    return style.panel(ax)[0], {chosen[0]: ax}


def _draw_effect(
    ax: Axes,
    curve: pd.DataFrame,
    seen: pd.DataFrame | None,
    colour: str,
    level: str | None,
    shift: float = 0.0,
) -> None:
    """Draw one curve, or a category's levels. ``level`` labels one of several, which get no hollow dots."""
    x = curve.iloc[:, 0]
    is_category = not is_numeric_dtype(curve.iloc[:, 0])
    if is_category:
        places = pd.Series(np.arange(len(x)) + shift, x.to_numpy())
        ax.set_xticks(
            range(len(x)),
            list(map(style.literal, x)),
            rotation=30 if len(x) > 3 else 0,
            ha="right" if len(x) > 3 else "center",
        )
        ax.set_xlim(-0.6, len(x) - 0.4)
    bands = {"assay_": (style.ORANGE, 0.22, "over assays in general"), "": (colour, 0.35, "in these assays")}
    for prefix, (tint, alpha, scope) in bands.items():
        if f"{prefix}lower" not in curve:
            continue
        ends = curve[f"{prefix}lower"], curve[f"{prefix}upper"]
        options: dict[str, Any] = {"color": tint, "alpha": alpha, "label": f"90% band of the mean, {scope}"}
        options |= {"color": colour, "alpha": alpha / 2, "label": None} if level else {}
        if is_category:
            ax.vlines(places, *ends, linewidth=7, **options)
        else:
            ax.fill_between(x, *ends, linewidth=0, **options)
            if prefix:
                # The edges stay visible where the two bands coincide.
                ax.plot(x, np.transpose(ends), color=options["color"], linewidth=0.6)
    mark: dict[str, Any] = (
        {"marker": "_", "markersize": 13, "markeredgewidth": 1.6, "linestyle": ""} if is_category else {}
    )
    ax.plot(
        places if is_category else x,
        curve.hit_rate,
        color=colour,
        linewidth=1.6,
        label=level or "Mean",
        **mark,
    )
    if seen is None:
        return
    seen = seen[seen.expected * seen.n_tested >= _LEAST_EXPECTED_HITS] if level else seen
    at = seen.iloc[:, 0].map(places) if is_category else seen.iloc[:, 0]
    adjusted = np.interp(at, places if is_category else x, curve.hit_rate) * seen.observed / seen.expected
    label = None if level else "Observed, adjusted for the other predictors"
    ax.plot(at, adjusted, "o", color=colour if level else style.INK, markersize=4, label=label, zorder=3)
    if not level:
        ax.plot(
            at, seen.observed, "o", color=style.GREY, markerfacecolor="none", markersize=4, label="Observed"
        )


def _finish(figure: Figure, axes: list[Axes], *, is_own: bool) -> Figure:
    axes[0].set_ylim(bottom=0)
    style.percent(axes[0].yaxis)
    if is_own:
        style.legend_below(figure, 3 if len(axes) > 1 else 2)
    else:
        axes[0].legend(frameon=False, fontsize=8)
    return figure
