"""The binomial: all compounds with the same predictors have the same hit rate."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from hitprior_models.arrays import FloatArray
from hitprior_models.families.family import Family
from hitprior_models.families.updated_rates import History, UpdatedRates, average_over_nodes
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

    def update(self, values: FloatArray, weights: FloatArray, history: History) -> UpdatedRates:
        """Return the rates as they were: a history says nothing of a rate that the predictors fix."""
        centre = average_over_nodes(weights, values[0])
        sd = np.sqrt(average_over_nodes(weights, (values[0] - centre) ** 2))
        return _NormalLogits(average_over_nodes(weights, expit(values[0])), centre, np.maximum(sd, 1e-12))


@dataclass(frozen=True, eq=False)
class _NormalLogits:
    mean_rate: FloatArray
    centre: FloatArray
    sd: FloatArray

    def mean(self) -> FloatArray:
        return self.mean_rate

    def quantile(self, level: float) -> FloatArray:
        return expit(self.centre + self.sd * ndtri(level))

    def share_above(self, rate: float) -> FloatArray:
        return ndtr((self.centre - logit(rate)) / self.sd)
