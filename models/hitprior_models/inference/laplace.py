"""Draws from the normal approximation at the mode, plain or corrected by importance resampling."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hitprior_models.arrays import FloatArray
from hitprior_models.inference.loo import largest_good_k, rows_in_a_chunk, tail_size
from hitprior_models.inference.marginal import Marginal, objective_of
from hitprior_models.inference.optimise import Optimum, covariance_root
from hitprior_models.inference.regression import Regression
from hitprior_models.kernels.psis import smooth_tail
from hitprior_models.threads import map_slices, serial_blas

LEAST_EFFECTIVE_DRAWS = 400
# With fewer, resampling repeats some draws so often that LOO's tail fit fails.
_LEAST_EFFECTIVE_SHARE = 0.25
_MIRRORED_PAIRS = 32
_CHUNKS_IN_A_TASK = 32


@dataclass(frozen=True, eq=False)
class Resampled:
    """Draws (chain × draw × parameter) with the Pareto k and the effective size of their weights."""

    draws: FloatArray
    pareto_k: float
    effective_size: float

    @property
    def problem(self) -> str | None:
        """Why the draws cannot stand for the posterior; ``None`` if they can."""
        n_draws = self.draws[..., 0].size
        limit = largest_good_k(n_draws)
        least = max(LEAST_EFFECTIVE_DRAWS, _LEAST_EFFECTIVE_SHARE * n_draws)
        if not self.pareto_k <= limit:
            return f"the importance weights have Pareto k {self.pareto_k:.2f}, above {limit:.2f}"
        if not self.effective_size >= least:
            return f"only {self.effective_size:.0f} draws are effective, fewer than {least:.0f}"
        return None


def normal_draws(
    regression: Regression, mode: Optimum, shape: tuple[int, int], rng: np.random.Generator
) -> FloatArray:
    """Return independent draws (chain × draw × coefficient) from the Laplace approximation."""
    centre = mode.coefficients[: regression.n_parameters]
    with serial_blas():
        steps = rng.standard_normal((*shape, len(centre))) @ covariance_root(mode.information)
        if not isinstance(objective := objective_of(regression), Marginal):
            return centre + steps
        # A group's sd is taken to be normal, and not its log, whose error has no bound as the sd nears 0.
        steps[..., objective.n_fixed :] = np.log(np.abs(1 + steps[..., objective.n_fixed :]))
        scores = rng.standard_normal((*shape, len(objective.groups.owners)))
        return np.concatenate(
            [centre + steps, objective.effects_near(centre).effects(centre + steps, scores)], axis=-1
        )


def resampled_draws(
    regression: Regression,
    mode: Optimum,
    shape: tuple[int, int],
    rng: np.random.Generator,
    advance: Callable[[float], None],
) -> Resampled:
    """Weight Laplace draws by the true posterior, smooth the weights, and resample.

    ``advance`` is told each share of the work as it is done.
    """
    centre = _correct_for_skew(regression, mode, rng)
    steps = rng.standard_normal((shape[0] * shape[1], regression.n_parameters))
    proposals = centre + steps @ posterior_root(regression, regression.information(centre))
    log_ratios = regression.prior_density.log_density(proposals) + 0.5 * np.sum(steps**2, axis=1)
    pointwise = regression.pointwise(proposals)
    chunk_rows = rows_in_a_chunk(len(proposals))

    def log_likelihood(task: slice) -> tuple[FloatArray, int]:
        starts = range(task.start, task.stop, chunk_rows)
        sums = [pointwise(slice(start, min(start + chunk_rows, task.stop))).sum(axis=0) for start in starts]
        return np.sum(sums, axis=0), task.stop - task.start

    for part, n_rows in map_slices(log_likelihood, regression.n_rows, chunk_rows * _CHUNKS_IN_A_TASK):
        log_ratios += part
        advance(n_rows / regression.n_rows)

    order = np.argsort(log_ratios)
    size = tail_size(len(proposals))
    ratios = np.exp(log_ratios[order] - log_ratios.max())
    pareto_k = smooth_tail(ratios[-size:], ratios[-size - 1])
    ratios /= ratios.sum()
    # Systematic resampling repeats a draw no more than its weight demands.
    positions = (rng.random() + np.arange(len(ratios))) / len(ratios)
    chosen = order[np.minimum(np.searchsorted(np.cumsum(ratios), positions), len(ratios) - 1)]
    draws = proposals[rng.permutation(chosen)].reshape(*shape, -1)
    return Resampled(draws, float(pareto_k), float(1 / np.sum(ratios**2)))


def posterior_root(regression: Regression, information: FloatArray) -> FloatArray:
    """Return the symmetric root of the inverse information, in no direction wider than the widest prior."""
    curvatures, axes = np.linalg.eigh(information)
    return (
        axes / np.sqrt(np.maximum(curvatures, regression.design.prior_scales(regression.prior).max() ** -2))
    ) @ axes.T


def _correct_for_skew(regression: Regression, mode: Optimum, rng: np.random.Generator) -> FloatArray:
    """Step from the mode toward the posterior mean, where the gradient averages zero.

    At degree 4 on 50,000 real compounds this more than doubles the effective draws.
    """
    root = posterior_root(regression, mode.information)
    steps = rng.standard_normal((_MIRRORED_PAIRS, regression.n_parameters)) @ root
    gradients = [regression.log_density(mode.coefficients + step)[1] for step in (*steps, *-steps)]
    return mode.coefficients + np.mean(gradients, axis=0) @ root @ root
