"""Score one candidate model, for a search over many."""

import warnings
from dataclasses import dataclass
from math import nan
from typing import Literal

from hitprior.fitting.methods import Algorithm, Estimate
from hitprior.fitting.result import bic
from hitprior.model.specification import Model
from hitprior.model.terms.polynomial import Polynomial
from hitprior.model.training import Training
from hitprior.screens.compounds import Data
from hitprior_models import ConvergenceWarning, InputError, Prior
from hitprior_models.arrays import FloatArray
from hitprior_models.inference.loo import largest_good_k, pointwise_criteria, standard_error_of_sum
from hitprior_models.inference.optimise import Optimum, maximise, require_estimable
from hitprior_models.inference.regression import Regression

type CriterionName = Literal["bic", "loo"]

# Hansson et al. take a BIC difference under 10 as no difference.
BIC_TIE = 10.0
# Under this difference in elpd, its standard error is itself unreliable (Sivula et al., 2020).
ELPD_TIE = 4.0


@dataclass(frozen=True, eq=False)
class Score:
    """A criterion on the deviance scale, where lower is better: BIC, or -2 × LOO's elpd."""

    value: float
    method: str
    converged: bool
    near_boundary: bool = False
    log_likelihood: float = nan
    note: str = ""
    elpd: FloatArray | None = None

    def ties_with(self, other: "Score") -> bool:
        """Say whether the difference is too small to choose by."""
        if self.elpd is None or other.elpd is None:
            return abs(self.value - other.value) < BIC_TIE
        two_errors = 2 * standard_error_of_sum(2 * (self.elpd - other.elpd))
        return abs(self.value - other.value) < max(two_errors, 2 * ELPD_TIE)


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores a model with any polynomial in its descriptors: by LOO if it has a prior, and else by BIC."""

    training: Training
    algorithm: Algorithm

    @classmethod
    def of(cls, data: Data, model: Model, criterion: str, seed: int, max_iterations: int) -> "Scorer":
        """Read the rows, and make the checks that would fail for every polynomial alike."""
        if criterion not in ("bic", "loo"):
            raise InputError(f'criterion must be "bic" or "loo", not {criterion!r}.')
        if criterion == "bic" and model.uses_outcomes:
            raise InputError('A model with the fingerprint score has no BIC. Use criterion="loo".')
        training = Training.read(data, model.replace(prior=Prior() if criterion == "loo" else None))
        scorer = cls(training, Algorithm("auto", seed, max_iterations=max_iterations))
        require_estimable(scorer._training((), 0).regression())
        return scorer

    def n_parameters(self, descriptors: tuple[str, ...], degree: int) -> int:
        """Return the number of coefficients, even of a model that is over the limit."""
        spec = self._training(descriptors, 0).spec
        return spec.n_parameters + Polynomial(spec.descriptors, degree).n_columns * len(spec.terms[:2])

    def __call__(self, descriptors: tuple[str, ...], degree: int) -> Score:
        """Fit and score. A model that cannot be fitted to these rows gets NaN, with the reason."""
        try:
            training = self._training(descriptors, degree)
            regression = training.regression()
            if regression.prior is None:
                return _by_bic(regression, maximise(regression, max_iterations=self.algorithm.max_iterations))
            return _by_loo(regression, self.algorithm.run(regression, training.spec.name))
        except InputError as error:
            return Score(nan, "none", False, note=str(error))

    def _training(self, descriptors: tuple[str, ...], degree: int) -> Training:
        return self.training.under(self.training.model.with_polynomial(descriptors, degree))


def _by_bic(regression: Regression, optimum: Optimum) -> Score:
    value = bic(optimum.log_density, regression.n_parameters, regression.n_rows)
    return Score(
        value, "mle", optimum.converged, optimum.near_boundary, optimum.log_density, optimum.problem or ""
    )


def _by_loo(regression: Regression, estimate: Estimate) -> Score:
    draws, checks = estimate.flat_draws, estimate.diagnostics
    pointwise = pointwise_criteria(regression, draws, checks.r_eff or 1.0)
    high = int((pointwise.pareto_k > largest_good_k(len(draws))).sum())
    note = "; ".join([*checks.problems, *([f"Pareto k is high in {high:,} of the rows"] if high else [])])
    value = -2 * pointwise.loo.sum()
    return Score(value, estimate.method, checks.converged, checks.near_boundary, nan, note, pointwise.loo)


def warn_of_failures(problems: list[str]) -> None:
    """Warn once of the models in a search that cannot be chosen."""
    if problems:
        message = (
            f"{len(problems)} of the models could not be fitted or did not converge, and cannot be "
            f"chosen. The first is {problems[0]}"
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
