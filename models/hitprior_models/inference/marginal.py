"""Varying intercepts, integrated out by the Laplace approximation.

With ``u`` the effects of the levels at their mode, and ``H`` minus the Hessian in ``u`` there, the log
marginal likelihood is ``log p(y | u) - sum(u**2 / sd**2) / 2 - sum(log sd) - log det(H) / 2``.
"""

from dataclasses import dataclass, replace
from itertools import combinations, permutations

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from hitprior_models.arrays import FloatArray
from hitprior_models.design.groups import Groups
from hitprior_models.inference.regression import Regression
from hitprior_models.threads import map_slices

LOG_SD_RANGE = (-12.0, 4.0)
_STEP = 2e-3
_ROWS = 16_384
_MOST_STEPS = 200
_LARGEST_STEP = 2.0


class LevelPrecision:
    """``H``, factored. Its block for the largest group is diagonal, so only the other groups' is dense."""

    def __init__(self, groups: Groups, weights: FloatArray, prior_precision: FloatArray) -> None:
        self.groups = groups
        size = len(groups.owners)
        self.diagonal = groups.sum_by_level(weights) + prior_precision
        self.large = groups.owners == np.bincount(groups.owners).argmax()
        if (self.diagonal <= 0).any():
            raise np.linalg.LinAlgError
        pairs = list(permutations(groups.positions, 2))
        entries = np.tile(weights, len(pairs)), np.hstack([np.empty((2, 0), int), *map(np.array, pairs)])
        others = (sparse.coo_array(entries, (size, size)) + sparse.diags_array(self.diagonal)).tocsr()[
            :, ~self.large
        ]
        self.coupling = others[self.large].toarray() / self.diagonal[self.large, None]
        factor = np.linalg.cholesky(others[~self.large].toarray() - others[self.large].T @ self.coupling)
        self.small_root = solve_triangular(factor.T, np.eye(len(factor)))
        self.log_determinant = np.log(self.diagonal[self.large]).sum() + 2 * np.log(np.diag(factor)).sum()

    def root(self, scores: FloatArray) -> FloatArray:
        """Multiply … × levels by a root of the inverse, which makes normal scores into effects."""
        effects = scores / np.sqrt(self.diagonal)
        effects[..., ~self.large] = small = scores[..., ~self.large] @ self.small_root.T
        effects[..., self.large] -= small @ self.coupling.T
        return effects

    def root_transposed(self, values: FloatArray) -> FloatArray:
        """Multiply … × levels by the transpose of `root`."""
        scores = values / np.sqrt(self.diagonal)
        scores[..., ~self.large] = (
            values[..., ~self.large] - values[..., self.large] @ self.coupling
        ) @ self.small_root
        return scores

    def solve(self, values: FloatArray) -> FloatArray:
        """Multiply … × levels by the inverse."""
        return self.root(self.root_transposed(values))

    def variances(self) -> tuple[FloatArray, FloatArray]:
        """Return the variance of each level's effect, and of the sum of each row's effects."""
        loadings = np.empty((len(self.large), len(self.small_root)))
        loadings[self.large], loadings[~self.large] = -self.coupling @ self.small_root, self.small_root
        of_levels = self.large / self.diagonal + np.sum(loadings**2, axis=1)
        # The covariance of any level with each level of the smaller groups.
        covariance, column = loadings @ self.small_root.T, np.cumsum(~self.large) - 1
        of_rows = self.groups.sum_by_row(of_levels)
        for one, other in combinations(self.groups.positions, 2):
            one, other = (other, one) if self.large[other[0]] else (one, other)
            of_rows += 2 * covariance[one, column[other]]
        return of_levels, of_rows


@dataclass(frozen=True, eq=False)
class _Mode:
    """The effects at their mode, and each row's derivatives there (parameters × rows).

    ``second`` and ``third`` are the first and second derivatives of ``gradient`` in the first parameter.
    """

    effects: FloatArray
    log_density: float
    gradient: FloatArray
    second: FloatArray
    third: FloatArray
    precision: LevelPrecision


