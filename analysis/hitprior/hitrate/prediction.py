"""A model's answer for new rows, under the rule against extrapolation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import expit

from hitprior.hitrate.computed import with_computed
from hitprior.hitrate.training import Data, compounds_of, scored
from hitprior_models.arrays import BoolArray, FloatArray
from hitprior_models.basis import CHUNK_ROWS
from hitprior_models.criteria import rows_in_a_chunk
from hitprior_models.predictive import interval_ends
from hitprior_models.regression import shape_coefficients
from hitprior_models.threads import map_slices

if TYPE_CHECKING:
    from hitprior.hitrate.fitted import Fit


def placed(fit: "Fit", codes: FloatArray, held: tuple[str, ...] = ()) -> tuple[FloatArray, BoolArray]:
    """Return the standardised variables of encoded rows, moved into the domain, and which were inside it.

    Descriptors named in ``held`` are clamped but not drawn toward the centre.
    """
    count, moved = len(fit.spec.descriptors), codes.copy()
    fixed = np.array([name in held for name in fit.spec.descriptors], dtype=bool)
    moved[:count], in_domain = fit.domain.region.move_inside(fit.basis, codes[:count], fixed)
    for name, (least, greatest) in fit.domain.limits.items():
        row = fit.spec.predictors.index(name)
        moved[row] = np.clip(codes[row], least, greatest)
        in_domain &= moved[row] == codes[row]
    return fit.basis.standardise(fit.spec.expand(moved)), in_domain


def predict(fit: "Fit", table: Data, prob: float) -> pd.DataFrame:
    """Return the mean rate of each row with its interval."""
    ends = interval_ends(prob)
    logits = np.subtract(*shape_coefficients(fit.interval_draws, fit.basis.n_terms).transpose(1, 2, 0))
    at_mode = np.subtract(*shape_coefficients(fit.mode, fit.basis.n_terms))

    def summarise(design: FloatArray) -> FloatArray:
        rates = expit(design.T @ logits)
        estimate = rates.mean(axis=1) if fit.is_posterior else expit(at_mode @ design)
        return np.column_stack([estimate, np.quantile(rates, ends, axis=1).T])

    return _Rows.place(fit, table).frame(
        summarise, ["hit_rate", "lower", "upper"], 4 * rows_in_a_chunk(len(fit.draws))
    )


def log_shape_moments(fit: "Fit", table: Data) -> pd.DataFrame:
    """Return the mean and covariance of each row's log shapes."""
    n_terms = fit.basis.n_terms
    mean = shape_coefficients(fit.estimate, n_terms)
    covariance = np.cov(shape_coefficients(fit.interval_draws, n_terms).reshape(-1, 2 * n_terms).T).reshape(
        2, n_terms, 2, n_terms
    )

    def summarise(design: FloatArray) -> FloatArray:
        moments = [
            np.einsum("tr,tr->r", covariance[i, :, j] @ design, design) for i, j in ((0, 0), (1, 1), (0, 1))
        ]
        return np.column_stack([*(mean @ design), *moments])

    return _Rows.place(fit, table).frame(
        summarise, ["log_a", "log_b", "var_a", "var_b", "cov_ab"], CHUNK_ROWS
    )


def log_shape_draws(fit: "Fit", table: Data, n_draws: int) -> tuple[FloatArray, FloatArray]:
    """Return draws × rows of both log shapes; NaN for a row that cannot be placed."""
    rows = _Rows.place(fit, table)
    coefficients = shape_coefficients(fit.thinned(n_draws), fit.basis.n_terms)
    draws = np.full((len(coefficients), 2, len(rows.index)), np.nan)
    draws[..., rows.usable] = coefficients @ fit.basis.design(rows.variables)
    return draws[:, 0], draws[:, 1]


@dataclass(frozen=True, eq=False)
class _Rows:
    """A table's rows; ``variables`` holds only the usable ones."""

    fit: "Fit"
    index: pd.Index
    status: np.ndarray
    usable: BoolArray
    in_domain: BoolArray
    variables: FloatArray

    @classmethod
    def place(cls, fit: "Fit", data: Data) -> "_Rows":
        table = scored(with_computed(compounds_of(data), fit.computed_predictors), fit.fingerprint)
        codes, status = fit.spec.encode(table)
        usable, in_domain = np.isfinite(codes).all(axis=0), np.zeros(len(table), dtype=bool)
        variables, in_domain[usable] = placed(fit, codes[:, usable])
        return cls(fit, table.index, status, usable, in_domain, variables)

    def frame(
        self, summarise: Callable[[FloatArray], FloatArray], columns: list[str], chunk_rows: int
    ) -> pd.DataFrame:
        parts = map_slices(
            lambda rows: summarise(self.fit.basis.design(self.variables, rows)),
            self.variables.shape[1],
            chunk_rows,
        )
        values = np.full((len(self.index), len(columns)), np.nan)
        values[self.usable] = np.vstack([np.empty((0, len(columns))), *parts])
        frame = pd.DataFrame(values, index=self.index, columns=columns)
        return frame.assign(in_domain=self.in_domain, status=pd.array(self.status, dtype="str"))
