"""A fitted model's answer for new rows, under the rule against extrapolation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from hitprior.model.fitted import FittedModel
from hitprior.model.terms.group import NEW_LEVEL
from hitprior.screens.compounds import Data, as_compounds
from hitprior_models.arrays import BoolArray, FloatArray
from hitprior_models.design.basis import CHUNK_ROWS
from hitprior_models.design.matrices import Design, split_coefficients
from hitprior_models.families.updated_rates import History
from hitprior_models.inference.interpolated import mean_rate_by_draw
from hitprior_models.inference.loo import rows_in_a_chunk
from hitprior_models.inference.predictive import interval_ends
from hitprior_models.inference.updating import PriorAndHistory
from hitprior_models.threads import map_slices

_DRAWS_FOR_A_COVARIANCE = 1000


@dataclass(frozen=True, eq=False)
class Prediction:
    """A table's rows, moved into a model's domain. ``design`` holds only the usable ones.

    ``is_new`` marks those of them with a level that a group has not seen. Its effect has no optimum to take,
    so their estimate is always a mean over the draws.
    """

    fit: FittedModel
    index: pd.Index
    status: pd.Series
    usable: BoolArray
    in_domain: BoolArray
    design: Design
    is_new: BoolArray

    @classmethod
    def of(cls, fit: FittedModel, data: Data) -> "Prediction":
        """Encode the rows, computing from their structures what the model computed for its own."""
        rows = as_compounds(data).with_computed(fit.computed_predictors)
        table = rows.compounds
        encoded = fit.spec.encode(rows)
        # np.full would make a new string for every row.
        status = np.array(["ok"], dtype=object).repeat(len(table))
        usable = np.ones(len(table), dtype=bool)
        in_domain = np.zeros(len(table), dtype=bool)
        for name, codes in encoded.codes.items():
            failed = usable & ~np.isfinite(codes)
            fault = (
                "has a level that the model has not seen"
                if name in fit.spec.levels
                else "is not a finite number"
            )
            is_missing = table[name].isna().to_numpy()[failed] if name in table else True
            status[failed] = np.where(is_missing, f"{name} is missing", f"{name} {fault}")
            usable &= ~failed
        clamped, in_domain[usable] = fit.domain.clamp(encoded.take(usable))
        is_new = np.zeros(len(clamped), dtype=bool)
        for name, group in fit.spec.groups.items():
            is_new |= clamped.codes[name] == group.special_codes[NEW_LEVEL]
        in_domain[usable] &= ~is_new
        return cls(
            fit,
            table.index,
            pd.Series(status, table.index, "str"),
            usable,
            in_domain,
            fit.design(clamped),
            is_new,
        )

    def mean_rates(self, prob: float) -> pd.DataFrame:
        """Return the mean rate of compounds like each row, with its interval."""
        fit = self.fit
        ends = interval_ends(prob)
        weights = self.design.monomial_weights(fit.interval_draws)

        def summarise(rows: slice) -> FloatArray:
            rates = mean_rate_by_draw(fit.family, self.design.values_by_draw(weights, rows))
            estimate = rates.mean(axis=1)
            if not fit.is_posterior:
                estimate = np.where(
                    self.is_new[rows], estimate, fit.family.mean_rate(self.design.values(fit.mode, rows))
                )
            return np.array([estimate, *np.quantile(rates, ends, axis=1)])

        rates = self._for_all_rows(summarise, (3,), 4 * rows_in_a_chunk(len(fit.draws)))
        table = pd.DataFrame(rates.T, self.index, ["hit_rate", "lower", "upper"])
        return table.assign(in_domain=self.in_domain, status=self.status.array)

    def with_history(self, compounds: pd.DataFrame) -> PriorAndHistory:
        """Return the mean and covariance of each row's parameters, with its history in a table."""
        size = len(self.design.bases)
        hits, tests = (compounds[name].to_numpy(float) for name in ("n_active", "n_tested"))
        has_offset = self.fit.spec.offset and "assay_offset" in compounds
        offset = compounds["assay_offset"].to_numpy(float) if has_offset else np.zeros(len(compounds))
        mean = self._for_all_rows(partial(self.design.values, self.fit.estimate), (size,), CHUNK_ROWS)
        if self.fit.record_prior:
            # A ranker's six coefficients are known far better than any compound's rate.
            covariance = np.broadcast_to(0.0, (size, *mean.shape))
        elif self.design.groups:
            covariance = self._for_all_rows(self._covariances_by_draws(), (size, size), CHUNK_ROWS // 16)
        else:
            covariance = self._for_all_rows(self._covariances_by_blocks(), (size, size), CHUNK_ROWS)
        return PriorAndHistory(
            self.fit.family, self._or_record_prior(mean), covariance, History(hits, tests, offset)
        )

    def parameter_draws(self, n_draws: int) -> FloatArray:
        """Return the family's parameters × draws × rows, for a small table."""
        weights = self.design.monomial_weights(self.fit.thinned(n_draws))
        shape = (len(self.design.bases), weights[0].shape[1])
        return self._or_record_prior(
            self._for_all_rows(
                lambda rows: self.design.values_by_draw(weights, rows).swapaxes(1, 2), shape, CHUNK_ROWS
            )
        )

    def _or_record_prior(self, values: FloatArray) -> FloatArray:
        """Give the unusable rows a ranker's prior for compounds of unknown structure."""
        if self.fit.record_prior:
            values.T[~self.usable] = self.fit.record_prior
        return values

    def _covariances_by_blocks(self) -> Callable[[slice], FloatArray]:
        bases = self.design.bases
        covariance = np.atleast_2d(np.cov(self.fit.interval_draws.T))
        blocks = [split_coefficients(bases, part.T) for part in split_coefficients(bases, covariance)]

        def covariances(rows: slice) -> FloatArray:
            matrices = self.design.matrices(rows)
            out = np.empty((len(bases), len(bases), rows.stop - rows.start))
            for i, j in combinations_with_replacement(range(len(bases)), 2):
                out[i, j] = out[j, i] = np.einsum("tr,tr->r", blocks[i][j] @ matrices[j], matrices[i])
            return out

        return covariances

    def _covariances_by_draws(self) -> Callable[[slice], FloatArray]:
        # The covariance of all levels with each other would be too large.
        weights = self.design.monomial_weights(self.fit.thinned(_DRAWS_FOR_A_COVARIANCE))

        def covariances(rows: slice) -> FloatArray:
            values = self.design.values_by_draw(weights, rows)
            values -= values.mean(axis=2, keepdims=True)
            return np.einsum("ird,jrd->ijr", values, values) / (values.shape[2] - 1)

        return covariances

    def _for_all_rows(
        self, compute: Callable[[slice], FloatArray], shape: tuple[int, ...], chunk_rows: int
    ) -> FloatArray:
        values = np.full((*shape, len(self.index)), np.nan)
        parts = map_slices(compute, self.design.n_rows, chunk_rows)
        values[..., self.usable] = np.concatenate([np.empty((*shape, 0)), *parts], axis=-1)
        return values
