"""The report's section on the spread between compounds, with Figures 4 and 5 of Hansson et al."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from hitprior import plot
from hitprior.plot import style
from hitprior.plot.cumulative import PAPER_LOGP
from hitprior.plot.style import series
from hitprior.report.page.blocks import Block, Folded, Heading, Note, Paragraph, Section
from hitprior.report.page.phrases import picture, rate
from hitprior.screens.binning import round_width
from hitprior.workflows.screen_spread import FigureModels, Spread
from hitprior.workflows.screen_study import Study


def spread_section(study: Study, spread: Spread, models: FigureModels) -> Section:
    """Give the spread between compounds, and the paper's Figures 4, 5, S2 and S3."""
    finding = (
        f"Compounds with the same, typical descriptors hit {rate(spread.mean)} of the time on average, but "
        f"nine in ten of them lie anywhere from {rate(spread.low)} to {rate(spread.high)}."
    )
    if not study.clearly_behind.get(study.binomial, True):
        finding += (
            " These data do not show that there is any spread, so that range comes mostly from the prior."
        )
    blocks: list[Block] = [
        Paragraph(f"Descriptors fix an average, and not any one compound's rate. {finding}"),
        picture(
            "spread",
            lambda: plot.spread(study.posterior),
            "The spread between compounds, beside the uncertainty of the mean. Grey is where single "
            "compounds' own hit rates lie, and more data would not narrow it. Blue is how well their mean "
            "is known.",
        ),
        Folded(
            "Figures 4, 5, S2 and S3 of Hansson et al.", list(_paper_figures(models, study.library.compounds))
        ),
    ]
    return Section("Spread and surfaces", blocks, [finding])


def _paper_figures(models: FigureModels, compounds: pd.DataFrame) -> Iterator[Block]:
    first, *others = models.descriptors
    if not others:
        yield Note("Distributions by a second descriptor, and surfaces, need two descriptors.")
        return
    model = models.model_in
    name = style.name
    second = others[0]
    levels = partial(_levels, compounds)
    yield Heading("Distributions")
    yield Paragraph(
        "Each figure below has a model in just the descriptors that it shows, of the same degree and prior "
        "as above. Unless it is the report's posterior, its "
        "bands come from the curvature at its mode."
    )
    panels = {first: PAPER_LOGP if first == "logp" else levels(first, 0.92, 0.65, 0.25, 0.06)}
    yield picture(
        "distributions",
        lambda: plot.distributions(
            model(first, second), second, levels(second, 0.1, 0.4, 0.7, 0.9), panels, baseline=model(first)
        ),
        f"Cumulative distributions of the hit rate, by {name(second)} at fixed {name(first)}. A higher "
        f"curve means compounds that hit less often, and curves that part show an effect of {name(second)} "
        f"beyond that of {name(first)}. Bands are 90%, and a curve that the data do not reach is left out "
        "(Figure 4 of Hansson et al.).",
    )
    if others[1:]:
        third = others[1]
        grid = {first: levels(first, 0.85, 0.5, 0.15), second: levels(second, 0.15, 0.5, 0.85)}
        yield picture(
            "distributions_by_third",
            lambda: plot.distributions(
                model(first, second, third), third, levels(third, 0.1, 0.5, 0.9), grid
            ),
            f"The same by {name(third)}, at fixed {name(first)} and {name(second)}. Where the curves lie "
            "together, the third descriptor adds little (Figure S2 of Hansson et al.).",
        )
    yield Heading("Surfaces")
    for other, suffix, number in zip(others, ("", "_by_third"), ("5", "S3"), strict=False):
        yield from _surfaces(models, first, other, suffix, number)


def _surfaces(models: FigureModels, first: str, second: str, suffix: str, number: str) -> Iterator[Block]:
    model = models.model_in
    both = series([first, second])
    yield picture(
        f"surface{suffix}",
        lambda: plot.surface(model(first, second), first, second, baseline=model(first)),
        f"The mean hit rate over {both}. Dots are the observed means of bins, marked by how many compounds "
        f"they hold, and the surface on the right ignores {style.name(second)} (Figure {number} of Hansson "
        "et al.).",
    )
    yield picture(
        f"contour{suffix}",
        lambda: plot.contour(model(first, second), first, second, baseline=model(first)),
        f"The same surfaces over {both}, as maps. Each dot is a bin, coloured by its observed rate: where "
        "the model is right, a dot matches its background. Small dots are noisy, and the map stops where "
        "the data do.",
    )


def _levels(compounds: pd.DataFrame, name: str, *shares: float) -> list[float]:
    """Return round values of a descriptor near these quantiles."""
    values = compounds[name].to_numpy(float)
    step = round_width(values) / 2
    levels = np.quantile(values, shares, method="nearest")
    rounded = np.round(levels) if (values % 1 == 0).all() else np.round(np.round(levels / step) * step, 10)
    return list(dict.fromkeys(rounded.tolist()))
