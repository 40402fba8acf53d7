"""A screen after cleaning: counts with descriptors."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd
from numpy.typing import ArrayLike

from hitprior.chemistry.features import BITS, FLAG_FEATURES
from hitprior.runtime.display import Summarised, Summary
from hitprior.screens.assays.base_rates import AssayScale
from hitprior.screens.assays.offset_error import with_offset_error, with_offsets_alone
from hitprior.screens.compounds import Compounds, rename_clashing
from hitprior.screens.outcomes import joined
from hitprior.screens.protocol import Protocol


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Collection(Compounds, Summarised):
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
        One row per ``rule``: the ``compounds``, ``outcomes`` and ``assays`` left after it, and the
        ``removed_compounds``, ``removed_outcomes`` and ``removed_assays``.
    rejected
        Every compound that was removed: its id, SMILES, ``source``, ``line``, ``rule`` and ``reason``.
    set_aside
        The compounds among those that a ranker ranks though they are not fitted: all but any with fewer tests
        than a ``min_tested`` above 1, or without an id.
    protocol
        The rules applied.
    sources
        The files read, with their checksums.
    assay_scale
        The base rates behind ``assay_offset``, or ``None``.
    understood, has_ids
        How the input was interpreted, and whether the ids are its own and not row numbers.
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

    attrition: pd.DataFrame
    rejected: pd.DataFrame
    protocol: Protocol
    assay_scale: AssayScale | None
    set_aside: Compounds | None = None

    @property
    def warnings(self) -> tuple[str, ...]:
        """What deserves a second look, in the input and in the assays."""
        return (*self.notes, *(self.assay_scale.warnings if self.assay_scale else ()))

    def with_assays(self, names: Iterable[str]) -> Self:
        """Return the same rows, with counts and offset from these assays alone. ``n_tested`` may be 0."""
        part = self.for_refitting(names)
        if self.set_aside is not None:
            part = replace(part, set_aside=self.set_aside.with_assays(part.assays))
        if part.assay_scale is None or part.outcomes is None:
            return part
        return replace(part, compounds=with_offset_error(part.compounds, part.outcomes, part.assay_scale))

    def for_refitting(self, assays: Iterable[str]) -> Self:
        """Return `with_assays` without the offsets' error and ``set_aside``, which no optimum needs."""
        part = replace(super().with_assays(assays), set_aside=None)
        if self.assay_scale is None or part.outcomes is None:
            return part
        scale = AssayScale.estimate(part.outcomes)
        return replace(
            part, compounds=with_offsets_alone(part.compounds, part.outcomes, scale), assay_scale=scale
        )

    def take(self, rows: ArrayLike) -> Self:
        """Return the rows at these positions, or under this mask, with their offsets as they are."""
        return replace(super().take(rows), set_aside=None)

    def described(self, executor: Executor | None = None) -> Self:
        """Return the collection with its fingerprints, alerts and scaffolds, for later steps to reuse."""
        return self.with_features([BITS, *FLAG_FEATURES], executor)

    def with_set_aside(self) -> Compounds:
        """Return the compounds followed by those set aside, each with its ``status``."""
        own = rename_clashing(self.compounds, ["status"]).assign(status="ok")
        kept = Compounds(
            compounds=own,
            outcomes=self.outcomes,
            computed=self.computed,
            features=self.features,
            has_ids=self.has_ids,
        )
        if self.set_aside is None:
            return kept
        names = self.features.columns
        rest = self.set_aside.with_features(
            [name for name in [*self.computed, *names] if name != "status"]
        ).with_computed(self.computed)
        table = rest.compounds
        if "status" in rest.features and self.computed:
            table = table.assign(
                status=table["status"].where(table["status"] != "ok", rest.features["status"])
            )
        compounds = pd.concat([own, table], ignore_index=True)
        return replace(
            kept,
            compounds=compounds,
            outcomes=None
            if self.outcomes is None
            else joined(self.outcomes, rest.outcomes, compounds["compound_id"]),
            features=pd.concat([self.features, rest.features[names]], ignore_index=True)
            if len(names)
            else self.features,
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
