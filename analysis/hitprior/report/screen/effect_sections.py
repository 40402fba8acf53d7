"""The report's sections on what each descriptor does to the hit rate."""

import numpy as np
import pandas as pd

from hitprior.evaluation.degrees import BAND_DEGREE
from hitprior.plot import style
from hitprior.plot.style import series
from hitprior.report.page.blocks import Block, Note, Paragraph, Section, Table
from hitprior.report.page.phrases import fit_name, rate
from hitprior.workflows.absent import Absent
from hitprior.workflows.screen_effects import Ratio
from hitprior.workflows.screen_study import MOST_CURVED, Study

_MOST_SENTENCES = 6
_BANDS = {
    "lower": "90% from",
    "upper": "to",
    "assay_lower": "For assays in general, from",
    "assay_upper": "to",
}


def ratio_table(study: Study) -> pd.DataFrame:
    """Return each ratio with its ``change`` in words, and in ``uneven`` how it varies along a curve."""
    rows = []
    for ratio in study.effects.ratios:
        name = style.name(ratio.predictor)
        uneven = " and ".join(
            f"{value:.2f} at {name} {_rounded(place)}" for place, value in ratio.extremes.items()
        )
        rows.append(
            {"predictor": ratio.predictor, "change": _change(study, ratio), **ratio.bands, "uneven": uneven}
        )
    return pd.DataFrame(rows)


def _change(study: Study, ratio: Ratio, opens_a_sentence: bool = False) -> str:
    if ratio.level is None:
        return f"{'Adding' if opens_a_sentence else 'adding'} {ratio.step:g} to {style.name(ratio.predictor)}"
    return f"{ratio.predictor} = {ratio.level} in place of {study.posterior.typical[ratio.predictor]}"


def _rounded(value: float) -> str:
    return np.format_float_positional(value, 2 if abs(value) < 100 else 3, fractional=False, trim="-")


def effects_section(study: Study) -> Section:
    """Give the posterior's effects with both bands."""
    fit = study.posterior
    jackknife = study.jackknife
    table = ratio_table(study)
    openings = [_change(study, ratio, opens_a_sentence=True) for ratio in study.effects.ratios]
    blocks: list[Block] = [Paragraph(_model_in_words(study))]
    if not fit.spec.descriptors:
        blocks.append(
            Note("With no descriptor in the model there are no effect curves, distributions or surfaces.")
        )
    findings = [
        _ratio_in_words(row, openings[number]) for number, row in table.head(_MOST_SENTENCES).iterrows()
    ]
    if (mean := study.effects.mean) is not None:
        findings.append(
            f"The mean hit rate is {rate(mean['hit_rate'])} (90% interval {rate(mean['lower'])} to "
            f"{rate(mean['upper'])})."
        )
        return Section("Effects", [*blocks, Paragraph(findings[0])], findings)
    if isinstance(jackknife, Absent):
        findings.append(
            "The intervals are for these assays only. There is none for assays in general, because "
            f"{jackknife.reason}."
        )
        blocks.append(Note(findings[-1]))
    else:
        blocks.append(
            Paragraph(
                "There are two bands. The first says how well these assays fix the mean. The second, from "
                f"fitting again without each of {len(jackknife.groups)} groups of assays, is for the average "
                "over assays in general: quote that one for a general claim. A single new assay can lie "
                "outside both."
            )
        )
        blocks += map(Note, jackknife.warnings)
    if fit.spec.descriptors:
        curves = {
            name: curve.rename(columns={curve.columns[0]: "value"})
            for name, curve in study.effects.curves.items()
        }
        blocks += [
            Table(
                "effect_curves",
                pd.concat(curves, names=["descriptor"]).reset_index("descriptor"),
                "The numbers behind the curves.",
                folded=True,
            )
        ]
    if len(table):
        bands = {column: heading for column, heading in _BANDS.items() if column in table}
        blocks.append(
            Table(
                "effects",
                table,
                "What each change multiplies the hit rate by, with the others fixed; a step is averaged "
                "over the compounds. These are associations in this collection, and not a promise for any "
                "one compound.",
                {"change": "Change", "ratio": "Multiplies the rate by", **bands},
                {
                    "change": dict(zip(table["change"], openings, strict=True)).__getitem__,
                    **dict.fromkeys(["ratio", *bands], ".2f"),
                },
            )
        )
    return Section("Effects", blocks, findings)


def _model_in_words(study: Study) -> str:
    spec = study.posterior.spec
    text = f"The bands come from the posterior of the beta-binomial model with {fit_name(study.posterior)}."
    if spec.degree == BAND_DEGREE:
        text += (
            " Degree 4 is used whatever BIC prefers, because bands from the lowest-BIC degree are too narrow."
        )
    elif spec.descriptors:
        text += " Degree 4 is the rule, but these data cannot identify it, so the bands may be too narrow."
    if linear := study.stepwise.order[MOST_CURVED:]:
        text += f" The first {MOST_CURVED} descriptors may curve; {series(linear)} stay straight."
    if spec.offset:
        text += (
            " The model allows for the assays in which each compound was tested, and rates are those of an "
            "average assay."
        )
    return text


def _ratio_in_words(row: pd.Series, change: str) -> str:
    if np.isnan(row["ratio"]):
        return f"The effect of {row['change']} cannot be separated from a difference between their assays."
    bands = [f"90% interval {row['lower']:.2f} to {row['upper']:.2f}"]
    if "assay_lower" in row:
        bands.append(f"{row['assay_lower']:.2f} to {row['assay_upper']:.2f} for assays in general")
    unsure = any(
        row[f"{band}lower"] < 1 < row[f"{band}upper"] for band in ("", "assay_") if f"{band}lower" in row
    )
    opening = f"On average, {row['change']}" if row["uneven"] else change
    sentence = (
        f"{opening} multiplies the hit rate by {row['ratio']:.2f} ({'; '.join(bands)})"
        f"{', so its direction is not certain' if unsure else ''}."
    )
    if row["uneven"]:
        sentence += (
            f" The effect is not even: for an otherwise typical compound the factor is {row['uneven']}."
        )
    return sentence
