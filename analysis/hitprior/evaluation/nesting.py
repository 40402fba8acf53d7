"""Likelihood-ratio tests between maximum-likelihood fits, where one model is a special case of another."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import chdtrc

from hitprior.fitting.result import Fit
from hitprior_models.design.basis import CHUNK_ROWS

_TOLERANCE = 1e-5


def likelihood_ratio_tests(fits: Mapping[str, Fit]) -> dict[str, dict[str, Any]]:
    """Test each converged MLE against the largest other one that is nested in it."""
    usable = {
        name: fit
        for name, fit in fits.items()
        if fit.method == "mle" and fit.converged and fit.has_data and np.isfinite(fit.bic)
    }
    by_size = sorted(usable, key=lambda name: (-usable[name].n_parameters, -usable[name].log_likelihood))
    tests = {}
    for name, large in usable.items():
        if (against := next((other for other in by_size if _is_nested(usable[other], large)), None)) is None:
            continue
        small = usable[against]
        statistic = max(2 * (large.log_likelihood - small.log_likelihood), 0)
        freedom = large.n_parameters - small.n_parameters
        p = chdtrc(freedom, statistic)
        if len(large.bases) + len(large.spec.groups) - len(small.bases) - len(small.spec.groups) == 1:
            # The smaller model has a spread or a share at its limit of 0 (Self and Liang, 1987).
            p = (p + (chdtrc(freedom - 1, statistic) if freedom > 1 else 0)) / 2
        tests[name] = {"lrt_against": against, "lrt_chi2": statistic, "lrt_df": freedom, "lrt_p": p}
    return tests


def _is_nested(small: Fit, large: Fit) -> bool:
    """Say whether the larger model can reproduce the smaller one's linear predictors on the training rows."""
    if small.n_parameters >= large.n_parameters or small.family.key not in (
        large.family.key,
        *large.family.special_cases,
    ):
        return False
    # A parameter that the smaller model lacks vanishes at its limit, and so would its coefficients.
    if any(basis.n_terms > 1 for basis in large.bases[len(small.bases) :]):
        return False
    rows = [fit.training_rows() for fit in (small, large)]
    if not all(
        name in large.spec.groups and np.array_equal(rows[0].codes[name], rows[1].codes[name])
        for name in small.spec.groups
    ):
        return False
    inner, outer = small.design(rows[0]), large.design(rows[1])

    for parameter in range(len(small.bases)):
        gap = inner.offsets[parameter] - outer.offsets[parameter]
        inside, total = np.zeros((1, 1)), np.zeros(1)
        for start in range(0, inner.n_rows, CHUNK_ROWS):
            chunk = slice(start, start + CHUNK_ROWS)
            columns = np.vstack([inner.matrices(chunk)[parameter], gap[chunk]])
            inside = inside + columns @ outer.matrices(chunk)[parameter].T / inner.n_rows
            total = total + np.sum(columns**2, axis=1) / inner.n_rows
        # The larger model's terms are orthonormal, so a projection's square is the sum of its parts' squares.
        if (total - np.sum(inside**2, axis=1) > _TOLERANCE).any():
            return False
    return True
