"""The diversity report's sections on properties and chemical spaces."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from hitprior.diversity import CompoundSets, Properties
from hitprior.diversity.spaces import ChemicalSpace
from hitprior.plot.diversity_spaces import chemical_space, property_distributions, property_map
from hitprior.plot.diversity_style import property_label
from hitprior.report.page.blocks import Block, Heading, Note, Paragraph, Picture, Section, Table
from hitprior.runtime.text import quote
from hitprior.workflows.absent import Absent, attempt

TEST_COLUMNS = {
    "first": "First",
    "second": "Second",
    "n_first": "n, first",
    "n_second": "n, second",
    "ks": "KS distance",
    "p_value": "p",
    "smaller": "Nearer",
}
SIGNIFICANT = 0.05

_SPACES = {
    "properties": ("The six properties", "The properties are standardised."),
    "atoms": ("Atom counts", "The counts share a unit, so they are centred but not scaled."),
    "rings": (
        "Rings, side chains and branches",
        "A side chain is a fragment left when the ring atoms are removed, and a branch is an atom of one "
        "with three heavy neighbours or more.",
    ),
    "estate": (
        "E-state sums of nine carbon types",
        "A name spells the carbon's bonds: s single, d double, a aromatic. The paper names six of its nine "
        "types; dsCH, dssC and aasC are our reading of the other three.",
    ),
}


def properties_section(sets: CompoundSets, properties: Properties) -> Section:
    """Return the paper's Table 1 and Figure 1A, with the pass rates of the two filters."""
    table = properties.table
    closest = properties.pairs.query("most_alike")
    rules = properties.rules
    alike = {(row.property, name) for row in closest.itertuples() for name in (row.first, row.second)}
    keys = zip(table["property"], table["set"], strict=True)
    strong = [(row, "set") for row, key in enumerate(keys) if key in alike and len(sets.names) > 2]
    caption = "Each set's properties."
    if strong:
        caption += (
            " The two sets in bold are the most alike in that property, by Kolmogorov-Smirnov distance."
        )
    blocks: list[Block] = [
        Table(
            "properties",
            table.assign(property=table["property"].map(property_label)),
            caption,
            {"property": "Property", "set": "Set", "median": "Median", "mean": "Mean", "sd": "SD"},
            dict.fromkeys(["median", "mean", "sd"], ",.1f"),
            strong=strong,
            most_rows=len(table),
        ),
        Picture(
            "property_distributions",
            property_distributions(sets),
            "The share of each set at or below each value. A curve further right has larger values, and the "
            "widest vertical gap between two curves is their Kolmogorov-Smirnov distance.",
        ),
        Picture(
            "property_map",
            property_map(sets),
            "Each point is a compound, with up to 1,500 drawn from each set and the most extreme left off. "
            "Where one colour lies alone, only that set reaches.",
        ),
        Table(
            "rules",
            rules,
            "The share of each set that passes. The rule of five allows one violation. Veber's rule needs at "
            "most 10 rotatable bonds, and a polar surface of at most 140 Å² or at most 12 donors and "
            "acceptors.",
            {
                "set": "Set",
                "n_compounds": "Compounds",
                "rule_of_five": "Rule of five",
                "veber": "Veber's rule",
            },
            {"rule_of_five": ".1%", "veber": ".1%"},
        ),
    ]
    findings = [
        f"The rule of five passes {_span(rules, 'rule_of_five')}, and Veber's rule {_span(rules, 'veber')}."
    ]
    if len(pairs := properties.pairs):
        columns = {
            "property": "Property",
            "first": "First",
            "second": "Second",
            "ks": "KS distance",
            "p_value": "p",
        }
        caption = "The distance between each pair of sets in each property: 0 is identical, 1 has no overlap."
        widest = pairs.loc[pairs.ks.idxmax()]
        medians = table[table["property"] == widest["property"]].set_index("set")["median"]
        ends = " against ".join(
            f"{medians[name]:,.1f} in {quote(name)}" for name in widest[["first", "second"]]
        )
        if widest.ks:
            findings.insert(
                0, f"The widest gap is in {property_label(widest['property'])}: a median of {ends}."
            )
        pairs = pairs.assign(property=pairs["property"].map(property_label))
        blocks.append(Table("property_pairs", pairs, caption, columns, folded=True))
    if properties.most_alike and len(sets.names) > 2:
        findings.insert(
            0,
            "Over the six properties, the most alike are {} and {}.".format(
                *map(quote, properties.most_alike)
            ),
        )
    return Section("Properties", blocks, findings)


def spaces_section(spaces: Mapping[str, ChemicalSpace | Absent]) -> Section:
    """Return the four spaces, and the test of how central each group of hits lies."""
    blocks: list[Block] = [
        Paragraph(
            "How diverse a set looks depends on what is measured, so here are four views. Each is a "
            "principal component analysis of all the sets together."
        )
    ]
    tests, findings = {}, []
    for name, (title, note) in _SPACES.items():
        blocks.append(Heading(title))
        if isinstance(space := spaces[name], Absent):
            blocks.append(Note(space.reason))
            continue
        if isinstance(figure := attempt(partial(chemical_space, space)), Absent):
            blocks.append(Note(figure.reason))
            continue
        caption = (
            "An arrow shows the direction in which a descriptor grows; a set that stretches along it varies "
            f"in that descriptor. {note} Up to 1,500 compounds of each group are drawn."
        )
        if len(figure.axes) > 2:
            caption += " A group of hits whose T² curve rises sooner lies nearer the centre."
        coefficients = space.coefficients.copy()
        coefficients.loc["share of variance"] = space.explained
        blocks += [
            Picture(f"space_{name}", figure, caption),
            Table(
                f"space_{name}",
                coefficients.rename_axis("descriptor").reset_index(),
                "The coefficients of every component, and its share of the variance.",
                formats=dict.fromkeys(coefficients, "z.2f"),
                folded=True,
            ),
        ]
        tests[name] = space.centrality
    if tests and len(centrality := pd.concat(tests, names=["space"]).reset_index("space")):
        caption = (
            "Hotelling's T² on the first two components, compared between groups of hits by a two-sided "
            "Kolmogorov-Smirnov test. The nearer group leads where their curves are furthest apart."
        )
        blocks += [
            Heading("Where the hits lie"),
            Table("centrality", centrality, caption, {"space": "Space"} | TEST_COLUMNS),
        ]
        paper_test = "space == 'properties' & first == 'specific' & second == 'promiscuous'"
        findings = [_centrality(test) for _, test in centrality.query(paper_test).iterrows()]
    return Section("Chemical spaces", blocks, findings)


def _centrality(test: pd.Series) -> str:
    evidence = f"(p = {test.p_value:.2g}; {test.n_second:,} promiscuous hits)"
    if test.p_value >= SIGNIFICANT:
        return (
            "No difference shows in how centrally promiscuous and specific hits lie in the property space "
            f"{evidence}."
        )
    where = "nearer to" if test.smaller == "promiscuous" else "further from"
    return f"Promiscuous hits lie {where} the centre of the property space than specific ones {evidence}."


def _span(rules: pd.DataFrame, rule: str) -> str:
    low, high = rules.loc[rules[rule].idxmin()], rules.loc[rules[rule].idxmax()]
    if f"{low[rule]:.1%}" == f"{high[rule]:.1%}":
        return f"{low[rule]:.1%} of {'each set' if len(rules) > 1 else quote(low['set'])}"
    return f"from {low[rule]:.1%} ({quote(low['set'])}) to {high[rule]:.1%} ({quote(high['set'])})"
