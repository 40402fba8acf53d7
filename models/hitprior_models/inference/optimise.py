"""BFGS to the maximum, and a verdict on it from the gradient and the Hessian."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from hitprior_models.arrays import FloatArray
from hitprior_models.design.matrices import split_coefficients
from hitprior_models.errors import InputError
from hitprior_models.inference.marginal import Marginal, objective_of
from hitprior_models.inference.regression import Regression
from hitprior_models.threads import serial_blas

MAX_ITERATIONS = 5000
# A fit has converged when a Newton step would add less than this to the log-density.
GAIN_TOLERANCE = 1e-4
# Beyond this size of a family's parameter, a compound's rate is almost fixed, or almost 0 or 1.
BOUNDARY = 15.0
_FIRST_GROUP_LOG_SD = -1.0
_OFFSET_STEP = 1e-3
_DIVERGED = 300.0
# Less curvature than this leaves the parameters uncertain by more than ten, in root mean square.
_FLAT_CURVATURE = 1e-2
_ITERATIONS_BETWEEN_HESSIANS = 60
# SciPy's BFGS multiplies square matrices at every step. L-BFGS, given the whole history, does without.
_MOST_FOR_FULL_BFGS = 300


@dataclass(frozen=True, eq=False)
class Start:
    """Coefficients to start from, and the information there or a guess at it."""

    coefficients: FloatArray
    information: FloatArray


@dataclass(frozen=True, eq=False)
class Optimum(Start):
    """Where the optimiser stopped, and what the gradient and the Hessian say of that point.

    With groups, ``coefficients`` ends with the levels' effects, which ``information`` does not cover.

    Attributes
    ----------
    remaining_gain
        What a Newton step would add to the log-density.
    largest_parameter
        The largest absolute value of any of the family's parameters, in any row.
    spread_limit
        The limit to which the data push a spread: ``"binomial"`` or ``"all or none"`` between compounds,
        ``"no excess zeros"``, or ``"equal groups"``.
    problem
        Why this is not a maximum; ``None`` if it is one.
    """

    log_density: float
    iterations: int
    remaining_gain: float
    largest_parameter: float
    spread_limit: str | None
    problem: str | None

    @property
    def converged(self) -> bool:
        """Whether this is a maximum."""
        return self.problem is None

    @property
    def near_boundary(self) -> bool:
        """Whether some compounds sit near a limit of the family."""
        return self.largest_parameter > BOUNDARY or self.spread_limit is not None


def covariance_root(information: FloatArray) -> FloatArray:
    """Return ``R`` with ``R @ R.T`` the inverse information, over the directions that the data determine."""
    curvatures, axes = np.linalg.eigh(information)
    inverse_roots = np.where(curvatures > _FLAT_CURVATURE, np.maximum(curvatures, _FLAT_CURVATURE) ** -0.5, 0)
    # The symmetric root, unlike the eigenvectors, has no arbitrary signs.
    return (axes * inverse_roots) @ axes.T


def undetermined_directions(information: FloatArray) -> FloatArray:
    """Return the directions (coefficients × directions) along which there is no standard error."""
    curvatures, axes = np.linalg.eigh(information)
    return axes[:, curvatures <= _FLAT_CURVATURE]


def require_estimable(regression: Regression) -> None:
    """Raise `InputError` if the counts cannot determine the model."""
    active = int(np.count_nonzero(regression.y))
    n_rows = regression.n_rows
    if active == 0:
        raise InputError(f"None of the {n_rows:,} compounds is ever active, so no hit rate can be estimated.")
    if np.array_equal(regression.y, regression.n):
        raise InputError(
            f"All {n_rows:,} compounds are active in every test, so no hit rate can be estimated. "
            "The screen must include its inactive outcomes."
        )
    is_informed = regression.prior is not None and any(
        isinstance(key, tuple) for key in regression.prior.terms
    )
    if regression.n.max() == 1 and regression.family.has_spread and not is_informed:
        raise InputError(
            "Every compound was tested once, so the spread of hit rates between compounds cannot be "
            'estimated. Add assays, or in Python model the mean alone with family="binomial".'
        )
    if regression.prior is None and regression.n_parameters > max(active, 2):
        raise InputError(
            f"{regression.n_parameters} coefficients cannot be estimated by maximum likelihood from "
            f"{active:,} compounds with a hit. Lower the degree, use fewer descriptors, or give a prior."
        )


def starting_values(regression: Regression) -> Start:
    """Return the best of the family's starting points. A model with groups starts from its fit without."""
    if isinstance(objective := objective_of(regression), Marginal):
        start = np.append(
            maximise(objective.fixed).coefficients, [_FIRST_GROUP_LOG_SD] * len(objective.groups)
        )
        return Start(start, objective.information(start))
    y, n = (regression.weighted(counts) for counts in (regression.y, regression.n))
    points, information = regression.family.starting_points(regression.design, y, n)
    best = max(points, key=lambda point: regression.log_density(point)[0])
    if information is None:
        return Start(best, regression.information(best))
    return Start(best, information + regression.prior_density.precision)


