"""A score from Morgan fingerprints, cross-fitted so that no compound's score has seen its own outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from hitprior.chemistry.fingerprints import N_BITS
from hitprior.model.fingerprint_rows import N_FOLDS, Fingerprints
from hitprior_models import InputError
from hitprior_models.arrays import BoolArray, FloatArray
from hitprior_models.families.updated_rates import History
from hitprior_models.inference.ridge import ridge_logistic

# The prior standard deviation of a weight. It is fixed: tuning it here would let every fold see all outcomes.
WEIGHT_SCALE = 1.0
# A bit gets a weight only if this many distinct structures have it. The weight of a rarer one would show that
# its structures were among the training compounds.
FEWEST_STRUCTURES = 5
# In a large screen every bit has five structures, since many fragments share it. A common one has this share.
_COMMON_SHARE = 1e-3
# The prior standard deviation of a descriptor's log odds ratio, for one standard deviation more of it.
_DESCRIPTOR_SCALE = 0.3


@dataclass(frozen=True, eq=False, repr=False)
class FingerprintScore:
    """The log odds of a hit, from one ridge logistic regression per fold.

    A hash of a parent's fingerprint names its fold, and the weights of that fold were fitted to the
    other folds only. So duplicates, salts and stereoisomers share a fold, and a training compound that
    is scored later gets the score it had in training. ``common_bits`` marks the fragments that were common
    among the training structures.
    """

    weights: FloatArray  # folds x bits
    intercepts: FloatArray
    fewest_structures: int
    common_bits: BoolArray | None = None

    @classmethod
    def train(cls, compounds: pd.DataFrame, fingerprints: Fingerprints) -> "FingerprintScore":
        """Fit to ``n_active``, ``n_tested`` and any ``assay_offset``."""
        hits, tests = (compounds[name].to_numpy(float) for name in ("n_active", "n_tested"))
        offset = np.zeros(len(compounds)) + np.asarray(compounds.get("assay_offset", 0.0), dtype=float)
        for fold in range(N_FOLDS):
            rows = (fingerprints.folds >= 0) & (fingerprints.folds != fold)
            if not 0 < hits[rows].sum() < tests[rows].sum():
                raise InputError(
                    "The fingerprint score needs both hits and misses in two or more of its five folds of "
                    f"structures; these {len(compounds):,} compounds have too few. Leave it out."
                )
        (score,), _ = train_scores([History(hits, tests, offset)], fingerprints, np.empty((0, len(hits))))
        assert score is not None
        return score

    def pooled(self) -> "FingerprintScore":
        """Return the score with its folds averaged, since their differences reveal the training hits."""
        weights = np.tile(self.weights.mean(axis=0), (N_FOLDS, 1))
        return replace(self, weights=weights, intercepts=np.full(N_FOLDS, self.intercepts.mean()))

    def similarity(self, fingerprints: Fingerprints) -> FloatArray:
        """Return the share of each structure's fragments that were common in training."""
        if self.common_bits is None:
            return np.full(len(fingerprints.hashes), np.nan)
        is_common = self.common_bits.astype(float)
        shares = np.concatenate(fingerprints.map_blocks(lambda block: block.power(2) @ is_common))
        return np.where(fingerprints.hashes < 0, np.nan, shares.round(3))

    def apply(self, fingerprints: Fingerprints) -> FloatArray:
        """Return the score of each fingerprint, or NaN where there is none."""
        folds = fingerprints.folds
        by_fold = np.vstack(fingerprints.map_blocks(lambda block: block @ self.weights.T)) + self.intercepts
        return np.where(folds >= 0, by_fold[np.arange(len(folds)), folds], np.nan)

    def __repr__(self) -> str:
        return f"FingerprintScore({N_FOLDS} folds, {N_BITS:,} bits)"


def train_scores(
    records: Sequence[History], fingerprints: Fingerprints | None, variables: FloatArray
) -> tuple[list[FingerprintScore | None], FloatArray]:
    """Return a score for each set of records, and the slopes (sets × variables) fitted along with it."""
    spreads = np.maximum(variables.std(axis=1), 1e-300)
    centres = variables.mean(axis=1)
    size = variables.shape[1]
    dense = (variables.T - centres) / spreads
    scales = np.full(len(variables), _DESCRIPTOR_SCALE)
    targets = np.empty((len(records), 3, size), np.float32)
    for target, each in zip(targets, records, strict=True):
        hits, tests = each.n_active, each.n_tested
        target[:] = _effective_tests(hits, tests), hits / np.maximum(tests, 1), each.offset
    if fingerprints is None:
        fitted = ridge_logistic(sparse.csr_array((size, 0)), scales, targets, dense=dense)
        return [None] * len(records), fitted[:, 0, 1:] / spreads
    targets[:, 0] *= fingerprints.folds >= 0
    tested = targets[:, 0].any(axis=0)
    counts = fingerprints.structures_by_bit(tested)
    scales = np.append(scales, WEIGHT_SCALE * (counts >= FEWEST_STRUCTURES))
    fitted = ridge_logistic(fingerprints.design, scales, targets, fingerprints.folds, N_FOLDS, dense)
    common = counts >= max(FEWEST_STRUCTURES, _COMMON_SHARE * tested.sum())
    scores = [
        FingerprintScore(each[:, -N_BITS:].copy(), each[:, 0].copy(), FEWEST_STRUCTURES, common)
        for each in fitted
    ]
    # A few slopes cannot learn single compounds, so the folds share them.
    return [*scores], fitted[..., 1:-N_BITS].mean(axis=1) / spreads


def _effective_tests(hits: FloatArray, tests: FloatArray) -> FloatArray:
    """Return ``N / (1 + (N - 1) rho)``: the outcomes of one compound are correlated, by ``rho``."""
    mean = np.clip(hits.sum() / max(tests.sum(), 1), 1e-9, 1 - 1e-9)
    excess = ((hits - tests * mean) ** 2).sum() / (mean * (1 - mean)) - tests.sum()
    correlation = np.clip(excess / max((tests * (tests - 1)).sum(), 1), 0, 1)
    return tests / (1 + np.maximum(tests - 1, 0) * correlation)
