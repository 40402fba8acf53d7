"""The beta-binomial in two forms: by mean and precision, and by the log shapes of Hansson et al."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import special
from scipy.special import log_expit, logit, ndtr

from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.design.matrices import Design
from hitprior_models.families.binned_start import binned_start
from hitprior_models.families.family import Family
from hitprior_models.families.updated_rates import History, average_over_nodes
from hitprior_models.kernels import beta_pmf
from hitprior_models.kernels.compiling import kernel
from hitprior_models.kernels.counts import log_binomial_coefficients
from hitprior_models.kernels.elementary import expit, softplus_and_expit

# Past this a + b, the beta is a spike to within 0.1% at any usual rate, and SciPy's functions of it are slow.
_LOG_SPIKE = np.log(1e9)
# The same for the smaller shape of an updated beta.
_LARGEST_SHAPE = 1e6
_UPDATED_LOG_SHAPE_RANGE = (-30.0, 60.0)
_LOGIT_RANGE = (-700.0, 36.0)
_LOGIT_TOLERANCE = 1e-3  # Newton's last step leaves about the square of this
_MOST_STEPS = 60


@kernel
def fill_log_pmf_by_mean(y: FloatArray, n: FloatArray, values: FloatArray, out: FloatArray) -> None:
    """The kernel of `BetaBinomial`, by the chain rule from that of the log shapes."""
    logits, log_precisions = values[0], values[1]
    value, d_logit, d_precision = out[0], out[1], out[2]
    for row in range(len(y)):
        softplus, mean = softplus_and_expit(logits[row])
        log_b = log_precisions[row] - softplus
        value[row], d_a, d_b = beta_pmf.log_pmf_of_row(y[row], n[row], log_b + logits[row], log_b)
        d_logit[row], d_precision[row] = d_a - mean * (d_a + d_b), d_a + d_b


class BetaBinomial(Family):
    """The rate is Beta(a, b), in terms of the logit of its mean and ``log(a + b)``."""

    name = "beta-binomial"
    parameters: ClassVar[tuple[str, ...]] = ("logit", "log_precision")
    kernel = fill_log_pmf_by_mean
    # For small rates this divides b by the assay's factor and leaves a alone.
    offset_weights: ClassVar[tuple[float, ...]] = (1.0, -1.0)
    typical_values = (3.0,)
    special_cases: ClassVar[tuple[str, ...]] = ("binomial",)

    def log_shapes(self, values: FloatArray) -> FloatArray:
        """Return ``log a`` stacked on ``log b``."""
        return values[1] + np.array([log_expit(values[0]), log_expit(-values[0])])

    def mean_rate(self, values: FloatArray) -> FloatArray:
        """Return ``a / (a + b)``."""
        return expit(values[0])

    def logit_quantile(self, values: FloatArray, score: FloatArray | float) -> FloatArray:
        """Return the logit of the beta's quantile."""
        return logit(special.betaincinv(*_moderate_shapes(self.log_shapes(values)), ndtr(score)))

    def share_above(self, values: FloatArray, rate: FloatArray | float) -> FloatArray:
        """Return the beta's upper tail."""
        a, b = _moderate_shapes(self.log_shapes(values))
        # SciPy's betaincc takes many times as long.
        return special.betainc(b, a, 1 - rate)

    def simulate(self, n: FloatArray, values: FloatArray, rng: np.random.Generator) -> IntArray:
        """Draw a rate for each row, and then its hits."""
        return rng.binomial(n.astype(np.int64), rng.beta(*_shapes(self.log_shapes(values))))

    def update(self, values: FloatArray, weights: FloatArray, history: History) -> "BetaMixture":
        """Return a mixture of Beta(a + y, b + (n - y) exp(z))."""
        return BetaMixture(weights, *_updated_shapes(self.log_shapes(values), history))

    def updated_logit_variance(self, values: FloatArray, history: History) -> FloatArray:
        """Return ``1 / a + 1 / b`` of the updated beta."""
        a, b = _updated_shapes(self.log_shapes(values), history)
        return 1 / a + 1 / b


