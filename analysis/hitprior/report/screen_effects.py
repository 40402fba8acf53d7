"""The report's sections on what each descriptor does to the hit rate."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from hitprior import plot
from hitprior.chemistry import DESCRIPTORS
from hitprior.hitrate import Jackknife
from hitprior.hitrate.descriptive import round_width
from hitprior.plot import style
from hitprior.plot.cumulative import PAPER_LOGP
from hitprior.report.page import Block, Heading, Note, Paragraph, Section, Table
from hitprior.report.study import MOST_CURVED, Absent, Study, attempt
from hitprior.report.wording import fit_name, picture, rate, series

_USUAL_STEPS = {"logp": 1.0, "fsp3": 0.1, "heavy_atoms": 5.0, "fmf": 0.1}
_MOST_LEVELS = 12
_MOST_SENTENCES = 6
_BANDS = {"lower": "90% from", "upper": "to", "assay_lower": "In other assays, from", "assay_upper": "to"}


def ratios(study: Study) -> pd.DataFrame:
    """Return what a step in each predictor, or each level of a category, multiplies the hit rate by."""
    fit, rows = study.posterior, []
    source = study.jackknife if isinstance(study.jackknife, Jackknife) else fit
    for name in fit.spec.predictors:
        changes: dict[str, Callable[[], pd.DataFrame]]
        if name in fit.spec.levels:
            usual, *others = fit.spec.levels[name][:_MOST_LEVELS]
            changes = {
                f"{name} {level} in place of {usual}": partial(source.contrast, name, usual, level)
                for level in others
            }
        else:
            values = study.library.compounds[name].to_numpy(float)
            step = _USUAL_STEPS.get(name) or (1.0 if np.isin(values, (0, 1)).all() else round_width(values))
            changes = {f"adding {step:g} to {style.name(name)}": partial(source.slope, name, step=step)}
        for change, compute in changes.items():
            if not isinstance(result := attempt(compute), Absent):
                rows.append({"predictor": name, "change": change, **result.iloc[0]})
    return pd.DataFrame(rows)


def effects_section(study: Study, table: pd.DataFrame) -> Section:
    """Give the posterior's effects with both bands. ``table`` is what `ratios` returned."""
    fit, jackknife = study.posterior, study.jackknife
    blocks: list[Block] = [Paragraph(_model_in_words(study))]
    if not fit.spec.descriptors:
        blocks.append(
            Note("With no descriptor in the model there are no effect curves, distributions or surfaces.")
        )
    findings = [_ratio_in_words(row) for _, row in table.head(_MOST_SENTENCES).iterrows()]
    if not fit.spec.predictors:
        mean = fit.predict(pd.DataFrame(index=[0])).iloc[0]
        findings.append(
            f"The mean hit rate is {rate(mean['hit_rate'])} (90% interval {rate(mean['lower'])} to {rate(mean['upper'])})."
        )
        return Section("Effects", [*blocks, Paragraph(findings[0])], findings)
    if isinstance(jackknife, Absent):
        findings.append(
            f"Only the first band, for these assays, is available; in other assays the effects may differ by more. {jackknife.reason}"
        )
        blocks.append(Note(findings[-1]))
    else:
        blocks.append(
            Paragraph(
                "There are two bands. The first says how well these assays fix the mean. The second, from fitting "
                f"again without each of {len(jackknife.groups)} groups of assays, says what to expect had other assays "
                "been run. Quote the second for any general claim."
            )
        )
        blocks += map(Note, jackknife.warnings)
    if fit.spec.descriptors:
        source = fit if isinstance(jackknife, Absent) else jackknife
        curves = {name: source.effect(name).rename(columns={name: "value"}) for name in fit.spec.descriptors}
        blocks += [
            picture(
                "effects",
                lambda: plot.effects(fit, jackknife=None if isinstance(jackknife, Absent) else jackknife),
                "The mean hit rate along each descriptor. The curve holds the other descriptors at their medians. Dots "
                "are observed rates, and red dashes what the model expects of the same compounds, whose other "
                "descriptors are not at their medians: judge the fit by dot against dash.",
            ),
            Table(
                "effect_curves",
                pd.concat(curves, names=["descriptor"]).reset_index("descriptor"),
                "The numbers behind the curves.",
                folded=True,
            ),
        ]
    if len(table):
        bands = {column: heading for column, heading in _BANDS.items() if column in table}
        blocks.append(
            Table(
                "effects",
                table,
                "What each change multiplies the hit rate by, with the others fixed; a step is averaged over the "
                "compounds. These are associations in this collection, and not a promise for any one compound.",
                {"change": "Change", "ratio": "Multiplies the rate by", **bands},
                {"change": _sentence_case, **dict.fromkeys(["ratio", *bands], ".2f")},
            )
        )
    return Section("Effects", blocks, findings)


def _model_in_words(study: Study) -> str:
    spec = study.posterior.spec
    text = f"The bands come from the posterior of the beta-binomial model with {fit_name(study.posterior)}."
    if spec.degree == 4:
        text += (
            " Degree 4 is used whatever BIC prefers, because bands from the lowest-BIC degree are too narrow."
        )
    elif spec.descriptors:
        text += " Degree 4 is the rule, but these data cannot identify it, so the bands may be too narrow."
    if linear := study.stepwise.order[MOST_CURVED:]:
        text += f" The first {MOST_CURVED} descriptors may curve; {series(linear)} stay straight."
    if spec.offset:
        text += " The model allows for the assays that each compound met, and rates are those of an average assay."
    return text


