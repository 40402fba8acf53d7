"""Any family as a PyMC distribution."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import pytensor.tensor as pt
from pymc.distributions.distribution import Discrete, SymbolicRandomVariable
from pymc.distributions.shape_utils import implicit_size_from_params, rv_size_is_none
from pymc.pytensorf import normalize_rng_param
from pytensor.tensor.random.basic import uniform
from pytensor.tensor.random.utils import normalize_size_param

from hitprior_models import InputError
from hitprior_models.families.family import Family, family_named
from hitprior_models.pymc.ops import InverseCdf, LogCdf, LogPmf


def distribution_of(family: str | Family) -> Any:
    """Return a family as a PyMC distribution, of its parameters and the number of tests ``n``.

    It has a gradient and a ``logcdf``, so ``pm.Truncated`` takes it.

    Examples
    --------
    >>> import hitprior as hp
    >>> import pymc as pm
    >>> hits = hp.distribution_of("logit-normal").dist(logit=0.0, log_sd=1.0, n=1)
    >>> pm.logcdf(hits, 0).exp().eval().round(6).item()
    0.5
    """
    return _define_distribution(family_named(family))


@cache
def _define_distribution(family: Family) -> Any:
    title = type(family).__name__

    class Variable(SymbolicRandomVariable):
        name = family.key
        extended_signature = f"[rng],[size],{'(),' * len(family.parameters)}()->[rng],()"
        _print_name = (title, rf"\operatorname{{{title}}}")

        @classmethod
        def rv_op(cls, *arguments: Any, size: Any = None, rng: Any = None) -> Any:
            rng = normalize_rng_param(rng)
            size = normalize_size_param(size)
            if rv_size_is_none(size):
                size = implicit_size_from_params(*arguments, ndims_params=cls.ndims_params)
            next_rng, levels = uniform(size=size, rng=rng, return_next_rng=True)
            inputs = [rng, size, *arguments]
            hits = _elementwise(InverseCdf(family), levels, arguments)
            return cls(inputs=inputs, outputs=[next_rng, hits])(*inputs)

    class HitCounts(Discrete):
        rv_type = Variable
        rv_op = Variable.rv_op

        @classmethod
        def dist(cls, *arguments: Any, **kwargs: Any) -> Any:
            names = [*family.parameters, "n"][len(arguments) :]
            if missing := [name for name in names if name not in kwargs]:
                raise InputError(f"The {family} distribution needs {' and '.join(missing)} too.")
            *values, n = map(pt.as_tensor_variable, (*arguments, *map(kwargs.pop, names)))
            return super().dist([*(value.astype("float64") for value in values), n.astype("int64")], **kwargs)

        def support_point(rv: Any, size: Any, *arguments: Any) -> Any:
            median = _elementwise(InverseCdf(family), pt.constant(0.5), arguments)
            return median if rv_size_is_none(size) else pt.full(size, median)

        def logp(value: Any, *arguments: Any, **_: Any) -> Any:
            return _elementwise(LogPmf(family), value, arguments)

        def logcdf(value: Any, *arguments: Any, **_: Any) -> Any:
            return _elementwise(LogCdf(family), value, arguments)

    return HitCounts


def _elementwise(op: Any, first: Any, arguments: Sequence[Any]) -> Any:
    """Apply an operation on vectors to tensors that broadcast, and return its first result."""
    tensors = [first, *arguments]
    shape = None
    if not all(tensor.type.broadcastable == (False,) for tensor in tensors):
        broadcast = pt.broadcast_arrays(*tensors)
        tensors = [tensor.ravel() for tensor in broadcast]
        shape = broadcast[0].shape
    result = op(tensors[0], tensors[-1], pt.stack(tensors[1:-1]), return_list=True)[0]
    return result if shape is None else result.reshape(shape)
