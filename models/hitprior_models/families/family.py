"""What every family of distributions provides, and what can be derived from that."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtr, ndtri

from hitprior_models import InputError
from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.design.matrices import Design
from hitprior_models.families.updated_rates import GridRates, History, UpdatedRates
from hitprior_models.kernels.counts import add_binomial_coefficients

type Kernel = Callable[[FloatArray, FloatArray, FloatArray, FloatArray], None]

FAMILIES: dict[str, "Family"] = {}
_DIFFERENCE_STEP = 1e-3
_TERMS_AT_A_TIME = 2**14
_BISECTIONS = 40


@dataclass(frozen=True)
class Family(ABC):
    """The distribution of a compound's hit rate, and so of its hits ``y`` in ``n`` tests.

    ``values`` is always parameters × any shape, with every parameter on an unbounded scale.

    Attributes
    ----------
    name, key
        What users call the family, and what model files call it. The key defaults to the name.
    parameters
        Their names. The first sets the level of the rate, and the second its spread between compounds.
    kernel
        A compiled ``kernel(y, n, values, out)`` on vectors. It puts the log-pmf, less the binomial
        coefficient, in ``out[0]``, and its gradient in the rows below.
    location_weights
        The combination of the parameters that is the location of the logit of the rate.
    offset_weights
        What is added to each parameter when an assay multiplies the odds by e.
    typical_values
        Where to start each parameter but the first, whose start is the overall hit rate. By default, at 0.
    special_cases
        The keys of the families that this one becomes as its last parameters go to a limit.
    upper_limits
        The value of each parameter above which the estimates count as diverging, as they do below -300.
    fused_kernel
        Optionally, the log-likelihood and gradient in one pass, for two parameters with the same terms.
    """

    name: ClassVar[str]
    key: ClassVar[str]
    parameters: ClassVar[tuple[str, ...]]
    kernel: ClassVar[Kernel]
    location_weights: ClassVar[tuple[float, ...]] = (1.0,)
    offset_weights: ClassVar[tuple[float, ...]] = (1.0,)
    typical_values: ClassVar[tuple[float, ...]] = ()
    special_cases: ClassVar[tuple[str, ...]] = ()
    upper_limits: ClassVar[tuple[float, ...]] = (300.0,)
    fused_kernel: ClassVar[Callable[..., tuple[float, FloatArray]] | None] = None

    def __init_subclass__(cls) -> None:
        cls.key = vars(cls).get("key", cls.name)
        for name, fill in (("location_weights", 0.0), ("offset_weights", 0.0), ("upper_limits", 300.0)):
            given = getattr(cls, name)
            setattr(cls, name, (*given, *[fill] * (len(cls.parameters) - len(given))))
        FAMILIES[cls.key] = cls()

    def __str__(self) -> str:
        return self.name

    @abstractmethod
    def logit_quantile(self, values: FloatArray, score: FloatArray | float) -> FloatArray:
        """Return the logit of the rate whose quantile is that of ``score`` in a standard normal."""

    @property
    def coefficient_names(self) -> list[str]:
        """The names of the variables of the PyMC model, one for each parameter."""
        return [f"coef_{name}" for name in self.parameters]

    @property
    def has_spread(self) -> bool:
        """Whether compounds with the same predictors can differ in their rates."""
        return len(self.parameters) > 1

    @property
    def has_simple_mean(self) -> bool:
        """Whether the family has a `mean_rate` of its own, in place of the integral."""
        return type(self).mean_rate is not Family.mean_rate

    def starting_points(
        self, design: Design, y: FloatArray, n: FloatArray
    ) -> tuple[list[FloatArray], FloatArray | None]:
        """Return coefficients to try as a start, and a guess at the information if one is at hand."""
        intercepts = np.zeros(len(self.parameters))
        intercepts[1 : 1 + len(self.typical_values)] = self.typical_values
        intercepts[0] = logit((y.sum() + 0.5) / (n.sum() + 1))
        return [design.constant(intercepts)], None

    def log_pmf_and_gradient(self, y: ArrayLike, n: ArrayLike, values: ArrayLike) -> FloatArray:
        """Return the log-pmf stacked on its gradient. The counts broadcast with each parameter."""
        arrays = np.array(np.broadcast_arrays(y, n, *np.asarray(values)), dtype=float)
        flat = arrays.reshape(len(arrays), -1)
        out = np.empty((len(flat) - 1, flat.shape[1]))
        type(self).kernel(flat[0], flat[1], flat[2:], out)
        add_binomial_coefficients(flat[0], flat[1], out)
        return out.reshape(len(out), *arrays.shape[1:])

    def log_pmf(self, y: ArrayLike, n: ArrayLike, values: ArrayLike) -> FloatArray:
        """Return the log-probability of ``y`` hits in ``n`` tests."""
        return self.log_pmf_and_gradient(y, n, values)[0]

    def log_pmf_by_draw(self, y: FloatArray, n: FloatArray, values: FloatArray) -> FloatArray:
        """Return `log_pmf` as rows × draws. ``values`` may be overwritten."""
        return self.log_pmf(y[:, None], n[:, None], values)

    def hessian(self, y: FloatArray, n: FloatArray, values: FloatArray) -> FloatArray:
        """Return the log-pmf's second derivatives (parameters × parameters × rows), by differences."""
        steps = _DIFFERENCE_STEP * np.eye(len(values))[..., None]
        above, below = (
            self.log_pmf_and_gradient(y, n, values[:, None] + step)[1:] for step in (steps, -steps)
        )
        return (above - below) / (2 * _DIFFERENCE_STEP)

    def cdf(self, y: FloatArray, n: FloatArray, values: FloatArray) -> FloatArray:
        """Return each row's ``P(Y <= y)``, as a sum of the pmf."""
        total, rows, done = np.zeros(len(n)), np.flatnonzero(y >= 0), 0
        while len(rows):
            # Once few rows are left, each takes many terms at a time.
            width = int(min(max(_TERMS_AT_A_TIME // len(rows), 1), y[rows].max() + 1 - done))
            counts = done + np.arange(width)[:, None]
            terms = np.exp(self.log_pmf(counts, n[rows], values[:, rows]))
            total[rows] += np.where(counts <= y[rows], terms, 0).sum(axis=0)
            done += width
            rows = rows[y[rows] >= done]
        return np.minimum(total, 1.0)

    def mean_rate(self, values: FloatArray) -> FloatArray:
        """Return the mean of the rate, which is the chance of a hit in one test."""
        return np.exp(self.log_pmf(1, 1, values))

    def rate_quantile(self, values: FloatArray, level: float) -> FloatArray:
        """Return a quantile of the rate."""
        return expit(self.logit_quantile(values, ndtri(level)))

    def share_above(self, values: FloatArray, rate: FloatArray | float) -> FloatArray:
        """Return the share of compounds whose rate exceeds ``rate``, by bisection."""
        score = np.zeros(np.broadcast(values[0], rate).shape)
        for halving in range(_BISECTIONS):
            score += np.where(self.logit_quantile(values, score) > logit(rate), -8, 8) * 0.5**halving
        return ndtr(-score)

    def simulate(self, n: FloatArray, values: FloatArray, rng: np.random.Generator) -> IntArray:
        """Draw a rate for each row, and then its hits."""
        return rng.binomial(
            n.astype(np.int64), expit(self.logit_quantile(values, rng.standard_normal(len(n))))
        )

    def update(self, values: FloatArray, weights: FloatArray, history: History) -> UpdatedRates:
        """Return the rates after a history, averaged over weighted ``values`` (parameters × nodes × rows)."""
        return GridRates.of(partial(self.logit_quantile, values[..., None]), weights, history)

    def updated_logit_variance(self, values: FloatArray, history: History) -> FloatArray:
        """Return a rough variance of the logit of the updated rate, for choosing `update`'s nodes."""
        return ((self.logit_quantile(values, 1.0) - self.logit_quantile(values, -1.0)) / 2) ** 2


def family_named(key: "str | Family") -> Family:
    """Return the family of this name."""
    if isinstance(key, Family):
        return key
    if not isinstance(key, str) or key not in FAMILIES:
        names = ", ".join(sorted({f'"{family.name}"' for family in FAMILIES.values()}))
        raise InputError(f"family must be one of {names}, not {key!r}.")
    return FAMILIES[key]
