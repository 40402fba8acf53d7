"""The spread of hit rates between compounds at fixed descriptors: Figures 4 and S2 of Hansson et al."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from hitprior.fitting.result import Fit
from hitprior.model.fitted import require_fit
from hitprior.plot import style
from hitprior_models import InputError

PAPER_LOGP = (4.8, 3.7, 2.1, 0.9)
_RATES = 32
_ROUGH_RATES = np.geomspace(1e-4, 1, 17).tolist()
_SHARE_SHOWN = 0.95


def distributions(
    fit: Fit,
    by: str = "fsp3",
    levels: Sequence[float] = (0.1, 0.3, 0.5, 0.7),
    at: Mapping[str, Sequence[float]] | None = None,
    *,
    baseline: Fit | None = None,
) -> Figure:
    """Draw cumulative distributions of the compounds' hit rates, with 90% bands: Figures 4 and S2.

    A curve that lies higher belongs to compounds that hit less often. One that the data do not reach is left
    out.

    Parameters
    ----------
    fit
        A beta-binomial fit.
    by, levels
        The descriptor that varies within a panel, and its values.
    at
        One or two descriptors with their values, for a panel at each or a grid of panels. By default,
        the paper's four values of logP. Other descriptors stay at their medians.
    baseline
        A fit without ``by``, drawn in black.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
    >>> mle = hp.fit(library, ["logp", "fsp3", "heavy_atoms"])
    >>> figure_4 = hp.plot.distributions(mle, baseline=hp.fit(library, "logp"))
    >>> figure_s2 = hp.plot.distributions(mle, "heavy_atoms", [20, 30], {"logp": [2, 4], "fsp3": [0.2, 0.4]})
    """
    require_fit(fit)
    held = dict(at or {"logp": PAPER_LOGP})
    if len(held) > 2 or by in held or not all(map(len, [levels, *held.values()])):
        raise InputError(f'at= takes one or two descriptors other than "{by}", each with some values.')
    points: list[dict[str, float]] = [{}]
    for name, values in held.items():
        points = [{**point, name: value} for point in points for value in values]
    columns = len(list(held.values())[-1]) if len(held) == 2 else 2
    size = (4.4, 2.8) if columns <= 2 else (3.1, 2.3)
    figure, axes = style.panels(len(points), columns=columns, size=size, sharex=True, sharey=True)
    rates = _rates(fit, by, levels, points)
    for ax, point in zip(axes, points, strict=True):
        for level, colour in zip(levels, style.ramp(len(levels)), strict=True):
            curve = fit.cdf({**point, by: level}, rates=rates)
            if curve["in_domain"].all():
                ax.fill_between(rates, curve["lower"], curve["upper"], color=colour, alpha=0.2, linewidth=0)
                ax.plot(rates, curve["cdf"], color=colour, label=style.literal(f"{style.name(by)} {level:g}"))
        if not ax.lines:
            ax.text(0.5, 0.5, "Too few compounds here", color=style.GREY, ha="center", transform=ax.transAxes)
        elif baseline is not None:
            known = {name: value for name, value in point.items() if name in baseline.spec.predictors}
            alone = style.literal(f"{style.names(baseline.spec.descriptors)} alone")
            ax.plot(rates, baseline.cdf(known, rates=rates)["cdf"], "--", color="black", label=alone)
        title = ", ".join(f"{style.name(name)} {value:g}" for name, value in point.items())
        ax.set_title(style.literal(title), fontsize=10)
        ax.set(xlim=(0, rates[-1]), ylim=(0, 1.02))
        ax.locator_params(axis="x", nbins=5)
        style.percent(ax.xaxis)
        style.percent(ax.yaxis)
    for ax in axes[-columns:]:
        ax.set_xlabel("A compound's own hit rate")
    figure.supylabel("Share of compounds at or below it", fontsize=10)
    style.legend_below(figure, 5)
    return figure


def _rates(fit: Fit, by: str, levels: Sequence[float], points: list[dict[str, float]]) -> list[float]:
    """Return the horizontal axis: far enough for most curves to level off, and finer where they are steep."""
    ends = []
    for point in points:
        curve = fit.cdf({**point, by: float(np.median(levels))}, rates=_ROUGH_RATES)
        ends.append(np.interp(_SHARE_SHOWN, curve["cdf"], curve["rate"]))
    return (max(ends) * np.linspace(0, 1, _RATES) ** 2.5).tolist()
