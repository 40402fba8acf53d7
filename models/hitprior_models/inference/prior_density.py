"""A `Prior` as a density over the basis coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hitprior_models import InputError, Prior
from hitprior_models.arrays import FloatArray
from hitprior_models.design.basis import Basis
from hitprior_models.design.matrices import Design
from hitprior_models.families.family import Family


@dataclass(frozen=True, eq=False)
class PriorDensity:
    """``(combinations @ coefficients - means) / scales`` is standard normal.

    A flat prior has infinite scales. ``combinations`` is the identity, but for a row that gives each named
    term in its own units.
    """

    combinations: FloatArray
    means: FloatArray
    scales: FloatArray

    @classmethod
    def of(cls, prior: Prior | None, family: Family, design: Design) -> "PriorDensity":
        """Resolve the prior's names against the design."""
        scales = design.prior_scales(prior)
        combinations = np.eye(len(scales))
        means = np.zeros(len(scales))
        for key, (mean, sd) in prior.terms.items() if prior else ():
            parameter, name = (None, key) if isinstance(key, str) else key
            if parameter not in (None, *family.parameters):
                raise InputError(
                    f"Prior: the {family} family has no parameter {parameter!r}, only "
                    f"{', '.join(family.parameters)}."
                )
            weights = (
                [float(own == parameter) for own in family.parameters]
                if parameter
                else family.location_weights
            )
            row = _own_units(design.bases, weights, name)
            # The row is triangular, so the term's own coefficient is the first that it involves.
            position = np.flatnonzero(row)[0]
            combinations[position], means[position], scales[position] = row, mean, sd
        return cls(combinations, means, scales)

    @cached_property
    def precision(self) -> FloatArray:
        """Minus the Hessian of the log density."""
        root = self.combinations / self.scales[:, None]
        return root.T @ root

    def scores(self, coefficients: FloatArray) -> FloatArray:
        """Return the standard normal scores of … × coefficients."""
        return (coefficients @ self.combinations.T - self.means) / self.scales

    def log_density(self, coefficients: FloatArray) -> FloatArray:
        """Return the log density of … × coefficients, up to a constant."""
        return -0.5 * np.sum(self.scores(coefficients) ** 2, axis=-1)

    def gradient(self, coefficients: FloatArray) -> FloatArray:
        """Return the gradient of `log_density`."""
        return -(self.scores(coefficients) / self.scales) @ self.combinations

    def draw(self, n_draws: int, rng: np.random.Generator) -> FloatArray:
        """Return draws × coefficients."""
        return np.linalg.solve(
            self.combinations, rng.normal(self.means, self.scales, (n_draws, len(self.means))).T
        ).T


def _own_units(bases: Sequence[Basis], weights: Sequence[float], name: str) -> FloatArray:
    """Return the combination of coefficients that is one term's, in its own units, in a sum of parameters."""
    parts = []
    for basis, weight in zip(bases, weights, strict=True):
        if weight and name not in basis.term_names:
            known = ", ".join(f'"{term}"' for term in basis.term_names[:30])
            raise InputError(f'Prior: the model has no term "{name}". It has {known}.')
        parts.append(
            weight * basis.to_own_units()[basis.term_names.index(name)] if weight else np.zeros(basis.n_terms)
        )
    return np.concatenate(parts)
