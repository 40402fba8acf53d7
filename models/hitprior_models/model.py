"""The regression as a PyMC model."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt

from hitprior_models.distribution import LogBetaBinomial
from hitprior_models.ops import Polynomials
from hitprior_models.regression import BINOMIAL_LOG_SHAPE, Regression, coefficient_names


def model_inputs(regression: Regression) -> dict[str, Any]:
    """Return, by name, all that differs between two models of one family."""
    n_terms = regression.basis.n_terms
    return {
        "variables": regression.variables,
        "recipe": regression.basis.recipe,
        "transform": np.ascontiguousarray(regression.basis.transform),
        "hits": regression.y.astype(np.int64),
        "tests": regression.n.astype(np.int64),
        "offsets": regression.offsets,
        "prior_scale": regression.prior_scales[:n_terms],
        "term": np.array(n_terms),
        "compound": np.array(regression.n_rows),
    }


def pymc_model(regression: Regression, observed: bool = True) -> pm.Model:
    """Return the model: coefficients over ``term``, and hits over ``compound``.

    The rows are shared variables but not ``pm.Data``, and ``log_a`` and ``log_b`` are named but not
    deterministics, so that a trace holds neither.
    """
    inputs = model_inputs(regression)
    data = {name: pytensor.shared(value, name=name) for name, value in inputs.items()}
    with pm.Model(model=None, coords={"term": regression.basis.term_names}) as model:
        model.add_coord("compound", length=regression.n_rows)
        # PyMC's predictive sampling looks for a prior's inputs in the trace, so this one is pm.Data.
        scale = (
            None if regression.prior is None else pm.Data("prior_scale", inputs["prior_scale"], dims="term")
        )
        coefficients = [
            pm.Flat(name, dims="term") if scale is None else pm.Normal(name, 0.0, scale, dims="term")
            for name in coefficient_names(regression.binomial)
        ]
        weights = [(data["transform"] * coefficient).sum(axis=1) for coefficient in coefficients]
        if regression.binomial:
            weights.append(pt.zeros_like(weights[0]))
        log_a, log_b = Polynomials()(data["variables"], data["recipe"], pt.stack(weights))
        log_a, log_b = log_a + data["offsets"][0], log_b + data["offsets"][1]
        if regression.binomial:
            log_a, log_b = log_a + BINOMIAL_LOG_SHAPE, log_b + BINOMIAL_LOG_SHAPE
        for name, log_shape in (("log_a", log_a), ("log_b", log_b)):
            log_shape.name = name
            model.add_named_variable(log_shape, dims=("compound",))
        if observed:
            LogBetaBinomial("n_active", log_a, log_b, data["tests"], observed=data["hits"], dims="compound")
    return model
