"""The linear predictors of a family's parameters, on given rows.

Coefficients are one vector: those of the first parameter's basis, then those of the second, and so on. With
groups, the log of each group's standard deviation follows, and then the effect of each level.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from hitprior_models import Prior
from hitprior_models.arrays import BoolArray, FloatArray, IntArray
from hitprior_models.design.basis import Basis
from hitprior_models.design.groups import Groups
from hitprior_models.kernels import monomials


@dataclass(frozen=True, eq=False)
class Design:
    """For each parameter: its basis, its standardised variables (variables × rows), and its offset.

    Parameters with the same terms share one basis object, and their monomials are then computed once.
    Groups add to the first parameter.
    """

    bases: tuple[Basis, ...]
    variables: tuple[FloatArray, ...]
    offsets: FloatArray
    groups: Groups | None = None

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return self.offsets.shape[1]

    @cached_property
    def degrees(self) -> IntArray:
        """The degree of each coefficient's term."""
        return np.concatenate([basis.exponents.sum(axis=1) for basis in self.bases])

    @cached_property
    def pairs(self) -> tuple[range, ...]:
        """The parameters in the ones and twos that the kernels take: two must share a basis."""
        shared = len(self.bases) > 1 and self.bases[0] is self.bases[1]
        return (range(1 + shared), *(range(one, one + 1) for one in range(1 + shared, len(self.bases))))

    def prior_scales(self, prior: Prior | None) -> FloatArray:
        """Return each coefficient's prior standard deviation, which is infinite under a flat prior."""
        return np.array([np.inf if prior is None else prior.scale(degree) for degree in self.degrees])

    def take(self, rows: BoolArray | slice) -> "Design":
        """Return some of the rows, in the same bases."""
        variables = self._each(lambda _, variables: np.ascontiguousarray(variables[:, rows]))
        return Design(
            self.bases,
            tuple(variables),
            np.ascontiguousarray(self.offsets[:, rows]),
            self.groups and self.groups.take(rows),
        )

    def constant(self, values: FloatArray) -> FloatArray:
        """Return the coefficients that give each parameter one value, apart from its offset."""
        return np.concatenate(
            [value * (np.arange(basis.n_terms) == 0) for value, basis in zip(values, self.bases, strict=True)]
        )

    def matrices(self, rows: slice = slice(None)) -> list[FloatArray]:
        """Return each parameter's orthonormal terms (terms × rows)."""
        return self._each(lambda basis, variables: basis.design(variables, rows))

    def monomial_weights(self, coefficients: FloatArray) -> list[FloatArray]:
        """Return each parameter's weights of its monomials (terms × …), and then any groups' effects."""
        parts = split_coefficients(self.bases, coefficients)
        weights = [basis.transform @ part.T for basis, part in zip(self.bases, parts, strict=True)]
        return (
            [*weights, np.ascontiguousarray(coefficients[..., -len(self.groups.owners) :].T)]
            if self.groups
            else weights
        )

    def values(self, coefficients: FloatArray, rows: slice = slice(None)) -> FloatArray:
        """Return parameters × rows, the offsets included."""
        first, last, _ = rows.indices(self.n_rows)
        weights = self.monomial_weights(coefficients)
        values = self.offsets[:, rows].copy()
        for pair in self.pairs:
            both = np.array([weights[pair[0]], weights[pair[-1]]])
            values[pair.start : pair.stop] += monomials.evaluate(
                self.variables[pair[0]], self.bases[pair[0]].recipe, both, first, last
            )[: len(pair)]
        if self.groups:
            values[0] += self.groups.sum_by_row(weights[-1], rows)
        return values

    def values_by_draw(self, weights: list[FloatArray], rows: slice) -> FloatArray:
        """Return parameters × rows × draws, given the `monomial_weights` of the draws."""
        offsets = self.offsets[:, rows, None]
        values = np.empty((*offsets.shape[:2], weights[0].shape[1]))
        for parameter, matrix in enumerate(
            self._each(lambda basis, variables: basis.monomials(variables, rows))
        ):
            np.matmul(matrix.T, weights[parameter], out=values[parameter])
            if offsets[parameter].any():
                values[parameter] += offsets[parameter]
        if self.groups:
            values[0] += self.groups.sum_by_row(weights[-1], rows)
        return values

    def pull_back(self, derivatives: FloatArray, first: int) -> FloatArray:
        """Turn derivatives in the parameters of the rows from ``first`` on into those in the coefficients."""
        parts = []
        for pair in self.pairs:
            basis, both = self.bases[pair[0]], derivatives[[pair[0], pair[-1]]]
            gradient = monomials.pull_back(self.variables[pair[0]], basis.recipe, both, first)
            parts.append((gradient[: len(pair)] @ basis.transform).ravel())
        return np.concatenate(parts)

    def _each(self, compute: Callable[[Basis, FloatArray], FloatArray]) -> list[FloatArray]:
        results = {
            basis: compute(basis, variables)
            for basis, variables in dict(zip(self.bases, self.variables, strict=True)).items()
        }
        return [results[basis] for basis in self.bases]


def split_coefficients(bases: Sequence[Basis], coefficients: FloatArray) -> list[FloatArray]:
    """Return each parameter's part of … × coefficients."""
    ends = accumulate(basis.n_terms for basis in bases)
    return [coefficients[..., start:stop] for start, stop in pairwise([0, *ends])]
