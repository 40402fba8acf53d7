"""Put an optimum, draws and the training rows together as a `Fit`."""

import secrets
import warnings
from dataclasses import replace
from math import nan
from numbers import Integral

import numpy as np
import xarray as xr

from hitprior import __version__
from hitprior.hitrate.assay_slopes import assay_slope_sd
from hitprior.hitrate.diagnostics import Diagnostics
from hitprior.hitrate.domain import Domain
from hitprior.hitrate.fitted import Fit, Method
from hitprior.hitrate.training import Training
from hitprior_models import ConvergenceWarning, InputError
from hitprior_models.arrays import FloatArray
from hitprior_models.optimise import Optimum, covariance_root, maximise
from hitprior_models.regression import Regression, coefficient_names

_ORIGIN_OF_DRAWS = {
    "mle": "Laplace approximation at the MLE; not posterior draws",
    "map": "Laplace approximation at the posterior mode; not posterior draws",
    "laplace": "Laplace approximation with Pareto-smoothed importance resampling",
    "nuts": "NUTS (nutpie)",
}


def settled_seed(seed: int | None) -> int:
    """Return the seed, or a fresh one that can be recorded."""
    if seed is None:
        return secrets.randbits(32)
    if not isinstance(seed, Integral) or not 0 <= seed < 2**63:
        raise InputError(f"seed must be a whole number of 0 or more, not {seed!r}.")
    return int(seed)


def assemble(
    training: Training,
    regression: Regression,
    optimum: Optimum,
    method: Method,
    draws: FloatArray,
    diagnostics: Diagnostics,
    seed: int,
    sample_stats: xr.Dataset | None = None,
) -> Fit:
    """Return the fit, given ``draws`` as chain × draw × parameter."""
    if method != "nuts" and not diagnostics.converged:
        # These are not Markov chains. Arranged as four, they would show a perfect R-hat in ArviZ.
        draws = draws.reshape(-1, 1, regression.n_parameters)
    groups = {
        "posterior": _coefficients(regression, draws, ("chain", "draw")).assign_attrs(
            method=_ORIGIN_OF_DRAWS[method],
            inference_library="hitprior",
            inference_library_version=__version__,
        ),
        "optimum": _coefficients(regression, optimum.parameters, ()).assign(
            information=(("parameter", "other_parameter"), optimum.information)
        ),
        **({} if sample_stats is None else {"sample_stats": sample_stats}),
        **_training_groups(training, regression),
    }
    if len(errors := training.offset_error_components):
        shifts = _offset_error_draws(regression, optimum, errors, draws[..., 0].size, seed)
        groups["offset_error"] = _coefficients(regression, shifts.reshape(draws.shape), ("chain", "draw"))
    slope_sd = None
    if (outcomes := training.outcomes) is not None:
        slope_sd = assay_slope_sd(
            outcomes, np.subtract(*regression.log_shapes(optimum.parameters)) - training.offset
        )
    return Fit(
        spec=training.spec,
        method=method,
        idata=xr.DataTree.from_dict(groups),
        diagnostics=diagnostics,
        log_likelihood=optimum.log_density if method == "mle" else _maximum_likelihood(regression),
        n_compounds=regression.n_rows,
        base_rate=float(training.y.sum() / training.n.sum()),
        basis=regression.basis,
        domain=Domain.estimate(training.spec, regression.basis, training.codes),
        assay_scale=training.assay_scale,
        assay_slope_sd=slope_sd,
        fingerprint=training.fingerprint,
        from_structure=training.from_structure(),
        row_hashes=training.row_hashes(),
        seed=seed,
    )


def warned(fit: Fit) -> Fit:
    """Return the fit, after warning the caller's caller if it has not converged."""
    if not fit.converged:
        warnings.warn(f"{fit.name}: {fit.diagnostics.warnings[0]}", ConvergenceWarning, stacklevel=3)
    return fit


def _offset_error_draws(
    regression: Regression, optimum: Optimum, errors: FloatArray, n_draws: int, seed: int
) -> FloatArray:
    """Return draws of how far the offsets' error moves the parameters, by the delta method.

    Base rates are estimated given each compound's total hits, and the model from those totals, so the two
    errors are uncorrelated.
    """
    root = covariance_root(optimum.information)
    shifts = regression.gradient_change(optimum.parameters, errors) @ root @ root
    half = np.random.default_rng((seed, 1)).standard_normal((n_draws // 2, len(shifts))) @ shifts
    # Mirrored pairs, so that the errors widen every interval and move no mean.
    return np.vstack([half, -half])


def _maximum_likelihood(regression: Regression) -> float:
    try:
        optimum = maximise(replace(regression, prior=None))
    except InputError:
        # A prior can carry a model that has no MLE.
        return nan
    return optimum.log_density if optimum.converged else nan


def _coefficients(regression: Regression, parameters: FloatArray, dims: tuple[str, ...]) -> xr.Dataset:
    names = coefficient_names(regression.binomial)
    parts = np.split(parameters, len(names), axis=-1)
    coords = {dim: np.arange(size) for dim, size in zip(dims, parameters.shape, strict=False)}
    variables = {name: ((*dims, "term"), part) for name, part in zip(names, parts, strict=True)}
    return xr.Dataset(variables, {**coords, "term": regression.basis.term_names})


def _training_groups(training: Training, regression: Regression) -> dict[str, xr.Dataset]:
    # Rows are numbered, because the table's own index may hold compound ids.
    coords = {"compound": np.arange(len(training.y))}
    constant = xr.Dataset({"n_tested": ("compound", training.n.astype(np.int64))}, coords)
    if training.spec.offset:
        constant["assay_offset"] = ("compound", training.offset)
    if training.spec.predictors:
        constant["predictors"] = (("predictor", "compound"), training.codes)
        constant.coords["predictor"] = list(training.spec.predictors)
    if training.spec.prior is not None:
        constant["prior_scale"] = ("term", regression.prior_scales[: regression.basis.n_terms])
        constant.coords["term"] = regression.basis.term_names
    observed = xr.Dataset({"n_active": ("compound", training.y.astype(np.int64))}, coords)
    return {"observed_data": observed, "constant_data": constant}
