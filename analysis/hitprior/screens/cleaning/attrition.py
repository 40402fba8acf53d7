"""Remove outcomes, assays and compounds rule by rule, and keep the account."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from hitprior.screens.cleaning.replicates import with_counts
from hitprior.screens.compounds import Compounds
from hitprior.screens.outcomes import counts, from_results
from hitprior.screens.screen import Results, Screen
from hitprior_models import InputError
from hitprior_models.arrays import BoolArray, IntArray

_UNITS = ["compounds", "outcomes", "assays"]


class Cleaning:
    """A screen part of the way through its rules. Rules on results come before rules on compounds."""

    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self.results = dict(screen.results)
        self.assays = list(self.results)
        self.kept = np.ones(len(screen.compounds), bool)
        self.faults: Counter[str] = Counter()
        self._removed: list[pd.DataFrame] = []
        self._tested: IntArray | None = None
        self._steps = [("input", len(self.kept), screen.n_results, len(self.results))]

    @property
    def tested(self) -> IntArray:
        """Each compound's number of outcomes, once the replicates are resolved."""
        if self._tested is None:
            if self.screen.kind == "counts":
                self._tested = self.screen.compounds["n_tested"].to_numpy()
            else:
                self._tested = np.zeros(len(self.kept), np.int64)
                for results in self.results.values():
                    self._tested[results.rows] += 1
        return self._tested

    def change_results(self, rule: str, change: Callable[[Results], Results | None], remedy: str) -> None:
        """Put each assay through a rule, which returns what is left of it."""
        for name in list(self.results):
            if changed := change(self.results[name]):
                self.results[name] = changed
            else:
                del self.results[name]
        self.assays = list(self.results)
        if not self.results:
            raise InputError(f'The rule "{rule}" removed all {self._steps[-1][3]:,} assays' + remedy)
        self._steps.append((rule, len(self.kept), sum(map(len, self.results.values())), len(self.results)))

    def keep_compounds(self, rule: str, keep: BoolArray, reasons: pd.Series | str, remedy: str) -> None:
        """Remove the compounds that ``keep`` does not mark, each with its reason."""
        rows = np.flatnonzero(self.kept & ~keep)
        reason = reasons if isinstance(reasons, str) else reasons.loc[rows].astype("str")
        removed = pd.DataFrame({"rule": rule, "reason": reason}, index=rows, dtype="str")
        self.kept &= keep
        if not self.kept.any():
            origin = self.screen.origins.iloc[rows[0]]
            first = f"the first, at line {origin['line']} of {origin['source']}: {removed['reason'].iloc[0]}"
            raise InputError(f'The rule "{rule}" removed all {len(rows):,} compounds ({first}). ' + remedy)
        self._removed.append(removed)
        if len(rows):
            self.assays = [name for name in self.assays if self.kept[self.results[name].rows].any()]
        self._steps.append((rule, int(self.kept.sum()), int(self.tested[self.kept].sum()), len(self.assays)))

    def keep_usable(self, rule: str, keep: BoolArray, reasons: pd.Series, remedy: str) -> None:
        """Apply `keep_compounds` for a fault of the input, and count the reasons."""
        self.keep_compounds(rule, keep, reasons, remedy)
        self.faults.update(self._removed[-1]["reason"].value_counts().to_dict())

    def with_records(self, compounds: pd.DataFrame) -> Compounds:
        """Return every compound of the screen, with its outcomes in the assays that are left."""
        if self.screen.kind == "counts":
            return Compounds(compounds=compounds)
        outcomes = from_results({name: self.results[name] for name in self.assays}, compounds["compound_id"])
        return Compounds(
            compounds=with_counts(compounds, *counts(outcomes, "compound_id")), outcomes=outcomes
        )

    def attrition(self) -> pd.DataFrame:
        """Return what each rule removed, and what it left."""
        left = pd.DataFrame(self._steps, columns=["rule", *_UNITS])
        removed = (left[_UNITS].shift().fillna(left[_UNITS]) - left[_UNITS]).astype("int64")
        return pd.concat([left[["rule"]], removed.add_prefix("removed_"), left[_UNITS]], axis=1)

    def rejected(self) -> pd.DataFrame:
        """Return the compounds removed, in the order of the input."""
        removed = pd.concat(self._removed).sort_index()
        names = self.screen.compounds.filter(["compound_id", "smiles"])
        parts = [names.loc[removed.index], self.screen.origins.loc[removed.index], removed]
        return pd.concat(parts, axis=1).reset_index(drop=True)
