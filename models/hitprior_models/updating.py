"""A compound's hit rate given its own results, averaged over what is unknown of its prior.

With shapes ``(a, b)``, ``y`` hits in ``N`` assays at offset ``z`` give Beta(a + y, b + (N - y) exp(z)).
The shapes are themselves uncertain, so the rate is a mixture of betas. A fixed quadrature rule over
the normal ``(log a, log b)`` stands for that mixture: nothing is drawn, and no row depends on another.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cache

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy import special

from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.threads import map_slices

_ROWS = 2048
# Nodes along and across the mean, by the roughness up to which they hold a quantile to about 1%.
_RULES = {0.1: (2, 2), 0.3: (3, 3), 0.8: (7, 5), np.inf: (65, 9)}
# A beta whose smaller shape is past this is as good as a point, and the incomplete beta slows down.
_LARGEST_SHAPE = 1e6
_LOG_SHAPE_RANGE = (-30.0, 60.0)
_LOGIT_RANGE = (-700.0, 36.0)
_LOGIT_TOLERANCE = 1e-3  # Newton's last step leaves about the square of this
_MOST_STEPS = 60


@dataclass(frozen=True)
class Evidence:
    """For each row, the mean and covariance of its prior's ``(log a, log b)``, and its own results."""

    log_a: FloatArray
    log_b: FloatArray
    var_a: FloatArray
    var_b: FloatArray
    cov_ab: FloatArray
    n_active: FloatArray
    n_tested: FloatArray
    offset: FloatArray

    def __len__(self) -> int:
        return len(self.log_a)

    def __getitem__(self, rows: slice | IntArray) -> "Evidence":
        return Evidence(*(getattr(self, field.name)[rows] for field in fields(self)))


