"""A described library beside its ranker, for the analyses that need both."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from hitprior.chemistry.features import BITS, FLAG_FEATURES
from hitprior.fitting.ranker import Ranker, require_ranker
from hitprior.model.fingerprint_rows import Fingerprints
from hitprior.model.neighbours import same_parents
from hitprior.model.terms.structure_score import fingerprints_of
from hitprior.ranking.candidates import CandidateSource, as_candidates, on_model_scale
from hitprior.screens.compounds import Compounds
from hitprior.screens.describing import positions_among
from hitprior_models.arrays import IntArray


@dataclass(frozen=True, eq=False)
class Deck:
    """A library with its structures described, and its records on a ranker's scale."""

    ranker: Ranker
    rows: Compounds

    @classmethod
    def of(cls, ranker: Ranker, library: CandidateSource, executor: Executor | None = None) -> "Deck":
        """Read the library, and describe what has not been."""
        require_ranker(ranker)
        rows = as_candidates(library, ranker)
        rows = replace(rows, compounds=rows.compounds.reset_index(drop=True))
        lacking = [name for name in ranker.computed_predictors if name not in rows.computed]
        return cls(
            ranker, on_model_scale(rows.with_features([*lacking, BITS, *FLAG_FEATURES], executor), ranker)
        )

    def __len__(self) -> int:
        return len(self.rows.compounds)

    @cached_property
    def fingerprints(self) -> Fingerprints:
        """Each compound's, which is empty where there is no usable structure."""
        return (
            fingerprints_of(self.rows)
            if BITS in self.rows.features
            else Fingerprints.of_bits([None] * len(self))
        )

    def without_assay(self, name: str | None) -> "Deck":
        """Return the deck without this assay in its records, if it is there."""
        if name not in self.rows.assays:
            return self
        rows = self.rows.with_assays(set(self.rows.assays) - {name})
        return Deck(self.ranker, on_model_scale(rows, self.ranker))

    def locate_ids(self, ids: pd.Series) -> IntArray:
        """Return each id's position in the deck, or -1. A spreadsheet may have written 17 as 17.0."""
        own = self.rows.compounds["compound_id"]
        exact = positions_among(own, ids)
        whole = positions_among(own, ids.astype("str").str.removesuffix(".0"))
        return np.where(exact < 0, whole, exact)

    def locate(self, others: Compounds) -> IntArray:
        """Return each compound's position in the deck, by its id or else by its parent structure; or -1."""
        own, table = self.rows.compounds, others.compounds
        found = self.locate_ids(table["compound_id"]) if others.has_ids else np.full(len(table), -1)
        if "smiles" not in own or "smiles" not in table:
            return found
        if not self.rows.has_ids:
            # The deck's ids are row numbers, which another file's ids may equal by chance.
            found[
                (own["smiles"].array[found] != table["smiles"].array) & table["smiles"].notna().to_numpy()
            ] = -1
        found = np.where(found < 0, positions_among(own["smiles"], table["smiles"]), found)
        if len(missing := np.flatnonzero((found < 0) & table["smiles"].notna().to_numpy())):
            wanted = table["smiles"].iloc[missing]
            found[missing] = same_parents(
                wanted, fingerprints_of(others.take(missing)), own["smiles"], self.fingerprints
            )
        return found
