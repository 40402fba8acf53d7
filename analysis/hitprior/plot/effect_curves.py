"""The hit rate along each descriptor: how sure we are of its mean, and how far compounds scatter."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hitprior.effects.observed import observed_rates
from hitprior.evaluation.jackknife import Jackknife
from hitprior.fitting.result import Fit
from hitprior.plot import style
from hitprior_models import InputError

_OBSERVED_BINS = 10
_SPREAD_POINTS = 17


def effects(
    fit: Fit, descriptors: Sequence[str] | None = None, *, jackknife: Jackknife | None = None
) -> Figure:
    """Draw the mean hit rate along each descriptor, with its 90% bands, over the observed rates.

    The curve holds the other descriptors at their medians. Real compounds differ in those too, so each
    observed rate has beside it what the model expects of the very same compounds.

    Parameters
    ----------
    fit
        Any fit. One that was saved without its data is drawn without observed rates.
    descriptors
        One panel for each. By default, all of the fit's.
    jackknife
        The result of :func:`hitprior.jackknife` for this fit. It adds the band for assays in general.
    """
    figure, axes = _panels(fit, descriptors, "Mean hit rate")
    for descriptor, ax in axes.items():
        curve = (jackknife or fit).effect(descriptor)
        x = curve.iloc[:, 0]
        if jackknife is not None:
            ax.fill_between(
                x,
                curve.assay_lower,
                curve.assay_upper,
                linewidth=0,
                color=style.ORANGE,
                alpha=0.22,
                label="90% band of the mean, over assays in general",
            )
            # The edges stay visible where the two bands coincide.
            ax.plot(x, curve[["assay_lower", "assay_upper"]], color=style.ORANGE, linewidth=0.6)
        _mean(ax, curve)
        if fit.has_data:
            seen = observed_rates(fit, [descriptor], bins=_OBSERVED_BINS)
            ax.plot(seen.iloc[:, 0], seen.observed, "o", color=style.INK, markersize=4, label="Observed")
            ax.plot(
                seen.iloc[:, 0],
                seen.expected,
                "_",
                markeredgewidth=1.4,
                color=style.RED,
                markersize=9,
                label="Model, for the same compounds",
            )
    return _finish(figure)


def spread(fit: Fit, descriptors: Sequence[str] | None = None) -> Figure:
    """Draw how far single compounds' true hit rates scatter about the mean, along each descriptor.

    This is variation between compounds. More data narrow the mean's band, but not this.

    Parameters
    ----------
    fit
        A beta-binomial fit.
    descriptors
        One panel for each. By default, all of the fit's.
    """
    figure, axes = _panels(fit, descriptors, "A compound's own hit rate")
    for descriptor, ax in axes.items():
        mean = fit.effect(descriptor)
        # Beta quantiles are slow, and the curves are smooth.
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
        _mean(ax, mean)
    return _finish(figure)


def _panels(fit: Fit, descriptors: Sequence[str] | None, ylabel: str) -> tuple[Figure, dict[str, Axes]]:
    chosen = [descriptors] if isinstance(descriptors, str) else list(descriptors or fit.spec.descriptors)
    if not chosen:
        raise InputError("The model has no descriptor, so there is no effect to draw.")
    figure, axes = style.descriptor_panels(chosen, ylabel)
    return figure, dict(zip(chosen, axes, strict=True))


def _mean(ax: Axes, curve: pd.DataFrame) -> None:
    x = curve.iloc[:, 0]
    ax.fill_between(
        x,
        curve.lower,
        curve.upper,
        linewidth=0,
        color=style.BLUE,
        alpha=0.35,
        label="90% band of the mean, in these assays",
    )
    ax.plot(x, curve.hit_rate, color=style.BLUE, linewidth=1.6, label="Mean")


def _finish(figure: Figure) -> Figure:
    figure.axes[0].set_ylim(bottom=0)
    style.percent(figure.axes[0].yaxis)
    style.legend_below(figure, 3 if len(figure.axes) > 1 else 2)
    return figure
