"""The binomial coefficient, which every family's log-pmf has."""

import math

import numpy as np

from hitprior_models.arrays import FloatArray
from hitprior_models.kernels.compiling import inlined, kernel

_LOG_FACTORIALS = np.array([math.lgamma(count + 1) for count in range(2048)])


@inlined
def _log_factorial(count: float) -> float:
    return _LOG_FACTORIALS[int(count)] if count < len(_LOG_FACTORIALS) else math.lgamma(count + 1.0)


@kernel
def add_binomial_coefficients(y: FloatArray, n: FloatArray, out: FloatArray) -> None:
    """Complete what a family's kernel put in ``out``. An impossible count gets ``-inf`` and no gradient."""
    for row in range(len(y)):
        if 0 <= y[row] <= n[row]:
            out[0, row] += _log_factorial(n[row]) - _log_factorial(n[row] - y[row]) - _log_factorial(y[row])
        else:
            out[0, row] = -np.inf
            out[1:, row] = 0.0


def log_binomial_coefficients(y: FloatArray, n: FloatArray) -> FloatArray:
    """Return each row's ``log(n choose y)``."""
    out = np.zeros((1, len(y)))
    add_binomial_coefficients(y, n, out)
    return out[0]
