"""The ranked table: what it was asked for, its order, and what it says of itself."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hitprior.runtime.display import Summary
from hitprior_models import InputError

THRESHOLD = 0.05
_ORDERS = {
    "active": "likeliest hitters first, by hit_rate",
    "selective": "lowest upper bound first",
}


@dataclass(frozen=True)
class Criteria:
    """What comes first, the rate above which a compound is a frequent hitter, and the interval's mass."""

    prefer: str = "active"
    threshold: float = THRESHOLD
    prob: float = 0.9

    def __post_init__(self) -> None:
        if self.prefer not in _ORDERS:
            raise InputError(f'prefer must be "active" or "selective", not {self.prefer!r}.')
        for name, example in (("threshold", "0.05 for 5%"), ("prob", "0.9 for 90%")):
            if not 0 < getattr(self, name) < 1:
                raise InputError(
                    f"{name} must lie between 0 and 1, such as {example}, not {getattr(self, name)}."
                )

    def facts(self) -> dict[str, str]:
        """Say how to read the scores."""
        return {
            "Order": _ORDERS[self.prefer],
            "hit_rate": f"the chance of a hit in an average assay, with its {100 * self.prob:g}% interval",
            "p_frequent": f"the chance that the rate exceeds {100 * self.threshold:g}%",
        }

    def ranked(self, scored: pd.DataFrame) -> pd.DataFrame:
        """Return the rows best first, with ``rank``. Ties keep their order, and unscored rows come last."""
        cost = -scored["hit_rate"] if self.prefer == "active" else scored["upper"]
        table = scored.drop(columns="rank", errors="ignore").take(np.argsort(cost.to_numpy(), kind="stable"))
        rank = pd.arrays.IntegerArray(np.arange(1, len(table) + 1), table["hit_rate"].isna().to_numpy())
        table.insert(table.columns.get_loc("status"), "rank", rank)
        return table


class Ranking(pd.DataFrame):
    """A DataFrame that displays ``attrs["warnings"]`` and ``attrs["facts"]`` above its rows."""

    @property
    def _constructor(self) -> type["Ranking"]:
        return Ranking

    def __repr__(self) -> str:
        return "\n".join([*notes(self), super().__repr__()])

    def _repr_html_(self) -> str:
        above = _summary(self).html() if "facts" in self.attrs else ""
        return f'{above}<div class="tex2jax_ignore mathjax_ignore">{super()._repr_html_() or ""}</div>'


def annotated(table: pd.DataFrame, facts: Mapping[str, str], warnings: list[str]) -> Ranking:
    """Return the table as a `Ranking` that shows these facts and warnings."""
    ranking = Ranking(table)
    ranking.attrs = {"facts": dict(facts), "warnings": warnings}
    return ranking


def notes(ranking: pd.DataFrame) -> list[str]:
    """Return the lines that a ranking shows above its rows."""
    return _summary(ranking).text().splitlines() if "facts" in ranking.attrs else []


def require_columns(ranking: pd.DataFrame, names: list[str]) -> None:
    """Refuse a table that `rank` did not make, or that has lost a column since."""
    if missing := [name for name in names if name not in getattr(ranking, "columns", ())]:
        raise InputError(f"The ranking lacks {', '.join(missing)}. Pass the table that hp.rank returned.")


def _summary(ranking: pd.DataFrame) -> Summary:
    return Summary("Ranking", ranking.attrs["facts"], ranking.attrs.get("warnings", ()))
