"""The BFGS path, and the PyMC model that it shares a density with."""

from typing import Any

import numpy as np

from hitprior.hitrate.assembly import assemble, settled_seed, warned
from hitprior.hitrate.diagnostics import Diagnostics
from hitprior.hitrate.fingerprint import FingerprintScore
from hitprior.hitrate.fitted import Fit, Method
from hitprior.hitrate.terms import Family, Names
from hitprior.hitrate.training import Data, Training
from hitprior_models import Prior
from hitprior_models.laplace import normal_draws
from hitprior_models.optimise import MAX_ITERATIONS, maximise

DRAWS_IN_A_CHAIN = 1000


def fit(
    data: Data,
    descriptors: Names,
    degree: int = 1,
    *,
    covariates: Names = (),
    offset: bool = True,
    prior: Prior | None = None,
    family: Family = "beta-binomial",
    fingerprint: FingerprintScore | None = None,
    max_iterations: int = MAX_ITERATIONS,
    seed: int | None = 0,
) -> Fit:
    """Fit the model by BFGS from the starting values of Hansson et al.

    Parameters
    ----------
    data
        A Collection, or a DataFrame with ``n_active``, ``n_tested`` and the predictors, used as it is.
    descriptors
        Numeric columns. ``log a`` and ``log b`` are full polynomials in them, cross terms included.
    degree
        The polynomials' degree, from 0 to 10.
    covariates
        Columns that enter linearly: numbers, categories, or ``"fingerprint"`` for a cross-fitted score of
        Morgan fingerprints.
    offset
        Add the column ``assay_offset``, where there is one, to ``log a``.
    prior
        ``None`` gives the maximum-likelihood fit, and a `Prior` the posterior mode.
    family
        ``"binomial"`` leaves out the spread between compounds.
    fingerprint
        Another fit's ``fingerprint``, to use in place of training one.
    max_iterations
        The most BFGS iterations.
    seed
        For the normal draws at the optimum, from which intervals on effects come.

    Returns
    -------
    Fit
        With a `ConvergenceWarning` if the gradient or the Hessian says that it is no maximum.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
    >>> hp.fit(library, "logp").bic < hp.fit(library, [], degree=0).bic
    True
    """
    seed = settled_seed(seed)
    training = Training.read(data, descriptors, degree, covariates, offset, prior, family, fingerprint)
    regression = training.regression()
    optimum = maximise(regression, max_iterations=max_iterations)
    draws = normal_draws(optimum, DRAWS_IN_A_CHAIN, np.random.default_rng(seed))
    method: Method = "mle" if prior is None else "map"
    return warned(
        assemble(training, regression, optimum, method, draws, Diagnostics.of_optimum(optimum), seed)
    )


def build_model(
    data: Data,
    descriptors: Names,
    degree: int = 1,
    *,
    covariates: Names = (),
    offset: bool = True,
    prior: Prior | None = Prior(),
    family: Family = "beta-binomial",
    observed: bool = True,
) -> Any:
    """Return the model as a ``pm.Model``.

    It has ``coef_a`` and ``coef_b`` over the dimension ``term``, and the observed ``n_active`` over
    ``compound``. ``model["log_a"]`` and ``model["log_b"]`` are each compound's log shapes.

    Parameters
    ----------
    data, descriptors, degree, covariates, offset, family
        As for `fit`.
    prior
        ``None`` is flat.
    observed
        ``False`` leaves out ``n_active``, so that you can add terms and then a `LogBetaBinomial` of your own.

    Examples
    --------
    >>> import hitprior as hp
    >>> model = hp.build_model(hp.prepare(hp.datasets.simulate(500, 20, seed=1)), "logp", degree=2)
    >>> model.free_RVs, model.coords["term"]
    ([coef_a, coef_b], ('intercept', 'logp', 'logp^2'))
    """
    # PyMC takes seconds to import, and the BFGS path does without it.
    from hitprior_models.model import pymc_model

    return pymc_model(
        Training.read(data, descriptors, degree, covariates, offset, prior, family).regression(), observed
    )
