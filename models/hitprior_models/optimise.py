"""BFGS to the maximum, and a verdict on it from the gradient and the Hessian."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from hitprior_models.arrays import FloatArray
from hitprior_models.errors import InputError
from hitprior_models.kernels.pmf import LARGEST_LOG_SHAPE
from hitprior_models.regression import Regression
from hitprior_models.start import Start, starting_values
from hitprior_models.threads import serial_blas

MAX_ITERATIONS = 5000
# A fit has converged when a Newton step would add less than this to the log-density.
GAIN_TOLERANCE = 1e-4
# Beyond this |log a| or |log b|, a compound's rate is all but fixed, or all but 0 or 1.
BOUNDARY_LOG_SHAPE = 15.0
# Less curvature than this leaves the log shapes uncertain by more than ten, in root mean square.
_FLAT_CURVATURE = 1e-2
_ITERATIONS_BETWEEN_HESSIANS = 60
# SciPy's BFGS multiplies square matrices at every step. L-BFGS, given the whole history, does without.
_MOST_FOR_FULL_BFGS = 300


@dataclass(frozen=True, eq=False)
class Optimum:
    """Where the optimiser stopped, and what the gradient and the Hessian say of that point.

    Attributes
    ----------
    remaining_gain
        What a Newton step would add to the log-density.
    largest_log_shape
        The largest ``|log a|`` or ``|log b|`` of any row; of the logit, for the binomial.
    spread_limit
        ``"binomial"`` or ``"all or none"`` if the data push the spread between compounds to that limit.
    problem
        Why this is not a maximum; ``None`` if it is one.
    """

    parameters: FloatArray
    information: FloatArray
    log_density: float
    iterations: int
    remaining_gain: float
    largest_log_shape: float
    spread_limit: str | None
    problem: str | None

    @property
    def converged(self) -> bool:
        """Whether this is a maximum."""
        return self.problem is None

    @property
    def near_boundary(self) -> bool:
        """Whether some compounds sit near a limit of the beta distribution."""
        return self.largest_log_shape > BOUNDARY_LOG_SHAPE or self.spread_limit is not None

    def as_start(self) -> Start:
        """Return this point as the start of a fit to similar data."""
        return Start(self.parameters, self.information)


def covariance_root(information: FloatArray) -> FloatArray:
    """Return ``R`` with ``R @ R.T`` the inverse information, over the directions that the data determine."""
    curvatures, axes = np.linalg.eigh(information)
    inverse_roots = np.where(curvatures > _FLAT_CURVATURE, np.maximum(curvatures, _FLAT_CURVATURE) ** -0.5, 0)
    # The symmetric root, unlike the eigenvectors, has no arbitrary signs.
    return (axes * inverse_roots) @ axes.T


def undetermined_directions(information: FloatArray) -> FloatArray:
    """Return the directions (parameters × directions) along which there is no standard error."""
    curvatures, axes = np.linalg.eigh(information)
    return axes[:, curvatures <= _FLAT_CURVATURE]


def require_estimable(regression: Regression) -> None:
    """Raise `InputError` if the counts cannot determine the model."""
    active, n_rows = int(np.count_nonzero(regression.y)), regression.n_rows
    if active == 0:
        raise InputError(f"None of the {n_rows:,} compounds is ever active, so no hit rate can be estimated.")
    if np.array_equal(regression.y, regression.n):
        raise InputError(
            f"All {n_rows:,} compounds are active in every test, so no hit rate can be estimated. "
            "The screen must include its inactive outcomes."
        )
    if regression.n.max() == 1 and not regression.binomial:
        raise InputError(
            "Every compound was tested once, so the spread of hit rates between compounds cannot be "
            'estimated. Add assays, or in Python model the mean alone with family="binomial".'
        )
    if regression.prior is None and regression.n_parameters > max(active, 2):
        raise InputError(
            f"{regression.n_parameters} coefficients cannot be estimated by maximum likelihood from "
            f"{active:,} compounds with a hit. Lower the degree, use fewer descriptors, or give a prior."
        )


def maximise(
    regression: Regression, start: Start | None = None, max_iterations: int = MAX_ITERATIONS
) -> Optimum:
    """Run BFGS from the paper's starting values, renewing its metric from the Hessian when it is slow."""
    require_estimable(regression)
    with serial_blas():
        start = start or starting_values(regression)
        parameters, information = start.parameters, start.information
        iterations, value = 0, -np.inf
        while True:
            allowed = min(_ITERATIONS_BETWEEN_HESSIANS, max_iterations - iterations)
            parameters, taken = _bfgs(regression, parameters, information, allowed)
            iterations += taken
            previous, (value, gradient) = value, regression.log_density(parameters)
            information = regression.information(parameters)
            gain = float(np.sum((gradient @ _whitening(information)) ** 2) / 2)
            if gain < GAIN_TOLERANCE / 100 or iterations >= max_iterations or not value > previous + 1e-9:
                return _judge(regression, parameters, information, value, iterations, gain)


def _whitening(information: FloatArray) -> FloatArray:
    curvatures, axes = np.linalg.eigh(information)
    return axes / np.sqrt(np.maximum(np.abs(curvatures), _FLAT_CURVATURE / 10))


def _bfgs(
    regression: Regression, origin: FloatArray, information: FloatArray, limit: int
) -> tuple[FloatArray, int]:
    whitening = _whitening(information)

    def loss(step: FloatArray) -> tuple[float, FloatArray]:
        value, gradient = regression.log_density(origin + whitening @ step)
        return -value, -gradient @ whitening

    if len(origin) <= _MOST_FOR_FULL_BFGS:
        method, options = "BFGS", {"gtol": 3e-4, "norm": 2}
    else:
        method, options = "L-BFGS-B", {"gtol": 3e-4 / np.sqrt(len(origin)), "ftol": 0, "maxcor": limit}
    result = minimize(
        loss, np.zeros(len(origin)), jac=True, method=method, options={"maxiter": limit, **options}
    )
    return origin + whitening @ result.x, result.nit


def _judge(
    regression: Regression,
    parameters: FloatArray,
    information: FloatArray,
    value: float,
    iterations: int,
    gain: float,
) -> Optimum:
    log_a, log_b = regression.log_shapes(parameters)
    largest = (
        np.abs(log_a - log_b).max() if regression.binomial else max(np.abs(log_a).max(), np.abs(log_b).max())
    )
    flat = undetermined_directions(information)
    # The mean rate follows log a - log b; a flat direction that moves both alike changes only the spread.
    flat_in_mean = flat if regression.binomial else np.subtract(*np.split(flat, 2))

    problem = spread_limit = None
    if largest > LARGEST_LOG_SHAPE:
        problem = "the log shapes of some compounds run off to infinity, so the hits cannot carry this model"
    elif not gain < GAIN_TOLERANCE:
        problem = f"it stopped at iteration {iterations}, where a Newton step would still gain {gain:.2g}"
    elif np.linalg.eigvalsh(information)[0] < -_FLAT_CURVATURE:
        problem = "it stopped at a saddle point, not at a maximum"
    elif np.linalg.norm(flat_in_mean) > 0.1:
        problem = "the data do not determine the hit rate everywhere (a region or a category may have no hit)"
    elif flat.size:
        spread_limit = "binomial" if np.median(np.logaddexp(log_a, log_b)) > 0 else "all or none"
    return Optimum(parameters, information, value, iterations, gain, float(largest), spread_limit, problem)
