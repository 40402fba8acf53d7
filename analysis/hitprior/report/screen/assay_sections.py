"""The assays, one by one."""

from hitprior.patterns.assay_profiles import AssaySummary
from hitprior.report.page.blocks import Block, Bullets, Note, Paragraph, Section, Table
from hitprior.report.page.phrases import rate
from hitprior.runtime.text import listed
from hitprior.workflows.absent import Absent

_MOST_NAMED = 10
_HEADINGS = {
    "assay": "Assay",
    "n_tested": "Compounds",
    "n_active": "Hits",
    "hit_rate": "Hit rate",
    "logp_shift": "Extra logP of its hits",
    "frequent_hitter_ratio": "Its hits elsewhere, times as often",
    "most_like": "Most like",
    "shared_hits": "Hits shared",
    "unusual": "Stands out because it",
}


def assay_section(result: AssaySummary | Absent) -> Section:
    """Give each assay's hit rate and leanings, and name the unusual ones."""
    if isinstance(result, Absent):
        return Section(
            "Assays", [Note("The input has counts alone, and does not say which assays gave them.")]
        )
    table = result.table
    unusual = table[table["unusual"] != ""]
    finding = (
        f"The assays' hit rates run from {rate(table['hit_rate'].min())} to {rate(table['hit_rate'].max())}."
    )
    if len(unusual) == 1:
        finding += (
            f" One stands out: {unusual['assay'].item()} {unusual['unusual'].item().replace('; ', ' and ')}."
        )
    elif len(unusual):
        finding += (
            f" {len(unusual):,} of the {len(table):,} stand out or share their hits with another: "
            f"{listed(unusual['assay'], 3)}."
        )
    elif not result.warnings:
        finding += " None is clearly unlike the others, and no two share most of their hits."
    blocks: list[Block] = [Paragraph(finding), *map(Note, result.warnings)]
    if 1 < len(unusual) <= _MOST_NAMED:
        blocks.append(
            Bullets([f"{row.assay} {row.unusual.replace('; ', ' and ')}." for row in unusual.itertuples()])
        )
    blocks.append(
        Table(
            "assays",
            table.sort_values("unusual", key=lambda texts: texts == "", kind="stable"),
            "The assays, with any that stand out first. Hits are set against the assay's other compounds: "
            "how much greasier they are, and how many times as often they are active in the other assays.",
            {
                name: heading
                for name, heading in _HEADINGS.items()
                if table[name].replace("", None).notna().any()
            },
            {"hit_rate": rate, "logp_shift": "+.2f", "frequent_hitter_ratio": ".1f", "shared_hits": ",.0f"},
            most_rows=30,
        )
    )
    return Section("Assays", blocks, [finding])
