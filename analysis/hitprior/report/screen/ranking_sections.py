"""The words, figures and tables of the backtest and of the ranked compounds."""

from functools import partial
from math import exp

import pandas as pd

from hitprior.model.terms.structure_score import FINGERPRINT
from hitprior.plot import rankings
from hitprior.plot.style import name
from hitprior.ranking.backtesting.holdout import NEW_ASSAYS
from hitprior.ranking.backtesting.runner import Backtest
from hitprior.ranking.backtesting.split import (
    BASE_RATE,
    RANKER,
    WITHOUT_HISTORY,
)
from hitprior.ranking.substructures import draw
from hitprior.report.page.blocks import Block, Interval, Note, Paragraph, Picture, Section, Table
from hitprior.workflows.absent import Absent
from hitprior.workflows.screen_ranking import RankingStudy

_BACKTEST_TITLE = "Backtest on held-out assays"
_MEASURES = {
    "auc": "AUC",
    "auc_sd": "sd",
    "enrichment_1": "Top 1%",
    "enrichment_1_sd": "sd",
    "enrichment_10": "Top 10%",
    "enrichment_10_sd": "sd",
    "hits_in_top_10": "Hits in the top 10%",
    "log_score": "Log score",
}
_CALIBRATION = {
    "setting": "Tested on",
    "group": "Compounds",
    "outcomes": "Outcomes a split",
    "stated": "Stated",
    "predicted": "Predicted",
    "observed": "Observed",
    "ratio_min": "Least ratio",
    "ratio_max": "Greatest ratio",
}


def backtest_section(result: Backtest | Absent) -> Section:
    """Return the backtest, with the calibration of the ranker."""
    if isinstance(result, Absent):
        reason = "It takes outcomes in four assays or more, with enough hits in both halves of them."
        return Section(_BACKTEST_TITLE, [Note(f"There is no backtest. {reason}")])
    table = result.table
    method = (
        f"In each of {len(result.held_out)} splits, about half of the assays were held out, "
        "and everything was fitted again on the rest."
    )
    if table["setting"].nunique() > 1:
        method += (
            " For new scaffolds, the compounds of a third of the scaffolds were kept out of the fit as "
            "well, and only they were judged."
        )
    blocks: list[Block] = [
        Paragraph(method),
        Picture(
            "backtest",
            rankings.backtest(result),
            "Further right is better. AUC is the chance that a held-out hit outscores a held-out miss; "
            "enrichment is "
            "the hit rate of the top 1% of compounds over that of all. Dots are means, "
            "and lines span the splits.",
        ),
        Table(
            "backtest",
            table,
            "Means and standard deviations over the splits. "
            "The log score is the mean log probability of a held-out "
            "outcome, given each assay's base rate; nearer zero is better. The ranking's model is in bold.",
            columns={"setting": "Tested on", "score": "Score", **_MEASURES},
            formats=dict.fromkeys(_MEASURES, ".2f")
            | {"auc": ".3f", "auc_sd": ".3f", "hits_in_top_10": ".0%", "log_score": ".4f"},
            strong=[(row, "score") for row in table.index[table["score"] == RANKER]],
            folded=True,
        ),
        Picture(
            "calibration",
            rankings.calibration(result),
            "Where observed lies above predicted, "
            "such compounds went on to hit more often than the model said. "
            "Predictions are given each held-out assay's base rate, which no history can predict.",
        ),
        Table(
            "calibration",
            result.calibration[result.calibration["score"] == RANKER],
            "Hit rates in the held-out assays. Stated is the rate that a ranking prints; "
            "predicted is the same, given "
            "each assay's base rate. The ratios are observed over predicted, in the extreme splits.",
            columns=_CALIBRATION,
            formats=dict.fromkeys(["stated", "predicted", "observed"], ".2%")
            | {"outcomes": ",.0f", "ratio_min": ".2f", "ratio_max": ".2f"},
            folded=True,
        ),
        *([_similarity_table(result)] if len(result.by_similarity) else []),
        *map(Note, result.warnings),
    ]
    return Section(_BACKTEST_TITLE, blocks, [_verdict(table)])


def _similarity_table(result: Backtest) -> Table:
    return Table(
        "similarity",
        result.by_similarity,
        "Accuracy by similarity, which is the share of a compound's fragments that were common in training.",
        columns={
            "setting": "Tested on",
            "similarity": "Similarity",
            "compounds": "Compounds a split",
            "auc": "AUC",
            "auc_without_history": "AUC from structure alone",
            "ratio": "Observed over predicted",
        },
        formats={"compounds": ",.0f", "auc": ".3f", "auc_without_history": ".3f", "ratio": ".2f"},
        folded=True,
    )


