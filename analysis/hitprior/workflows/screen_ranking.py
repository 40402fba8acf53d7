"""The backtest and the ranked compounds of a screen's report."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace

import pandas as pd

from hitprior.fitting.entry_points import fit
from hitprior.fitting.result import Fit
from hitprior.model.specification import Model
from hitprior.model.terms.structure_score import FINGERPRINT
from hitprior.ranking.backtesting.runner import Backtest, backtest
from hitprior.ranking.explanation import explain
from hitprior.ranking.inputs import FLAG_FEATURES
from hitprior.ranking.ranked_table import Ranking
from hitprior.ranking.scoring import rank
from hitprior.screens.collection import Collection
from hitprior.workflows.absent import Absent, attempt

_SPLITS = 3
_EXPLAINED = 50


@dataclass(frozen=True, eq=False)
class RankingStudy:
    """Every compound in order, the shares of the first ones' scores, and the backtest if there can be one.

    ``model`` made the ranking. It and ``posterior`` each carry what the backtest found of them.
    """

    backtest: Backtest | Absent
    ranked: Ranking
    shares: pd.DataFrame
    model: Fit
    posterior: Fit


def run_ranking(library: Collection, posterior: Fit, seed: int, executor: Executor | None) -> RankingStudy:
    """Backtest the posterior's model, and rank by it, with the fingerprint score if that gains."""
    spec = posterior.spec
    with_score = Model.polynomial(
        spec.descriptors, spec.degree or 0, covariates=[*spec.covariates, FINGERPRINT], prior=spec.prior
    )
    if library.has_structures:
        library = library.with_features(
            [*FLAG_FEATURES, *([] if library.outcomes is None else with_score.features)], executor
        )
    model, result = posterior, attempt(lambda: backtest(library, with_score, splits=_SPLITS, seed=seed))
    if isinstance(result, Backtest):
        model = posterior = result.annotate(posterior)
        # Where the user gave the descriptors, a compound may have stayed without a usable structure.
        scored = attempt(lambda: fit(library, with_score)) if result.fingerprint_gains else None
        if isinstance(scored, Fit) and scored.converged:
            model = result.annotate(scored)
    # These are the training rows, so no predictor is computed again.
    ranked = rank(model, replace(library, computed=model.computed_predictors))
    return RankingStudy(
        result, ranked, explain(model, ranked[ranked["rank"].notna()].head(_EXPLAINED)), model, posterior
    )
