"""Whether the ranking can be trusted: in plain words, and as the backtest's figures and tables."""

import pandas as pd

from hitprior.plot import rankings
from hitprior.ranking.backtesting.calibration import describe_misfits
from hitprior.ranking.backtesting.holdout import NEW_ASSAYS, NEW_SCAFFOLDS
from hitprior.ranking.backtesting.runner import Backtest
from hitprior.ranking.backtesting.split import BASE_RATE, RANKER, WITHOUT_HISTORY
from hitprior.report.page.blocks import Block, Note, Paragraph, Picture, Section, Table
from hitprior.workflows.absent import Absent
from hitprior.workflows.screen_ranking import RankingStudy

_BACKTEST_TITLE = "Backtest on held-out assays"
_USEFUL_SHARE, _CLEAR_GAIN = 0.15, 0.03
_MEASURES = {
    "auc": "AUC",
    "auc_sd": "Its spread",
    "enrichment_1": "Top 1%",
    "enrichment_1_sd": "Its spread",
    "enrichment_10": "Top 10%",
    "enrichment_10_sd": "Its spread",
    "hits_in_top_10": "Hits in the top 10%",
    "log_score": "Log score",
}
_CALIBRATION = {
    "setting": "Tested on",
    "group": "Compounds",
    "outcomes": "Outcomes per split",
    "stated": "Stated",
    "predicted": "Predicted",
    "observed": "Observed",
    "ratio_min": "Least ratio",
    "ratio_max": "Greatest ratio",
}


def trust_section(study: RankingStudy) -> Section:
    """Say what the ranking is good for, by how much it beats counting hits, and where it fails."""
    title = "Can the ranking be trusted?"
    result = study.backtest
    if isinstance(result, Absent):
        finding = (
            "The ranking could not be tested on assays that it had not seen, so treat it as a "
            "summary of these results."
        )
        return Section(title, [Paragraph(finding), *map(Note, study.ranker.limits)], [finding])
    shares = result.table.set_index(["setting", "score"])["hits_in_top_10"]
    ours, counting = (shares[NEW_ASSAYS, score] for score in (RANKER, "hit fraction"))
    finding = (
        f"In assays that it had not seen, the top tenth of the ranking held {ours:.0%} of the hits, against "
        f"{counting:.0%} by counting past hits and 10% by chance."
    )
    use = (
        "So use it to choose which compounds to screen or to counter-screen first."
        if ours >= _USEFUL_SHARE
        else "That is too near chance for the ranking to guide a new assay."
    )
    if ours >= _USEFUL_SHARE and ours < counting + _CLEAR_GAIN:
        use += " For compounds with a record, counting hits orders them about as well."
    limit = f"It cannot rule a compound out: {1 - ours:.0%} of the hits lay outside that tenth."
    if (NEW_SCAFFOLDS, RANKER) in shares:
        alone = shares[NEW_SCAFFOLDS, WITHOUT_HISTORY[RANKER]]
        limit += f" For untested compounds on new scaffolds, the top tenth held {alone:.0%}."
    blocks: list[Block] = [
        Paragraph(f"{finding} {use} {limit}"),
        *map(Note, [*study.ranker.caveats, *study.ranker.limits]),
    ]
    return Section(title, blocks, [finding])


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
    return Section(_BACKTEST_TITLE, blocks, [_verdict(table), *describe_misfits(result.calibration, RANKER)])


def _similarity_table(result: Backtest) -> Table:
    return Table(
        "similarity",
        result.by_similarity,
        "Accuracy by similarity, which is the share of a compound's fragments that were common in training.",
        columns={
            "setting": "Tested on",
            "similarity": "Similarity",
            "compounds": "Compounds per split",
            "auc": "AUC",
            "auc_without_history": "AUC from structure alone",
            "ratio": "Observed over predicted",
        },
        formats={"compounds": ",.0f", "auc": ".3f", "auc_without_history": ".3f", "ratio": ".2f"},
        folded=True,
    )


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
