"""The functions that make a `Fit`, and the PyMC model that shares their density."""

from numbers import Integral
from typing import Any, get_args

from hitprior.fitting.methods import CHAINS, DRAWS_IN_A_CHAIN, TARGET_ACCEPT, Algorithm, Sampler, resolve_seed
from hitprior.fitting.ranker import Ranker
from hitprior.fitting.result import Fit
from hitprior.fitting.storage import read_model
from hitprior.model.fingerprint_score import FingerprintScore
from hitprior.model.specification import DEFAULT_PRIOR, Model, Names, as_model
from hitprior.model.terms.structure_score import StructureScore
from hitprior.model.training import Training
from hitprior.runtime.outputs import PathLike
from hitprior.screens.compounds import Data
from hitprior_models import InputError, Prior
from hitprior_models.inference.optimise import MAX_ITERATIONS
from hitprior_models.inference.predictive import require_fraction

_MOST_CHAINS = 64
_DRAW_LIMITS = (25, 100_000)


def fit(
    data: Data,
    descriptors: Names | Model,
    degree: int = 1,
    *,
    covariates: Names = (),
    offset: bool = True,
    prior: Prior | None = None,
    family: str = "beta-binomial",
    fingerprint: FingerprintScore | None = None,
    max_iterations: int = MAX_ITERATIONS,
    seed: int | None = 0,
) -> Fit:
    """Fit a model by BFGS.

    Parameters
    ----------
    data
        A Collection, or a DataFrame with ``n_active``, ``n_tested`` and the predictors, used as it is.
    descriptors
        A `Model`. Or numeric columns, which with the next arguments are short for `Model.polynomial`.
    degree
        The polynomials' degree, from 0 to 10.
    covariates
        Columns that enter linearly: numbers, categories, or ``"fingerprint"`` for a cross-fitted score of
        Morgan fingerprints.
    offset
        Allow for the assays in which each compound was tested, where the table has the column
        ``assay_offset``.
    prior
        With a `Prior`, here or in the Model, the fit is the posterior mode. Without, it is the MLE.
    family
        ``"logit-normal"`` has a heavier tail, and ``"binomial"`` no spread between compounds.
    fingerprint
        Another fit's ``fingerprint``, to use in place of training one.
    max_iterations
        The most BFGS iterations.
    seed
        For the normal draws at the optimum, from which intervals on effects come.

    Returns
    -------
    Fit
        With a `ConvergenceWarning` if the gradient or the Hessian says that it is not a maximum.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
    >>> hp.fit(library, "logp").bic < hp.fit(library, [], degree=0).bic
    True
    """
    model = _model(descriptors, degree, covariates, offset, prior, family)
    algorithm = Algorithm(None, resolve_seed(seed), max_iterations=max_iterations)
    return Fit.from_training(_training(data, model, fingerprint), algorithm)


def sample(
    data: Data,
    descriptors: Names | Model,
    degree: int = 1,
    *,
    covariates: Names = (),
    offset: bool = True,
    prior: Prior = DEFAULT_PRIOR,
    family: str = "beta-binomial",
    fingerprint: FingerprintScore | None = None,
    method: Sampler = "nuts",
    draws: int = DRAWS_IN_A_CHAIN,
    chains: int = CHAINS,
    target_accept: float = TARGET_ACCEPT,
    seed: int | None = None,
) -> Fit:
    """Draw from the posterior.

    Parameters
    ----------
    data, descriptors, degree, covariates, offset, family, fingerprint
        As for `fit`.
    prior
        The prior on the basis coefficients, if the Model has none of its own.
    method
        ``"nuts"`` runs on the PyMC model. ``"laplace"`` resamples normal draws at the mode by
        Pareto-smoothed importance weights, which is much faster and works where the posterior is near normal.
        ``"auto"`` takes that where its diagnostics pass, and NUTS otherwise and for a model with groups.
    draws, chains
        The draws in each chain, and the number of chains.
    target_accept
        The acceptance rate that sets the step size of NUTS. It is raised if a transition diverges.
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
    if not isinstance(chains, Integral) or not 1 <= chains <= _MOST_CHAINS:
        raise InputError(f"chains must be a whole number from 1 to {_MOST_CHAINS}, not {chains!r}.")
    require_fraction("target_accept", target_accept)
    if not isinstance(draws, Integral) or not _DRAW_LIMITS[0] <= draws <= _DRAW_LIMITS[1]:
        raise InputError(
            f"draws must be a whole number from {_DRAW_LIMITS[0]} to {_DRAW_LIMITS[1]:,}, not {draws!r}."
        )
    model = _model(descriptors, degree, covariates, offset, prior, family)
    algorithm = Algorithm(method, resolve_seed(seed), int(draws), int(chains), target_accept)
    return Fit.from_training(_training(data, model, fingerprint), algorithm)


def build_model(
    data: Data,
    descriptors: Names | Model,
    degree: int = 1,
    *,
    covariates: Names = (),
    offset: bool = True,
    prior: Prior | None = DEFAULT_PRIOR,
    family: str = "beta-binomial",
    observed: bool = True,
) -> Any:
    """Return the model as a ``pm.Model``.

    It has each parameter's coefficients over the dimension ``term``, and the observed ``n_active`` over
    ``compound``. ``model[name]`` is each compound's value of the family's parameter of that name.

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
    from hitprior_models.pymc.regression_model import pymc_model

    model = _model(descriptors, degree, covariates, offset, prior, family)
    return pymc_model(Training.read(data, model).regression(), observed)


def load(path: PathLike) -> Fit | Ranker:
    """Read a fit or a ranker that ``save`` wrote. Nothing in the file is executed.

    Parameters
    ----------
    path
        The netCDF file, or a report's folder for its ranker. It is read whole and closed.

    Examples
    --------
    >>> import hitprior as hp
    >>> hp.fit(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)), "logp").save("model.nc")
    >>> hp.load("model.nc").name
    'logp, degree 1'
    """
    fields = read_model(path)
    return Ranker(**fields) if fields["method"] == "ranker" else Fit(**fields)


def _model(
    given: Names | Model, degree: int, covariates: Names, offset: bool, prior: Prior | None, family: str
) -> Model:
    shorthand = {"degree": (degree, 1), "covariates": (covariates, ()), "family": (family, "beta-binomial")}
    return as_model(given, prior, offset, **shorthand)


def _training(data: Data, model: Model, score: FingerprintScore | None) -> Training:
    if score is not None and StructureScore() not in model.distinct_terms:
        raise InputError('A fingerprint score is used only with covariates=["fingerprint"].')
    return Training.read(data, model, [] if score is None else [StructureScore(score)])
