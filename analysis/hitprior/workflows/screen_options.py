"""What a user can choose about the report on a screen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from hitprior.fitting.methods import resolve_seed
from hitprior.io.column_names import matches
from hitprior.model.specification import as_names
from hitprior.model.terms.structure_score import FINGERPRINT
from hitprior.ranking.ranked_table import THRESHOLD
from hitprior.ranking.retiring import FDR
from hitprior.runtime.outputs import PathLike
from hitprior.runtime.text import quoted
from hitprior.screens.collection import Collection
from hitprior.screens.screen import Screen
from hitprior_models import InputError
from hitprior_models.inference.predictive import require_fraction


@dataclass(frozen=True, kw_only=True, eq=False)
class ReportOptions:
    """The choices behind `screen_report`. Each is also an option of ``hitprior report``.

    Parameters
    ----------
    descriptors
        The numeric columns that stepwise selection chooses among. By default, those of logP, Fsp3,
        heavy atoms and fMF that the collection has.
    covariates
        Columns that enter every model linearly, such as a library's name.
    confirmatory
        Follow-up outcomes, as `hitprior.confirmation` takes them.
    assay_groups
        Lists of related assays, which are held out together. ``*`` matches any text.
    threshold, fdr
        The hit rate above which a compound is a frequent hitter, and the false discovery rate of their list.
    method
        For the posterior: ``"nuts"``, or ``"auto"`` for the Laplace method wherever its diagnostics pass.
    seed
        The same seed gives the same report.
    """

    descriptors: Sequence[str] = ()
    covariates: Sequence[str] = ()
    confirmatory: Screen | PathLike | pd.DataFrame | None = None
    assay_groups: Sequence[Sequence[str]] = ()
    threshold: float = THRESHOLD
    fdr: float = FDR
    method: Literal["auto", "nuts"] = "auto"
    seed: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "descriptors", as_names(self.descriptors))
        object.__setattr__(self, "covariates", as_names(self.covariates))
        object.__setattr__(self, "assay_groups", tuple(map(as_names, as_names(self.assay_groups))))  # type: ignore[arg-type]
        object.__setattr__(self, "seed", resolve_seed(self.seed))
        require_fraction("threshold", self.threshold)
        require_fraction("fdr", self.fdr)
        if self.method not in ("auto", "nuts"):
            raise InputError(f'method must be "auto" or "nuts", not {self.method!r}.')
        if FINGERPRINT in self.covariates:
            raise InputError(
                "The report chooses models by BIC, which a model with the fingerprint score lacks. Leave it "
                "out of the covariates: the ranker uses the score anyway."
            )

    def groups(self, library: Collection) -> dict[str, list[str]]:
        """Return the assays of each group that the user named."""
        groups: dict[str, list[str]] = {}
        for patterns in self.assay_groups:
            for pattern in patterns:
                if not any(matches(assay, [pattern]) for assay in library.assays):
                    known = quoted(library.assays) or "none, as the input has only counts"
                    raise InputError(f'Assay groups: no assay is named "{pattern}". The assays are {known}.')
            members = [assay for assay in library.assays if matches(assay, patterns)]
            if twice := [assay for group in groups.values() for assay in group if assay in members]:
                raise InputError(f"Assay groups: {quoted(twice)} would be in two groups.")
            groups[", ".join(patterns)] = members
        return groups
