from . import datasets, diversity, plot, report
from ._distribution import LogBetaBinomial, distribution_of
from ._models import ConvergenceWarning, InputError, Prior, limit_jobs
from .campaign.replaying import replay
from .campaign.rounds import next_round
from .campaign.triaging import triage
from .chemistry.features import describe
from .effects.observed import observed_rates
from .evaluation.checks import check
from .evaluation.comparison import compare
from .evaluation.confirmation import confirmation
from .evaluation.criteria import loo, waic
from .evaluation.crossvalidation import kfold
from .evaluation.degrees import scan_degrees
from .evaluation.jackknife import jackknife
from .evaluation.pointwise import with_pointwise
from .evaluation.selection import stepwise
from .evaluation.sensitivity import prior_sensitivity
from .fitting.entry_points import build_model, fit, load, sample
from .fitting.ranker import Ranker
from .fitting.result import Fit
from .io.layout import Layout
from .model.specification import Model
from .patterns.assay_profiles import assay_summary
from .patterns.enriched import chemotypes
from .ranking.backtesting.runner import backtest
from .ranking.calibrating import fit_ranker
from .ranking.catalogue.streaming import rank_catalogue
from .ranking.explanation import explain
from .ranking.picking import pick
from .ranking.retiring import frequent_hitters
from .ranking.scoring import rank
from .ranking.substructures import draw
from .ranking.writers import write_ranking
from .report.triage_sheet import write_triage
from .screens.cleaning.preparation import prepare
from .screens.collection import Collection
from .screens.protocol import Protocol
from .screens.reading.reader import read_screen
from .screens.screen import Screen

__version__: str
__all__ = [
    "Collection",
    "ConvergenceWarning",
    "Fit",
    "InputError",
    "Layout",
    "LogBetaBinomial",
    "Model",
    "Prior",
    "Protocol",
    "Ranker",
    "Screen",
    "assay_summary",
    "backtest",
    "build_model",
    "check",
    "chemotypes",
    "compare",
    "confirmation",
    "datasets",
    "describe",
    "distribution_of",
    "diversity",
    "draw",
    "explain",
    "fit",
    "fit_ranker",
    "frequent_hitters",
    "jackknife",
    "kfold",
    "limit_jobs",
    "load",
    "loo",
    "next_round",
    "observed_rates",
    "pick",
    "plot",
    "prepare",
    "prior_sensitivity",
    "rank",
    "rank_catalogue",
    "read_screen",
    "replay",
    "report",
    "sample",
    "scan_degrees",
    "stepwise",
    "triage",
    "waic",
    "with_pointwise",
    "write_ranking",
    "write_triage",
]
