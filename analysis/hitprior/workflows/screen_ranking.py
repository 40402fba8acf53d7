"""The backtest and the ranked compounds of a screen's report."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace

import pandas as pd

from hitprior.campaign.confirming import confirmed_by_record
from hitprior.fitting.ranker import Ranker
from hitprior.fitting.result import Fit
from hitprior.patterns.assay_profiles import AssaySummary, assay_summary
from hitprior.patterns.enriched import Chemotypes, chemotypes
from hitprior.ranking.backtesting.holdout import held_out_assays
from hitprior.ranking.backtesting.runner import Backtest, run_backtest
from hitprior.ranking.calibrating import fit_ranker
from hitprior.ranking.candidates import as_candidates
from hitprior.ranking.explanation import explain
from hitprior.ranking.ranked_table import Ranking
from hitprior.ranking.retiring import FrequentHitters
from hitprior.ranking.scoring import rank
from hitprior.runtime.memory import release_freed_memory
from hitprior.runtime.stopwatch import Stopwatch
from hitprior.screens.compounds import Compounds
from hitprior.workflows.absent import Absent, attempt, without_convergence_warnings
from hitprior.workflows.screen_study import Study

_SPLITS = 4
_FIRST, _MOST_EXPLAINED = 50, 500


@dataclass(frozen=True, eq=False)
class RankingStudy:
    """Every compound in order, and what else the ranker shows of the screen.

    ``shares`` explain the first compounds and the frequent hitters. ``library`` has every ranked compound.
    ``ranker`` and ``posterior`` each carry what the backtest found of them.
    """

    backtest: Backtest | Absent
    ranked: Ranking
    frequent: FrequentHitters
    shares: pd.DataFrame
    chemotypes: Chemotypes | Absent
    assays: AssaySummary | Absent
    confirmed: pd.DataFrame | None
    library: Compounds
    ranker: Ranker
    posterior: Fit


@without_convergence_warnings()
def run_ranking(study: Study, timed: Stopwatch, executor: Executor | None) -> RankingStudy:
    """Fit a ranker, backtest it beside the posterior's model, and rank by it."""
    library, posterior, options = study.library, study.posterior, study.options
    predictors = [*study.candidates, *options.covariates]
    groups = list(options.groups(library).values())
    with timed("ranker"):
        library = library.described(executor)
        release_freed_memory()
        ranker = fit_ranker(library, predictors, assay_groups=groups, seed=options.seed)

    def backtest() -> Backtest:
        held_out = held_out_assays(library, _SPLITS, options.seed, groups)
        return run_backtest(library, predictors, posterior.model, held_out, groups, options.seed, executor)

    with timed("backtest"):
        if isinstance(result := attempt(backtest), Backtest):
            ranker, posterior = result.annotate(ranker), result.annotate(posterior)
    # These are the training rows, so no predictor is computed again.
    whole = as_candidates(replace(library, computed=ranker.computed_predictors), ranker)
    with timed("chemotypes and assays"):
        release_freed_memory()
        enriched = attempt(lambda: chemotypes(ranker, whole))
        assays = attempt(lambda: assay_summary(ranker, whole))
    with timed("ranking"):
        ranked = rank(ranker, whole, threshold=options.threshold)
        frequent = FrequentHitters.of(ranker, ranked, options.fdr, options.threshold)
        is_first = (ranked["rank"] <= _FIRST).fillna(False)
        shares = explain(ranker, ranked[is_first | ranked.index.isin(frequent.table.index[:_MOST_EXPLAINED])])
    follow_up = options.confirmatory
    return RankingStudy(
        backtest=result,
        ranked=ranked,
        frequent=frequent,
        shares=shares,
        chemotypes=enriched,
        assays=assays,
        confirmed=None if follow_up is None else confirmed_by_record(ranker, library, follow_up),
        library=whole,
        ranker=ranker,
        posterior=posterior,
    )
