"""The ranker's family: a beta's tail of quiet compounds, and a tail of frequent hitters that is learned.

The logit of the rate is an increasing function of a normal score ``u``. With ``up`` and ``down`` the smoothed
positive parts of ``u`` and ``-u``, each ``(sqrt(1 + u**2) ± u) / 2``, it is::

    logit + sd * u + exp(log_tail) * (up**2 - 1/4) - 0.9 * sd**2 * (down**2 - 1/4)

The first two terms are the logit-normal, and the third adds frequent hitters. Counts cannot tell how far
below one hit in all tests the quiet compounds lie, so the last term lets them lie as low as in a beta of like
spread. The integrand need not be concave, so the trapezoid rule narrows in on it from a wide grid.
"""

import math

import numpy as np

from hitprior_models.arrays import FloatArray
from hitprior_models.families.family import Family
from hitprior_models.kernels.compiling import kernel
from hitprior_models.kernels.elementary import exp, softplus_and_expit

_LARGEST = 3.0  # of the log sd and of the log tail
_QUIET = 0.9
_WIDEST_SCORE, _NODES, _MOST_ZOOMS = 40.0, 96, 6
_DROP = 21.0


@kernel
def _fill_log_pmf(y: FloatArray, n: FloatArray, values: FloatArray, out: FloatArray) -> None:
    heights, residuals, ups = np.empty(_NODES), np.empty(_NODES), np.empty(_NODES)
    for row in range(len(y)):
        hits, tests, median = y[row], n[row], values[0, row]
        sd = math.exp(min(values[1, row], _LARGEST))
        tail = math.exp(min(values[2, row], _LARGEST))
        low, high = -_WIDEST_SCORE, _WIDEST_SCORE
        for zoom in range(_MOST_ZOOMS):
            step = (high - low) / (_NODES - 1)
            for node in range(_NODES):
                u = low + node * step
                up = ups[node] = (math.sqrt(1 + u * u) + u) / 2
                x = median + sd * u + tail * (up * up - 0.25) - _QUIET * sd * sd * ((up - u) ** 2 - 0.25)
                softplus, rate = softplus_and_expit(x)
                heights[node], residuals[node] = hits * x - tests * softplus - u * u / 2, hits - tests * rate
            peak, first, last = heights.max(), 0, _NODES - 1
            while heights[first] < peak - _DROP:
                first += 1
            while heights[last] < peak - _DROP:
                last -= 1
            if last - first > _NODES // 2 or zoom == _MOST_ZOOMS - 1:
                break
            low, high = low + (first - 1) * step, low + (last + 1) * step
        for node in range(_NODES):
            heights[node] = exp(max(heights[node] - peak, -700.0))
        total = plain = by_sd = by_tail = 0.0
        for node in range(_NODES):
            pull, u, up = heights[node] * residuals[node], low + node * step, ups[node]
            total += heights[node]
            plain += pull
            by_sd += pull * sd * (u - 2 * _QUIET * sd * ((up - u) ** 2 - 0.25))
            by_tail += pull * tail * (up * up - 0.25)
        out[0, row] = peak + math.log(total * step / math.sqrt(2 * math.pi))
        out[1, row] = plain / total
        out[2, row] = (values[1, row] < _LARGEST) * by_sd / total
        out[3, row] = (values[2, row] < _LARGEST) * by_tail / total


class HeavyTailed(Family):
    """``logit`` is that of the median rate, and exp(``log_tail``) lengthens the tail above it."""

    name = "heavy-tailed"
    parameters = ("logit", "log_sd", "log_tail")
    kernel = _fill_log_pmf
    typical_values = (0.0, -2.0)
    special_cases = ("binomial",)
    upper_limits = (300.0, _LARGEST, _LARGEST)

    def logit_quantile(self, values: FloatArray, score: FloatArray | float) -> FloatArray:
        """Return the transform of the score."""
        sd, tail = np.exp(np.minimum(values[1:], _LARGEST))
        up = (np.sqrt(1 + score**2) + score) / 2
        return values[0] + sd * score + tail * (up**2 - 0.25) - _QUIET * sd**2 * ((up - score) ** 2 - 0.25)
