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
from hitprior_models.inference.interpolated import FEWEST_DRAWS, interpolated_log_pmf
from hitprior_models.inference.prior_density import PriorDensity
from hitprior_models.kernels.counts import log_binomial_coefficients
from hitprior_models.threads import map_slices

_MOST_EXACT_VALUES = 20_000_000


@dataclass(frozen=True, eq=False)
class Regression:
    """Each row's hits ``y`` and tests ``n``, with the model to be fitted to them. No prior is a flat one.

    Its density is that of a design without groups. `Marginal` has the density of one with them. ``weights``
    multiply the rows' log-likelihoods.
    """

    family: Family
    design: Design
    y: FloatArray
    n: FloatArray
    prior: Prior | None = None
    weights: FloatArray | None = None

    @property
    def n_rows(self) -> int:
        """The number of compounds."""
        return len(self.y)

    @property
    def n_parameters(self) -> int:
        """The number of coefficients, with one for each group's standard deviation."""
        return len(self.design.degrees) + len(self.design.groups or ())

    @cached_property
    def prior_density(self) -> PriorDensity:
        """The prior on the basis coefficients."""
        return PriorDensity.of(self.prior, self.family, self.design)

    def take(self, rows: BoolArray | slice) -> "Regression":
        """Return the same model, in the same bases, on some of the rows."""
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, design=self.design.take(rows), y=self.y[rows], n=self.n[rows], weights=weights)

    def mean_rates(self, coefficients: FloatArray) -> FloatArray:
        """Return each row's expected hit rate in the assays in which it was tested."""
        return self.family.mean_rate(self.design.values(coefficients))

    def prior_draws(self, n_draws: int, rng: np.random.Generator) -> FloatArray:
        """Return draws × coefficients from the prior, any groups' included."""
        draws = self.prior_density.draw(n_draws, rng)
        groups = self.design.groups
        if groups is None or self.prior is None:
            return draws
        sd = np.abs(rng.normal(0, self.prior.group_scale, (n_draws, len(groups))))
        return np.hstack([draws, np.log(sd), rng.normal(0, sd[:, groups.owners])])

    def with_effects(self, coefficients: FloatArray) -> FloatArray:
        """Return the coefficients as they are, since there is no level to add."""
        return coefficients

    def log_density(self, coefficients: FloatArray) -> tuple[float, FloatArray]:
        """Return the log-likelihood plus the log prior, and its gradient."""
        can_fuse = (
            self.family.fused_kernel is not None and self.design.pairs == (range(2),) and self.weights is None
        )
        of_rows = self._fused(coefficients) if can_fuse else partial(self._log_likelihood, coefficients)
        values, gradients = zip(*map_slices(of_rows, self.n_rows, _even_share(self.n_rows)), strict=True)
        value = sum(values) + self._constant + float(self.prior_density.log_density(coefficients))
        return value, np.sum(gradients, axis=0) + self.prior_density.gradient(coefficients)

    def information(self, coefficients: FloatArray) -> FloatArray:
        """Return minus the Hessian of `log_density`."""

        def of_rows(rows: slice) -> FloatArray:
            matrices, hessian = self._matrices_and_hessian(coefficients, rows)
            blocks: dict[tuple[int, int], FloatArray] = {}
            for i, j in product(range(len(matrices)), repeat=2):
                blocks[i, j] = blocks[j, i].T if j < i else (matrices[i] * hessian[i, j]) @ matrices[j].T
            return np.block([[blocks[i, j] for j in range(len(matrices))] for i in range(len(matrices))])

        total = sum(map_slices(of_rows, self.n_rows, CHUNK_ROWS), np.zeros((1, 1)))
        return self.prior_density.precision - (total + total.T) / 2

    def pointwise(self, draws: FloatArray) -> Callable[[slice], FloatArray]:
        """Return a function that gives the log-likelihood (rows × draws) of a slice of the rows."""
        weights = self.design.monomial_weights(draws)
        is_large = self.n_rows * len(draws) > _MOST_EXACT_VALUES
        many_integrals = not self.family.has_simple_mean and len(draws) >= FEWEST_DRAWS
        interpolates = len(self.family.parameters) == 2 and (is_large or many_integrals)
        log_pmf = partial(interpolated_log_pmf, self.family) if interpolates else self.family.log_pmf_by_draw
        return lambda rows: log_pmf(self.y[rows], self.n[rows], self.design.values_by_draw(weights, rows))

    def _log_likelihood(self, coefficients: FloatArray, rows: slice) -> tuple[float, FloatArray]:
        values = self.design.values(coefficients, rows)
        out = np.empty((len(values) + 1, values.shape[1]))
        type(self.family).kernel(self.y[rows], self.n[rows], values, out)
        out = self.weighted(out, rows)
        return out[0].sum(), self.design.pull_back(out[1:], rows.start)

    def _fused(self, coefficients: FloatArray) -> Callable[[slice], tuple[float, FloatArray]]:
        design = self.design
        basis = self.design.bases[0]
        fused_kernel = type(self.family).fused_kernel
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
        matrices = self.design.matrices(rows)
        parts = split_coefficients(self.design.bases, coefficients)
        values = self.design.offsets[:, rows] + [
            part @ matrix for part, matrix in zip(parts, matrices, strict=True)
        ]
        return matrices, self.weighted(self.family.hessian(self.y[rows], self.n[rows], values), rows)

    def weighted(self, values: FloatArray, rows: slice = slice(None)) -> FloatArray:
        """Return … × rows multiplied by the rows' weights."""
        return values if self.weights is None else values * self.weights[rows]

    @cached_property
    def _constant(self) -> float:
        return float(self.weighted(log_binomial_coefficients(self.y, self.n)).sum())


def _even_share(n_rows: int) -> int:
    """Return the size of up to 16 equal slices, a power of two of them, each worth handing to a thread."""
    n_slices = 2 ** int(np.clip(np.log2(max(n_rows, 1) / 16_000), 0, 4))
    return max(-(-n_rows // n_slices), 1)
