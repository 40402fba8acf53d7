"""The logit-normal: the logit of a compound's hit rate is normal, which gives a heavier tail than the beta's.

The pmf is an integral over the normal score ``u`` of the rate, by the trapezoid rule. For a smooth
integrand that rule's error falls exponentially with the spacing. Gauss-Hermite quadrature does far worse
with a wide spread and no hits, where the integrand is a normal curve with one side cut off.
"""

import math

import numpy as np
from scipy.special import logit, ndtr

from hitprior_models.arrays import FloatArray
from hitprior_models.families.family import Family
from hitprior_models.kernels.compiling import inlined, kernel
from hitprior_models.kernels.elementary import exp, log, softplus_and_expit

# The number of nodes grows with the standard deviation, so that is held below e**3.
_LOG_SD_RANGE = (-300.0, 3.0)
# The nodes reach to where the integrand has fallen by this much in its logarithm.
_DROP = 19.0
# The logistic function allows this spacing in the logit, whatever the counts.
_WIDEST_LOGIT_STEP = 0.6
_MOST_NEWTON_STEPS = 40
_MOST_NODES = 1000
_BLOCK = 64


@inlined
def _integrand(u: float, y: float, n: float, mean: float, sd: float) -> tuple[float, float, float]:
    """Return the log of the integrand, the hits less those expected, and minus the second derivative."""
    x = mean + sd * u
    softplus, rate = softplus_and_expit(x)
    return y * x - n * softplus - u * u / 2, y - n * rate, 1 + sd * sd * n * rate * (1 - rate)


@inlined
def _end(u: float, peak: float, y: float, n: float, mean: float, sd: float) -> float:
    """Take a Newton step toward where the integrand is negligible. By concavity it ends on the far side."""
    height, residual, _ = _integrand(u, y, n, mean, sd)
    return u - (height - peak + _DROP) / (sd * residual - u)


@kernel
def _fill_modes(y: FloatArray, n: FloatArray, mean: FloatArray, sd: FloatArray, mode: FloatArray) -> None:
    """Find each integrand's mode, given that its logit is negative. There Newton's method cannot cycle."""
    for row in range(len(y)):
        hits, misses = y[row] + 0.5, n[row] - y[row] + 0.5
        pull = sd[row] * hits * misses / (n[row] + 1)
        mode[row] = min(pull * (log(hits / misses) - mean[row]) / (1 + sd[row] * pull), -mean[row] / sd[row])
    for _ in range(_MOST_NEWTON_STEPS):
        n_moved = 0
        for row in range(len(y)):
            _, residual, precision = _integrand(mode[row], y[row], n[row], mean[row], sd[row])
            step = (sd[row] * residual - mode[row]) / precision
            moves = step * step * precision > 0.01
            mode[row] = min(mode[row] + step, -mean[row] / sd[row]) if moves else mode[row]
            n_moved += moves
        if not n_moved:
            break


@kernel
def _fill_log_pmf(y: FloatArray, n: FloatArray, values: FloatArray, out: FloatArray) -> None:
    """Work on blocks of rows, so that the loops vectorise. No row's nodes depend on another's."""
    sign, hits, mean, sd = np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK)
    mode, peak, low, high = np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK)
    step, total, d_mean, d_sd = np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK)
    for first in range(0, len(y), _BLOCK):
        tests = n[first : first + _BLOCK]
        size = len(tests)
        for row in range(size):
            location, log_sd = values[0, first + row], values[1, first + row]
            sd[row] = exp(min(max(log_sd, _LOG_SD_RANGE[0]), _LOG_SD_RANGE[1]))
            # Hits and misses change places where that makes the mode's logit negative.
            flips = location + sd[row] ** 2 * (y[first + row] - tests[row] / 2) > 0
            sign[row] = -1.0 if flips else 1.0
            hits[row] = tests[row] - y[first + row] if flips else y[first + row]
            mean[row] = sign[row] * location
        _fill_modes(hits[:size], tests, mean, sd, mode)
        for row in range(size):
            given = hits[row], tests[row], mean[row], sd[row]
            peak[row], _, precision = _integrand(mode[row], *given)
            reach = math.sqrt(2 * _DROP / precision)
            low[row] = _end(_end(mode[row] - reach, peak[row], *given), peak[row], *given)
            high[row] = _end(_end(mode[row] + min(reach, 3 / sd[row]), peak[row], *given), peak[row], *given)
            step[row] = 1 / math.sqrt(precision + (sd[row] / _WIDEST_LOGIT_STEP) ** 2)
            total[row] = d_mean[row] = d_sd[row] = 0.0
        n_nodes = 0.0
        for row in range(size):
            needed = (high[row] - low[row]) / step[row] + 1
            n_nodes = needed if n_nodes < needed < _MOST_NODES else n_nodes
        for node in range(int(n_nodes) + 1):
            for row in range(size):
                u = low[row] + node * step[row]
                height, residual, _ = _integrand(u, hits[row], tests[row], mean[row], sd[row])
                weight = 0.0 if u > high[row] else exp(max(height - peak[row], -700.0))
                total[row] += weight
                d_mean[row] += weight * residual
                d_sd[row] += weight * residual * u
        for row in range(size):
            is_free = _LOG_SD_RANGE[0] < values[1, first + row] < _LOG_SD_RANGE[1]
            out[0, first + row] = peak[row] + log(total[row] * step[row] / math.sqrt(2 * math.pi))
            out[1, first + row] = sign[row] * d_mean[row] / total[row]
            out[2, first + row] = is_free * sd[row] * d_sd[row] / total[row]


class LogitNormal(Family):
    """The logit of the rate is normal, with mean ``logit`` and standard deviation exp(``log_sd``)."""

    name = "logit-normal"
    parameters = ("logit", "log_sd")
    kernel = _fill_log_pmf
    special_cases = ("binomial",)
    upper_limits = (300.0, _LOG_SD_RANGE[1])

    def logit_quantile(self, values: FloatArray, score: FloatArray | float) -> FloatArray:
        """Return ``mean + sd * score``."""
        return values[0] + _sd(values) * score

    def share_above(self, values: FloatArray, rate: FloatArray | float) -> FloatArray:
        """Return the normal's upper tail."""
        return ndtr((values[0] - logit(rate)) / _sd(values))


def _sd(values: FloatArray) -> FloatArray:
    return np.exp(np.clip(values[1], *_LOG_SD_RANGE))
