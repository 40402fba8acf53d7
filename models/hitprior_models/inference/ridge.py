"""Ridge logistic regressions on a large sparse design: for several targets, and without each fold of rows."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import batched, product

import numpy as np
from scipy import sparse
from scipy.special import logit

from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.kernels.sparse_logistic import WIDTH, Singles, column_moments, loss_and_gradient
from hitprior_models.threads import map_slices

_MEMORY, _MOST_ITERATIONS = 4, 200
_INTERCEPT_PRECISION = 1e-4
_ROWS_IN_A_SLICE, _MOST_SLICES = 4000, 4


def ridge_logistic(
    design: sparse.csr_array,
    scales: FloatArray,
    targets: Singles,
    folds: IntArray | None = None,
    n_folds: int = 1,
    dense: FloatArray | None = None,
) -> FloatArray:
    """Return the posterior modes, as targets × the fold left out × (an intercept and the features).

    The features are the columns of ``dense`` and then of ``design``. ``scales`` are their prior standard
    deviations, and 0 leaves a column of ``design`` out. ``targets`` is targets × (weight, hit rate, offset) ×
    rows. A row of the fold -1 is never left out.
    """
    n_rows = design.shape[0]
    design = design.astype(np.float32, copy=False)
    folds = np.full(n_rows, -1) if folds is None else folds
    dense = np.column_stack([np.ones(n_rows), *([] if dense is None else [dense])])
    is_used = np.append(True, scales > 0)
    places = ((is_used.cumsum() - 1) * is_used)[dense.shape[1] :]
    sums = (
        [dense.sum(axis=0), (dense**2).sum(axis=0)],
        column_moments(design.indices, design.data, design.shape[1]),
    )
    means, squares = np.hstack(sums)[:, is_used] / n_rows
    centre = np.append(0, means[1:]).astype(np.float32)
    variances = squares - centre**2
    leading = dense.astype(np.float32)
    precision = np.append(_INTERCEPT_PRECISION, scales[scales > 0] ** -2.0).astype(np.float32)[:, None]
    by_row = np.ascontiguousarray(targets.transpose(2, 1, 0), np.float32)
    found = []
    kept = folds[:, None] != np.arange(n_folds)
    hits, tests = (targets[:, 0] * targets[:, 1]) @ kept + 0.5, targets[:, 0] @ kept + 1
    offsets = (targets[:, 0] * targets[:, 2]) @ kept
    for batch in batched(product(range(len(targets)), range(n_folds)), WIDTH):
        which = tuple(np.resize(batch, (WIDTH, 2)).T.copy())
        rates = hits[which] / tests[which]
        start = np.zeros((len(centre), WIDTH), np.float32)
        start[0] = logit(rates) - offsets[which] / tests[which]
        metric = np.reciprocal(precision + np.outer(variances, hits[which] * (1 - rates)), dtype=np.float32)
        loss = _Loss(design, places, leading, centre, precision, by_row, folds, *which)
        # More hits make more coefficients matter, and each of them needs less precision.
        point = _minimise(loss, start, metric, tolerance=5e-7 * hits[which] ** 1.5)
        found.append(loss.coefficients(point).T[: len(batch)])
    modes = np.zeros((len(targets) * n_folds, len(is_used)))
    modes[:, is_used] = np.concatenate(found)
    return modes.reshape(len(targets), n_folds, -1)


@dataclass(frozen=True, eq=False)
class _Loss:
    """Minus the log posteriors of one batch. The features are centred, which takes fewer iterations."""

    design: sparse.csr_array
    places: IntArray
    dense: Singles
    centre: Singles
    precision: Singles
    targets: Singles
    folds: IntArray
    target_of: IntArray
    left_out: IntArray

    def coefficients(self, point: Singles) -> Singles:
        return np.vstack([point[0] - np.einsum("f,fr->r", self.centre, point), point[1:]])

    def __call__(self, point: Singles) -> tuple[FloatArray, Singles]:
        coefficients = self.coefficients(point)
        design = self.design
        n_rows = len(self.folds)

        def of_rows(rows: slice) -> tuple[FloatArray, Singles]:
            matrix = design.indptr[rows.start : rows.stop + 1], design.indices, design.data
            return loss_and_gradient(
                *matrix,
                self.places,
                self.dense[rows],
                coefficients,
                self.targets[rows],
                self.target_of,
                self.folds[rows],
                self.left_out,
            )

        n_slices = 2 ** int(np.log2(np.clip(n_rows / _ROWS_IN_A_SLICE, 1, _MOST_SLICES)))
        parts = zip(*map_slices(of_rows, n_rows, -(-n_rows // n_slices)), strict=True)
        loss, gradient = (reduce(np.add, part) for part in parts)
        pull = self.precision * point
        return loss + _dot(pull, point) / 2, gradient - np.outer(self.centre, gradient[0]) + pull


def _minimise(
    objective: Callable[[Singles], tuple[FloatArray, Singles]],
    point: Singles,
    metric: Singles,
    tolerance: FloatArray,
) -> Singles:
    """Run L-BFGS on all columns at once, which SciPy cannot. A step that fails is tried again, shorter."""
    loss, gradient = objective(point)
    memory: deque[tuple[Singles, Singles, Singles]] = deque(maxlen=_MEMORY)
    length = np.full(WIDTH, 0.2, np.float32)
    scale = np.ones(WIDTH, np.float32)
    for _ in range(_MOST_ITERATIONS):
        direction = -gradient
        amounts = []
        for step, change, inverse in reversed(memory):
            amounts.append(inverse * _dot(step, direction))
            direction -= amounts[-1] * change
        direction *= scale * metric
        for (step, change, inverse), amount in zip(memory, reversed(amounts), strict=True):
            direction += (amount - inverse * _dot(change, direction)) * step
        length *= -_dot(direction, gradient) > tolerance
        if not length.any():
            break
        trial_loss, trial_gradient = objective(point + length * direction)
        gains = (trial_loss < loss) & (length > 0)
        step, change = gains * length * direction, gains * (trial_gradient - gradient)
        along = _dot(step, change)
        memory.append((step, change, np.divide(1, along, np.zeros_like(along), where=along > 0)))
        np.divide(along, _dot(change, metric * change), scale, where=along > 0)
        point = point + step
        gradient = gradient + change
        loss = np.where(gains, trial_loss, loss)
        length = np.where(gains, 1, length / 4 * (length > 1e-3)).astype(np.float32)
    return point


def _dot(one: Singles, other: Singles) -> Singles:
    return np.einsum("fr,fr->r", one, other)
