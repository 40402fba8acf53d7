"""Simulation-based calibration: how often bands cover a truth that was drawn from the prior."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import hitprior as hp
from benchmarks.harness import quick, show
from benchmarks.screens import UnlikeAssays
from hitprior.runtime.workers import map_tasks

_COMPOUNDS, _DEGREE, _PRIOR = 200, 2, hp.Prior()
_POINTS = pd.DataFrame({"x": np.linspace(-0.8, 0.8, 5)})


def simulate(rng: np.random.Generator, unlike: bool) -> tuple[pd.DataFrame | hp.Collection, np.ndarray]:
    """Return a screen and the true mean rates at the points.

    Most of the prior's screens are all hits or all misses. Choosing screens by their counts alone leaves
    a posterior calibrated, so only those with 0.5% to 30% hits are kept.
    """
    x, n = rng.uniform(-1, 1, _COMPOUNDS), rng.integers(15, 60, _COMPOUNDS)
    # The orthonormal basis, by QR and not by hitprior.
    _, triangle = np.linalg.qr(np.vander(x, _DEGREE + 1, increasing=True) / np.sqrt(_COMPOUNDS))
    scales = [_PRIOR.intercept_scale, *(_PRIOR.term_scale / np.arange(1, _DEGREE + 1) ** _PRIOR.decay)]
    while True:
        weights = np.linalg.solve(triangle, rng.normal(0, scales, (2, _DEGREE + 1)).T)
        rates = rng.beta(*np.exp(np.polynomial.polynomial.polyval(x, weights)))
        y = rng.binomial(n, rates)
        if 0.005 < y.sum() / n.sum() < 0.3:
            break
    log_shapes = np.polynomial.polynomial.polyval(_POINTS.x.to_numpy(), weights)
    if unlike:
        assays = UnlikeAssays.draw(rng, 60)
        return assays.screen(pd.DataFrame({"x": x}), rates, rng), assays.mean_rate(*log_shapes)
    return pd.DataFrame({"x": x, "n_active": y, "n_tested": n}), expit(np.subtract(*log_shapes))


def one_screen(method: Any, draws: int, unlike: bool, seed: int) -> tuple[bool, float]:
    """Return whether the fit converged, and the share of the points that its band covers."""
    table, truth = simulate(np.random.default_rng(seed), unlike)
    with warnings.catch_warnings(action="ignore", category=hp.ConvergenceWarning), hp.limit_jobs(1):
        fit = hp.sample(table, "x", _DEGREE, prior=_PRIOR, method=method, draws=draws, seed=seed)
    band = fit.predict(_POINTS)
    return fit.converged, ((band.lower <= truth) & (truth <= band.upper)).mean()


def coverage(method: str, n_screens: int, draws: int, unlike: bool = False) -> dict[str, Any]:
    """Every NUTS run counts, converged or not; the fast path counts where it accepts."""
    converged, covered = map(
        np.array, zip(*map_tasks(partial(one_screen, method, draws, unlike), range(n_screens)), strict=True)
    )
    counted = covered if method == "nuts" else covered[converged]
    error = counted.std() / np.sqrt(len(counted))
    return {
        "method": method,
        "assays": "unlike, in two sub-libraries" if unlike else "alike",
        "screens": n_screens,
        "accepted": converged.sum(),
        "coverage": counted.mean(),
        "standard error": error,
    }


if __name__ == "__main__":
    rows = [coverage(method, 5 if quick() else 1000, draws=1000) for method in ("laplace", "nuts")]
    rows.append(coverage("laplace", 5 if quick() else 1000, draws=1000, unlike=True))
    show("Coverage of 90% bands on screens drawn from the prior (target: 0.87 to 0.93)", rows)
