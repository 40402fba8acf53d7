"""Which library to buy."""

import pandas as pd

from hitprior.ranking.ranked_table import THRESHOLD
from hitprior.report.page.blocks import Block, Format, Note, Paragraph, Section, Table
from hitprior.report.page.phrases import counted, rate
from hitprior.runtime.text import phrase, quote
from hitprior.workflows.purchase import SAMPLE, Purchase

_HEADINGS = {
    "set": "Set",
    "n_compounds": "Compounds",
    "n_owned": "Already owned",
    "n_new_scaffolds": "New scaffolds",
    "nearest_similarity": "Similarity to the nearest owned",
    "alerts": "PAINS alerts",
    "hit_rate": "Predicted hit rate",
    "frequent_hitters": "Frequent hitters expected",
}


def purchase_section(result: Purchase) -> Section:
    """Set each library beside the deck, and end with a sentence that compares them."""
    table = result.table
    title = "Which library to buy"
    if table.empty:
        return Section(title, [Note("Every set with structures is one that you own.")])
    caption = "Each set's usable structures"
    if result.deck:
        caption += (
            f", against {result.deck}. A compound is owned if its parent structure is. Similarity is "
            f"Tanimoto's, as the median over up to {SAMPLE:,} of the set's compounds"
        )
    if "hit_rate" in table:
        caption += (
            f". Predictions are from structure alone, and a frequent hitter's rate is above {THRESHOLD:.0%}"
        )
    columns = {name: heading for name, heading in _HEADINGS.items() if name in table}
    formats: dict[str, Format] = {
        "nearest_similarity": ".2f",
        "alerts": ".1%",
        "hit_rate": rate,
        "frequent_hitters": ",.0f",
    }
    blocks: list[Block] = [
        Table("purchase", table, f"{caption}.", columns, formats),
        *map(Note, result.warnings),
    ]
    if result.deck is None:
        blocks.append(Note("For the overlap with your own compounds, name their set with --collection."))
    if "hit_rate" not in table:
        blocks.append(Note("For predicted hit rates, name the folder of a screen's report with --ranker."))
    finding = _one_set(table.iloc[0]) if len(table) == 1 else _several_sets(table.set_index("set"))
    return Section(title, [*blocks, Paragraph(finding)], [finding])


def _one_set(row: pd.Series) -> str:
    clauses = [f"has PAINS alerts in {row['alerts']:.1%} of its compounds"]
    if "n_owned" in row:
        new = counted(row["n_compounds"] - row["n_owned"], "compound")
        clauses.insert(0, f"would add {new} and {counted(row['n_new_scaffolds'], 'scaffold')}")
    if "hit_rate" in row:
        clauses.append(f"has a predicted hit rate of {rate(row['hit_rate'])}")
    return f"{quote(row['set'])} {'; it '.join(clauses)}."


def _several_sets(table: pd.DataFrame) -> str:
    """Name the set that leads by each measure, unless there is a tie."""
    measures = [("has the fewest PAINS alerts for its size ({:.1%})", table["alerts"], min)]
    if "n_owned" in table:
        per_100 = 100 * table["n_new_scaffolds"] / table["n_compounds"]
        measures = [
            ("adds the most new scaffolds for its size ({:.0f} per 100 compounds)", per_100, max),
            ("is the least like what you own (similarity {:.2f})", table["nearest_similarity"], min),
            *measures,
        ]
    if "hit_rate" in table:
        measures.append(("has the highest predicted hit rate ({:.2%})", table["hit_rate"], max))
        share = table["frequent_hitters"] / table["n_compounds"]
        measures.append(("has the smallest share of frequent hitters ({:.2%})", share, min))
    leads: dict[str, list[str]] = {}
    for text, values, best in measures:
        if len(leaders := values.index[values == best(values)]) == 1:
            leads.setdefault(leaders[0], []).append(text.format(best(values)))
    clauses = [f"{quote(name)} {phrase(texts)}" for name, texts in leads.items()]
    return f"{'; '.join(clauses)}." if clauses else "No set leads by any of these measures."