def updated_shapes(
    log_a: FloatArray, log_b: FloatArray, n_active: FloatArray, n_tested: FloatArray, offset: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the beta shapes after a history. A miss counts for more where the assays hit more often."""
    a, b = (np.exp(np.clip(log_shape, *_LOG_SHAPE_RANGE)) for log_shape in (log_a, log_b))
    return a + n_active, b + (n_tested - n_active) * np.exp(offset)


def mean_rates(evidence: Evidence) -> tuple[FloatArray, FloatArray]:
    """Return each row's mean rate before its history and after it. A row with a missing value gets NaN."""
    before, after = np.full((2, len(evidence)), np.nan)

    def fill(rows: slice) -> None:
        for members, part, weights, log_a, log_b in _nodes(evidence[rows]):
            before[rows][members] = _average(weights, special.expit(log_a - log_b))
            a, b = updated_shapes(log_a, log_b, part.n_active, part.n_tested, part.offset)
            after[rows][members] = _average(weights, a / (a + b))

    list(map_slices(fill, len(evidence), _ROWS))
    return before, after


def rate_tails(
    evidence: Evidence, prob: float, threshold: float
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the ends of each updated rate's equal-tailed interval, and its chance to pass ``threshold``."""
    lower, upper, exceeds = np.full((3, len(evidence)), np.nan)

    def fill(rows: slice) -> None:
        for members, part, weights, log_a, log_b in _nodes(evidence[rows]):
            a, b = updated_shapes(log_a, log_b, part.n_active, part.n_tested, part.offset)
            excess = np.maximum(np.minimum(a, b) / _LARGEST_SHAPE, 1)
            a, b = a / excess, b / excess
            lower[rows][members] = _quantile(weights, a, b, (1 - prob) / 2)
            upper[rows][members] = _quantile(weights, a, b, (1 + prob) / 2)
            exceeds[rows][members] = np.minimum(_average(weights, special.betainc(b, a, 1 - threshold)), 1)

    list(map_slices(fill, len(evidence), _ROWS))
    return lower, upper, exceeds


def _nodes(evidence: Evidence) -> Iterator[tuple[IntArray, Evidence, FloatArray, FloatArray, FloatArray]]:
    """Yield the rows that share a rule, its weights, and their log shapes (nodes x rows)."""
    roughness = _roughness(evidence)
    rule = np.where(np.isfinite(roughness), np.searchsorted(list(_RULES), roughness), -1)
    for number, sizes in enumerate(_RULES.values()):
        members = np.flatnonzero(rule == number)
        if len(members):
            part = evidence[members]
            weights, along, across = _grid(*sizes)
            # The first axis is log a - log b, the logit of the mean; the second leaves the mean alone.
            logit_sd = np.sqrt(_logit_variance(part))
            slope = (part.var_a - part.cov_ab) / logit_sd
            log_a = part.log_a + slope * along + np.sqrt(np.maximum(part.var_a - slope**2, 0)) * across
            yield members, part, weights, log_a, log_a - (part.log_a - part.log_b + logit_sd * along)


def _logit_variance(evidence: Evidence) -> FloatArray:
    return np.maximum(evidence.var_a + evidence.var_b - 2 * evidence.cov_ab, 1e-16)


def _roughness(evidence: Evidence) -> FloatArray:
    """Return how far a standard deviation of the shapes moves the beta, in widths of that beta."""
    a, b = updated_shapes(
        evidence.log_a, evidence.log_b, evidence.n_active, evidence.n_tested, evidence.offset
    )
    shift = _logit_variance(evidence) / (1 / a + 1 / b)
    return np.sqrt(np.maximum(shift, np.maximum(evidence.var_a, evidence.var_b)))


@cache
def _grid(n_along: int, n_across: int) -> tuple[FloatArray, FloatArray, FloatArray]:
    (along, along_weights), (across, across_weights) = _normal_rule(n_along), _normal_rule(n_across)
    weights = np.outer(along_weights, across_weights).ravel()
    return weights / weights.sum(), np.repeat(along, n_across)[:, None], np.tile(across, n_along)[:, None]


def _normal_rule(n_nodes: int) -> tuple[FloatArray, FloatArray]:
    if n_nodes < 10:
        return hermegauss(n_nodes)
    # Narrow betas make the integrand a staircase, which even spacing follows better than Gauss's nodes.
    nodes = np.linspace(-4.5, 4.5, n_nodes)
    return nodes, np.exp(-(nodes**2) / 2)


def _average(weights: FloatArray, values: FloatArray) -> FloatArray:
    # A running sum adds in one order whatever the number of rows; a matrix product does not.
    return np.cumsum(weights[:, None] * values, axis=0)[-1]


def _quantile(weights: FloatArray, a: FloatArray, b: FloatArray, level: float) -> FloatArray:
    """Solve for the mixture's quantile by Newton's method on its logit, kept inside a bracket."""
    log_beta = special.betaln(a, b)
    start = special.betaincinv(_average(weights, a), _average(weights, b), level)
    logit = np.clip(np.nan_to_num(special.logit(start)), *_LOGIT_RANGE)
    low, high = (np.full_like(logit, end) for end in _LOGIT_RANGE)
    rows = np.arange(len(logit))
    for _ in range(_MOST_STEPS):
        at, row_a, row_b = logit[rows], a[:, rows], b[:, rows]
        below = _average(weights, special.betainc(row_a, row_b, special.expit(at)))
        log_density = row_a * special.log_expit(at) + row_b * special.log_expit(-at) - log_beta[:, rows]
        low[rows] = np.where(below < level, at, low[rows])
        high[rows] = np.where(below < level, high[rows], at)
        # The log of the nearer tail is close to linear in the logit.
        tail, wanted, sign = (below, level, 1) if level < 0.5 else (1 - below, 1 - level, -1)
        with np.errstate(all="ignore"):
            newton = at - sign * np.log(tail / wanted) * tail / _average(weights, np.exp(log_density))
        inside = (newton >= low[rows]) & (newton <= high[rows])
        logit[rows] = np.where(inside, newton, (low[rows] + high[rows]) / 2)
        rows = rows[np.abs(logit[rows] - at) > _LOGIT_TOLERANCE]
        if not len(rows):
            break
    return special.expit(logit)
