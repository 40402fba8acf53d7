"""The kernels as PyTensor operations. Each has one function, which runs in Python or compiled by numba."""

from collections.abc import Callable, Sequence
from typing import Any
from zlib import crc32

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType, grad_not_implemented, grad_undefined
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from hitprior_models.families.family import Family
from hitprior_models.kernels import monomials
from hitprior_models.kernels.compiling import SOURCE_VERSION
from hitprior_models.kernels.counts import add_binomial_coefficients

_COUNTS_AT_A_TIME = 32


def _doubles(*tensors: Any) -> list[Any]:
    return [pt.as_tensor_variable(tensor).astype("float64") for tensor in tensors]


class _KernelOp(Op):
    __props__: tuple[str, ...] = ()
    version = SOURCE_VERSION

    def function(self) -> Callable[..., Any]:
        raise NotImplementedError

    def perform(self, node: Apply, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        outputs[0][0] = self.function()(*inputs)


class _FamilyOp(_KernelOp):
    __props__ = ("key",)

    def __init__(self, family: Family) -> None:
        self.family, self.key = family, family.key
        # A user's family lies outside the checksum of our own sources.
        code = type(family).kernel.py_func.__code__  # type: ignore[attr-defined]
        self.version = crc32(code.co_code + repr(code.co_consts).encode(), SOURCE_VERSION)


class LogPmf(_FamilyOp):
    """Vectors ``y`` and ``n``, and parameters × rows, to the log-pmf and its gradient."""

    def function(self) -> Callable[..., Any]:
        """Return the computation."""
        fill = type(self.family).kernel

        def log_pmf(y: Any, n: Any, values: Any) -> Any:
            if not len(y) == len(n) == values.shape[1]:
                raise ValueError("The counts and the parameters differ in length.")
            hits = np.ascontiguousarray(y)
            tests = np.ascontiguousarray(n)
            out = np.empty((len(values) + 1, len(y)))
            fill(hits, tests, np.ascontiguousarray(values), out)
            add_binomial_coefficients(hits, tests, out)
            return out[0], out[1:]

        return log_pmf

    def make_node(self, *inputs: Any) -> Apply:
        """Apply the operation."""
        return Apply(self, _doubles(*inputs), [pt.dvector(), pt.dmatrix()])

    def perform(self, node: Apply, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        """Run in Python."""
        outputs[0][0], outputs[1][0] = self.function()(*inputs)

    def infer_shape(self, *arguments: Any) -> list[Any]:
        """Give the shapes of the results."""
        return [arguments[-1][0], arguments[-1][2]]

    def pullback(self, inputs: Sequence[Any], outputs: Sequence[Any], cotangents: Sequence[Any]) -> list[Any]:
        """Give the gradient. The graph has no second derivative."""
        counts = [grad_undefined(self, position, inputs[position]) for position in (0, 1)]
        if not isinstance(cotangents[1].type, DisconnectedType):
            return [*counts, grad_not_implemented(self, 2, inputs[2])]
        return [*counts, cotangents[0] * outputs[1]]


class LogCdf(LogPmf):
    """The same for the log of ``P(Y <= y)``, as a sum of the pmf."""

    def function(self) -> Callable[..., Any]:
        """Return the computation."""
        fill = type(self.family).kernel

        def log_cdf(y: Any, n: Any, values: Any) -> Any:
            value = np.where(y < 0, -np.inf, 0.0)
            gradient = np.zeros(values.shape)
            for row in np.flatnonzero((y >= 0) & (y < n)):
                ones = np.ones(int(y[row]) + 1)
                counts = np.cumsum(ones) - 1
                out = np.empty((len(values) + 1, len(ones)))
                fill(counts, n[row] * ones, np.outer(values[:, row].copy(), ones), out)
                add_binomial_coefficients(counts, n[row] * ones, out)
                terms = np.exp(out[0] - out[0].max())
                value[row] = min(out[0].max() + np.log(terms.sum()), 0.0)
                gradient[:, row] = (out[1:] * terms).sum(axis=1) / terms.sum()
            return value, gradient

        return log_cdf


class InverseCdf(_FamilyOp):
    """Vectors of levels and of ``n``, and parameters × rows, to those quantiles of the counts."""

    def function(self) -> Callable[..., Any]:
        """Return the computation."""
        fill = type(self.family).kernel

        def inverse_cdf(levels: Any, n: Any, values: Any) -> Any:
            hits = np.zeros(len(n), np.int64)
            out = np.empty((len(values) + 1, _COUNTS_AT_A_TIME))
            for row in range(len(n)):
                ones = np.ones(_COUNTS_AT_A_TIME)
                total = 0.0
                while total < levels[row] and hits[row] < n[row]:
                    counts = np.minimum(hits[row] + np.cumsum(ones) - 1, n[row])
                    fill(counts, n[row] * ones, np.outer(values[:, row].copy(), ones), out)
                    add_binomial_coefficients(counts, n[row] * ones, out)
                    cdf = total + np.cumsum(np.exp(out[0]))
                    hits[row] = min(hits[row] + np.searchsorted(cdf, levels[row]), n[row])
                    total = cdf[-1]
            return hits

        return inverse_cdf

    def make_node(self, *inputs: Any) -> Apply:
        """Apply the operation."""
        return Apply(self, _doubles(*inputs), [pt.lvector()])


class Polynomials(_KernelOp):
    """``(variables, recipe, weights)`` to the values of two polynomials (2 × rows)."""

    def function(self) -> Callable[..., Any]:
        """Return the computation."""

        def evaluate(variables: Any, recipe: Any, weights: Any) -> Any:
            rows = np.ascontiguousarray(variables)
            return monomials.evaluate(rows, recipe, np.ascontiguousarray(weights), 0, rows.shape[1])

        return evaluate

    def make_node(self, variables: Any, recipe: Any, weights: Any) -> Apply:
        """Apply the operation."""
        return Apply(
            self, [variables, recipe, *_doubles(weights)], [pt.matrix(dtype="float64", shape=(2, None))]
        )

    def infer_shape(self, *arguments: Any) -> list[Any]:
        """Give the shape of the result."""
        return [(2, arguments[-1][0][1])]

    def pullback(self, inputs: Sequence[Any], outputs: Sequence[Any], cotangents: Sequence[Any]) -> list[Any]:
        """Give the gradient in the weights; the descriptors are data."""
        data = [grad_not_implemented(self, position, inputs[position]) for position in (0, 1)]
        return [*data, _PolynomialGradient()(inputs[0], inputs[1], cotangents[0])]


class _PolynomialGradient(_KernelOp):
    def function(self) -> Callable[..., Any]:
        def pull_back(variables: Any, recipe: Any, derivatives: Any) -> Any:
            return monomials.pull_back(
                np.ascontiguousarray(variables), recipe, np.ascontiguousarray(derivatives), 0
            )

        return pull_back

    def make_node(self, variables: Any, recipe: Any, derivatives: Any) -> Apply:
        return Apply(self, [variables, recipe, *_doubles(derivatives)], [pt.dmatrix()])


@register_funcify_default_op_cache_key(_KernelOp)
def _compile(op: _KernelOp, **_: Any) -> tuple[Any, int]:
    return numba_njit(op.function()), op.version
