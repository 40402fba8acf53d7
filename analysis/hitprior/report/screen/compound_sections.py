"""The frequent hitters, and a search among all compounds."""

from functools import partial
from math import exp

import numpy as np
import pandas as pd

from hitprior.model.terms.structure_score import FINGERPRINT
from hitprior.plot.style import name
from hitprior.ranking.substructures import draw
from hitprior.report.page.blocks import Block, Finder, Interval, Note, Paragraph, Section, Table
from hitprior.report.page.phrases import rate
from hitprior.runtime.advice import for_command_line
from hitprior.runtime.text import listed
from hitprior.workflows.screen_ranking import RankingStudy

_PARTS = {"history": "its record", FINGERPRINT: "its fragments"}
_MOST_SEARCHED = 100_000
_SCORES = [
    *("rank", "compound_id", "smiles", "n_active", "n_tested", "observed_rate"),
    *("prior_rate", "hit_rate", "lower", "upper", "p_frequent", "in_domain", "pains", "hit_assays"),
]


def compound_section(study: RankingStudy) -> Section:
    """Return the frequent hitters and the top of the ranking, drawn, with the reasons for their scores."""
    ranking = pd.DataFrame(study.ranked)
    frequent = study.frequent
    limit = f"{100 * frequent.threshold:g}%"
    size = len(frequent.table)
    meaning = f"active in over {limit} of assays"
    finding = f"No compound is clearly a frequent hitter, {meaning}."
    if size == 1:
        finding = f"One compound is likely to be a frequent hitter, {meaning}."
    elif size:
        wrong = (
            f"about {frequent.expected_false:,.0f}" if frequent.expected_false >= 1 else "at most about one"
        )
        finding = (
            f"{size:,} compounds are listed as frequent hitters, {meaning}. Expect {wrong} of them not to be."
        )
    if frequent.threshold < 2 * study.ranker.base_rate:
        finding += f" But the average compound here hits in {rate(study.ranker.base_rate)} of its tests."
    searched = ranking.head(_MOST_SEARCHED)
    which = (
        f"All {len(ranking):,} compounds"
        if len(searched) == len(ranking)
        else f"The first {len(searched):,} of the {len(ranking):,} compounds in ranked.csv"
    )
    blocks: list[Block] = [
        Paragraph(
            f"{finding} The list is as long as it can be at a false discovery rate of "
            f"{100 * frequent.fdr:g}%. A compound's hit rate is estimated from its structure and its own "
            "results, for an average assay of this screen. A high rate does not mean a false positive."
        ),
        *(Note(for_command_line(text)) for text in frequent.warnings[len(study.ranked.warnings) :]),
        Finder(
            searched,
            f"{which} can be found here, those outside the cleaning rules included. A SMILES must be "
            "written as in the input.",
        ),
        _compound_table(study, ranking.loc[study.shares.index]),
        Table(
            "frequent_hitters",
            pd.DataFrame(frequent.table).filter([*_SCORES, "q_value"]),
            "The frequent hitters alone, the surest first.",
            {
                "compound_id": "Compound",
                "n_active": "Hits",
                "n_tested": "Tests",
                "hit_rate": "Estimated rate",
                "p_frequent": f"Chance that it is over {limit}",
            },
            {"hit_rate": ".1%", "p_frequent": ".0%"},
            folded=True,
        ),
    ]
    return Section(
        "Compounds",
        [block for block in blocks if size or getattr(block, "name", "") != "frequent_hitters"],
        [finding],
    )


def _compound_table(study: RankingStudy, shown: pd.DataFrame) -> Table:
    reasons = study.shares.apply(_reasons, axis=1) + np.where(
        shown["pains"].fillna(False), "; a PAINS alert", ""
    )
    table = shown.filter(_SCORES).assign(
        frequent=shown.index.isin(study.frequent.table.index),
        why=reasons.where(shown["in_domain"], reasons + " †"),
    )
    if (drawn := shown["pains"].notna()).any():
        table["structure"] = shown.loc[drawn, "smiles"].map(partial(draw, study.ranker))
    columns = {
        "rank": "Rank",
        "structure": "Structure",
        "compound_id": "Compound",
        "n_active": "Hits",
        "n_tested": "Tests",
        "observed_rate": "Observed",
        "hit_rate": "Estimated rate",
        "frequent": "Listed",
        "why": "Odds multiplied by",
        "hit_assays": "Assays hit",
    }
    n_listed = table["frequent"].sum()
    size = len(study.frequent.table)
    which = f"the {n_listed:,} surest of the {size:,}" if n_listed < size else "any"
    return Table(
        "top_compounds",
        table,
        f"The top of the ranking, with {which} frequent hitters. Click a heading to sort, or a structure to "
        "enlarge it. A bar is the 90% interval. Orange atoms raise the estimate, and blue ones lower it. † "
        "marks a compound outside the range of those that the model learned from.",
        columns={column: heading for column, heading in columns.items() if column in table},
        formats={
            "observed_rate": ".0%",
            "hit_rate": ".1%",
            "hit_assays": lambda names: listed(names.split("; "), 12) if names else "",
        },
        drawing="structure" if drawn.any() else None,
        interval=Interval("hit_rate", "lower", "upper"),
        most_rows=50,
    )


def _reasons(row: pd.Series) -> str:
    shares = row.drop(["compound_id", "typical", "substructures"], errors="ignore").astype(float)
    texts = {
        part: f"{_PARTS.get(part) or name(part)} ×{exp(shares[part]):.1f}"
        for part in shares.abs().nlargest(2).index
    }
    if FINGERPRINT in texts and row["substructures"]:
        texts[FINGERPRINT] = row["substructures"]
    return "; ".join(texts.values())
