"""The fingerprint score as a term."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil, floor

from pandas.api.types import is_float_dtype

from hitprior.chemistry.features import BITS
from hitprior.model.domain import Domain, Range
from hitprior.model.encoded import Encoded
from hitprior.model.fingerprint_rows import Fingerprints
from hitprior.model.fingerprint_score import FingerprintScore
from hitprior.model.terms.term import Record, Term
from hitprior.screens.compounds import Compounds
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray
from hitprior_models.design.basis import Basis

FINGERPRINT = "fingerprint"


@dataclass(frozen=True)
class StructureScore(Term):
    """A cross-fitted score of Morgan fingerprints, which enters linearly."""

    kind = "fingerprint"
    features = (BITS,)
    uses_outcomes = True
    score: FingerprintScore | None = field(default=None, compare=False)

    @property
    def predictors(self) -> tuple[str, ...]:
        """The score, which no table needs to have."""
        return (FINGERPRINT,)

    def learn(self, rows: Compounds) -> tuple[Term, ...]:
        """Train the score."""
        return (StructureScore(FingerprintScore.train(rows.compounds, fingerprints_of(rows))),)

    def encode(self, rows: Compounds) -> dict[str, FloatArray]:
        """Score the structures, unless the table is a ranking, which holds their scores."""
        if BITS not in rows.features and is_float_dtype(rows.compounds.get(FINGERPRINT)):
            return super().encode(rows)
        assert self.score is not None
        return {FINGERPRINT: self.score.apply(fingerprints_of(rows))}

    def domain(self, rows: Encoded, bases: Sequence[Basis]) -> Domain:
        """Round the range: an exact score would show that one structure was among the training compounds."""
        exact = super().domain(rows, bases).ranges[FINGERPRINT]
        lower, typical, upper = (round(value, 2) for value in (exact.lower, exact.typical, exact.upper))
        least, greatest = floor(100 * exact.least) / 100, ceil(100 * exact.greatest) / 100
        return Domain({FINGERPRINT: Range(lower, typical, upper, least, greatest)})

    def to_record(self) -> Record:
        """Store each fold's weights."""
        names = ("weights", "intercepts", "fewest_structures", "common_bits") if self.score else ()
        return super().to_record() | {name: getattr(self.score, name) for name in names}

    @classmethod
    def from_record(cls, record: Record) -> Term:
        """Read each fold's weights."""
        if "weights" not in record:
            return cls()
        learned = record["weights"], record["intercepts"], record["fewest_structures"]
        return cls(FingerprintScore(*learned, record.get("common_bits")))


def fingerprints_of(rows: Compounds) -> Fingerprints:
    """Return the rows' fingerprints, computing them if need be."""
    if "smiles" not in rows.compounds and BITS not in rows.features:
        raise InputError('The fingerprint score needs structures, and the table has no column "smiles".')
    return Fingerprints.of_bits(rows.with_features([BITS]).features[BITS])
