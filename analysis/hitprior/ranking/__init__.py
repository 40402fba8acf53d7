"""Scores for candidates, picks within a budget, and backtests of both."""

from hitprior.ranking.backtesting import Backtest, backtest
from hitprior.ranking.catalogue import Catalogue, rank_catalogue
from hitprior.ranking.explaining import explain
from hitprior.ranking.picking import Pick, pick
from hitprior.ranking.scoring import rank
from hitprior.ranking.table import Ranking
from hitprior.ranking.writers import write_ranking

__all__ = [
    "Backtest",
    "Catalogue",
    "Pick",
    "Ranking",
    "backtest",
    "explain",
    "pick",
    "rank",
    "rank_catalogue",
    "write_ranking",
]