def _sentence_case(text: str) -> str:
    return text[0].upper() + text[1:] if text.startswith("adding") else text


def _ratio_in_words(row: pd.Series) -> str:
    bands = [f"90% interval {row['lower']:.2f} to {row['upper']:.2f}"]
    if "assay_lower" in row:
        bands.append(f"{row['assay_lower']:.2f} to {row['assay_upper']:.2f} had other assays been run")
    unsure = any(
        row[f"{band}lower"] < 1 < row[f"{band}upper"] for band in ("", "assay_") if f"{band}lower" in row
    )
    return (
        f"{_sentence_case(row['change'])} multiplies the hit rate by {row['ratio']:.2f} ({'; '.join(bands)})"
        f"{', so its direction is not certain' if unsure else ''}."
    )


def spread_section(study: Study) -> Section:
    """Give the spread between compounds, and the paper's Figures 4, 5, S2 and S3."""
    fit = study.posterior
    first = fit.spec.descriptors[0]
    mean, low, high = (
        fit.effect(first, quantile=share, grid=[fit.typical[first]]).iloc[0, 1]
        for share in (None, 0.05, 0.95)
    )
    finding = (
        f"Compounds with the same, typical descriptors hit {rate(mean)} of the time on average, but nine in ten of "
        f"them lie anywhere from {rate(low)} to {rate(high)}."
    )
    blocks: list[Block] = [
        Paragraph(f"Descriptors fix an average, and not any one compound's rate. {finding}"),
        picture(
            "spread",
            lambda: plot.spread(fit),
            "The spread between compounds, beside the uncertainty of the mean. Green is where single compounds' own "
            "hit rates lie, and more data would not narrow it. Blue is how well their mean is known.",
        ),
        *_paper_figures(study),
    ]
    return Section("Spread and surfaces", blocks, [finding])


def _paper_figures(study: Study) -> Iterator[Block]:
    is_paper = {"logp", "fsp3", "heavy_atoms"} <= set(study.candidates) <= set(
        DESCRIPTORS
    ) and "logp" in study.stepwise.order
    usable = [*study.posterior.spec.descriptors, *study.stepwise.table.dropna(how="all").index]
    first, *others = ["logp", "fsp3", "heavy_atoms"] if is_paper else list(dict.fromkeys(usable))[:3]
    if not others:
        yield Note("Distributions by a second descriptor, and surfaces, need two descriptors.")
        return
    model, name, second = study.model_in, style.name, others[0]
    levels = partial(_levels, study.library.compounds)
    yield Heading("Distributions")
    yield Paragraph(
        "Each figure below has a model in just the descriptors that it shows, of the same degree and prior as above, "
        "whether or not stepwise selection kept them. Unless it is the report's posterior, its bands come from the "
        "curvature at its mode."
    )
    panels = {first: PAPER_LOGP if is_paper else levels(first, 0.92, 0.65, 0.25, 0.06)}
    yield picture(
        "distributions",
        lambda: plot.distributions(
            model(first, second), second, levels(second, 0.1, 0.4, 0.7, 0.93), panels, baseline=model(first)
        ),
        f"Cumulative distributions of the hit rate, by {name(second)} at fixed {name(first)}. A higher curve means "
        f"quieter compounds, and curves that part show an effect of {name(second)} beyond that of {name(first)}. Bands "
        "are 90%, and a curve that the data do not reach is left out (Figure 4 of Hansson et al.).",
    )
    for third in others[1:]:
        grid = {first: levels(first, 0.85, 0.5, 0.15), second: levels(second, 0.15, 0.5, 0.85)}
        yield picture(
            "distributions_by_third",
            lambda third=third, grid=grid: plot.distributions(
                model(first, second, third), third, levels(third, 0.1, 0.5, 0.9), grid
            ),  # type: ignore[misc]
            f"The same by {name(third)}, at fixed {name(first)} and {name(second)}. Curves that lie together show "
            f"that {name(third)} adds little there (Figure S2 of Hansson et al.).",
        )
    yield Heading("Surfaces")
    for other, suffix, number in zip(others, ("", "_by_third"), ("5", "S3"), strict=False):
        yield from _surfaces(study, first, other, suffix, number)


def _surfaces(study: Study, first: str, second: str, suffix: str, number: str) -> Iterator[Block]:
    model, both = study.model_in, series([first, second])
    yield picture(
        f"surface{suffix}",
        lambda: plot.surface(model(first, second), first, second, baseline=model(first)),
        f"The mean hit rate over {both}. Dots are the observed means of bins, marked by how many compounds they hold, "
        f"and the surface on the right ignores {style.name(second)} (Figure {number} of Hansson et al.).",
    )
    yield picture(
        f"contour{suffix}",
        lambda: plot.contour(model(first, second), first, second, baseline=model(first)),
        f"The same surfaces over {both}, as maps. Each dot is a bin, coloured by its observed rate: where the model "
        "is right, a dot matches its background. Small dots are noisy, and the map stops where the data do.",
    )


def _levels(compounds: pd.DataFrame, name: str, *shares: float) -> list[float]:
    """Return round values of a descriptor near these quantiles."""
    values = compounds[name].to_numpy(float)
    step = round_width(values) / 2
    levels = np.quantile(values, shares, method="nearest")
    rounded = np.round(levels) if (values % 1 == 0).all() else np.round(np.round(levels / step) * step, 10)
    return list(dict.fromkeys(rounded.tolist()))
