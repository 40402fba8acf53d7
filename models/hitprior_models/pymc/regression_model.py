"""The regression as a PyMC model."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt

from hitprior_models.design.matrices import split_coefficients
from hitprior_models.inference.dimensions import prior_scale_name, term_dims
from hitprior_models.inference.regression import Regression
from hitprior_models.pymc.distribution import distribution_of
from hitprior_models.pymc.ops import Polynomials


def model_inputs(regression: Regression) -> dict[str, Any]:
    """Return, by name, all that differs between two models of one family whose bases pair up alike."""
    design = regression.design
    inputs = {
        "hits": regression.y.astype(np.int64),
        "tests": regression.n.astype(np.int64),
        "offsets": design.offsets,
        "compound": np.array(regression.n_rows),
    }
    scales = split_coefficients(design.bases, regression.prior_scales)
    for dim, basis, variables, scale in zip(
        term_dims(regression.family, design.bases), design.bases, design.variables, scales, strict=True
    ):
        inputs |= {
            dim: np.array(basis.n_terms),
            f"{dim}_variables": variables,
            f"{dim}_recipe": basis.recipe,
            f"{dim}_transform": np.ascontiguousarray(basis.transform),
            prior_scale_name(dim): scale,
        }
    return inputs


def pymc_model(regression: Regression, observed: bool = True) -> pm.Model:
    """Return the model: each parameter's coefficients over its terms, and hits over ``compound``.

    The rows are shared variables but not ``pm.Data``, and the family's parameters are named but not
    deterministics, so that a trace holds neither.
    """
    family, design, inputs = regression.family, regression.design, model_inputs(regression)
    data = {name: pytensor.shared(value, name=name) for name, value in inputs.items()}
    dims = term_dims(family, design.bases)
    coords = {dim: basis.term_names for dim, basis in zip(dims, design.bases, strict=True)}
    with pm.Model(model=None, coords=coords) as model:
        model.add_coord("compound", length=regression.n_rows)
        if regression.prior is not None:
            # PyMC's predictive sampling looks for a prior's inputs in the trace, so these are pm.Data.
            scales = {
                dim: pm.Data(prior_scale_name(dim), inputs[prior_scale_name(dim)], dims=dim) for dim in coords
            }
        weights = []
        for name, dim in zip(family.coefficient_names, dims, strict=True):
            coefficients = (
                pm.Flat(name, dims=dim)
                if regression.prior is None
                else pm.Normal(name, 0.0, scales[dim], dims=dim)
            )
            weights.append((data[f"{dim}_transform"] * coefficients).sum(axis=1))
        for pair in design.pairs:
            dim, both = dims[pair[0]], pt.stack([weights[pair[0]], weights[pair[-1]]])
            polynomials = Polynomials()(data[f"{dim}_variables"], data[f"{dim}_recipe"], both)
            for position, parameter in enumerate(pair):
                values = polynomials[position] + data["offsets"][parameter]
                values.name = family.parameters[parameter]
                model.add_named_variable(values, dims=("compound",))
        if observed:
            parameters = [model[name] for name in family.parameters]
            distribution_of(family)(
                "n_active", *parameters, data["tests"], observed=data["hits"], dims="compound"
            )
    return model
