"""Score one candidate model, for a search over many."""

from dataclasses import dataclass
from math import nan
from typing import Literal

from hitprior.hitrate.fitted import bic
from hitprior.hitrate.fitting import DRAWS_IN_A_CHAIN
from hitprior.hitrate.posterior import draw
from hitprior.hitrate.terms import FINGERPRINT, Names, as_names
from hitprior.hitrate.training import Data, Training
from hitprior_models import InputError, Prior
from hitprior_models.arrays import FloatArray
from hitprior_models.criteria import largest_good_k, pointwise_criteria, standard_error_of_sum
from hitprior_models.optimise import MAX_ITERATIONS, maximise, require_estimable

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
    """Scores polynomials in any of the training rows' descriptors."""

    training: Training
    criterion: CriterionName
    seed: int = 0
    max_iterations: int = MAX_ITERATIONS

    @staticmethod
    def read(data: Data, descriptors: Names, covariates: Names, offset: bool, criterion: str) -> Training:
        """Return the rows, after the checks that would fail for every model alike."""
        if criterion not in ("bic", "loo"):
            raise InputError(f'criterion must be "bic" or "loo", not {criterion!r}.')
        if criterion == "bic" and FINGERPRINT in as_names(covariates):
            raise InputError('A model with the fingerprint score has no BIC. Use criterion="loo".')
        training = Training.read(
            data, descriptors, 0, covariates, offset, Prior() if criterion == "loo" else None
        )
        require_estimable(training.narrowed((), 0).regression())
        return training

    def __call__(self, descriptors: tuple[str, ...], degree: int) -> Score:
        """Fit and score. A model that these rows cannot carry gets NaN, with the reason."""
        try:
            training = self.training.narrowed(descriptors, degree)
            regression = training.regression()
            optimum = maximise(regression, max_iterations=self.max_iterations)
        except InputError as error:
            return Score(nan, "none", False, note=str(error))
        if self.criterion == "bic":
            value = bic(optimum.log_density, regression.n_parameters, regression.n_rows)
            return Score(
                value,
                "mle",
                optimum.converged,
                optimum.near_boundary,
                optimum.log_density,
                optimum.problem or "",
            )
        result = draw(regression, optimum, "auto", DRAWS_IN_A_CHAIN, self.seed, training.spec.name)
        draws, checks = result.draws.reshape(-1, regression.n_parameters), result.diagnostics
        pointwise = pointwise_criteria(regression, draws, checks.efficiency or 1.0)
        high = int((pointwise.pareto_k > largest_good_k(len(draws))).sum())
        notes = [*checks.problems, *([f"Pareto k is high in {high:,} of the rows"] if high else [])]
        return Score(
            -2 * pointwise.loo.sum(),
            result.method,
            checks.converged,
            checks.near_boundary,
            nan,
            "; ".join(notes),
            pointwise.loo,
        )
