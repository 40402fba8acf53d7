"""The beta-binomial as a PyMC distribution over its log shapes."""

from typing import Any

import pytensor.tensor as pt
from pymc.distributions.distribution import Discrete, SymbolicRandomVariable
from pymc.distributions.shape_utils import implicit_size_from_params, rv_size_is_none
from pymc.pytensorf import normalize_rng_param
from pytensor.tensor.random.basic import beta, binomial
from pytensor.tensor.random.utils import normalize_size_param

from hitprior_models.kernels.pmf import LARGEST_LOG_SHAPE
from hitprior_models.ops import LogPmf


class _LogBetaBinomialRV(SymbolicRandomVariable):
    name = "log_beta_binomial"
    extended_signature = "[rng],[size],(),(),()->[rng],()"
    _print_name = ("LogBetaBinomial", r"\operatorname{LogBetaBinomial}")

    @classmethod
    def rv_op(cls, log_a: Any, log_b: Any, n: Any, *, size: Any = None, rng: Any = None) -> Any:
        rng, size = normalize_rng_param(rng), normalize_size_param(size)
        if rv_size_is_none(size):
            size = implicit_size_from_params(log_a, log_b, n, ndims_params=cls.ndims_params)
        a, b = (
            pt.exp(pt.clip(log_shape, -LARGEST_LOG_SHAPE, LARGEST_LOG_SHAPE)) for log_shape in (log_a, log_b)
        )
        after_rate, rate = beta(a, b, size=size, rng=rng, return_next_rng=True)
        after_hits, hits = binomial(n, rate, size=size, rng=after_rate, return_next_rng=True)
        inputs = [rng, size, log_a, log_b, n]
        return cls(inputs=inputs, outputs=[after_hits, hits])(*inputs)


class LogBetaBinomial(Discrete):
    """Hits in ``n`` tests at a rate drawn from Beta(exp(``log_a``), exp(``log_b``)).

    It is ``pm.BetaBinomial`` on a kernel that is several times faster and stays exact for large shapes.
    It has a gradient but no second derivative.

    Parameters
    ----------
    log_a, log_b
        Logarithms of the beta shapes.
    n
        The number of tests.

    Examples
    --------
    >>> import hitprior as hp
    >>> import pymc as pm
    >>> with pm.Model() as model:
    ...     log_a = pm.Normal("log_a")
    ...     hits = hp.LogBetaBinomial("hits", log_a=log_a, log_b=3.0, n=[20, 25], observed=[0, 2])
    >>> model.observed_RVs
    [hits]
    """

    rv_type = _LogBetaBinomialRV
    rv_op = _LogBetaBinomialRV.rv_op

    @classmethod
    def dist(cls, log_a: Any, log_b: Any, n: Any, **kwargs: Any) -> Any:
        """Make the variable outside a model."""
        log_shapes = [pt.as_tensor_variable(log_shape).astype("float64") for log_shape in (log_a, log_b)]
        return super().dist([*log_shapes, pt.as_tensor_variable(n).astype("int64")], **kwargs)

    def support_point(rv: Any, size: Any, log_a: Any, log_b: Any, n: Any) -> Any:
        """Return the count nearest the mean."""
        mean = pt.round(n * pt.sigmoid(log_a - log_b))
        return mean if rv_size_is_none(size) else pt.full(size, mean)

    def logp(value: Any, log_a: Any, log_b: Any, n: Any) -> Any:
        """Return the log-probability of ``value`` hits."""
        arguments = [value, n, log_a, log_b]
        if all(argument.type.broadcastable == (False,) for argument in arguments):
            return LogPmf()(*arguments)[0]
        arguments = pt.broadcast_arrays(*arguments)
        return LogPmf()(*(argument.ravel() for argument in arguments))[0].reshape(arguments[0].shape)
