"""The loss and gradient of many logistic regressions on one sparse design, in one pass over it."""

import numpy as np
from numpy.typing import NDArray

from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.kernels.compiling import kernel
from hitprior_models.kernels.elementary import softplus_and_expit

# The regressions in one pass: as many as fill the vector instructions.
WIDTH = 32

type Singles = NDArray[np.float32]


@kernel
def loss_and_gradient(
    starts: IntArray,
    columns: IntArray,
    entries: Singles,
    places: IntArray,
    dense: Singles,
    coefficients: Singles,
    targets: Singles,
    target_of: IntArray,
    folds: IntArray,
    left_out: IntArray,
) -> tuple[FloatArray, Singles]:
    """Return minus the log-likelihoods, and their gradients (coefficients × regressions).

    The first three arguments are rows of a CSR matrix, and ``targets`` is rows × (weight, rate, offset) ×
    targets. Regression ``r`` fits the target ``target_of[r]``, without the rows of the fold ``left_out[r]``.
    The first coefficients are those of ``dense``, and ``places`` has that of each column, or 0 for none.
    """
    # Loops of a constant length would be unrolled, and then not vectorised.
    width = len(left_out)
    loss, gradient = np.zeros(width), np.zeros_like(coefficients)
    logit, residual = np.empty(width, np.float32), np.empty(width, np.float32)
    weight, rate = np.empty(width), np.empty(width)
    longest = dense.shape[1] + np.diff(starts).max()
    values, features = np.empty(longest, np.float32), np.arange(longest).astype(np.uint32)
    for row in range(len(folds)):
        for r in range(width):
            weight[r] = 0.0 if folds[row] == left_out[r] else targets[row, 0, target_of[r]]
            rate[r], logit[r] = targets[row, 1, target_of[r]], targets[row, 2, target_of[r]]
        size = dense.shape[1]
        values[:size] = dense[row]
        for entry in range(starts[row], starts[row + 1]):
            values[size], features[size] = entries[entry], places[columns[entry]]
            size += features[size] > 0
        for entry in range(size):
            value, feature = values[entry], features[entry]
            for r in range(width):
                logit[r] += value * coefficients[feature, r]
        for r in range(width):
            softplus, chance = softplus_and_expit(np.float64(logit[r]))
            loss[r] += weight[r] * (softplus - rate[r] * logit[r])
            residual[r] = weight[r] * (chance - rate[r])
        for entry in range(size):
            value, feature = values[entry], features[entry]
            for r in range(width):
                gradient[feature, r] += value * residual[r]
    return loss, gradient


@kernel
def column_moments(columns: IntArray, entries: Singles, n_columns: int) -> FloatArray:
    """Return the sums of each column's entries, and of their squares."""
    sums = np.zeros((2, n_columns))
    for entry in range(len(entries)):
        sums[0, columns[entry]] += entries[entry]
        sums[1, columns[entry]] += entries[entry] ** 2
    return sums
