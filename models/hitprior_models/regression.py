"""A beta-binomial regression on given rows: its log-density, gradient and Hessian.

Parameters are one vector: the basis coefficients of ``log a``, then those of ``log b``.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hitprior_models.arrays import BoolArray, FloatArray
from hitprior_models.basis import CHUNK_ROWS, Basis
from hitprior_models.kernels import pmf, polynomial
from hitprior_models.likelihood import log_binomial_coefficient
from hitprior_models.prior import Prior
from hitprior_models.threads import map_slices

# The plain binomial is the limit of huge shapes: log b is this, and log a is this plus the logit.
BINOMIAL_LOG_SHAPE = 32.0


def coefficient_names(binomial: bool) -> list[str]:
    """Return the names of the model's variables, in the order of the parameter vector."""
    return ["coef_logit"] if binomial else ["coef_a", "coef_b"]


def shape_coefficients(parameters: FloatArray, n_terms: int) -> FloatArray:
    """Return parameters (… × one or two sets of terms) as coefficients of the log shapes (… × 2 × terms)."""
    if parameters.shape[-1] == 2 * n_terms:
        return parameters.reshape(*parameters.shape[:-1], 2, n_terms)
    coefficients = np.stack([parameters, np.zeros_like(parameters)], axis=-2)
    coefficients[..., 0] += BINOMIAL_LOG_SHAPE
    return coefficients


@dataclass(frozen=True, eq=False)
class Regression:
    """Counts and standardised variables, with the model to be fitted to them.

    Attributes
    ----------
    variables
        Variables × rows, from `Basis.standardise`.
    y, n
        Each row's hits and tests.
    offsets
        2 × rows: what is added to ``log a`` and to ``log b``.
    binomial
        Leave out the beta layer. The parameters are then the coefficients of the logit.
    prior
        ``None`` is flat.
    """

    basis: Basis
    variables: FloatArray
    y: FloatArray
    n: FloatArray
    offsets: FloatArray
    binomial: bool = False
    prior: Prior | None = None

    @property
    def n_rows(self) -> int:
        """The number of compounds."""
        return len(self.y)

    @property
    def n_parameters(self) -> int:
        """The length of the parameter vector."""
        return self.basis.n_terms * len(coefficient_names(self.binomial))

    @cached_property
    def prior_scales(self) -> FloatArray:
        """Each parameter's prior standard deviation; infinite under a flat prior."""
        degrees = self.basis.exponents.sum(axis=1)
        scales = [np.inf if self.prior is None else self.prior.scale(degree) for degree in degrees]
        return np.resize(scales, self.n_parameters)

    @cached_property
    def binomial_constants(self) -> FloatArray:
        """Each row's log binomial coefficient."""
        constants = np.zeros(self.n_rows)
        hit = self.y > 0
        constants[hit] = log_binomial_coefficient(self.y[hit], self.n[hit])
        return constants

    def take(self, rows: BoolArray | slice) -> "Regression":
        """Return the same model, in the same basis, on some of the rows."""
        variables = np.ascontiguousarray(self.variables[:, rows])
        offsets = np.ascontiguousarray(self.offsets[:, rows])
        return replace(self, variables=variables, y=self.y[rows], n=self.n[rows], offsets=offsets)

    def monomial_weights(self, parameters: FloatArray) -> FloatArray:
        """Return the weights of the standardised monomials (… × 2 × terms)."""
        return shape_coefficients(parameters, self.basis.n_terms) @ self.basis.transform.T

    def log_shapes(self, parameters: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return every row's ``log a`` and ``log b``, the offset included."""
        log_a, log_b = polynomial.evaluate(
            self.variables, self.basis.recipe, self.monomial_weights(parameters)
        )
        return log_a + self.offsets[0], log_b + self.offsets[1]

    def log_prior(self, parameters: FloatArray) -> FloatArray:
        """Return the log prior density of parameters (… × parameters), up to a constant."""
        return -0.5 * np.sum((parameters / self.prior_scales) ** 2, axis=-1)

    def log_density(self, parameters: FloatArray) -> tuple[float, FloatArray]:
        """Return the log-likelihood plus `log_prior`, and its gradient."""
        inputs = (
            self.variables,
            self.basis.recipe,
            self.monomial_weights(parameters),
            self.y,
            self.n,
            self.offsets,
        )
        parts = map_slices(
            lambda rows: polynomial.value_and_gradient(*inputs, rows.start, rows.stop),
            self.n_rows,
            _even_share(self.n_rows),
        )
        values, gradients = zip(*parts, strict=True)
        gradient = (np.sum(gradients, axis=0) @ self.basis.transform).ravel()[: self.n_parameters]
        value = sum(values) + self._constant + float(self.log_prior(parameters))
        return value, gradient - parameters / self.prior_scales**2

    def information(self, parameters: FloatArray) -> FloatArray:
        """Return minus the Hessian of `log_density`."""

        def blocks(rows: slice) -> FloatArray:
            design, curvatures = self._design_and_curvatures(parameters, rows)
            return np.array([(design * curvature) @ design.T for curvature in curvatures])

        twice_a, mixed, twice_b = sum(map_slices(blocks, self.n_rows, CHUNK_ROWS), np.zeros((3, 1, 1)))
        hessian = np.block([[twice_a, mixed], [mixed, twice_b]])[: self.n_parameters, : self.n_parameters]
        return np.diag(self.prior_scales**-2.0) - (hessian + hessian.T) / 2

    def gradient_change(self, parameters: FloatArray, lowered: FloatArray) -> FloatArray:
        """Return the first-order change in the gradient as ``log b`` falls by each row of ``lowered``."""

        def change(rows: slice) -> FloatArray:
            design, (_, mixed, twice_b) = self._design_and_curvatures(parameters, rows)
            return -lowered[:, rows] @ np.vstack([design * mixed, design * twice_b])[: self.n_parameters].T

        return np.sum(list(map_slices(change, self.n_rows, CHUNK_ROWS)), axis=0)

    def pointwise(self, weights: FloatArray, rows: slice) -> FloatArray:
        """Return the log-likelihood (rows × draws) under ``weights`` from `by_draw`."""
        log_a, log_b = self.basis.monomials(self.variables, rows).T @ weights
        log_a += self.offsets[0, rows, None]
        log_b += self.offsets[1, rows, None]
        pmf.fill_values_by_draw(self.y[rows], self.n[rows], log_a, log_b)
        log_a += self.binomial_constants[rows, None]
        return log_a

    def by_draw(self, draws: FloatArray) -> FloatArray:
        """Arrange draws × parameters as the monomial weights (2 × terms × draws) that `pointwise` takes."""
        return np.ascontiguousarray(self.monomial_weights(draws).transpose(1, 2, 0))

    def _design_and_curvatures(self, parameters: FloatArray, rows: slice) -> tuple[FloatArray, FloatArray]:
        design = self.basis.design(self.variables, rows)
        log_a, log_b = shape_coefficients(parameters, self.basis.n_terms) @ design + self.offsets[:, rows]
        curvatures = np.empty((3, len(log_a)))
        pmf.fill_curvatures(self.y[rows], self.n[rows], log_a, log_b, curvatures)
        return design, curvatures

    @cached_property
    def _constant(self) -> float:
        return float(self.binomial_constants.sum())


def _even_share(n_rows: int) -> int:
    """Return the size of up to 16 equal slices, a power of two of them, each worth handing to a thread."""
    n_slices = 2 ** int(np.clip(np.log2(max(n_rows, 1) / 16_000), 0, 4))
    return max(-(-n_rows // n_slices), 1)
