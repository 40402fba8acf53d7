"""The kernels as PyTensor operations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType, grad_not_implemented, grad_undefined
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from hitprior_models.kernels import pmf, polynomial
from hitprior_models.kernels.compiling import SOURCE_VERSION


def _doubles(*tensors: Any) -> list[Any]:
    return [pt.as_tensor_variable(tensor).astype("float64") for tensor in tensors]


def _is_unused(cotangent: Any) -> bool:
    return isinstance(cotangent.type, DisconnectedType)


class _KernelOp(Op):
    __props__ = ()
    run: Any

    def perform(self, node: Apply, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        results = type(self).run(*inputs)
        for output, result in zip(outputs, results if len(outputs) > 1 else [results], strict=True):
            output[0] = result


class LogPmf(_KernelOp):
    """Vectors ``(y, n, log_a, log_b)`` to the log-pmf and its derivatives in the two log shapes."""

    @staticmethod
    def run(y: Any, n: Any, log_a: Any, log_b: Any) -> Any:
        """Call the kernel."""
        return pmf.value_and_slopes(
            np.ascontiguousarray(y),
            np.ascontiguousarray(n),
            np.ascontiguousarray(log_a),
            np.ascontiguousarray(log_b),
        )

    def make_node(self, *vectors: Any) -> Apply:
        """Apply the operation."""
        return Apply(self, _doubles(*vectors), [pt.dvector() for _ in range(3)])

    def infer_shape(self, *arguments: Any) -> list[Any]:
        """Give the shapes of the results."""
        return [arguments[-1][2]] * 3

    def pullback(self, inputs: Sequence[Any], outputs: Sequence[Any], cotangents: Sequence[Any]) -> list[Any]:
        """Give the gradient. The graph has no second derivative."""
        counts = [grad_undefined(self, position, inputs[position]) for position in (0, 1)]
        if not all(map(_is_unused, cotangents[1:])):
            return counts + [grad_not_implemented(self, position, inputs[position]) for position in (2, 3)]
        return [*counts, cotangents[0] * outputs[1], cotangents[0] * outputs[2]]


class Polynomials(_KernelOp):
    """``(variables, recipe, weights)`` to the vectors ``log_a`` and ``log_b``."""

    @staticmethod
    def run(variables: Any, recipe: Any, weights: Any) -> Any:
        """Call the kernel."""
        return polynomial.evaluate(np.ascontiguousarray(variables), recipe, np.ascontiguousarray(weights))

    def make_node(self, variables: Any, recipe: Any, weights: Any) -> Apply:
        """Apply the operation."""
        return Apply(self, [variables, recipe, *_doubles(weights)], [pt.dvector(), pt.dvector()])

    def infer_shape(self, *arguments: Any) -> list[Any]:
        """Give the shapes of the results."""
        return [arguments[-1][0][1:]] * 2

    def pullback(self, inputs: Sequence[Any], outputs: Sequence[Any], cotangents: Sequence[Any]) -> list[Any]:
        """Give the gradient in the weights; the descriptors are data."""
        slopes = [
            pt.zeros_like(output) if _is_unused(cotangent) else cotangent
            for output, cotangent in zip(outputs, cotangents, strict=True)
        ]
        data = [grad_not_implemented(self, position, inputs[position]) for position in (0, 1)]
        return [*data, _PolynomialGradient()(inputs[0], inputs[1], *slopes)]


class _PolynomialGradient(_KernelOp):
    @staticmethod
    def run(variables: Any, recipe: Any, slope_a: Any, slope_b: Any) -> Any:
        return polynomial.pull_back(
            np.ascontiguousarray(variables),
            recipe,
            np.ascontiguousarray(slope_a),
            np.ascontiguousarray(slope_b),
        )

    def make_node(self, variables: Any, recipe: Any, *slopes: Any) -> Apply:
        return Apply(self, [variables, recipe, *_doubles(*slopes)], [pt.dmatrix()])


@register_funcify_default_op_cache_key(_KernelOp)
def _compile(op: _KernelOp, **_: Any) -> tuple[Any, int]:
    return numba_njit(type(op).run), SOURCE_VERSION
