"""Fill a round with the likeliest compounds or plates, and with some at random."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hitprior.ranking.budget import require_budget, within_cap
from hitprior.ranking.ranked_table import require_preference
from hitprior.screens.compounds import column
from hitprior_models import InputError
from hitprior_models.arrays import BoolArray, FloatArray, IntArray

EXPLORE = 0.1


@dataclass(frozen=True)
class Plan:
    """How a round is chosen. The fields are arguments of `next_round`."""

    size: int
    explore: float = EXPLORE
    per_scaffold: int | None = None
    plates: str | None = None
    prefer: str = "active"

    def __post_init__(self) -> None:
        require_budget(self.size, self.per_scaffold)
        require_preference(self.prefer)
        if not 0 <= self.explore <= 1:
            raise InputError(f"explore must be a share from 0 to 1, not {self.explore!r}.")
        if self.plates is not None and self.per_scaffold is not None:
            raise InputError("Whole plates cannot have a cap for each scaffold. Choose one of the two.")

    def choose(
        self, scored: pd.DataFrame, chance: FloatArray, is_open: BoolArray, seed: int
    ) -> tuple[IntArray, int]:
        """Return the positions of the compounds to screen, and how many of the first are the best ones."""
        rows = np.flatnonzero(is_open)
        rates = scored["hit_rate"].to_numpy(float)
        worth = (chance / (1 + rates / np.nanmean(rates)) if self.prefer == "selective" else chance)[rows]
        units = (
            np.arange(len(rows))
            if self.plates is None
            else pd.factorize(column(scored, self.plates).iloc[rows])[0]
        )
        sizes = np.bincount(units)
        # One order for the whole campaign, so that exploring never depends on what was screened.
        luck = (
            pd.Series(np.random.default_rng(seed).random(len(scored))[rows]).groupby(units).first().to_numpy()
        )
        best = self._fill(
            scored,
            rows,
            np.argsort(-np.bincount(units, worth) / sizes, kind="stable"),
            sizes,
            self.size * (1 - self.explore),
        )
        others = np.argsort(luck)
        chosen = self._fill(scored, rows, np.append(best, others[~np.isin(others, best)]), sizes, self.size)
        place = pd.Series(np.arange(len(chosen)), chosen).reindex(units).to_numpy()
        taken = np.argsort(place, kind="stable")[: sizes[chosen].sum()]
        return rows[taken], int(sizes[best].sum())

    def _fill(
        self, scored: pd.DataFrame, rows: IntArray, order: IntArray, sizes: IntArray, room: float
    ) -> IntArray:
        """Return the first compounds or plates that the cap allows, as many as come nearest to ``room``."""
        if self.per_scaffold is not None:
            order = order[within_cap(scored.filter(["scaffold"]).iloc[rows[order]], self.per_scaffold)]
        ends = sizes[order].cumsum()
        return order[(ends - sizes[order] / 2 <= room) & (ends <= self.size)]
