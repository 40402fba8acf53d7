"""How many compounds to take, and how many of one scaffold."""

from dataclasses import dataclass
from numbers import Integral

import pandas as pd

from hitprior_models import InputError
from hitprior_models.arrays import BoolArray

IDENTITY = ["compound_id", "smiles"]


@dataclass(frozen=True)
class Budget:
    """How many compounds to take, and at most how many of one scaffold."""

    size: int
    per_scaffold: int | None = None

    def __post_init__(self) -> None:
        require_budget(self.size, self.per_scaffold)

    @property
    def flags(self) -> list[str]:
        """What `select` needs of every row's structure."""
        return [] if self.per_scaffold is None else ["scaffold"]

    def select(self, ranking: pd.DataFrame) -> pd.DataFrame:
        """Return the best-ranked rows that the cap allows."""
        rows = ranking[ranking["rank"].notna()].sort_values("rank", kind="stable")
        # A catalogue, or a merge with a price list, can hold one compound twice.
        rows = rows[~rows.filter(IDENTITY).duplicated().to_numpy()]
        if self.per_scaffold is not None:
            rows = rows[within_cap(rows, self.per_scaffold)]
        return rows.head(self.size)


def require_budget(size: int | None, per_scaffold: int | None) -> None:
    """Raise `InputError` unless each limit that is given is a whole number, 1 or more."""
    for name, value in (("The budget", size), ("The cap for each scaffold", per_scaffold)):
        if value is not None and not (isinstance(value, Integral) and int(value) >= 1):
            raise InputError(f"{name} must be a whole number, 1 or more, not {value!r}.")


def within_cap(rows: pd.DataFrame, per_scaffold: int) -> BoolArray:
    """Mark the first rows of each scaffold. Compounds without a ring share one."""
    if "scaffold" not in rows:
        raise InputError("A cap for each scaffold needs structures, and these compounds have none.")
    return rows.groupby("scaffold", dropna=False).cumcount().to_numpy() < per_scaffold
