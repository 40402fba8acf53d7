"""The ranked table: its order, and the facts that go with it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hitprior.runtime.display import AnnotatedTable
from hitprior_models import InputError
from hitprior_models.inference.predictive import require_fraction

THRESHOLD = 0.05
_ORDERS = {"active": "likeliest hitters first, by hit_rate", "selective": "lowest upper bound first"}


@dataclass(frozen=True)
class Criteria:
    """What comes first, the rate above which a compound is a frequent hitter, and the interval's mass."""

    prefer: str = "active"
    threshold: float = THRESHOLD
    prob: float = 0.9

    def __post_init__(self) -> None:
        require_preference(self.prefer)
        require_fraction("threshold", self.threshold)
        require_fraction("prob", self.prob)

    def facts(self) -> dict[str, str]:
        """Say how to read the scores."""
        return {
            "Order": _ORDERS[self.prefer],
            "hit_rate": "an estimate of the chance of a hit in an average assay, "
            f"with its {100 * self.prob:g}% interval",
            "p_frequent": f"the chance that the rate exceeds {100 * self.threshold:g}%",
        }

    def ranked(self, scored: pd.DataFrame) -> pd.DataFrame:
        """Return the rows best first, with ``rank``. Ties keep their order, and unscored rows come last."""
        cost = -scored["hit_rate"] if self.prefer == "active" else scored["upper"]
        table = scored.drop(columns="rank", errors="ignore").take(np.argsort(cost.to_numpy(), kind="stable"))
        rank = pd.arrays.IntegerArray(np.arange(1, len(table) + 1), table["hit_rate"].isna().to_numpy())
        table.insert(table.columns.get_loc("status"), "rank", rank)
        return table


class Ranking(AnnotatedTable):
    """A table from `rank`, which displays its facts and warnings above its rows."""

    title = "Ranking"

    @property
    def _constructor(self) -> type["Ranking"]:
        return Ranking


def require_columns(ranking: pd.DataFrame, names: list[str]) -> None:
    """Refuse a table that `rank` did not make, or that has lost a column since."""
    if missing := [name for name in names if name not in getattr(ranking, "columns", ())]:
        raise InputError(f"The ranking lacks {', '.join(missing)}. Pass the table that hp.rank returned.")


def require_preference(prefer: str) -> None:
    """Raise `InputError` unless this names an order."""
    if prefer not in _ORDERS:
        raise InputError(f'prefer must be "active" or "selective", not {prefer!r}.')
