"""A screen as it was read, before any rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hitprior.io.labels import OTHER
from hitprior.io.paths import Source
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.text import listed

type Kind = Literal["long", "wide", "counts", "structures"]

NO_ID = "no compound id"


@dataclass(frozen=True, eq=False)
class Results:
    """The results of one assay. ``rows`` are positions in a table of compounds, and may repeat."""

    rows: NDArray[np.int32]
    labels: NDArray[np.int8]
    concentrations: NDArray[np.float32] | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, keep: NDArray[np.bool_]) -> "Results":
        """Return the results that ``keep`` marks."""
        if keep.all():
            return self
        concentrations = None if self.concentrations is None else self.concentrations[keep]
        return Results(self.rows[keep], self.labels[keep], concentrations)

    def hits(self) -> NDArray[np.bool_]:
        """Mark the results that are active, in either direction."""
        return np.abs(self.labels) == 1

    @staticmethod
    def joined(pieces: Sequence["Results"]) -> "Results":
        """Return the pieces of one assay end to end."""
        if len(pieces) == 1:
            return pieces[0]
        concentrations = None
        if any(piece.concentrations is not None for piece in pieces):
            concentrations = np.concatenate(
                [
                    np.full(len(piece), np.nan, np.float32)
                    if piece.concentrations is None
                    else piece.concentrations
                    for piece in pieces
                ]
            )
        rows = np.concatenate([piece.rows for piece in pieces])
        return Results(rows, np.concatenate([piece.labels for piece in pieces]), concentrations)


@dataclass(frozen=True, eq=False, repr=False)
class Screen(Summarised):
    """The compounds and results that `read_screen` found. Its display says how the input was understood.

    Attributes
    ----------
    kind
        ``"long"``, ``"wide"``, ``"counts"``, or ``"structures"`` for input without outcomes.
    compounds
        One row per compound: ``compound_id``, ``smiles`` and counts where the input has them, your
        other columns, and ``status``, which is ``"ok"`` or the reason why the row cannot be used.
    origins
        The ``source`` and ``line`` on which each compound first stands.
    results
        Each assay's results, before any rule.
    sources
        The files read, with their checksums.
    understood
        Which column was taken for what, as text.
    warnings
        What deserves a second look.
    merged_rows
        How many rows of a wide table or a table of counts repeated an earlier compound.
    computed
        The descriptor columns that stand for hitprior's own values, as those of a simulated screen do.
    has_ids
        Whether the ids are the input's own. If not, they are row numbers.
    left_out
        The rows and columns that were skipped, as text.
    why_no_outcomes
        For structures alone, what would have to be said or changed for outcomes to be read.
    """

    kind: Kind
    compounds: pd.DataFrame
    origins: pd.DataFrame
    results: Mapping[str, Results] = field(default_factory=dict)
    sources: Sequence[Source] = ()
    understood: Mapping[str, str] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    merged_rows: int = 0
    computed: Sequence[str] = ()
    has_ids: bool = False
    left_out: Mapping[str, str] = field(default_factory=dict)
    why_no_outcomes: str = ""

    @property
    def files(self) -> str:
        """The names of the files, to open a message."""
        return listed(source.name for source in self.sources)

    @property
    def assays(self) -> list[str]:
        """The names of the assays, sorted."""
        return sorted(self.results)

    @property
    def n_results(self) -> int:
        """How many results there are, replicates and other labels included."""
        if self.kind == "counts":
            return int(self.compounds["n_tested"].sum())
        return sum(map(len, self.results.values()))

    @property
    def n_hits(self) -> int:
        """How many of the results are active."""
        if self.kind == "counts":
            return int(self.compounds["n_active"].sum())
        return sum(int(results.hits().sum()) for results in self.results.values())

    def _summary(self) -> Summary:
        title = f"Screen of {len(self.compounds):,} compounds"
        if self.results:
            title += f" in {len(self.results):,} assays"
        if self.kind != "structures":
            title += f": {self.n_results:,} results, {self.n_hits:,} active"
        if negative := sum(int((results.labels == -1).sum()) for results in self.results.values()):
            title += f" ({negative:,} of them -1)"
        if other := sum(int((results.labels == OTHER).sum()) for results in self.results.values()):
            title += f", {other:,} neither active nor inactive"
        return Summary(title, self.understood, self.warnings)