def maximise(
    regression: Regression, start: Start | None = None, max_iterations: int = MAX_ITERATIONS
) -> Optimum:
    """Run BFGS from ``start`` or the family's own, renewing its metric from the Hessian when it is slow."""
    require_estimable(regression)
    with serial_blas():
        start = start or starting_values(regression)
        objective = objective_of(regression)
        coefficients = start.coefficients[: regression.n_parameters]
        information = start.information
        iterations = 0
        value = -np.inf
        while True:
            allowed = min(_ITERATIONS_BETWEEN_HESSIANS, max_iterations - iterations)
            coefficients, taken = _bfgs(objective, coefficients, information, allowed)
            iterations += taken
            previous = value
            value, gradient = objective.log_density(coefficients)
            information = objective.information(coefficients)
            gain = float(np.sum((gradient @ _whitening(information)) ** 2) / 2)
            if gain < GAIN_TOLERANCE / 100 or iterations >= max_iterations or not value > previous + 1e-9:
                return _assess(
                    regression, objective.with_effects(coefficients), information, value, iterations, gain
                )


def _whitening(information: FloatArray) -> FloatArray:
    curvatures, axes = np.linalg.eigh(information)
    return axes / np.sqrt(np.maximum(np.abs(curvatures), _FLAT_CURVATURE / 10))


def _bfgs(
    objective: Regression | Marginal, origin: FloatArray, information: FloatArray, limit: int
) -> tuple[FloatArray, int]:
    whitening = _whitening(information)

    def loss(step: FloatArray) -> tuple[float, FloatArray]:
        value, gradient = objective.log_density(origin + whitening @ step)
        return -value, -gradient @ whitening

    if len(origin) <= _MOST_FOR_FULL_BFGS:
        method = "BFGS"
        options = {"gtol": 3e-4, "norm": 2}
    else:
        method = "L-BFGS-B"
        options = {"gtol": 3e-4 / np.sqrt(len(origin)), "ftol": 0, "maxcor": limit}
    result = minimize(
        loss, np.zeros(len(origin)), jac=True, method=method, options={"maxiter": limit, **options}
    )
    return origin + whitening @ result.x, result.nit


def _assess(
    regression: Regression,
    coefficients: FloatArray,
    information: FloatArray,
    value: float,
    iterations: int,
    gain: float,
) -> Optimum:
    family = regression.family
    values = regression.design.values(coefficients)
    largest = np.abs(values).max()
    flat = undetermined_directions(information)
    # A flat direction that leaves the location of the rate alone changes only the spread.
    parts = zip(family.location_weights, split_coefficients(regression.design.bases, flat.T), strict=True)
    flat_in_mean = sum(weight * part for weight, part in parts if weight)
    problem = spread_limit = None
    if (values.max(axis=1) > family.upper_limits).any() or values.min() < -_DIVERGED:
        problem = "the estimates diverge: there are too few hits for this many coefficients"
    elif not gain < GAIN_TOLERANCE:
        problem = f"it stopped at iteration {iterations}, where a Newton step would still gain {gain:.2g}"
    elif np.linalg.eigvalsh(information)[0] < -_FLAT_CURVATURE:
        problem = "it stopped at a saddle point, not at a maximum"
    elif np.linalg.norm(flat_in_mean) > 0.1:
        problem = "the data do not determine the hit rate everywhere (a region or a category may have no hit)"
    elif flat.size:
        spread_limit = _limit_reached(regression, values, flat)
    return Optimum(coefficients, information, value, iterations, gain, float(largest), spread_limit, problem)


def _limit_reached(regression: Regression, values: FloatArray, flat: FloatArray) -> str:
    family = regression.family
    parts = split_coefficients(regression.design.bases, flat.T)
    if np.linalg.norm(np.hstack(parts[:2])) < 0.5:
        return "equal groups" if np.linalg.norm(np.hstack(parts)) < 0.5 else "no excess zeros"
    # Two tests of one compound disagree less often the more its outcomes are correlated.
    mean = family.mean_rate(values)
    is_nearly_independent = np.exp(family.log_pmf(1, 2, values)) > mean * (1 - mean)
    return "binomial" if is_nearly_independent.mean() > 0.5 else "all or none"


def optimum_shift(regression: Regression, optimum: Optimum, change: FloatArray) -> FloatArray:
    """Return how far the optimum moves, to first order, as the offsets change (parameters × rows)."""
    at = optimum.coefficients[: regression.n_parameters]
    root = covariance_root(optimum.information)
    above, below = (
        objective_of(
            replace(
                regression,
                design=replace(regression.design, offsets=regression.design.offsets + step * change),
            )
        )
        for step in (_OFFSET_STEP, -_OFFSET_STEP)
    )
    half = (above.log_density(at)[1] - below.log_density(at)[1]) / 2 @ root @ root
    return (above.with_effects(at + half) - below.with_effects(at - half)) / (2 * _OFFSET_STEP)
