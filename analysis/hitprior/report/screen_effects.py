"""The report's sections on what each descriptor does to the hit rate."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hitprior import plot
from hitprior.hitrate import Fit, Jackknife
from hitprior.hitrate.categories import level_codes
from hitprior.hitrate.descriptive import round_width
from hitprior.hitrate.effects import Effects
from hitprior.plot import style
from hitprior.report.page import Block, Note, Paragraph, Section, Table
from hitprior.report.study import MOST_CURVED, Absent, Study, attempt
from hitprior.report.wording import fit_name, picture, rate, series
from hitprior.screens.offset_error import unlinked_groups
from hitprior_models.arrays import FloatArray

_USUAL_STEPS = {"logp": 1.0, "fsp3": 0.1, "heavy_atoms": 5.0, "fmf": 0.1}
_MOST_LEVELS = 12
_MOST_SENTENCES = 6
_NOTABLE_STEP = 1.05
_ALONG_THE_CURVE = (0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95)
_BANDS = {
    "lower": "90% from",
    "upper": "to",
    "assay_lower": "For assays in general, from",
    "assay_upper": "to",
}


def ratios(study: Study) -> pd.DataFrame:
    """Return what a step in each predictor, or each level of a category, multiplies the hit rate by.

    Where a curve is far from straight, ``uneven`` says how the same step differs along it.
    """
    fit, compounds = study.posterior, study.library.compounds
    source = study.jackknife if isinstance(study.jackknife, Jackknife) else fit
    rows = []
    for name in fit.spec.predictors:
        changes = _contrasts if name in fit.spec.levels else _slope
        found = attempt(partial(changes, fit, source, compounds, name))
        rows += [] if isinstance(found, Absent) else [{"predictor": name, **row} for row in found]
    return pd.DataFrame(rows)


def _contrasts(fit: Fit, source: Effects, compounds: pd.DataFrame, name: str) -> list[dict[str, Any]]:
    usual, *others = fit.spec.levels[name][:_MOST_LEVELS]
    codes = pd.Series(level_codes(compounds[name], fit.spec.levels[name]), compounds.index)
    unlinked, rows = unlinked_groups(compounds, codes, 0), []
    for code, level in enumerate(others, 1):
        contrast = source.contrast(name, usual, level).iloc[0] * (np.nan if code in unlinked else 1)
        rows.append({"change": f"{name} = {level} in place of {usual}", **contrast, "uneven": ""})
    return rows


def _slope(fit: Fit, source: Effects, compounds: pd.DataFrame, name: str) -> list[dict[str, Any]]:
    values = compounds[name].to_numpy(float)
    step = _USUAL_STEPS.get(name) or round_width(values)
    slope = source.slope(name, step=step).iloc[0]
    uneven = _unevenness(fit, name, values, step, slope["ratio"])
    return [{"change": f"adding {step:g} to {style.name(name)}", **slope, "uneven": uneven}]


def _unevenness(fit: Fit, name: str, values: FloatArray, step: float, average: float) -> str:
    """Say how the slope varies along the figure's curve, if somewhere it is surely far from the average."""
    places = np.quantile(values, _ALONG_THE_CURVE, method="nearest")
    slopes = {
        place: attempt(partial(fit.slope, name, step=step, at={name: place}, average=False))
        for place in places
    }
    reached = {place: slope.iloc[0] for place, slope in slopes.items() if not isinstance(slope, Absent)}
    local = pd.DataFrame(reached, index=["ratio", "lower", "upper"]).T
    surely = (local["upper"] < average) | (local["lower"] > average)
    far = np.log(local["ratio"] / average).abs() > max(abs(np.log(average)) / 2, np.log(_NOTABLE_STEP))
    if not (surely & far).any():
        return ""
    ends = sorted({local["ratio"].idxmin(), local["ratio"].idxmax()})
    return " and ".join(
        f"{local['ratio'][place]:.2f} at {style.name(name)} {_rounded(place)}" for place in ends
    )


def _rounded(value: float) -> str:
    return np.format_float_positional(value, 2 if abs(value) < 100 else 3, fractional=False, trim="-")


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
        source = fit if isinstance(jackknife, Absent) else jackknife
        curves = {name: source.effect(name) for name in fit.spec.descriptors}
        curves = {name: curve.rename(columns={curve.columns[0]: "value"}) for name, curve in curves.items()}
        blocks += [
            picture(
                "effects",
                lambda: plot.effects(fit, jackknife=None if isinstance(jackknife, Absent) else jackknife),
                "The mean hit rate along each descriptor. The curve holds the other descriptors at their "
                "medians. Dots are observed rates, and red dashes what the model expects of the same "
                "compounds, whose other descriptors are not at their medians: judge the fit by dot against "
                "dash.",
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
                "What each change multiplies the hit rate by, with the others fixed; a step is averaged "
                "over the compounds. These are associations in this collection, and not a promise for any "
                "one compound.",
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
        text += (
            " The model allows for the assays that each compound met, and rates are those of an average "
            "assay."
        )
    return text


def _sentence_case(text: str) -> str:
    return text[0].upper() + text[1:] if text.startswith("adding") else text


def _ratio_in_words(row: pd.Series) -> str:
    if np.isnan(row["ratio"]):
        return f"The effect of {row['change']} cannot be told from a difference between their assays."
    bands = [f"90% interval {row['lower']:.2f} to {row['upper']:.2f}"]
    if "assay_lower" in row:
        bands.append(f"{row['assay_lower']:.2f} to {row['assay_upper']:.2f} for assays in general")
    unsure = any(
        row[f"{band}lower"] < 1 < row[f"{band}upper"] for band in ("", "assay_") if f"{band}lower" in row
    )
    opening = f"On average, {row['change']}" if row["uneven"] else _sentence_case(row["change"])
    sentence = (
        f"{opening} multiplies the hit rate by {row['ratio']:.2f} ({'; '.join(bands)})"
        f"{', so its direction is not certain' if unsure else ''}."
    )
    if row["uneven"]:
        sentence += (
            f" The effect is not even: for an otherwise typical compound the factor is {row['uneven']}."
        )
    return sentence
