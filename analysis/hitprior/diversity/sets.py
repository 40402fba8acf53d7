"""Compounds in named sets, with whatever is known of them: structures, counts or outcomes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from hitprior.diversity.entropy import Profiles
from hitprior.runtime.advice import advice
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.text import quote, quoted
from hitprior.screens.compounds import Compounds
from hitprior.screens.outcomes import codes, hits_in
from hitprior_models import InputError

SPECIFICITY = ("inactive", "specific", "intermediate", "promiscuous")

# An assay is shared if the set that it covers least has this much of the coverage of the set it covers most.
_EVEN_COVERAGE = 0.8


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class CompoundSets(Compounds, Summarised):
    """Sets of compounds, from `compound_sets`. No property window has trimmed them.

    Attributes
    ----------
    compounds
        ``compound_id``, ``smiles``, ``set``, ``n_active``, ``n_tested``, ``specificity``, your other columns,
        and ``status``: "ok", or why the structure is unusable. Such a compound still has a profile.
    outcomes
        A long table of outcomes, or ``None``.
    left_out
        The rows of the input that are in no set, with the ``reason``.
    specificity
        The fewest hits of an intermediate and of a promiscuous compound.
    split_by
        The property whose ranks made the sets, if one did.
    sources
        The files read, with their checksums.
    understood
        Which column was taken for what.
    notes
        What deserves a second look in the input.
    """

    left_out: pd.DataFrame
    specificity: tuple[int, int]
    split_by: str | None

    @property
    def descriptors(self) -> pd.DataFrame:
        """The same rows, with the descriptors of the four chemical spaces, ``fsp3`` and ``heavy_atoms``."""
        return self.features

    @property
    def names(self) -> list[str]:
        """The names of the sets."""
        return list(self.compounds["set"].cat.categories)

    @property
    def table(self) -> pd.DataFrame:
        """For each set, its compounds, and how many have a usable structure, were tested and were hits."""
        marks = {
            "n_compounds": True,
            "n_structures": self.compounds.status == "ok",
            "n_tested": self.compounds.n_tested > 0,
            "n_hits": self.compounds.n_active > 0,
        }
        return pd.DataFrame(marks).groupby(self.compounds["set"]).sum().reset_index()

    @cached_property
    def coverage(self) -> pd.DataFrame:
        """Assays × sets: the share of a set's tested compounds that were tested in the assay."""
        outcomes = self._known_outcomes()
        assays, tested = outcomes["assay"].cat.categories, self.table.set_index("set").n_tested
        membership = self.compounds["set"].array.codes[codes(outcomes, "compound_id")]
        met = {
            name: np.bincount(codes(outcomes, "assay")[membership == number], minlength=len(assays)) / size
            for number, (name, size) in enumerate(tested.items())
            if size
        }
        return pd.DataFrame(met, index=assays).rename_axis("assay").loc[lambda shares: shares.any(axis=1)]

    @property
    def shared_assays(self) -> list[str]:
        """The assays whose coverage of every tested set is at least 80% of that of any other."""
        return list(
            self.coverage.index[self.coverage.min(axis=1) >= _EVEN_COVERAGE * self.coverage.max(axis=1)]
        )

    @property
    def assay_warnings(self) -> tuple[str, ...]:
        """A sentence if the sets were tested in different assays."""
        if self.outcomes is None:
            return ()
        shared = self.shared_assays
        if not len(uneven := self.coverage.index.difference(shared)):
            return ()
        remedy = (
            f"The fair comparison is on the {len(shared):,} that they share."
            if shared
            else "They share none, so their entropies and specificity groups cannot be compared."
        )
        return (
            f"The sets were tested in different assays: {len(uneven):,} of {len(self.coverage):,} "
            f"({quoted(uneven, 4)}) covered them unevenly, and more tests give more entropy. {remedy}",
        )

    @property
    def warnings(self) -> tuple[str, ...]:
        """Everything that was left out, or that makes the sets hard to compare."""
        sentences = list(self.notes)
        for reason, size in self.left_out.reason.value_counts().items():
            sentences.append(f"Left out, {reason}: {size:,} of the input's compounds.")
        if "smiles" in self.compounds:
            for reason, size in self.compounds.status[self.compounds.status != "ok"].value_counts().items():
                sentences.append(f"Without properties or shape ({reason}): {size:,} of the compounds.")
        if 0 < (untested := (self.compounds.n_tested == 0).sum()) < len(self.compounds):
            sentences.append(f"Without entropy or hit rate (never tested): {untested:,} of the compounds.")
        return (*sentences, *self.assay_warnings)

    def with_assays(self, names: Iterable[str]) -> Self:
        """Return the same compounds, with their counts and specificity from these assays alone."""
        part = super().with_assays(names)
        return replace(part, compounds=with_specificity(part.compounds, self.specificity))

    def described(self) -> pd.DataFrame:
        """Return the descriptors of the compounds whose structure is usable."""
        usable = self.compounds.status == "ok"
        if not usable.any():
            raise InputError(
                "No compound has a usable structure. "
                + advice("Give them with {Layout.smiles_column} or {Layout.structures}.")
            )
        return self.descriptors[usable]

    def values(self, name: str) -> pd.Series:
        """Return a numeric column of the input, or else the descriptor of that name."""
        return numeric_column(name, self.compounds, self.descriptors)

    def profiles(self, *, signed: bool) -> Profiles:
        """Sort the compounds into their distinct profiles."""
        outcomes = self._known_outcomes()
        hits = hits_in(outcomes)
        sign = hits["outcome"].to_numpy()
        rows, assays = (codes(hits, column).astype(np.int64) for column in ("compound_id", "assay"))
        return Profiles.from_hits(len(self.compounds), rows, assays, sign if signed else np.abs(sign))

    def _known_outcomes(self) -> pd.DataFrame:
        if self.outcomes is None or self.outcomes.empty:
            raise InputError(
                "Profiles need each assay's outcomes, and these sets have only counts or structures."
            )
        return self.outcomes

    def _summary(self) -> Summary:
        title = f"{len(self.compounds):,} compounds in {len(self.names):,} sets"
        return Summary(title, warnings=self.warnings, table=self.table.set_index("set"))


def with_specificity(compounds: pd.DataFrame, specificity: tuple[int, int]) -> pd.DataFrame:
    """Return the compounds with their group by number of hits. An untested compound has none."""
    group = np.searchsorted([1, *specificity], compounds.n_active, side="right")
    group[compounds.n_tested.to_numpy() == 0] = -1
    return compounds.assign(specificity=pd.Categorical.from_codes(group, SPECIFICITY))


def numeric_column(name: str, *tables: pd.DataFrame) -> pd.Series:
    """Return the first numeric column of this name, in any case."""
    columns: Mapping[str, pd.Series] = {
        label: column
        for table in reversed(tables)
        for label, column in table.items()
        if is_numeric_dtype(column)
    }
    for label in sorted(columns, key=lambda label: label != name):
        if label.casefold() == name.casefold():
            return columns[label].astype(float)
    raise InputError(f"There is no numeric property {quote(name)}. Choose among {quoted(columns, 60)}.")


def known_names(names: str | Sequence[str], known: Sequence[str]) -> list[str]:
    """Return the names of sets as a list without repeats, or say which is unknown."""
    wanted = list(dict.fromkeys(map(str, [names] if isinstance(names, str) else names)))
    if unknown := [name for name in wanted if name not in known]:
        raise InputError(f"There is no set {quoted(unknown)}. The sets are {quoted(known, 30)}.")
    return wanted