class Marginal:
    """The density of the basis coefficients and each group's log sd, with `Regression`'s interface."""

    def __init__(self, regression: Regression) -> None:
        assert regression.design.groups is not None
        self.groups = regression.design.groups
        self.n_fixed = len(regression.design.degrees)
        self.fixed = replace(regression, design=replace(regression.design, groups=None))
        # Each search for the mode starts where the last one ended.
        self._effects = np.zeros(len(self.groups.owners))

    def log_density(self, coefficients: FloatArray) -> tuple[float, FloatArray]:
        """Return the log marginal likelihood plus the log prior, and its gradient."""
        fixed = coefficients[: self.n_fixed]
        log_sd = np.clip(coefficients[self.n_fixed :], *LOG_SD_RANGE)
        mode = self._mode(coefficients)
        owners = self.groups.owners
        prior = self.fixed.prior
        of_levels, of_rows = mode.precision.variances()
        # The determinant depends on the coefficients both directly and through the mode.
        direct = of_rows * mode.third / 2
        through_mode = mode.precision.solve(self.groups.sum_by_level(direct[0]))
        by_row = mode.gradient + direct + mode.second * self.groups.sum_by_row(through_mode)
        by_level = (mode.effects**2 + of_levels + 2 * through_mode * mode.effects) * np.exp(
            -2 * log_sd[owners]
        ) - 1
        value = mode.log_density - log_sd[owners].sum() - mode.precision.log_determinant / 2
        d_fixed = self.fixed.design.pull_back(by_row, 0)
        d_log_sd = np.bincount(owners, by_level)
        if prior is not None:
            # The half-normal, as a density of the log sd.
            squares = (np.exp(log_sd) / prior.group_scale) ** 2
            value += self.fixed.prior_density.log_density(fixed) + np.sum(log_sd - squares / 2)
            d_fixed, d_log_sd = d_fixed + self.fixed.prior_density.gradient(fixed), d_log_sd + 1 - squares
        return float(value), np.concatenate([d_fixed, d_log_sd * (log_sd == coefficients[self.n_fixed :])])

    def information(self, coefficients: FloatArray) -> FloatArray:
        """Return minus the Hessian of `log_density`, by differences."""
        steps = _STEP * np.eye(len(coefficients))
        changes = np.array(
            [
                self.log_density(coefficients - step)[1] - self.log_density(coefficients + step)[1]
                for step in steps
            ]
        )
        return (changes + changes.T) / (4 * _STEP)

    def with_effects(self, coefficients: FloatArray) -> FloatArray:
        """Return the coefficients followed by the levels' effects at their mode."""
        return np.concatenate([coefficients, self._mode(coefficients).effects])

    def effects_near(self, coefficients: FloatArray) -> "NormalEffects":
        """Return the normal approximation of the effects, around these coefficients."""
        mode = self._mode(coefficients)
        columns = zip(self.fixed.design.matrices(), mode.second, strict=True)
        pull = np.array(
            [self.groups.sum_by_level(term * second) for matrix, second in columns for term in matrix]
        )
        return NormalEffects(coefficients, mode.effects, mode.precision.solve(pull), mode.precision)

    def _mode(self, coefficients: FloatArray) -> _Mode:
        """Find the effects' mode by Newton's method, halving a step that does not gain."""
        values = self.fixed.design.values(coefficients[: self.n_fixed])
        prior_precision = np.exp(-2 * np.clip(coefficients[self.n_fixed :], *LOG_SD_RANGE))[
            self.groups.owners
        ]
        mode = self._evaluate(values, self._effects, prior_precision)
        last_gain = np.inf
        for _ in range(_MOST_STEPS):
            gradient = self.groups.sum_by_level(mode.gradient[0]) - prior_precision * mode.effects
            step = mode.precision.solve(gradient)
            gain = float(gradient @ step)
            if not gain > 1e-16 or 1e-8 > gain > last_gain / 4:
                break
            step *= min(1, _LARGEST_STEP / np.abs(step).max())
            while (
                trial := self._evaluate(values, mode.effects + step, prior_precision)
            ).log_density < mode.log_density - 1e-5:
                step /= 2
            mode, last_gain = trial, gain
        self._effects = np.nan_to_num(mode.effects)
        return mode

    def _evaluate(self, values: FloatArray, effects: FloatArray, prior_precision: FloatArray) -> _Mode:
        def around(rows: slice) -> FloatArray:
            shifted = np.repeat(values[:, None, rows], 3, axis=1)
            shifted[0] += self.groups.sum_by_row(effects, rows) + _STEP * np.array([[-1], [0], [1]])
            return self.fixed.family.log_pmf_and_gradient(self.fixed.y[rows], self.fixed.n[rows], shifted)

        below, at, above = np.concatenate(
            list(map_slices(around, self.fixed.n_rows, _ROWS)), axis=2
        ).swapaxes(0, 1)
        second, third = (above[1:] - below[1:]) / (2 * _STEP), (above[1:] - 2 * at[1:] + below[1:]) / _STEP**2
        try:
            precision = LevelPrecision(self.groups, -second[0], prior_precision)
        except np.linalg.LinAlgError:
            # Away from its mode, a mixture's likelihood need not be concave.
            precision = LevelPrecision(self.groups, np.fmax(-second[0], 0), prior_precision)
        return _Mode(
            effects, at[0].sum() - prior_precision @ effects**2 / 2, at[1:], second, third, precision
        )


