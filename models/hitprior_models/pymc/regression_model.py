"""The regression as a PyMC model."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt

from hitprior_models import Prior
from hitprior_models.design.groups import Groups
from hitprior_models.design.matrices import split_coefficients
from hitprior_models.inference.dimensions import GROUP_EFFECT, GROUP_SD, prior_scale_name, term_dims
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
    scales = split_coefficients(design.bases, design.prior_scales(regression.prior))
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
    if regression.prior is not None:
        density = regression.prior_density
        inputs |= {"combinations": density.combinations, "means": density.means, "scales": density.scales}
    if design.groups:
        inputs |= {"group": np.array(len(design.groups)), "group_level": np.array(len(design.groups.owners))}
        inputs |= {"owners": design.groups.owners, "positions": design.groups.positions}
        inputs["group_scale"] = np.array(regression.prior.group_scale if regression.prior else np.inf)
    return inputs


def pymc_model(regression: Regression, observed: bool = True) -> pm.Model:
    """Return the model: each parameter's coefficients over its terms, and hits over ``compound``.

    The rows are shared variables but not ``pm.Data``, and the family's parameters are named but not
    deterministics, so that a trace holds neither.
    """
    family = regression.family
    design = regression.design
    inputs = model_inputs(regression)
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
        if regression.prior is not None and regression.prior.terms:
            _add_named_priors(model, data, [scales[dim] for dim in dims])
        offsets = [data["offsets"][parameter] for parameter in range(len(dims))]
        if design.groups:
            offsets[0] += _add_groups(model, data, design.groups, regression.prior)
        for pair in design.pairs:
            dim = dims[pair[0]]
            both = pt.stack([weights[pair[0]], weights[pair[-1]]])
            polynomials = Polynomials()(data[f"{dim}_variables"], data[f"{dim}_recipe"], both)
            for position, parameter in enumerate(pair):
                values = polynomials[position] + offsets[parameter]
                values.name = family.parameters[parameter]
                model.add_named_variable(values, dims=("compound",))
        if observed:
            parameters = [model[name] for name in family.parameters]
            distribution_of(family)(
                "n_active", *parameters, data["tests"], observed=data["hits"], dims="compound"
            )
    return model


def _add_named_priors(model: pm.Model, data: dict[str, Any], default_scales: list[Any]) -> None:
    """Exchange the independent normal priors for the one that has terms in their own units."""
    coefficients = pt.concatenate(model.free_RVs)
    named = (data["combinations"] * coefficients).sum(axis=1) - data["means"]
    default = coefficients / pt.concatenate(default_scales)
    pm.Potential("named_priors", (default**2 - (named / data["scales"]) ** 2).sum() / 2)


def _add_groups(model: pm.Model, data: dict[str, Any], groups: Groups, prior: Prior | None) -> Any:
    """Add each group's standard deviation and each level's effect, and return each row's sum of effects."""
    model.add_coords({"group": list(groups.labels), "group_level": groups.level_names})
    if prior is None:
        sd = pm.HalfFlat(GROUP_SD, dims="group")
    else:
        sd = pm.HalfNormal(GROUP_SD, pm.Data("group_scale", prior.group_scale), dims="group")
    owners = pm.Data("owners", groups.owners, dims="group_level")
    return pm.Normal(GROUP_EFFECT, 0.0, sd[owners], dims="group_level")[data["positions"]].sum(axis=0)
