"""An orthonormal polynomial basis, frozen on the compounds that it was made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from math import comb, prod

import numpy as np
from scipy.linalg import lapack, solve_triangular

from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.errors import InputError
from hitprior_models.kernels.monomials import fill_monomials
from hitprior_models.threads import map_slices

CHUNK_ROWS = 4096
# The share of a term's mean square that the terms before it must leave unexplained.
_LEAST_NEW_SHARE = 1e-11


@dataclass(frozen=True, eq=False)
class Basis:
    """Monomials of standardised variables, the intercept first, made orthonormal in their order.

    Attributes
    ----------
    names, centre, scale
        Each variable's name, mean and standard deviation.
    exponents
        Terms × variables: the power of each variable in each monomial.
    transform
        Upper triangular, terms × terms. ``monomials @ transform`` has uncorrelated columns of mean square 1.
    """

    names: tuple[str, ...]
    centre: FloatArray
    scale: FloatArray
    exponents: IntArray
    transform: FloatArray

    @classmethod
    def estimate(cls, values: FloatArray, names: Sequence[str], exponents: IntArray) -> "Basis":
        """Make the basis of ``values`` (variables × rows) that has these monomials after the intercept."""
        exponents = np.vstack([np.zeros((1, len(names)), np.int64), exponents])
        constant = np.ptp(values, axis=1) == 0
        for name, is_constant, used in zip(names, constant, exponents.any(axis=0), strict=True):
            if is_constant and used:
                raise InputError(
                    f'"{name}" has the same value for every compound. Leave it out of the model.'
                )
        scale = np.where(constant, 1.0, values.std(axis=1))
        plain = cls(tuple(names), values.mean(axis=1), scale, exponents, np.eye(len(exponents)))
        variables = plain.standardise(values)
        n_rows = values.shape[1]

        def products(rows: slice) -> FloatArray:
            monomials = plain.monomials(variables, rows)
            return monomials @ monomials.T / n_rows

        gram = np.sum(list(map_slices(products, n_rows, max(CHUNK_ROWS, n_rows // 256))), axis=0)
        factor, failed_at = lapack.dpotrf(gram, clean=True)
        checked = failed_at - 1 if failed_at else len(gram)
        weak = np.flatnonzero(np.diag(factor)[:checked] ** 2 < _LEAST_NEW_SHARE * np.diag(gram)[:checked])
        if len(weak) or failed_at:
            raise InputError(plain._why_dependent(weak[0] if len(weak) else checked, values))
        return cls(plain.names, plain.centre, scale, exponents, solve_triangular(factor, np.eye(len(gram))))

    @property
    def n_terms(self) -> int:
        """The number of terms, the intercept included."""
        return len(self.exponents)

    @cached_property
    def term_names(self) -> list[str]:
        """Each term's leading monomial, such as ``logp^2*fsp3``."""
        return ["intercept", *monomial_names(self.names, self.exponents[1:])]

    @cached_property
    def recipe(self) -> IntArray:
        """For each term, the earlier term and the variable whose product it is."""
        position = {tuple(powers): term for term, powers in enumerate(self.exponents)}
        recipe = np.zeros((self.n_terms, 2), dtype=np.int64)
        for term in range(1, self.n_terms):
            powers = self.exponents[term].copy()
            variable = np.flatnonzero(powers)[-1]
            powers[variable] -= 1
            recipe[term] = position[tuple(powers)], variable
        return recipe

    def leading(self, names: tuple[str, ...], exponents: IntArray) -> "Basis | None":
        """Return the basis of these monomials alone, if they are the first in this one."""
        size = len(names)
        n_terms = len(exponents) + 1
        if self.names[:size] != names or not np.array_equal(self.exponents[1:n_terms, :size], exponents):
            return None
        block = self.transform[:n_terms, :n_terms]
        return Basis(names, self.centre[:size], self.scale[:size], self.exponents[:n_terms, :size], block)

    def standardise(self, values: FloatArray) -> FloatArray:
        """Return ``values`` (variables × rows) as the kernels take them."""
        variables = np.subtract(values, self.centre[:, None], order="C")
        variables /= self.scale[:, None]
        return variables

    def monomials(self, variables: FloatArray, rows: slice = slice(None)) -> FloatArray:
        """Return the monomials (terms × rows) of standardised variables."""
        start, stop, _ = rows.indices(variables.shape[1])
        out = np.empty((self.n_terms, stop - start))
        fill_monomials(variables, self.recipe, start, stop, out)
        return out

    def design(self, variables: FloatArray, rows: slice = slice(None)) -> FloatArray:
        """Return the orthonormal terms (terms × rows) of standardised variables."""
        return self.transform.T @ self.monomials(variables, rows)

    def to_own_units(self) -> FloatArray:
        """Return the matrix that turns basis coefficients into those of the raw variables' monomials."""
        expansion = np.zeros((self.n_terms, self.n_terms))
        for term, powers in enumerate(self.exponents):
            for part in np.flatnonzero((self.exponents <= powers).all(axis=1)):
                kept = self.exponents[part]
                ways = prod(map(comb, powers, kept))
                expansion[part, term] = ways * np.prod((-self.centre) ** (powers - kept) / self.scale**powers)
        return expansion @ self.transform

    def _why_dependent(self, term: int, values: FloatArray) -> str:
        powers = self.exponents[term]
        involved = np.flatnonzero(powers)
        name = self.names[involved[0]]
        if powers.sum() == 1:
            earlier = ", ".join(f'"{other}"' for other in self.names[: involved[0]][-12:])
            return f'"{name}" is a copy or a combination of {earlier}. Leave it out of the model.'
        if len(involved) == 1 and (distinct := len(np.unique(values[involved[0]]))) <= powers.sum():
            return (
                f'"{name}" takes only {distinct} values, which allow degree {distinct - 1} at most. '
                "Lower the degree, or pass it as a covariate."
            )
        return (
            f'The term "{self.term_names[term]}" is a combination of the terms before it in these '
            f"{values.shape[1]:,} compounds. Lower the degree, or look for extreme values in its descriptors."
        )


def polynomial_exponents(n_variables: int, degree: int) -> IntArray:
    """Return the exponents (monomials × variables) of a full polynomial without its intercept, by degree."""
    powers = [
        np.bincount(factors, minlength=n_variables)
        for size in range(1, degree + 1)
        for factors in combinations_with_replacement(range(n_variables), size)
    ]
    return np.array(powers, dtype=np.int64).reshape(len(powers), n_variables)


def monomial_names(names: Sequence[str], exponents: IntArray) -> list[str]:
    """Return a name such as ``logp^2*fsp3`` for each row of exponents."""
    return [
        "*".join(
            name if power == 1 else f"{name}^{power}"
            for name, power in zip(names, powers, strict=True)
            if power
        )
        for powers in exponents.tolist()
    ]
