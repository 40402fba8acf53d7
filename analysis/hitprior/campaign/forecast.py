"""How many hits to expect of a round, and of the deck after it."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtri, pdtr

from hitprior.campaign.learning import BASE_RATE_SD
from hitprior_models.inference.predictive import interval_ends
from hitprior_models.kernels.sparse_logistic import Singles

# The error of a predicted number of hits, on the log scale, that the regression's own draws leave out.
# It is larger for the rest of the deck, which is unlike the compounds chosen so far.
_MISFIT_OF_A_ROUND, _MISFIT_OF_THE_REST = 0.15, 0.5
_NORMAL_QUANTILES = ndtri((np.arange(2000) + 0.5) / 2000)


@dataclass(frozen=True)
class Hits:
    """A number of hits to expect, with its interval."""

    expected: float
    lower: int
    upper: int

    def __str__(self) -> str:
        return f"{self.expected:,.1f} ({self.lower:,} to {self.upper:,})"


def forecast(chosen: Singles, left: Singles, has_results: bool, prob: float) -> tuple[Hits, Hits]:
    """Return the hits of a round and of the rest, from their compounds' `Learner.log_odds`."""
    # The prior's draws have many chances near 1, so their sums vary less than an unknown base rate does.
    least_sd = 0.0 if has_results else BASE_RATE_SD
    return _hits(chosen, least_sd, _MISFIT_OF_A_ROUND, prob), _hits(left, least_sd, _MISFIT_OF_THE_REST, prob)


def _hits(log_odds: Singles, least_sd: float, misfit: float, prob: float) -> Hits:
    """Take the hits to be a Poisson count whose mean is log-normal about the sum of the chances."""
    if not len(log_odds):
        return Hits(0.0, 0, 0)
    totals = expit(log_odds).sum(axis=0, dtype=float)
    sd = np.hypot(max(np.log(totals[1:]).std(ddof=1), least_sd), misfit)
    means = totals[0] * np.exp(sd * _NORMAL_QUANTILES)
    lower, upper = (
        bisect_left(range(len(log_odds)), end, key=lambda count: pdtr(count, means).mean())
        for end in interval_ends(prob)
    )
    return Hits(float(totals[0]), lower, upper)
