"""A family's regression on given rows: its log-density, gradient and Hessian."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product

import numpy as np

from hitprior_models import Prior
from hitprior_models.arrays import BoolArray, FloatArray
from hitprior_models.design.basis import CHUNK_ROWS
from hitprior_models.design.matrices import Design, split_coefficients
from hitprior_models.families.family import Family
from hitprior_models.kernels.counts import log_binomial_coefficients
from hitprior_models.threads import map_slices


@dataclass(frozen=True, eq=False)
class Regression:
    """Each row's hits ``y`` and tests ``n``, with the model to be fitted to them. No prior is a flat one."""

    family: Family
    design: Design
    y: FloatArray
    n: FloatArray
    prior: Prior | None = None

    @property
    def n_rows(self) -> int:
        """The number of compounds."""
        return len(self.y)

    @property
    def n_parameters(self) -> int:
        """The number of coefficients."""
        return len(self.design.degrees)

    @cached_property
    def prior_scales(self) -> FloatArray:
        """Each coefficient's prior standard deviation."""
        return self.design.prior_scales(self.prior)

    def take(self, rows: BoolArray | slice) -> "Regression":
        """Return the same model, in the same bases, on some of the rows."""
        return replace(self, design=self.design.take(rows), y=self.y[rows], n=self.n[rows])

    def mean_rates(self, coefficients: FloatArray) -> FloatArray:
        """Return each row's expected hit rate in the assays in which it was tested."""
        return self.family.mean_rate(self.design.values(coefficients))

    def log_prior(self, coefficients: FloatArray) -> FloatArray:
        """Return the log prior density of … × coefficients, up to a constant."""
        return -0.5 * np.sum((coefficients / self.prior_scales) ** 2, axis=-1)

    def log_density(self, coefficients: FloatArray) -> tuple[float, FloatArray]:
        """Return the log-likelihood plus `log_prior`, and its gradient."""
        can_fuse = self.family.fused_kernel is not None and self.design.pairs == (range(2),)
        of_rows = self._fused(coefficients) if can_fuse else partial(self._log_likelihood, coefficients)
        values, gradients = zip(*map_slices(of_rows, self.n_rows, _even_share(self.n_rows)), strict=True)
        value = sum(values) + self._constant + float(self.log_prior(coefficients))
        return value, np.sum(gradients, axis=0) - coefficients / self.prior_scales**2

    def information(self, coefficients: FloatArray) -> FloatArray:
        """Return minus the Hessian of `log_density`."""

        def of_rows(rows: slice) -> FloatArray:
            matrices, hessian = self._matrices_and_hessian(coefficients, rows)
            blocks: dict[tuple[int, int], FloatArray] = {}
            for i, j in product(range(len(matrices)), repeat=2):
                blocks[i, j] = blocks[j, i].T if j < i else (matrices[i] * hessian[i, j]) @ matrices[j].T
            return np.block([[blocks[i, j] for j in range(len(matrices))] for i in range(len(matrices))])

        total = sum(map_slices(of_rows, self.n_rows, CHUNK_ROWS), np.zeros((1, 1)))
        return np.diag(self.prior_scales**-2.0) - (total + total.T) / 2

    def gradient_change(
        self, coefficients: FloatArray, direction: FloatArray, amounts: FloatArray
    ) -> FloatArray:
        """Return the gradient's first-order change as the parameters move along ``direction``.

        ``amounts`` is cases × rows, and the result is cases × coefficients.
        """

        def of_rows(rows: slice) -> FloatArray:
            matrices, hessian = self._matrices_and_hessian(coefficients, rows)
            changes = [matrix * (direction @ row) for matrix, row in zip(matrices, hessian, strict=True)]
            return amounts[:, rows] @ np.vstack(changes).T

        return np.sum(list(map_slices(of_rows, self.n_rows, CHUNK_ROWS)), axis=0)

    def pointwise(self, draws: FloatArray) -> Callable[[slice], FloatArray]:
        """Return a function that gives the log-likelihood (rows × draws) of a slice of the rows."""
        weights = self.design.monomial_weights(draws)
        return lambda rows: self.family.log_pmf_by_draw(
            self.y[rows], self.n[rows], self.design.values_by_draw(weights, rows)
        )

    def _log_likelihood(self, coefficients: FloatArray, rows: slice) -> tuple[float, FloatArray]:
        values = self.design.values(coefficients, rows)
        out = np.empty((len(values) + 1, values.shape[1]))
        type(self.family).kernel(self.y[rows], self.n[rows], values, out)
        return out[0].sum(), self.design.pull_back(out[1:], rows.start)

    def _fused(self, coefficients: FloatArray) -> Callable[[slice], tuple[float, FloatArray]]:
        design, basis, fused_kernel = self.design, self.design.bases[0], type(self.family).fused_kernel
        weights = np.array(design.monomial_weights(coefficients))

        def of_rows(rows: slice) -> tuple[float, FloatArray]:
            assert fused_kernel is not None
            value, gradient = fused_kernel(
                design.variables[0],
                basis.recipe,
                weights,
                self.y,
                self.n,
                design.offsets,
                rows.start,
                rows.stop,
            )
            return value, (gradient @ basis.transform).ravel()

        return of_rows

    def _matrices_and_hessian(
        self, coefficients: FloatArray, rows: slice
    ) -> tuple[list[FloatArray], FloatArray]:
        matrices, parts = self.design.matrices(rows), split_coefficients(self.design.bases, coefficients)
        values = self.design.offsets[:, rows] + [
            part @ matrix for part, matrix in zip(parts, matrices, strict=True)
        ]
        return matrices, self.family.hessian(self.y[rows], self.n[rows], values)

    @cached_property
    def _constant(self) -> float:
        return float(log_binomial_coefficients(self.y, self.n).sum())


def _even_share(n_rows: int) -> int:
    """Return the size of up to 16 equal slices, a power of two of them, each worth handing to a thread."""
    n_slices = 2 ** int(np.clip(np.log2(max(n_rows, 1) / 16_000), 0, 4))
    return max(-(-n_rows // n_slices), 1)