@dataclass(frozen=True, eq=False)
class NormalEffects:
    """The levels' effects as a function of the other coefficients and of standard normal scores.

    Each level's likelihood is taken to be normal, so that its effect shrinks as the group's sd falls. In
    these coordinates the posterior has no funnel, whether a level has many compounds or none.
    """

    centre: FloatArray
    mode: FloatArray
    slopes: FloatArray
    precision: LevelPrecision

    def effects(self, coefficients: FloatArray, scores: FloatArray) -> FloatArray:
        """Return … × levels."""
        ratio, _, mean, noise = self._parts(coefficients, scores)
        return ratio * mean + np.sqrt(ratio) * noise

    def pull_back(
        self, coefficients: FloatArray, scores: FloatArray, gradient: FloatArray
    ) -> tuple[float, FloatArray, FloatArray]:
        """Return the log Jacobian, and the effects' gradient as one in the coefficients and the scores."""
        ratio, prior_share, mean, noise = self._parts(coefficients, scores)
        by_level = prior_share * (gradient * (2 * ratio * mean + np.sqrt(ratio) * noise) + 1)
        d_coefficients = np.concatenate(
            [self.slopes @ (ratio * gradient), np.bincount(self.precision.groups.owners, by_level)]
        )
        return (
            np.log(ratio).sum() / 2,
            d_coefficients,
            self.precision.root_transposed(np.sqrt(ratio) * gradient),
        )

    def _parts(self, coefficients: FloatArray, scores: FloatArray) -> tuple[FloatArray, ...]:
        n_fixed = len(self.slopes)
        owners = self.precision.groups.owners
        fitted_prior = np.exp(-2 * np.clip(self.centre[n_fixed:], *LOG_SD_RANGE))[owners]
        of_data = np.maximum(self.precision.diagonal - fitted_prior, 0)
        of_prior = np.exp(-2 * np.clip(coefficients[..., n_fixed:], -100, 100))[..., owners]
        mean = self.mode + (coefficients - self.centre)[..., :n_fixed] @ self.slopes
        return (
            (of_data + fitted_prior) / (of_data + of_prior),
            of_prior / (of_data + of_prior),
            mean,
            self.precision.root(scores),
        )


def objective_of(regression: Regression) -> Regression | Marginal:
    """Return what BFGS maximises."""
    return Marginal(regression) if regression.design.groups else regression
