"""The one container of compounds that fitting, ranking and the comparison of sets all work on."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_numeric_dtype

from hitprior.chemistry.features import COMPUTED
from hitprior.io.paths import Source
from hitprior.runtime.text import quoted
from hitprior.screens.describing import features_of
from hitprior.screens.outcomes import counts, of_assays, of_compounds
from hitprior_models import InputError

type Data = Compounds | pd.DataFrame

_STRUCTURES_CHECKED = 50


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Compounds:
    """One row per compound, with its counts and with what is known of where its values came from.

    Attributes
    ----------
    compounds, outcomes
        The rows, and their outcomes assay by assay if those are known.
    computed
        The columns whose values hitprior computed itself.
    features
        What has been computed from the structures so far, row for row. It is kept apart from ``compounds``,
        where a user's column may have the same name.
    unused
        The results and rows of the input that are not here as they were given, by reason.
    sources, understood, notes
        The files read, how they were interpreted, and warnings about them.
    has_ids
        Whether the ids are the input's own, and not row numbers.
    """

    compounds: pd.DataFrame
    outcomes: pd.DataFrame | None = None
    computed: Sequence[str] = ()
    features: pd.DataFrame = field(default_factory=pd.DataFrame)
    unused: Counter[str] = field(default_factory=Counter)
    sources: Sequence[Source] = ()
    understood: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    has_ids: bool = True

    @property
    def assays(self) -> list[str]:
        """The names of the assays, sorted. Empty if the input held only counts."""
        return [] if self.outcomes is None else list(self.outcomes["assay"].cat.categories)

    @property
    def has_structures(self) -> bool:
        """Whether any row has a SMILES."""
        return "smiles" in self.compounds and bool(self.compounds["smiles"].notna().any())

    def with_assays(self, names: Iterable[str]) -> Self:
        """Return the same rows, with counts from these assays alone. ``n_tested`` may be 0."""
        if self.outcomes is None:
            raise InputError("A table of counts does not say which assays were run. Give the outcomes.")
        wanted = {names} if isinstance(names, str) else set(names)
        if unknown := sorted(wanted - set(self.assays)):
            raise InputError(f"No assay is named {quoted(unknown)}. There are {quoted(self.assays, 30)}.")
        outcomes = of_assays(self.outcomes, list(wanted))
        active, tested = counts(outcomes, "compound_id")
        return replace(
            self, compounds=self.compounds.assign(n_active=active, n_tested=tested), outcomes=outcomes
        )

    def take(self, rows: ArrayLike) -> Self:
        """Return the rows at these positions, or under this mask, with their offsets as they are."""
        index = np.asarray(rows)
        positions = np.arange(len(self.compounds))[index if index.size else slice(0)]
        if np.array_equal(positions, np.arange(len(self.compounds))):
            return replace(self, compounds=self.compounds.reset_index(drop=True))
        if len(np.unique(positions)) < len(positions):
            raise InputError("A collection holds each compound once, but the rows to take repeat.")
        return replace(
            self,
            compounds=self.compounds.take(positions).reset_index(drop=True),
            outcomes=None if self.outcomes is None else of_compounds(self.outcomes, positions),
            features=self.features
            if self.features.empty
            else self.features.take(positions).reset_index(drop=True),
        )

    def with_features(self, names: Iterable[str], executor: Executor | None = None) -> Self:
        """Return the compounds with these among their ``features``, if they have a column of structures."""
        missing = [name for name in names if name not in self.features]
        if not missing or "smiles" not in self.compounds:
            return self
        found = features_of(column(self.compounds, "smiles").reset_index(drop=True), missing, executor)
        return replace(self, features=found.assign(**self.features))

    def with_computed(self, names: Iterable[str], executor: Executor | None = None) -> Self:
        """Add those of these columns that the table lacks and that its structures can give."""
        missing = [name for name in names if name in COMPUTED and name not in self.compounds]
        if not missing or "smiles" not in self.compounds:
            return self
        described = self.with_features(missing, executor)
        compounds = self.compounds.assign(**{name: described.features[name].array for name in missing})
        return replace(described, compounds=compounds, computed=(*self.computed, *missing))

    def origins(self, names: Iterable[str]) -> dict[str, bool]:
        """Say of each column that hitprior can compute whether its values are hitprior's own.

        A sample of the structures decides where there are any, since a user may have changed a column.
        """
        recorded = {name: name in self.computed for name in names if name in COMPUTED}
        if not recorded or "smiles" not in self.compounds:
            return recorded
        rows = self.compounds[["smiles", *recorded]].dropna()
        rows = rows.iloc[:: max(len(rows) // _STRUCTURES_CHECKED, 1)].reset_index(drop=True)
        own = features_of(rows["smiles"], list(recorded)).query("status == 'ok'")
        return (
            {name: _agree(rows.loc[own.index, name], own[name]) for name in recorded}
            if len(own)
            else recorded
        )


def as_compounds(data: Data) -> Compounds:
    """Return a Collection as it is, or a table as its rows."""
    if isinstance(data, pd.DataFrame):
        return Compounds(compounds=data)
    if not isinstance(data, Compounds):
        raise InputError(
            f"Expected a Collection or a DataFrame, not a {type(data).__name__}. "
            "hp.prepare(hp.read_screen(path)) makes a Collection."
        )
    return data


def column(table: pd.DataFrame, name: str) -> pd.Series:
    """Return the one column of this name."""
    if name not in table.columns:
        raise InputError(f'The table has no column "{name}". It has {quoted(table.columns)}.')
    if isinstance(table[name], pd.DataFrame):
        raise InputError(f'The table has more than one column "{name}". Keep one.')
    return table[name]


def output_name(name: str, taken: Container[str]) -> str:
    """Return a predictor's name in a table of results: ``input_<name>`` if a result has that name."""
    return f"input_{name}" if name in taken else name


def _agree(given: pd.Series, own: pd.Series) -> bool:
    if not is_numeric_dtype(own):
        return given.tolist() == own.tolist()
    return np.allclose(pd.to_numeric(given, errors="coerce"), own.astype(float), atol=0.01)


def rename_clashing(table: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """Rename any of these columns to ``input_<name>``, so that a score does not overwrite it."""
    for name in names:
        if name in table:
            table = rename_clashing(table, [f"input_{name}"]).rename(columns={name: f"input_{name}"})
    return table
