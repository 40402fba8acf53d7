"""What makes compounds hit, in plain words: the descriptors, and the chemotypes."""

import numpy as np

from hitprior.patterns.enriched import Chemotypes
from hitprior.plot import style
from hitprior.plot.effect_curves import draw_curves
from hitprior.plot.style import series
from hitprior.report.page.blocks import Block, Bullets, Interval, Note, Paragraph, Picture, Section, Table
from hitprior.report.page.phrases import counted, rate
from hitprior.workflows.absent import Absent
from hitprior.workflows.curve_shapes import Stretch
from hitprior.workflows.screen_effects import Ratio
from hitprior.workflows.screen_study import Study

_LEADING_SENTENCES = 2


def main_figure(study: Study) -> Picture | None:
    """Draw the hit rate along each descriptor that was chosen."""
    over_assays = not isinstance(study.jackknife, Absent)
    caption = (
        "The hit rate along each property that matters, with the others allowed for. The line is the model, "
        "and the filled dots are what was observed. Blue shows how sure the line is for these assays"
        f"{', and orange for assays in general' if over_assays else ''}."
    )
    curves = study.effects.curves
    return Picture("effects", draw_curves(study.posterior, curves), caption) if curves else None


def causes_section(study: Study) -> Section:
    """Describe the shape of each curve, and the differences between categories."""
    ratios = {ratio.predictor: ratio for ratio in study.effects.ratios}
    sentences = [
        shape_in_words(name, shape, ratios.get(name)) for name, shape in study.effects.shapes.items()
    ]
    sentences += [
        _other_in_words(study, ratio)
        for ratio in study.effects.ratios
        if ratio.predictor not in study.effects.shapes
    ]
    if others := [name for name in study.candidates if name not in study.posterior.spec.predictors]:
        sentences.append(
            f"This screen shows no {'further ' if sentences else ''}effect of {series(others, 'or')}."
        )
    blocks: list[Block] = [
        Bullets(sentences),
        Paragraph(
            "Each statement holds the other properties as they are. They describe averages in this "
            "collection, and do not promise that changing a compound will change its hit rate."
        ),
    ]
    if (spread := study.spread) and study.clearly_behind.get(study.binomial, False):
        blocks.append(
            Paragraph(
                "Compounds with the same properties still differ widely. Those with middling ones hit "
                f"{rate(spread.mean)} of the time on average, but one in twenty of them hits more than "
                f"{rate(spread.high)} of the time."
            )
        )
    return Section("What makes compounds hit", blocks, sentences[:_LEADING_SENTENCES])


def shape_in_words(descriptor: str, shape: list[Stretch], ratio: Ratio | None) -> str:
    """Say where a curve is flat, and how far it rises or falls elsewhere."""
    name = style.name(descriptor)
    clauses: list[str] = []
    for part in shape:
        end = f"{name} {part.end:g}"
        whole = f"from {name} {part.start:g} to {part.end:g}"
        if part.direction:
            factor = (part.last_rate / part.first_rate) ** part.direction
            verb = "rises" if part.direction > 0 else "falls"
            span = f"by {end}" if clauses else whole
            clauses.append(
                f"{verb} {_fold(factor)}-fold {span} ({rate(part.first_rate)} to {rate(part.last_rate)})"
            )
        else:
            verb = "is flat" if part.is_flat else "shows no clear change"
            clauses.append(f"{verb} up to {end}" if clauses else f"{verb} {whole}")
    sentence = f"The hit rate {', then '.join(clauses)}."
    has_one_direction = len({part.direction for part in shape} - {0}) == 1
    if (
        has_one_direction
        and ratio is not None
        and ratio.bands.get("assay_lower", 1) < 1 < ratio.bands.get("assay_upper", 1)
    ):
        sentence += " The assays differ in this, so it may not hold for others."
    return sentence


def _other_in_words(study: Study, ratio: Ratio) -> str:
    name = style.name(ratio.predictor)
    value, lower, upper = ratio.bands[["ratio", "lower", "upper"]]
    these = f"Compounds with {name} = {ratio.level}"
    those = f"those with {study.posterior.typical[ratio.predictor]}"
    if ratio.level is None:
        these = f"Compounds with {ratio.step:g} more of {name}"
        those = "others"
    if np.isnan(value):
        return f"{these} were tested in other assays than {those}, so they cannot be compared."
    if lower < 1 < upper:
        return f"{these} do not clearly differ from {those}."
    return f"{these} hit {value:.2f} times as often as {those}."


def _fold(factor: float) -> str:
    return f"{factor:.1f}" if factor < 9.5 else f"{factor:,.0f}"


def chemotype_section(result: Chemotypes | Absent) -> Section:
    """Draw the chemotypes that hit more than their properties explain."""
    if isinstance(result, Absent) or result.warnings:
        return Section(
            "Chemotypes", [Note(result.reason if isinstance(result, Absent) else result.warnings[0])]
        )
    if (table := result.table).empty:
        finding = "No chemotype clearly hits more than its properties explain, in more than one assay."
        return Section("Chemotypes", [Paragraph(finding)], [finding])
    low, high = _fold(table["ratio"].min()), _fold(table["ratio"].max())
    finding = (
        f"{counted(len(table), 'chemotype')} {'hits' if len(table) == 1 else 'hit'} "
        f"{low if low == high else f'{low} to {high}'} times as often as "
        f"{'its' if len(table) == 1 else 'their'} properties explain, in several assays. PAINS knows "
        f"{(table['pains'] != '').sum() or 'none'} of them."
    )
    blocks: list[Block] = [
        Paragraph(
            "A chemotype is listed if its excess of hits stands without its best assay, and without its best "
            "compound. One whose hits mostly belong to those above it is left out, and the list ends at 30."
        ),
        Table(
            "chemotypes",
            table.assign(structure=result.drawings),
            "The chemotypes, the clearest first. A scaffold is drawn alone, and a substructure in orange "
            "on one of its compounds. The estimate is cautious where there are few hits, and its bar is "
            "the 90% interval.",
            {
                "structure": "Structure",
                "kind": "Kind",
                "smiles": "SMILES",
                "n_compounds": "Compounds",
                "n_active": "Hits",
                "expected": "Hits expected",
                "ratio": "Times as often, estimated",
                "n_assays": "Assays with over twice the hits",
                "pains": "Known to PAINS as",
            },
            {"expected": ",.1f", "ratio": ".1f"},
            drawing="structure",
            interval=Interval("ratio", "lower", "upper"),
        ),
    ]
    return Section("Chemotypes", blocks, [finding])