def ranking_section(study: RankingStudy) -> Section:
    """Return the first compounds, drawn, with their intervals and the main reasons for their scores."""
    ranking, ranker, frequent = study.ranked, study.ranker, study.frequent
    shown = pd.DataFrame(ranking.head(len(study.shares))).reset_index(drop=True)
    reasons = pd.Series([_reasons(row) for _, row in study.shares.iterrows()], dtype="str")
    scores = [
        "rank",
        "compound_id",
        "smiles",
        "n_active",
        "n_tested",
        "observed_rate",
        "prior_rate",
        "hit_rate",
    ]
    scores += ["lower", "upper", "p_frequent", "in_domain", "pains", "hit_assays"]
    table = shown.filter(scores).assign(why=reasons.where(shown["in_domain"], reasons + " †"))
    if (drawn := shown["pains"].notna()).any():
        table["structure"] = shown.loc[drawn, "smiles"].map(partial(draw, ranker))
    columns = {
        "rank": "Rank",
        "structure": "Structure",
        "compound_id": "Compound",
        "n_active": "Hits",
        "n_tested": "Tests",
        "observed_rate": "Observed",
        "hit_rate": "Estimated rate (90% interval)",
        "p_frequent": f"Chance over {100 * frequent.threshold:g}%",
        **({"pains": "PAINS"} if drawn.any() else {}),
        "why": "Odds multiplied by",
        "hit_assays": "Assays hit",
    }
    blocks: list[Block] = [
        Paragraph(
            f"All {len(ranking):,} compounds with a record are in ranked.csv, those outside the cleaning "
            "rules included. The ranker, saved as ranking_model.nc, gives each a rate from its structure, "
            "which its own results then update. Rates are for an average assay of this screen: they will "
            "rise and fall with the next assay's base rate. A high rate does not mean a false positive."
        ),
        *map(Note, frequent.warnings),
        Table(
            "top_compounds",
            table,
            f"The {len(table)} likeliest hitters; click a heading to sort. "
            "A bar is the 90% interval of the compound's own rate. Factors in its odds are against a typical "
            "untested compound, and highlighted atoms carry the structure's part. † marks a compound "
            "beyond the model's data.",
            columns={column: heading for column, heading in columns.items() if column in table},
            formats={"observed_rate": ".0%", "hit_rate": ".1%", "p_frequent": ".2f"},
            drawing="structure" if drawn.any() else None,
            interval=Interval("hit_rate", "lower", "upper"),
            sortable=True,
        ),
        Table(
            "frequent_hitters",
            pd.DataFrame(frequent.table).filter([*scores, "q_value"]),
            f"The frequent hitters at a false discovery rate of {100 * frequent.fdr:g}%.",
            columns={
                name: columns[name] for name in ("rank", "compound_id", "n_active", "n_tested", "p_frequent")
            },
            folded=True,
        ),
    ]
    finding = (
        f"Frequent hitters, whose rate is above {100 * frequent.threshold:g}%: {len(frequent.table):,}, "
        f"of which {frequent.expected_false:,.0f} are expected to be false entries."
    )
    return Section("Compounds, ranked", blocks, [finding, *ranker.caveats])


def _verdict(table: pd.DataFrame) -> str:
    rows = table[(table["setting"] == NEW_ASSAYS) & (table["score"] != BASE_RATE)].set_index("score")
    baseline = rows.loc[~rows.index.isin([*WITHOUT_HISTORY, *WITHOUT_HISTORY.values()]), "auc"].idxmax()
    return (
        f"In held-out assays the ranking has an AUC of {rows.at[RANKER, 'auc']:.3f}, and its top 1% hit "
        f"{rows.at[RANKER, 'enrichment_1']:.1f} times as often as the average. "
        f"Its top 10% holds {rows.at[RANKER, 'hits_in_top_10']:.0%} of a new assay's hits. "
        f"The best of the usual scores by AUC, {baseline if baseline == 'PAINS' else f'the {baseline}'}, "
        f"has an AUC of {rows.at[baseline, 'auc']:.3f} and a top-1% enrichment of "
        f"{rows.at[baseline, 'enrichment_1']:.1f}."
    )


def _reasons(row: pd.Series) -> str:
    shares = row.drop(["compound_id", "typical", "substructures"], errors="ignore").astype(float)
    texts = {part: f"{name(part)} ×{exp(shares[part]):.1f}" for part in shares.abs().nlargest(2).index}
    if FINGERPRINT in texts and row["substructures"]:
        texts[FINGERPRINT] = row["substructures"]
    return "; ".join(texts.values())
