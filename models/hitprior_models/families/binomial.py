"""The binomial: all compounds with the same predictors have the same hit rate."""

import numpy as np
from scipy.special import expit

from hitprior_models.arrays import FloatArray
from hitprior_models.families.family import Family
from hitprior_models.kernels.compiling import kernel
from hitprior_models.kernels.elementary import softplus_and_expit


@kernel
def _fill_log_pmf(y: FloatArray, n: FloatArray, values: FloatArray, out: FloatArray) -> None:
    logits, log_pmf, derivative = values[0], out[0], out[1]
    for row in range(len(y)):
        softplus, rate = softplus_and_expit(logits[row])
        log_pmf[row] = y[row] * logits[row] - n[row] * softplus
        derivative[row] = y[row] - n[row] * rate


class Binomial(Family):
    """Logistic regression on counts."""

    name = "binomial"
    parameters = ("logit",)
    kernel = _fill_log_pmf

    def logit_quantile(self, values: FloatArray, score: FloatArray | float) -> FloatArray:
        """Return the one logit that there is."""
        return values[0] + np.zeros_like(score)

    def mean_rate(self, values: FloatArray) -> FloatArray:
        """Return the rate."""
        return expit(values[0])

    def share_above(self, values: FloatArray, rate: FloatArray | float) -> FloatArray:
        """Return 1 where the rate exceeds ``rate``, and otherwise 0."""
        return (expit(values[0]) > rate).astype(float)
