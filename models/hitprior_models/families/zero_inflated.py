"""The zero-inflated beta-binomial: a share of the compounds can never hit, and the rest follow a beta."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr, ndtri

from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.families.beta_binomial import BetaBinomial, BetaMixture, fill_log_pmf_by_mean
from hitprior_models.families.family import Family
from hitprior_models.families.updated_rates import History, UpdatedRates, average_over_nodes
from hitprior_models.kernels.compiling import kernel
from hitprior_models.kernels.elementary import softplus_and_expit

_BETA = BetaBinomial()


@kernel
def _fill_log_pmf(y: FloatArray, n: FloatArray, values: FloatArray, out: FloatArray) -> None:
    fill_log_pmf_by_mean(y, n, values, out)
    for row in range(len(y)):
        softplus, inert_share = softplus_and_expit(values[2, row])
        # Only a compound without a hit may be inert, with these log odds.
        mixing, is_inert = softplus_and_expit(values[2, row] - out[0, row] if y[row] == 0 else -np.inf)
        out[0, row] += mixing - softplus
        out[1, row] *= 1 - is_inert
        out[2, row] *= 1 - is_inert
        out[3, row] = is_inert - inert_share


class ZeroInflated(Family):
    """``logit`` and ``log_precision`` are the beta's, and ``logit_zero`` is of the share that never hits."""

    name = "zero-inflated-beta-binomial"
    parameters = ("logit", "log_precision", "logit_zero")
    kernel = _fill_log_pmf
    offset_weights = BetaBinomial.offset_weights
    typical_values = (3.0, -1.5)
    special_cases = ("binomial", "beta-binomial")

    def mean_rate(self, values: FloatArray) -> FloatArray:
        """Return the mean over all compounds, the inert ones included."""
        return expit(values[0]) * expit(-values[2])

    def logit_quantile(self, values: FloatArray, score: FloatArray | float) -> FloatArray:
        """Return minus infinity among the inert compounds, and the beta's quantile above them."""
        return _BETA.logit_quantile(values, -ndtri(np.minimum(ndtr(-score) / expit(-values[2]), 1)))

    def share_above(self, values: FloatArray, rate: FloatArray | float) -> FloatArray:
        """Return the beta's upper tail, among the compounds that can hit."""
        return expit(-values[2]) * _BETA.share_above(values, rate)

    def simulate(self, n: FloatArray, values: FloatArray, rng: np.random.Generator) -> IntArray:
        """Draw from the beta-binomial, and then which compounds are inert."""
        return _BETA.simulate(n, values, rng) * (rng.random(len(n)) > expit(values[2]))

    def update(self, values: FloatArray, weights: FloatArray, history: History) -> UpdatedRates:
        """Update the beta, and the chance that the compound can hit at all."""
        as_tested = values[:2] + np.multiply.outer(_BETA.offset_weights, history.offset)[:, None]
        can_hit = np.where(
            history.n_active > 0, 1, expit(_BETA.log_pmf(0, history.n_tested, as_tested) - values[2])
        )
        can_hit = np.maximum(can_hit, 1e-300)
        share = average_over_nodes(weights, can_hit)
        return _PartlyInert(share, _BETA.update(values, weights[:, None] * can_hit / share, history))

    def updated_logit_variance(self, values: FloatArray, history: History) -> FloatArray:
        """Return that of the beta."""
        return _BETA.updated_logit_variance(values, history)


@dataclass(frozen=True, eq=False)
class _PartlyInert:
    can_hit: FloatArray
    rates: BetaMixture

    def mean(self) -> FloatArray:
        return self.can_hit * self.rates.mean()

    def share_above(self, rate: float) -> FloatArray:
        return np.minimum(self.can_hit, 1) * self.rates.share_above(rate)

    def quantile(self, level: float) -> FloatArray:
        within = 1 - (1 - level) / self.can_hit
        return np.where(within > 0, self.rates.quantile(np.where(within > 0, within, 0.5)), 0.0)