class BetaShapes(BetaBinomial):
    """The paper's form, in ``log a`` and ``log b``, which must have the same terms."""

    key = "beta-binomial-shapes"
    parameters = ("log_a", "log_b")
    kernel = beta_pmf.fill_log_pmf
    location_weights = (1.0, -1.0)
    offset_weights = (0.0, -1.0)
    special_cases = ()
    fused_kernel = beta_pmf.fused_log_likelihood

    def log_shapes(self, values: FloatArray) -> FloatArray:
        """Return the values as they are."""
        return values

    @property
    def coefficient_names(self) -> list[str]:
        """``coef_a`` and ``coef_b``."""
        return ["coef_a", "coef_b"]

    def starting_points(
        self, design: Design, y: FloatArray, n: FloatArray
    ) -> tuple[list[FloatArray], FloatArray | None]:
        """Return the paper's binned start."""
        return binned_start(design, y, n)

    def log_pmf_by_draw(self, y: FloatArray, n: FloatArray, values: FloatArray) -> FloatArray:
        """Return the log-pmf as rows × draws, without computing its gradient."""
        beta_pmf.fill_values_by_draw(y, n, *values)
        values[0] += log_binomial_coefficients(y, n)[:, None]
        return values[0]

    def hessian(self, y: FloatArray, n: FloatArray, values: FloatArray) -> FloatArray:
        """Return the exact second derivatives."""
        out = np.empty((2, 2, len(y)))
        beta_pmf.fill_hessian(y, n, values, out)
        return out

    def mean_rate(self, values: FloatArray) -> FloatArray:
        """Return ``a / (a + b)``."""
        return expit(values[0] - values[1])


@dataclass(frozen=True, eq=False)
class BetaMixture:
    """A mixture of betas for each row. The weights are by node, or like the shapes nodes × rows."""

    weights: FloatArray
    a: FloatArray
    b: FloatArray

    def mean(self) -> FloatArray:
        """Return the expected rates."""
        return average_over_nodes(self.weights, self.a / (self.a + self.b))

    def share_above(self, rate: float) -> FloatArray:
        """Return the chance that each rate exceeds ``rate``."""
        a, b = self._moderate
        return np.minimum(average_over_nodes(self.weights, special.betainc(b, a, 1 - rate)), 1)

    def quantile(self, level: FloatArray | float) -> FloatArray:
        """Solve for a quantile by Newton's method on its logit, kept inside a bracket."""
        a, b = self._moderate
        weights = np.broadcast_to(self.weights.reshape(len(a), -1), a.shape)
        levels, log_beta = np.broadcast_to(level, a.shape[1]), special.betaln(a, b)
        start = special.betaincinv(average_over_nodes(weights, a), average_over_nodes(weights, b), levels)
        logits = np.clip(np.nan_to_num(logit(start)), *_LOGIT_RANGE)
        low, high = (np.full_like(logits, end) for end in _LOGIT_RANGE)
        rows = np.arange(len(logits))
        for _ in range(_MOST_STEPS):
            at, wanted, row_a, row_b = logits[rows], levels[rows], a[:, rows], b[:, rows]
            below = average_over_nodes(weights[:, rows], special.betainc(row_a, row_b, expit(at)))
            log_densities = row_a * log_expit(at) + row_b * log_expit(-at) - log_beta[:, rows]
            low[rows] = np.where(below < wanted, at, low[rows])
            high[rows] = np.where(below < wanted, high[rows], at)
            # The log of the nearer tail is close to linear in the logit.
            tail, sign = np.where(wanted < 0.5, below, 1 - below), np.where(wanted < 0.5, 1, -1)
            with np.errstate(all="ignore"):
                density = average_over_nodes(weights[:, rows], np.exp(log_densities))
                newton = at - sign * np.log(tail / np.minimum(wanted, 1 - wanted)) * tail / density
            inside = (newton >= low[rows]) & (newton <= high[rows])
            logits[rows] = np.where(inside, newton, (low[rows] + high[rows]) / 2)
            rows = rows[np.abs(logits[rows] - at) > _LOGIT_TOLERANCE]
            if not len(rows):
                break
        return expit(logits)

    @cached_property
    def _moderate(self) -> tuple[FloatArray, FloatArray]:
        excess = np.maximum(np.minimum(self.a, self.b) / _LARGEST_SHAPE, 1)
        return self.a / excess, self.b / excess


def _shapes(log_shapes: FloatArray) -> FloatArray:
    return np.exp(np.clip(log_shapes, -beta_pmf.LARGEST_LOG_SHAPE, beta_pmf.LARGEST_LOG_SHAPE))


def _moderate_shapes(log_shapes: FloatArray) -> FloatArray:
    return _shapes(log_shapes - np.maximum(np.logaddexp(*log_shapes) - _LOG_SPIKE, 0))


def _updated_shapes(log_shapes: FloatArray, history: History) -> tuple[FloatArray, FloatArray]:
    """Add the hits to a and the misses to b. A miss counts for more where the assays hit more often."""
    a, b = np.exp(np.clip(log_shapes, *_UPDATED_LOG_SHAPE_RANGE))
    return a + history.n_active, b + (history.n_tested - history.n_active) * np.exp(history.offset)
