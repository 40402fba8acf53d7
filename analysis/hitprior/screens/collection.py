"""A screen after cleaning: counts with descriptors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hitprior.runtime.display import Summarised, Summary
from hitprior.screens.assay_scale import AssayScale
from hitprior.screens.offset_error import with_offsets
from hitprior.screens.outcomes import counts, of_assays, of_compounds
from hitprior.screens.protocol import Protocol
from hitprior.screens.screen import Source
from hitprior.screens.wording import quoted
from hitprior_models import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Collection(Summarised):
    """The compounds that `prepare` kept, ready for a model, and an account of the rest.

    Attributes
    ----------
    compounds
        ``compound_id``, ``smiles``, ``n_active``, ``n_tested``, the descriptors, ``assay_offset``
        with any components of its error, and your other columns.
    outcomes
        ``compound_id``, ``assay`` and ``outcome`` (0, or a hit of either sign), or ``None`` if the
        input held only counts. The codes of ``compound_id`` are positions in ``compounds``.
    attrition
        One row a ``rule``: the ``compounds``, ``outcomes`` and ``assays`` left after it, and the
        ``removed_compounds``, ``removed_outcomes`` and ``removed_assays``.
    rejected
        Every compound that was removed: its id, SMILES, ``source``, ``line``, ``rule`` and ``reason``.
    protocol
        The rules applied.
    sources
        The files read, with their checksums.
    assay_scale
        The base rates behind ``assay_offset``, or ``None``.
    understood, warnings
        How the input was understood, and what deserves a second look.
    computed
        The descriptors whose values are hitprior's own, and not the input's.

    Examples
    --------
    >>> import pandas as pd
    >>> import hitprior as hp
    >>> table = pd.DataFrame({"smiles": ["NCCc1ccccc1", "CO"], "kinase": [1, 0], "GPCR": [0, 0]})
    >>> library = hp.prepare(hp.read_screen(table))
    >>> library.compounds[["n_active", "n_tested", "heavy_atoms"]]
       n_active  n_tested  heavy_atoms
    0         1         2            9
    >>> library.with_assays(["GPCR"]).compounds.n_active.tolist()
    [0]
    """

    compounds: pd.DataFrame
    outcomes: pd.DataFrame | None
    attrition: pd.DataFrame
    rejected: pd.DataFrame
    protocol: Protocol
    sources: Sequence[Source]
    assay_scale: AssayScale | None
    understood: Mapping[str, str]
    warnings: Sequence[str]
    computed: Sequence[str] = ()

    @property
    def assays(self) -> list[str]:
        """The names of the assays, sorted. Empty if the input held only counts."""
        return [] if self.outcomes is None else list(self.outcomes["assay"].cat.categories)

    def with_assays(self, names: Iterable[str]) -> "Collection":
        """Return the same rows, with counts and offset from these assays alone. ``n_tested`` may be 0."""
        if self.outcomes is None:
            raise InputError("A table of counts does not say which assays were run. Give the outcomes.")
        wanted = {names} if isinstance(names, str) else set(names)
        if unknown := wanted - set(self.assays):
            raise InputError(f"No assay is named {quoted(sorted(unknown))}. There are {quoted(self.assays)}.")
        outcomes = of_assays(self.outcomes, list(wanted))
        active, tested = counts(outcomes, "compound_id")
        compounds = self.compounds.assign(n_active=active, n_tested=tested)
        if self.assay_scale is None:
            return replace(self, compounds=compounds, outcomes=outcomes)
        scale = AssayScale.estimate(outcomes)
        warnings = [warning for warning in self.warnings if warning not in self.assay_scale.warnings]
        return replace(
            self,
            compounds=with_offsets(compounds, outcomes, scale),
            outcomes=outcomes,
            assay_scale=scale,
            warnings=(*warnings, *scale.warnings),
        )

    def take(self, rows: ArrayLike) -> "Collection":
        """Return the rows at these positions, or under this mask, with their offsets as they are."""
        index = np.asarray(rows)
        positions = np.arange(len(self.compounds))[index if index.size else slice(0)]
        if len(np.unique(positions)) < len(positions):
            raise InputError("A collection holds each compound once, but the rows to take repeat.")
        outcomes = None if self.outcomes is None else of_compounds(self.outcomes, positions)
        return replace(
            self, compounds=self.compounds.take(positions).reset_index(drop=True), outcomes=outcomes
        )

    def _summary(self) -> Summary:
        active, tested = self.compounds["n_active"].sum(), self.compounds["n_tested"].sum()
        assays = f" in {len(self.assays):,} assays" if self.assays else ""
        title = (
            f"Collection of {len(self.compounds):,} compounds{assays}: {tested:,} outcomes, {active:,} active"
        )
        table = self.attrition.set_index("rule").rename_axis(None)
        shown = table[["removed_compounds", "removed_outcomes", "compounds", "outcomes", "assays"]]
        shown = shown if self.assays else shown.drop(columns="assays")
        return Summary(title, self.understood, self.warnings, shown)
