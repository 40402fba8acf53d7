"""The assay offset."""

from dataclasses import dataclass
from typing import ClassVar

from hitprior.model.encoded import Encoded
from hitprior.model.terms.term import Term
from hitprior.screens.compounds import Compounds
from hitprior_models.arrays import FloatArray


@dataclass(frozen=True)
class AssayOffset(Term):
    """A multiple of the column ``assay_offset``. It is 0 in predictions, which are for an average assay."""

    kind = "assay-offset"
    stored: ClassVar = {"weight": "weight"}
    weight: float

    @property
    def predictors(self) -> tuple[str, ...]:
        """None."""
        return ()

    def learn(self, rows: Compounds) -> tuple[Term, ...]:
        """Drop out if the table has no such column."""
        return (self,) if "assay_offset" in rows.compounds else ()

    def offset(self, rows: Encoded) -> FloatArray:
        """Return the weighted offsets."""
        return self.weight * rows.assay_offset
