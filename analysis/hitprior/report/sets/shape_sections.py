"""The diversity report's section on three-dimensional shape."""

import numpy as np
import pandas as pd

from hitprior.diversity import Shapes
from hitprior.plot import style
from hitprior.plot.diversity_shapes import shape_distances, shape_triangles
from hitprior.report.page.blocks import Block, Heading, Note, Paragraph, Picture, Section, Table
from hitprior.report.sets.space_sections import SIGNIFICANT, TEST_COLUMNS
from hitprior.runtime.text import quote

_DISTANCES = {
    "rod": "Rod",
    "disc": "Disc",
    "sphere": "Sphere",
    "alpha_flat": "Flat (alpha)",
    "alpha_sphere": "Sphere (alpha)",
}
_LIKENESS = {"sphere": "most sphere-like", "rod": "most rod-like", "alpha_flat": "flattest"}
_TESTS = {"distance": "Distance from", **TEST_COLUMNS, "q_value": "q"}


def shape_section(shapes: Shapes) -> Section:
    """Return the paper's Figure 4, with its tests overall and within each set."""
    of_sets = shapes.table[shapes.table.by == "set"]
    sampled = (of_sets.n_sampled < of_sets.n_compounds).any()
    blocks: list[Block] = [
        Paragraph(
            "Each molecule has up to 16 conformers, of which those within 3 kcal/mol of the lowest count; "
            "its values are their medians. PMI ratios compare its principal moments of inertia. Alpha-shape "
            "distances compare its surface with a disc's and a sphere's; the paper's parameters are not "
            "available, so these are a reconstruction."
        )
    ]
    scope = (
        f"in a random sample of up to {of_sets.n_sampled.max():,} per set"
        if sampled
        else "over all compounds"
    )
    if sampled:
        blocks.append(
            Note(
                f"Conformers are slow, so shape is measured {scope}, and in a sample of each group of hits. "
                "A small sample shows only large differences. Raise the option shape_sample for more: what "
                "has been computed is kept."
            )
        )
    counts = {
        "group": "Group",
        "n_compounds": "Compounds",
        "n_sampled": "Sampled",
        "n_shapes": "With a shape",
    }
    caption = "The median distance from each canonical shape. The smaller, the more the group resembles it."
    blocks.append(
        Table("shape_medians", shapes.table, caption, counts | _DISTANCES, dict.fromkeys(_DISTANCES, ".3f"))
    )
    findings = []
    if len(shapes.sample("set")):
        blocks += _comparison(shapes, "set") + _correlations(shapes)
        if len(of_sets) > 1:
            findings.append(_set_finding(of_sets, shapes.tests[shapes.tests.between == "set"], scope))
    if len(shapes.sample("specificity")):
        blocks += [Heading("Shape and specificity"), *_comparison(shapes, "specificity")]
        findings += _specificity_findings(shapes.tests)
    if len(within := shapes.tests.dropna(subset="within")):
        caption = (
            "The same tests within each set. A difference that shows overall but not here may come from the "
            "sets, which differ in both shape and specificity."
        )
        blocks.append(
            Table("shape_tests_within_sets", within, caption, {"within": "Set"} | _TESTS, folded=True)
        )
    columns = {
        "compound_id": "Compound",
        "set": "Set",
        "npr1": "I₁ / I₃",
        "npr2": "I₂ / I₃",
        **_DISTANCES,
        "status": "Status",
    }
    formats = dict.fromkeys(["npr1", "npr2", *_DISTANCES], "z.3f")
    caption = "Every compound for which conformers were tried, with the reason where it has no shape."
    blocks.append(Table("shapes", shapes.compounds, caption, columns, formats, folded=True))
    return Section("Shape", blocks, findings, shapes.warnings)


def _comparison(shapes: Shapes, by: str) -> list[Block]:
    group = "set" if by == "set" else "group of hits"
    blocks: list[Block] = [
        Picture(
            f"shape_triangles_{by}",
            shape_triangles(shapes, by),
            f"Each {group} between the three canonical shapes. A point is a compound and the cross is their "
            "median. Flat molecules lie on the edge from rod to disc.",
        ),
        Picture(
            f"shape_distances_{by}",
            shape_distances(shapes, by),
            f"The share of each {group} within each distance of a shape. The curve that rises first is most "
            "like it.",
        ),
    ]
    if len(tests := shapes.tests[(shapes.tests.between == by) & shapes.tests.within.isna()]):
        caption = (
            "Two-sided Kolmogorov-Smirnov tests between those curves. q allows for the number of tests in "
            "this section (Benjamini and Hochberg)."
        )
        blocks.append(Table(f"shape_tests_{by}", tests, caption, _TESTS, folded=True))
    return blocks


def _correlations(shapes: Shapes) -> list[Block]:
    if not np.isfinite(agreement := shapes.sphere_agreement):
        return []
    table = shapes.correlations.sort_values("sphere", key=np.abs, ascending=False)
    columns = {
        "descriptor": "Descriptor",
        "npr1": "I₁ / I₃",
        "npr2": "I₂ / I₃",
        "rod": "Rod",
        "disc": "Disc",
        "sphere": "Sphere",
    }
    return [
        Paragraph(
            "The two distances from a sphere, by PMI and by alpha shape, have a rank correlation of "
            f"{agreement:.2f}."
        ),
        Table(
            "shape_correlations",
            table.assign(descriptor=table.descriptor.map(style.name)),
            "Rank correlations of 2-D descriptors with the PMI ratios and distances. Near 0, a descriptor "
            "says little about shape.",
            columns,
            dict.fromkeys(list(columns)[1:], "z.2f"),
            folded=True,
        ),
    ]


def _set_finding(medians: pd.DataFrame, tests: pd.DataFrame, scope: str) -> str:
    claims = []
    for distance, likeness in _LIKENESS.items():
        nearest = medians.sort_values(distance).group.iloc[0]
        its = tests[
            (tests.distance == distance) & ((tests["first"] == nearest) | (tests["second"] == nearest))
        ]
        if len(its) == len(medians) - 1 and ((its.q_value < SIGNIFICANT) & (its.smaller == nearest)).all():
            claims.append(f"the {likeness} is {quote(nearest)}")
    if not claims:
        return f"No set stands out as the flattest, most rod-like or most sphere-like, {scope}."
    return f"Of the sets, {'; '.join(claims)} (each against every other set at q < {SIGNIFICANT}, {scope})."


def _specificity_findings(tests: pd.DataFrame) -> list[str]:
    tests = tests.query(
        "between == 'specificity' & distance == 'sphere' & first == 'specific' & second == 'promiscuous'"
    )
    overall = tests[tests.within.isna()]
    within = tests.dropna(subset="within")
    if overall.empty or (test := overall.iloc[0]).q_value >= SIGNIFICANT:
        return []
    holds = (within.q_value < SIGNIFICANT) & (within.smaller == test.smaller)
    where = (
        f"It also shows within {', '.join(map(quote, within.within[holds]))}."
        if holds.any()
        else "It shows within no set, so it may come from the sets."
    )
    more = "more" if test.smaller == "specific" else "less"
    return [f"Specific hits are {more} sphere-like than promiscuous ones (q = {test.q_value:.2g}). {where}"]
