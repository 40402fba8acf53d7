"""The words, figures and tables of the backtest and of the ranked compounds."""

from math import exp

import pandas as pd

from hitprior.chemistry.depiction import parent_svg
from hitprior.fitting.result import Fit
from hitprior.plot import rankings
from hitprior.plot.style import name
from hitprior.ranking.backtesting.holdout import NEW_ASSAYS
from hitprior.ranking.backtesting.runner import Backtest
from hitprior.ranking.backtesting.split import BASE_RATE, DESCRIPTOR_MODEL, FINGERPRINT_MODEL, WITHOUT_HISTORY
from hitprior.ranking.ranked_table import THRESHOLD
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


def backtest_section(result: Backtest | Absent, model: Fit) -> Section:
    """Return the backtest, with the calibration of the model that makes the ranking."""
    if isinstance(result, Absent):
        reason = "It takes outcomes in four assays or more, with enough hits in both halves of them."
        return Section(_BACKTEST_TITLE, [Note(f"There is no backtest. {reason}")])
    ours = DESCRIPTOR_MODEL if model.fingerprint is None else FINGERPRINT_MODEL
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
    if FINGERPRINT_MODEL in set(table["score"]):
        method += (
            " The fingerprint score raised the AUC"
            if result.fingerprint_gains
            else " The fingerprint score did not clearly raise the AUC"
        ) + (
            "; the ranking below leaves it out."
            if model.fingerprint is None
            else ", so the ranking below uses it."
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
            formats=dict.fromkeys(_MEASURES, ".2f") | {"auc": ".3f", "auc_sd": ".3f", "log_score": ".4f"},
            strong=[(row, "score") for row in table.index[table["score"] == ours]],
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
            result.calibration[result.calibration["score"] == ours],
            "Hit rates in the held-out assays. Stated is the rate that a ranking prints; "
            "predicted is the same, given "
            "each assay's base rate. The ratios are observed over predicted, in the extreme splits.",
            columns=_CALIBRATION,
            formats=dict.fromkeys(["stated", "predicted", "observed"], ".2%")
            | {"outcomes": ",.0f", "ratio_min": ".2f", "ratio_max": ".2f"},
            folded=True,
        ),
        *map(Note, result.warnings),
    ]
    return Section(_BACKTEST_TITLE, blocks, [_verdict(table, ours)])


def ranking_section(study: RankingStudy) -> Section:
    """Return the first compounds, drawn, with their intervals and the main reasons for their scores."""
    ranking, model = study.ranked, study.model
    shown = pd.DataFrame(ranking.head(len(study.shares))).reset_index(drop=True)
    shares = study.shares.drop(columns=["compound_id", "typical"])
    scores = [
        "rank",
        "compound_id",
        "smiles",
        "n_active",
        "n_tested",
        "prior_rate",
        "hit_rate",
        "lower",
        "upper",
    ]
    scores += ["p_frequent", "in_domain", "pains"]
    reasons = pd.Series([_reasons(row) for _, row in shares.iterrows()], dtype="str")
    table = shown[scores].assign(why=reasons.where(shown["in_domain"], reasons + " †"))
    columns = {
        "rank": "Rank",
        "structure": "Structure",
        "compound_id": "Compound",
        "n_active": "Hits",
        "n_tested": "Tests",
        "prior_rate": "From structure",
        "hit_rate": "Hit rate (90% interval)",
        "p_frequent": f"Chance over {THRESHOLD:.0%}",
        "pains": "PAINS",
        "why": "Odds multiplied by",
    }
    drawn = shown["pains"].notna()
    if drawn.any():
        table["structure"] = shown.loc[drawn, "smiles"].map(parent_svg)
    else:
        del columns["structure"], columns["pains"]
    blocks: list[Block] = [
        Paragraph(
            f"All {len(ranking):,} compounds are in ranked.csv. The model ({model.name}), saved as "
            f"{'model.nc' if model.fingerprint is None else 'ranking_model.nc'}, gives each a rate from its "
            "structure, which its own results then update. Rates are for an average assay of this screen: "
            "they will rise and fall with the next assay's base rate. "
            "A high rate does not mean a false positive."
        ),
        *map(Note, ranking.warnings),
        Table(
            "top_compounds",
            table,
            f"The {len(table)} likeliest hitters; click a heading to sort. "
            "A bar is the 90% interval of the compound's own rate. The last column gives the largest factors "
            "in its odds, against a typical untested compound; † marks one beyond the model's data, scored "
            "as if at their edge.",
            columns=columns,
            formats={"prior_rate": ".1%", "hit_rate": ".1%", "p_frequent": ".2f"},
            drawing="structure" if drawn.any() else None,
            interval=Interval("hit_rate", "lower", "upper"),
            sortable=True,
        ),
    ]
    return Section("Compounds, ranked", blocks, model.caveats)


def _verdict(table: pd.DataFrame, ours: str) -> str:
    rows = table[(table["setting"] == NEW_ASSAYS) & (table["score"] != BASE_RATE)].set_index("score")
    baseline = rows.loc[~rows.index.isin([*WITHOUT_HISTORY, *WITHOUT_HISTORY.values()]), "auc"].idxmax()
    return (
        f"In held-out assays the ranking has an AUC of {rows.at[ours, 'auc']:.3f}, and its top 1% hit "
        f"{rows.at[ours, 'enrichment_1']:.1f} times as often as the average. "
        f"The best of the usual scores by AUC, {baseline if baseline == 'PAINS' else f'the {baseline}'}, "
        f"has an AUC of {rows.at[baseline, 'auc']:.3f} and a top-1% enrichment of "
        f"{rows.at[baseline, 'enrichment_1']:.1f}."
    )


def _reasons(shares: pd.Series) -> str:
    largest = shares[shares.abs().nlargest(2).index]
    return ", ".join(f"{name(part)} ×{exp(share):.1f}" for part, share in largest.items())
