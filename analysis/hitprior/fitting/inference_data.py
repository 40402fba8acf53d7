"""Draws and training rows as ArviZ's InferenceData."""

from dataclasses import replace

import numpy as np
import xarray as xr

from hitprior import __version__
from hitprior.fitting.methods import Estimate
from hitprior.model.training import Training
from hitprior_models.arrays import FloatArray
from hitprior_models.design.matrices import split_coefficients
from hitprior_models.inference.dimensions import GROUP_EFFECT, GROUP_SD, prior_scale_name, term_dims
from hitprior_models.inference.optimise import Optimum, optimum_shift
from hitprior_models.inference.regression import Regression

_ORIGIN_OF_DRAWS = {
    "mle": "Laplace approximation at the MLE; not posterior draws",
    "map": "Laplace approximation at the posterior mode; not posterior draws",
    "laplace": "Laplace approximation with Pareto-smoothed importance resampling",
    "nuts": "NUTS (nutpie)",
}


def inference_data(
    training: Training, regression: Regression, estimate: Estimate, seed: int, with_rows: bool
) -> xr.DataTree:
    """Return the groups of a fit's ``idata``."""
    draws, optimum = estimate.draws, estimate.optimum
    if estimate.method != "nuts" and not estimate.diagnostics.converged:
        # These are not Markov chains. Arranged as four, they would show a perfect R-hat in ArviZ.
        draws = estimate.flat_draws[:, None]
    groups = {
        "posterior": coefficient_dataset(regression, draws, ("chain", "draw")).assign_attrs(
            method=_ORIGIN_OF_DRAWS[estimate.method],
            inference_library="hitprior",
            inference_library_version=__version__,
        ),
        "optimum": optimum_dataset(regression, optimum),
        **({} if estimate.statistics is None else {"sample_stats": estimate.statistics}),
        **(_training_groups(training, regression) if with_rows else {}),
    }
    if len(errors := training.offset_error_components):
        # By the delta method. Base rates are estimated given each compound's total hits, and the model from
        # those totals, so the two errors are uncorrelated.
        weights = training.spec.offset_weights
        n_draws = len(estimate.flat_draws)
        shifts = np.array([optimum_shift(regression, optimum, np.outer(weights, error)) for error in errors])
        # An sd near 0 has a log that any change moves far.
        shifts[:, len(regression.design.degrees) : regression.n_parameters] = 0
        half = np.random.default_rng((seed, 1)).standard_normal(((n_draws + 1) // 2, len(shifts))) @ shifts
        # Mirrored pairs, so that the errors widen every interval and move no mean.
        mirrored = np.vstack([half, -half])[:n_draws].reshape(draws.shape)
        groups["offset_error"] = coefficient_dataset(regression, mirrored, ("chain", "draw"))
    return xr.DataTree.from_dict(groups)


def coefficient_dataset(regression: Regression, values: FloatArray, dims: tuple[str, ...]) -> xr.Dataset:
    """Return coefficients under the names of the PyMC model's variables. ``dims`` names the leading axes."""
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
    if groups := regression.design.groups:
        log_sd, effects = np.split(values[..., len(regression.design.degrees) :], [len(groups)], axis=-1)
        dataset[GROUP_SD] = xr.DataArray(np.exp(log_sd), {"group": list(groups.labels)}, (*dims, "group"))
        dataset[GROUP_EFFECT] = xr.DataArray(
            effects, {"group_level": groups.level_names}, (*dims, "group_level")
        )
    return dataset


def optimum_dataset(regression: Regression, optimum: Optimum) -> xr.Dataset:
    """Return the coefficients at the optimum, with the information there."""
    information = (("parameter", "other_parameter"), optimum.information)
    return coefficient_dataset(regression, optimum.coefficients, ()).assign(information=information)


def _training_groups(training: Training, regression: Regression) -> dict[str, xr.Dataset]:
    # Rows are numbered, because the table's own index may hold compound ids.
    spec = training.spec
    coords = {"compound": np.arange(len(training.y))}
    constant = xr.Dataset({"n_tested": ("compound", training.n.astype(np.int64))}, coords)
    if spec.offset:
        constant["assay_offset"] = ("compound", training.encoded.assay_offset)
    if spec.predictors:
        constant["predictors"] = (("predictor", "compound"), training.encoded.matrix(spec.predictors))
        constant.coords["predictor"] = list(spec.predictors)
    if spec.prior is not None:
        fixed = replace(regression, design=replace(regression.design, groups=None))
        for scales in coefficient_dataset(fixed, fixed.design.prior_scales(spec.prior), ()).values():
            constant[prior_scale_name(str(scales.dims[0]))] = scales
    observed = xr.Dataset({"n_active": ("compound", training.y.astype(np.int64))}, coords)
    return {"observed_data": observed, "constant_data": constant}
