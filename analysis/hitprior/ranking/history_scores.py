"""The familiar scores from a compound's history alone."""

import numpy as np
from scipy import stats

from hitprior_models.arrays import BoolArray, FloatArray

DARK_TESTS = 100


def binomial_score(n_active: FloatArray, n_tested: FloatArray, base_rate: float) -> FloatArray:
    """Return pBSF: ``-log10`` of the chance of this many hits or more, were the compound an average one."""
    tail = stats.binom.sf(n_active - 1, n_tested, base_rate)
    far = tail < 1e-300
    log_tail = np.log(np.where(far, 1, tail))
    # Where the tail underflows, its terms fall off almost geometrically.
    hits, tests = n_active[far], n_tested[far]
    ratio = (tests - hits) / (hits + 1) * base_rate / (1 - base_rate)
    log_tail[far] = stats.binom.logpmf(hits, tests, base_rate) - np.log1p(-ratio)
    return np.abs(log_tail) / np.log(10)


def is_dark(n_active: FloatArray, n_tested: FloatArray) -> BoolArray:
    """Mark dark chemical matter: never active in 100 or more assays."""
    return (n_active == 0) & (n_tested >= DARK_TESTS)
