"""Simulation-based calibration of formula models: each family, and a model with a group."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

import hitprior as hp
from benchmarks.harness import quick, show
from hitprior.runtime.workers import map_tasks

_COMPOUNDS, _LEVELS, _PRIOR = 200, 15, hp.Prior(intercept_scale=2)
# The last point is in a level that the model has not seen.
_POINTS = pd.DataFrame({"x": np.linspace(-0.8, 0.8, 5), "vendor": [0, 1, 2, 3, _LEVELS]})
_SCORES = np.linspace(-8, 8, 1601)[:, None]
MODELS = {
    "beta-binomial": hp.Model("x", "x"),
    "logit-normal": hp.Model("x", "x", family="logit-normal"),
    "zero-inflated": hp.Model("x", "x", family="zero-inflated-beta-binomial"),
    "binomial": hp.Model("x", family="binomial"),
    "beta-binomial with a group": hp.Model("x + (1 | vendor)", "x"),
}


def simulate(kind: str, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Draw from the prior until a screen has 0.5% to 30% hits. Return it and the points' true rates."""
    rows = pd.DataFrame({"x": rng.uniform(-1, 1, _COMPOUNDS), "vendor": np.arange(_COMPOUNDS) % _LEVELS})
    both, n = pd.concat([rows, _POINTS]), rng.integers(15, 60, _COMPOUNDS)
    standardised = (both.x.to_numpy() - rows.x.mean()) / rows.x.std(ddof=0)
    while True:
        intercepts, slopes = (
            rng.normal(0, _PRIOR.intercept_scale, 3),
            rng.normal(0, _PRIOR.term_scale, (2, 1)),
        )
        location, spread = intercepts[:2, None] + slopes * standardised
        if MODELS[kind].groups:
            location += rng.normal(0, abs(rng.normal(0, _PRIOR.group_scale)), _LEVELS + 1)[both.vendor]
        rates = means = expit(location)
        if kind == "logit-normal":
            rates = expit(rng.normal(location, np.exp(spread)))
            means = np.sum(softmax(-(_SCORES**2) / 2) * expit(location + np.exp(spread) * _SCORES), axis=0)
        elif kind != "binomial":
            rates = rng.beta(means * np.exp(spread), (1 - means) * np.exp(spread))
        if kind == "zero-inflated":
            rates, means = (
                rates * (rng.random(len(both)) > expit(intercepts[2])),
                means * expit(-intercepts[2]),
            )
        y = rng.binomial(n, rates[:_COMPOUNDS])
        if 0.005 < y.sum() / n.sum() < 0.3:
            return rows.assign(n_active=y, n_tested=n), means[_COMPOUNDS:]


def one_screen(kind: str, seed: int) -> tuple[bool, float]:
    table, truth = simulate(kind, np.random.default_rng(seed))
    with warnings.catch_warnings(action="ignore", category=hp.ConvergenceWarning), hp.limit_jobs(1):
        fit = hp.sample(table, MODELS[kind], prior=_PRIOR, method="auto", seed=seed)
    band = fit.predict(_POINTS)
    return fit.converged, ((band.lower <= truth) & (truth <= band.upper)).mean()


def coverage(kind: str, n_screens: int) -> dict[str, Any]:
    """Every screen counts, converged or not."""
    converged, covered = np.transpose(list(map_tasks(partial(one_screen, kind), range(n_screens))))
    return {
        "model": kind,
        "screens": n_screens,
        "converged": int(converged.sum()),
        "coverage": covered.mean(),
        "standard error": covered.std() / np.sqrt(n_screens),
    }


if __name__ == "__main__":
    rows = [coverage(kind, 4 if quick() else 200) for kind in MODELS]
    show("Coverage of 90% bands on screens drawn from the prior (target: 0.87 to 0.93)", rows)
