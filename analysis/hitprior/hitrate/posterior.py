"""The sampling path."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

import numpy as np
import xarray as xr

from hitprior.hitrate.assembly import assemble, settled_seed, warned
from hitprior.hitrate.diagnostics import Diagnostics
from hitprior.hitrate.fingerprint import FingerprintScore
from hitprior.hitrate.fitted import Fit, Method
from hitprior.hitrate.fitting import DRAWS_IN_A_CHAIN
from hitprior.hitrate.terms import Family, Names
from hitprior.hitrate.training import Data, Training
from hitprior.runtime.progress import progress
from hitprior_models import InputError, Prior
from hitprior_models.arrays import FloatArray
from hitprior_models.laplace import resampled_draws
from hitprior_models.optimise import Optimum, maximise
from hitprior_models.regression import Regression

type Sampler = Literal["nuts", "laplace", "auto"]

BAND_DEGREE = 4
_DRAW_LIMITS = (25, 100_000)


@dataclass(frozen=True, eq=False)
class Sampled:
    """Draws (chain × draw × parameter) and how they were made."""

    method: Method
    draws: FloatArray
    diagnostics: Diagnostics
    statistics: xr.Dataset | None = None


def sample(
    data: Data,
    descriptors: Names,
    degree: int = 1,
    *,
    covariates: Names = (),
    offset: bool = True,
    prior: Prior = Prior(),
    family: Family = "beta-binomial",
    fingerprint: FingerprintScore | None = None,
    method: Sampler = "nuts",
    draws: int = DRAWS_IN_A_CHAIN,
    seed: int | None = None,
) -> Fit:
    """Draw from the posterior.

    Parameters
    ----------
    data, descriptors, degree, covariates, offset, family, fingerprint
        As for `fit`.
    prior
        The prior on the basis coefficients.
    method
        ``"nuts"`` runs four chains on the PyMC model. ``"laplace"`` resamples normal draws at the mode by
        Pareto-smoothed importance weights, which is much faster and works where the posterior is near normal.
        ``"auto"`` takes that where its diagnostics pass, and NUTS otherwise.
    draws
        Draws in each of the four chains.
    seed
        The same seed gives the same draws. ``None`` takes a fresh one, kept as ``seed`` on the result.

    Returns
    -------
    Fit
        With a `ConvergenceWarning` if its diagnostics fail.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
    >>> posterior = hp.sample(library, "logp", method="auto", seed=1)
    >>> posterior.method, posterior.converged
    ('laplace', True)
    """
    if prior is None:
        raise InputError(
            "Sampling needs a prior: under a flat one the spread between compounds has no posterior."
        )
    if method not in get_args(Sampler.__value__):
        raise InputError(
            f'method must be "nuts", "laplace" or "auto", not {method!r}. hp.fit gives an MLE or a MAP.'
        )
    if not isinstance(draws, Integral) or not _DRAW_LIMITS[0] <= draws <= _DRAW_LIMITS[1]:
        raise InputError(
            f"draws must be a whole number from {_DRAW_LIMITS[0]} to {_DRAW_LIMITS[1]:,}, not {draws!r}."
        )
    training = Training.read(data, descriptors, degree, covariates, offset, prior, family, fingerprint)
    return warned(_posterior(training, training.regression(), method, int(draws), settled_seed(seed)))


def band_model(
    data: Data,
    descriptors: Names,
    *,
    covariates: Names = (),
    offset: bool = True,
    method: Sampler = "auto",
    seed: int | None = None,
) -> Fit:
    """Return the posterior to draw bands from: degree 4, or the highest that the data identify.

    Bands from the lowest-BIC degree are too narrow, as they leave out the error of that choice. A degree is
    identified if its terms are independent and there is a compound with a hit for each coefficient.
    """
    training = Training.read(data, descriptors, 0, covariates, offset, Prior())
    for degree in range(BAND_DEGREE if training.spec.descriptors else 0, 0, -1):
        try:
            candidate = training.narrowed(training.candidates, degree)
            if degree == 1 or candidate.spec.n_parameters <= np.count_nonzero(training.y):
                candidate.regression()
                training = candidate
                break
        except InputError:
            if degree == 1:
                raise
    return warned(_posterior(training, training.regression(), method, DRAWS_IN_A_CHAIN, settled_seed(seed)))


def draw(
    regression: Regression, mode: Optimum, method: Sampler, n_draws: int, seed: int, label: str
) -> Sampled:
    """Sample a regression on arrays."""
    if method != "nuts":
        with progress(f"Weighting draws: {label}", 1) as advance:
            resampled = resampled_draws(regression, mode, n_draws, np.random.default_rng(seed), advance)
        diagnostics = Diagnostics.of_resampling(mode, resampled)
        if method == "laplace" or diagnostics.converged:
            return Sampled("laplace", resampled.draws, diagnostics)
    # PyMC takes seconds to import.
    from hitprior_models.sampling import Effort, run_nuts

    effort: Effort | None = Effort()
    while effort is not None:
        with progress(f"Sampling: {label}", 1) as advance:
            chains = run_nuts(regression, mode, n_draws, seed, effort, advance)
        diagnostics = Diagnostics.of_chains(mode, chains.draws, int(chains.statistics["diverging"].sum()))
        effort = None if diagnostics.converged else effort.greater(diverged=bool(diagnostics.divergences))
    return Sampled("nuts", chains.draws, diagnostics, chains.statistics)


def _posterior(training: Training, regression: Regression, method: Sampler, n_draws: int, seed: int) -> Fit:
    mode = maximise(regression)
    result = draw(regression, mode, method, n_draws, seed, training.spec.name)
    return assemble(
        training, regression, mode, result.method, result.draws, result.diagnostics, seed, result.statistics
    )
