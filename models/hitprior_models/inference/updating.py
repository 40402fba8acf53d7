"""A compound's hit rate given its own results, averaged over what is unknown of its prior.

The prior's parameters are themselves uncertain, so the rate is a mixture. A fixed quadrature rule over
their normal distribution stands for that mixture: nothing is drawn, and no row depends on another.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.families.family import Family
from hitprior_models.families.updated_rates import History, UpdatedRates, average_over_nodes
from hitprior_models.inference.predictive import interval_ends
from hitprior_models.threads import map_slices

_ROWS = 2048
_NODES_IN_A_CHUNK = 2**13
# Nodes along the location, across it and in any further parameter, by the roughness up to which they hold a
# quantile to about 1%.
_RULES = {0.04: (1, 1, 1), 0.1: (2, 2, 2), 0.3: (3, 3, 3), 0.8: (7, 5, 3), np.inf: (65, 9, 3)}
_LEAST_VARIANCE = 1e-16


@dataclass(frozen=True, eq=False)
class PriorAndHistory:
    """Each row's history, and the mean and covariance of its prior's parameters. Rows are the last axis."""

    family: Family
    mean: FloatArray
    covariance: FloatArray
    history: History

    def __len__(self) -> int:
        return self.mean.shape[1]

    def __getitem__(self, rows: slice | IntArray) -> "PriorAndHistory":
        return PriorAndHistory(
            self.family, self.mean[:, rows], self.covariance[..., rows], self.history[rows]
        )


def mean_rates(known: PriorAndHistory) -> FloatArray:
    """Return each row's mean rate before its history and after it. A row with a missing value gets NaN."""
    return _summarise(known, 2, lambda prior, updated: [prior, updated.mean()])


def rates_with_tails(known: PriorAndHistory, prob: float, threshold: float) -> FloatArray:
    """Return `mean_rates`, the updated rate's interval, and its chance to exceed ``threshold``."""

    def summaries(prior: FloatArray, updated: UpdatedRates) -> list[FloatArray]:
        return [
            prior,
            updated.mean(),
            *map(updated.quantile, interval_ends(prob)),
            updated.share_above(threshold),
        ]

    return _summarise(known, 5, summaries)


def _summarise(
    known: PriorAndHistory,
    n_summaries: int,
    summaries: Callable[[FloatArray, UpdatedRates], list[FloatArray]],
) -> FloatArray:
    family = known.family
    out = np.full((n_summaries, len(known)), np.nan)

    def fill(rows: slice) -> None:
        roughness = _roughness(known[rows])
        rule = np.where(
            np.isfinite(roughness + known.mean[0, rows]), np.searchsorted(list(_RULES), roughness), -1
        )
        for number, sizes in enumerate(_RULES.values()):
            members = rows.start + np.flatnonzero(rule == number)
            weights, scores = _grid((*sizes, *sizes[-1:] * len(known.mean))[: len(known.mean)])
            step = max(_NODES_IN_A_CHUNK // len(weights), 1)
            for start in range(0, len(members), step):
                part = known[members[start : start + step]]
                values = _nodes(part, scores)
                prior = average_over_nodes(weights, family.mean_rate(values))
                out[:, members[start : start + step]] = summaries(
                    prior, family.update(values, weights, part.history)
                )

    list(map_slices(fill, len(known), _ROWS))
    return out


def _nodes(known: PriorAndHistory, scores: FloatArray) -> FloatArray:
    """Return parameters × nodes × rows, by a Cholesky factor whose first axis is the location of the rate."""
    directions = [known.family.location_weights, *np.eye(len(known.mean))[1:]]
    values = known.mean[:, None]
    remaining = known.covariance
    for direction, score in zip(directions, scores, strict=True):
        covariance = _combine(direction, remaining)
        step = covariance / np.sqrt(np.maximum(_combine(direction, covariance), _LEAST_VARIANCE))
        values = values + step[:, None] * score[:, None]
        remaining = remaining - step[:, None] * step
    return values


def _combine(weights: Iterable[float], arrays: FloatArray) -> FloatArray:
    return np.sum([weight * array for weight, array in zip(weights, arrays, strict=True)], axis=0)


def _roughness(known: PriorAndHistory) -> FloatArray:
    """Return how far a standard deviation of the parameters moves the rate, in widths of its distribution."""
    location = known.family.location_weights
    if not known.family.has_spread:
        return np.sqrt(np.abs(known.covariance[0, 0]))
    spread = np.maximum(known.family.updated_logit_variance(known.mean, known.history), _LEAST_VARIANCE)
    shift = _combine(location, _combine(location, known.covariance)) / spread
    return np.sqrt(np.maximum(shift, np.diagonal(known.covariance)[:, :2].max(axis=1)))


@cache
def _grid(sizes: tuple[int, ...]) -> tuple[FloatArray, FloatArray]:
    """Return the weights, and the normal scores (axes × nodes), of a product of rules."""
    scores, weights = (
        np.reshape(np.meshgrid(*axes, indexing="ij"), (len(sizes), -1))
        for axes in zip(*map(_normal_rule, sizes), strict=True)
    )
    return weights.prod(axis=0) / weights.prod(axis=0).sum(), scores


def _normal_rule(n_nodes: int) -> tuple[FloatArray, FloatArray]:
    if n_nodes < 10:
        return hermegauss(n_nodes)
    # Narrow distributions make the integrand a staircase, which even spacing follows better than Gauss's
    # nodes.
    nodes = np.linspace(-4.5, 4.5, n_nodes)
    return nodes, np.exp(-(nodes**2) / 2)
