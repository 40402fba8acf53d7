"""A score from Morgan fingerprints, cross-fitted so that no compound's score has seen its own outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Event
from zlib import crc32

import numpy as np
import pandas as pd
from scipy import optimize, sparse, special

from hitprior.chemistry.fingerprints import N_BITS, Bits
from hitprior.runtime.progress import progress
from hitprior_models import InputError
from hitprior_models.arrays import BoolArray, FloatArray, IntArray
from hitprior_models.threads import map_slices

N_FOLDS = 5
# The prior standard deviation of a weight. It is fixed: tuning it here would let every fold see all outcomes.
WEIGHT_SCALE = 1.0
# A bit gets a weight only if this many distinct structures have it. The weight of a rarer one would show that
# its structures were among the training compounds.
FEWEST_STRUCTURES = 5


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """One row of unit length for each structure, and a hash of its bits, which is -1 if it is unusable."""

    design: sparse.csr_array
    hashes: IntArray

    @property
    def folds(self) -> IntArray:
        """Each structure's fold, or -1 if it is unusable."""
        return np.where(self.hashes < 0, -1, self.hashes % N_FOLDS)

    def common_bits(self, rows: BoolArray) -> IntArray:
        """Return the bits that enough distinct structures have, among these rows."""
        _, first = np.unique(self.hashes[rows], return_index=True)
        bits = self.design[np.flatnonzero(rows)[first]].indices
        return np.flatnonzero(np.bincount(bits, minlength=N_BITS) >= FEWEST_STRUCTURES)

    @classmethod
    def of_bits(cls, bits: Sequence[Bits | None]) -> "Fingerprints":
        """Return the fingerprints of what `morgan_bits` gave."""
        hashes = [-1 if row is None else crc32(row.astype("<u2").tobytes()) for row in bits]
        lengths = np.array([0 if row is None else len(row) for row in bits], dtype=np.int32)
        columns = np.concatenate([np.empty(0, np.int32), *(row for row in bits if row is not None)])
        starts = np.concatenate([[0], np.cumsum(lengths)], dtype=np.int32)
        shares = np.repeat(1 / np.maximum(lengths, 1), lengths)
        design = sparse.csr_array((shares, columns, starts), shape=(len(bits), N_BITS))
        design.sum_duplicates()
        # The root of each bit's share has unit length, so size alone cannot make a molecule score high.
        np.sqrt(design.data, out=design.data)
        return cls(design, np.array(hashes, dtype=np.int64))


@dataclass(frozen=True, eq=False, repr=False)
class FingerprintScore:
    """The log odds of a hit, from one ridge logistic regression per fold.

    A hash of a parent's fingerprint names its fold, and the weights of that fold were fitted to the
    other folds only. So duplicates, salts and stereoisomers share a fold, and a training compound that
    is scored later gets the score it had in training.
    """

    weights: FloatArray  # folds x bits
    intercepts: FloatArray
    fewest_structures: int

    @classmethod
    def train(cls, compounds: pd.DataFrame, fingerprints: Fingerprints) -> "FingerprintScore":
        """Fit to ``n_active``, ``n_tested`` and any ``assay_offset``."""
        hits, tests = (compounds[name].to_numpy(float) for name in ("n_active", "n_tested"))
        bits = fingerprints.common_bits(tests > 0)
        design, folds = fingerprints.design[:, bits], fingerprints.folds
        offset = np.zeros(len(compounds)) + np.asarray(compounds.get("assay_offset", 0.0), dtype=float)
        abandoned = Event()

        def fit_without(fold: slice) -> FloatArray:
            rows = np.flatnonzero((folds >= 0) & (folds != fold.start) & (tests > 0))
            if not 0 < hits[rows].sum() < tests[rows].sum():
                raise InputError(
                    "The fingerprint score needs both hits and misses in two or more of its five folds of "
                    f"structures; these {len(compounds):,} compounds have too few. Leave it out."
                )
            return _ridge_logistic(design[rows], hits[rows], tests[rows], offset[rows], abandoned)

        fitted = []
        try:
            with progress("Fingerprint score", N_FOLDS) as advance:
                for coefficients in map_slices(fit_without, N_FOLDS, 1):
                    fitted.append(coefficients)
                    advance(1)
        finally:
            abandoned.set()
        weights = np.zeros((N_FOLDS, N_BITS))
        weights[:, bits] = np.array(fitted)[:, 1:]
        return cls(weights, np.array(fitted)[:, 0].copy(), FEWEST_STRUCTURES)

    def apply(self, fingerprints: Fingerprints) -> FloatArray:
        """Return the score of each fingerprint, or NaN where there is none."""
        folds = fingerprints.folds
        by_fold = fingerprints.design @ self.weights.T + self.intercepts
        return np.where(folds >= 0, by_fold[np.arange(len(folds)), folds], np.nan)

    def __repr__(self) -> str:
        return f"FingerprintScore({N_FOLDS} folds, {N_BITS:,} bits)"


def _ridge_logistic(
    design: sparse.csr_array, hits: FloatArray, tests: FloatArray, offset: FloatArray, abandoned: Event
) -> FloatArray:
    """Return the intercept and the weights at the mode of a quasi-binomial posterior."""
    rate, mean = hits / tests, hits.sum() / tests.sum()
    row_weights = _effective_tests(hits, tests)
    # Centred columns, with the most curved ones scaled down, take fewer iterations.
    centre = design.T @ row_weights / row_weights.sum()
    curvature = mean * (1 - mean) * np.concatenate([[row_weights.sum()], design.power(2).T @ row_weights])
    scale = WEIGHT_SCALE / (1 + curvature * WEIGHT_SCALE**2) ** 0.25
    scale[0] = 1 / np.sqrt(curvature[0])

    def unscaled(point: FloatArray) -> tuple[float, FloatArray]:
        weights = point[1:] * scale[1:]
        return special.logit(mean) + point[0] * scale[0] - centre @ weights, weights

    def objective(point: FloatArray) -> tuple[float, FloatArray]:
        intercept, weights = unscaled(point)
        logit = intercept + offset + design @ weights
        residual = row_weights * (special.expit(logit) - rate)
        loss = row_weights @ (np.logaddexp(0, logit) - rate * logit) + weights @ weights / (
            2 * WEIGHT_SCALE**2
        )
        gradient = design.T @ residual - centre * residual.sum() + weights / WEIGHT_SCALE**2
        return loss, np.concatenate([[residual.sum()], gradient]) * scale

    def stop_if_abandoned(_: FloatArray) -> None:
        # Ctrl-C reaches the main thread only.
        if abandoned.is_set():
            raise StopIteration

    best = optimize.minimize(
        objective,
        np.zeros(len(scale)),
        jac=True,
        method="L-BFGS-B",
        callback=stop_if_abandoned,
        options={"maxcor": 5, "ftol": 1e-6, "maxiter": 300},
    )
    intercept, weights = unscaled(best.x)
    return np.concatenate([[intercept], weights])


def _effective_tests(hits: FloatArray, tests: FloatArray) -> FloatArray:
    """Return ``N / (1 + (N - 1) rho)``: the outcomes of one compound are correlated, by ``rho``."""
    mean = hits.sum() / tests.sum()
    excess = ((hits - tests * mean) ** 2).sum() / (mean * (1 - mean)) - tests.sum()
    correlation = np.clip(excess / max((tests * (tests - 1)).sum(), 1), 0, 1)
    return tests / (1 + (tests - 1) * correlation)
