"""A screen's results as ``summary.json`` has them."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from hitprior.report.screen.effect_sections import ratio_table
from hitprior.workflows.absent import Absent
from hitprior.workflows.screen_ranking import RankingStudy
from hitprior.workflows.screen_study import Study


def summary_of(study: Study, ranking: RankingStudy) -> dict[str, Any]:
    """Return the numbers that a script may want."""
    library, fit = study.library, study.posterior
    return {
        "n_compounds": len(library.compounds),
        "n_assays": len(library.assays) or None,
        "n_tests": library.compounds["n_tested"].sum(),
        "n_hits": library.compounds["n_active"].sum(),
        "n_removed": len(library.rejected),
        "stepwise_order": study.stepwise.order,
        "order_survival": study.order_survival,
        "lowest_bic": asdict(study.by_bic[0]),
        "model": {
            "descriptors": fit.spec.descriptors,
            "degree": fit.spec.degree,
            "bic": fit.bic,
            "converged": fit.converged,
            "covariates": fit.spec.covariates,
            "offset": fit.spec.offset,
            "method": fit.method,
            "diagnostics": asdict(fit.diagnostics),
        },
        "effects": ratio_table(study).to_dict("records"),
        "comparison": _records(study.comparison),
        "misfits": study.checks.misfits,
        "confirmation": study.confirmation and _records(study.confirmation.trends),
        "ranking": _ranking_summary(ranking),
    }


def _ranking_summary(ranking: RankingStudy) -> dict[str, Any]:
    return {
        "model": ranking.ranker.name,
        "uses_fingerprint": ranking.ranker.fingerprint is not None,
        "threshold": ranking.frequent.threshold,
        "fdr": ranking.frequent.fdr,
        "n_frequent_hitters": len(ranking.frequent.table),
        "misfits": list(ranking.ranker.caveats),
        "backtest": None
        if isinstance(ranking.backtest, Absent)
        else ranking.backtest.table.to_dict("records"),
    }


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return pd.DataFrame(table).reset_index().to_dict("records")
