"""The assays, one by one."""

import numpy as np

from hitprior.patterns.assay_profiles import AssaySummary
from hitprior.report.page.blocks import Block, Note, Paragraph, Section, Table
from hitprior.report.page.phrases import rate
from hitprior.screens.assays.likeness import ALIKE
from hitprior.workflows.absent import Absent

_NAMED_IN_A_SENTENCE = 3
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
    outliers = result.outliers
    n_sharing = int((table["correlation"] >= ALIKE).sum())
    finding = (
        f"The assays' hit rates run from {rate(table['hit_rate'].min())} to {rate(table['hit_rate'].max())}."
    )
    sentences = [f"{name} {how}" for name, how in outliers.items()]
    if 0 < len(outliers) <= _NAMED_IN_A_SENTENCE:
        finding += f" Unlike the others, {', and '.join(sentences)}."
    elif outliers:
        finding += f" {len(outliers):,} are unlike the others."
    elif not result.warnings:
        finding += " None is clearly unlike the others."
    if n_sharing:
        finding += f" {n_sharing:,} of the {len(table):,} share many of their hits with another."
    blocks: list[Block] = [Paragraph(finding), *map(Note, result.warnings)]
    blocks.append(
        Table(
            "assays",
            table.iloc[np.lexsort([table["unusual"] == "", ~table["assay"].isin(outliers)])],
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
