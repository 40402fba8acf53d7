"""The report's sections on the data, before any model."""

from hitprior import plot
from hitprior.report.page.blocks import Block, Facts, Folded, Heading, Note, Paragraph, Section, Table
from hitprior.report.page.phrases import counted, picture, rate
from hitprior.runtime.text import quote
from hitprior.screens.collection import Collection
from hitprior.screens.outcomes import counts
from hitprior.workflows.screen_study import Study

_FEW_HITTERS = 100
_DOMINANT_SHARE = 0.8
_MOST_PANELS = 9
_MOST_PAIRED = 4
_ATTRITION = {
    "rule": "Rule",
    "removed_compounds": "Compounds removed",
    "removed_outcomes": "Outcomes removed",
    "compounds": "Compounds left",
    "outcomes": "Outcomes left",
}


def data_section(library: Collection) -> Section:
    """Say what came in, how it was understood and what was removed."""
    compounds, rules = library.compounds, library.attrition
    removes = rules.filter(like="removed_").any(axis=1) | (rules.index == 0)
    hits = compounds["n_active"].sum()
    tests = compounds["n_tested"].sum()
    hitters = (compounds["n_active"] > 0).sum()
    assays = f" in {counted(len(library.assays), 'assay')}" if library.assays else ""
    finding = (
        f"{counted(len(compounds), 'compound')}{assays} gave {counted(hits, 'hit')} in "
        f"{counted(tests, 'test')}, a hit rate of {rate(hits / tests)}; {1 - hitters / len(compounds):.0%} "
        "of the compounds were never active."
    )
    if removed := len(library.rejected):
        commonest = rules.loc[rules["removed_compounds"].idxmax()]
        finding += (
            f" Before that, cleaning removed {counted(removed, 'compound')}, "
            f"{commonest['removed_compounds']:,} of them by the rule “{commonest['rule']}”."
        )
    warnings = list(library.warnings)
    if library.outcomes is not None and len(library.assays) > 1:
        by_assay, _ = counts(library.outcomes, "assay")
        if by_assay.max() >= _DOMINANT_SHARE * hits:
            share = "every hit" if by_assay.max() == hits else f"{by_assay.max():,} of the {hits:,} hits"
            warnings.append(
                f"One assay, {quote(library.assays[by_assay.argmax()])}, holds {share}. The results describe "
                "that assay, and say little of how often a compound hits in general."
            )
    if hitters < _FEW_HITTERS:
        warnings.append(
            f"This is a small screen: only {counted(hitters, 'compound')} had a hit. Only a large effect "
            "can be found, and the bands depend partly on the prior."
        )
    blocks: list[Block] = [
        Paragraph(finding),
        Heading("How the input was understood"),
        Facts(library.understood),
        Heading("What was removed"),
        Table(
            "attrition",
            rules[removes],
            "The cleaning rules that removed anything, in the order in which they were applied.",
            _ATTRITION | ({"assays": "Assays left"} if library.assays else {}),
        ),
    ]
    if removed:
        caption = "Every compound that was removed, with its reason."
        blocks.append(Table("rejected", library.rejected, caption, folded=True))
    return Section("The data", blocks, [finding], warnings)


def first_look_section(study: Study) -> Section:
    """Draw the paper's Figures 1 and 2."""
    names = list(study.posterior.spec.descriptors or study.candidates)
    blocks: list[Block] = [
        Paragraph(
            "These figures use no model. Descriptors go together, so a trend here may belong to another "
            "descriptor; the models below tell them apart."
        ),
        picture(
            "hit_rate_boxes",
            lambda: plot.hit_rate_boxes(study.library, names[:_MOST_PANELS]),
            "Observed hit rate by bin of each descriptor. A box spans the middle half of the compounds, "
            "and its whiskers the 5th to the 95th percentile. Where most compounds never hit, the box lies "
            "flat at zero: follow the mean. Bins with under 1% of the compounds are left out (Figure 1 of "
            "Hansson et al.).",
        ),
    ]
    if len(names) > 1:
        caption = (
            "Each descriptor by bin of another. Boxes that climb or fall show two descriptors that go "
            "together (Figure 2 of Hansson et al.)."
        )
        blocks.append(
            picture(
                "descriptor_boxes",
                lambda: plot.descriptor_boxes(study.library, names[:_MOST_PAIRED]),
                caption,
            )
        )
    if len(names) > _MOST_PAIRED:
        blocks.append(
            Note(
                f"The first figure has up to {_MOST_PANELS} descriptors and the second {_MOST_PAIRED}, in "
                "stepwise order."
            )
        )
    return Section("A first look", [blocks[0], Folded("Figures 1 and 2 of Hansson et al.", blocks[1:])])
