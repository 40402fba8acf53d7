"""exp and log in plain arithmetic, good to a few ulp. A call to libm would stop a loop from vectorising."""

import math

import numpy as np

from hitprior_models.arrays import FloatArray
from hitprior_models.kernels.compiling import inlined, kernel

_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2.0**52
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_ONE_BITS = 0x3FF0000000000000
_TWO_TO_52_BITS = 0x4330000000000000
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_ATANH_SERIES = tuple(2 / power for power in range(19, 0, -2))


@inlined
def horner(x: float, coefficients: tuple[float, ...]) -> float:
    """Return the polynomial with these coefficients, highest power first."""
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@inlined
def exp(x: float) -> float:
    """Return ``e**x`` for ``|x| < 700``."""
    shifted = x * (1 / math.log(2)) + _ROUNDER
    doublings = shifted - _ROUNDER
    rest = x - doublings * _LN2_HIGH - doublings * _LN2_LOW
    power_of_two = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    return horner(rest, _EXP_SERIES) * power_of_two


@inlined
def log(x: float) -> float:
    """Return the natural logarithm of a positive, normal number."""
    return _log(x, x - 1.0)


@inlined
def log1p(x: float) -> float:
    """Return ``log(1 + x)`` to full relative precision."""
    return _log(1.0 + x, x)


@inlined
def softplus_and_expit(x: float) -> tuple[float, float]:
    """Return ``log(1 + e**x)`` and its derivative, the logistic function."""
    small = exp(-700.0 if abs(x) > 700.0 else -abs(x))
    return (x if x > 0.0 else 0.0) + log1p(small), (1.0 if x > 0.0 else small) / (1.0 + small)


def expit(logits: FloatArray) -> FloatArray:
    """Return the logistic function, in a fraction of SciPy's time."""
    return _expit(np.ravel(logits)).reshape(np.shape(logits))


@kernel
def _expit(logits: FloatArray) -> FloatArray:
    out = np.empty(len(logits))
    for index in range(len(logits)):
        out[index] = softplus_and_expit(logits[index])[1]
    return out


@inlined
def _log(x: float, x_less_one: float) -> float:
    # Split x into 2**exponent * mantissa, with the mantissa between sqrt(1/2) and sqrt(2).
    bits = np.float64(x).view(np.int64) + (_ONE_BITS - _SQRT_HALF_BITS)
    exponent = np.int64((bits >> 52) | _TWO_TO_52_BITS).view(np.float64) - (2.0**52 + 1023)
    mantissa = np.int64((bits & (2**52 - 1)) + _SQRT_HALF_BITS).view(np.float64)
    excess = x_less_one if exponent == 0.0 else mantissa - 1.0
    ratio = excess / (2.0 + excess)
    return exponent * math.log(2) + ratio * horner(ratio * ratio, _ATANH_SERIES)
