"""Draws and training rows as ArviZ's InferenceData."""

import numpy as np
import xarray as xr

from hitprior import __version__
from hitprior.fitting.methods import Estimate
from hitprior.model.training import Training
from hitprior_models.arrays import FloatArray
from hitprior_models.design.matrices import split_coefficients
from hitprior_models.inference.dimensions import prior_scale_name, term_dims
from hitprior_models.inference.optimise import covariance_root
from hitprior_models.inference.regression import Regression

_ORIGIN_OF_DRAWS = {
    "mle": "Laplace approximation at the MLE; not posterior draws",
    "map": "Laplace approximation at the posterior mode; not posterior draws",
    "laplace": "Laplace approximation with Pareto-smoothed importance resampling",
    "nuts": "NUTS (nutpie)",
}


def inference_data(training: Training, regression: Regression, estimate: Estimate, seed: int) -> xr.DataTree:
    """Return the groups of a fit's ``idata``."""
    draws, optimum = estimate.draws, estimate.optimum
    if estimate.method != "nuts" and not estimate.diagnostics.converged:
        # These are not Markov chains. Arranged as four, they would show a perfect R-hat in ArviZ.
        draws = draws.reshape(-1, 1, regression.n_parameters)
    groups = {
        "posterior": _coefficients(regression, draws, ("chain", "draw")).assign_attrs(
            method=_ORIGIN_OF_DRAWS[estimate.method],
            inference_library="hitprior",
            inference_library_version=__version__,
        ),
        "optimum": _coefficients(regression, optimum.coefficients, ()).assign(
            information=(("parameter", "other_parameter"), optimum.information)
        ),
        **({} if estimate.statistics is None else {"sample_stats": estimate.statistics}),
        **_training_groups(training, regression),
    }
    if len(errors := training.offset_error_components):
        # By the delta method. Base rates are estimated given each compound's total hits, and the model from
        # those totals, so the two errors are uncorrelated.
        root = covariance_root(optimum.information)
        shifts = (
            regression.gradient_change(optimum.coefficients, training.spec.offset_weights, errors)
            @ root
            @ root
        )
        half = (
            np.random.default_rng((seed, 1)).standard_normal((len(estimate.flat_draws) // 2, len(shifts)))
            @ shifts
        )
        # Mirrored pairs, so that the errors widen every interval and move no mean.
        mirrored = np.vstack([half, -half]).reshape(draws.shape)
        groups["offset_error"] = _coefficients(regression, mirrored, ("chain", "draw"))
    return xr.DataTree.from_dict(groups)


def _coefficients(regression: Regression, values: FloatArray, dims: tuple[str, ...]) -> xr.Dataset:
    family, bases = regression.family, regression.design.bases
    dataset = xr.Dataset(coords={dim: np.arange(size) for dim, size in zip(dims, values.shape, strict=False)})
    for name, dim, basis, part in zip(
        family.coefficient_names,
        term_dims(family, bases),
        bases,
        split_coefficients(bases, values),
        strict=True,
    ):
        dataset[name] = xr.DataArray(part, {dim: basis.term_names}, (*dims, dim))
    return dataset


def _training_groups(training: Training, regression: Regression) -> dict[str, xr.Dataset]:
    # Rows are numbered, because the table's own index may hold compound ids.
    spec, coords = training.spec, {"compound": np.arange(len(training.y))}
    constant = xr.Dataset({"n_tested": ("compound", training.n.astype(np.int64))}, coords)
    if spec.offset:
        constant["assay_offset"] = ("compound", training.encoded.assay_offset)
    if spec.predictors:
        constant["predictors"] = (("predictor", "compound"), training.encoded.matrix(spec.predictors))
        constant.coords["predictor"] = list(spec.predictors)
    if spec.prior is not None:
        for scales in _coefficients(regression, regression.prior_scales, ()).values():
            constant[prior_scale_name(str(scales.dims[0]))] = scales
    observed = xr.Dataset({"n_active": ("compound", training.y.astype(np.int64))}, coords)
    return {"observed_data": observed, "constant_data": constant}
