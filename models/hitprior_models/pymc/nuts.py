"""NUTS on the PyMC model, in coordinates whitened by the Laplace approximation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from threading import Lock
from typing import Any

import numpy as np
import nutpie
import pytensor
import pytensor.tensor as pt
import xarray as xr
from nutpie.compiled_pyfunc import from_pyfunc
from pymc.pytensorf import compile as compile_graph
from pymc.pytensorf import rewrite_pregrad
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import graph_inputs
from pytensor.tensor.sharedvar import SharedVariable

from hitprior_models.arrays import FloatArray
from hitprior_models.inference.laplace import posterior_root
from hitprior_models.inference.marginal import Marginal
from hitprior_models.inference.optimise import Optimum
from hitprior_models.inference.regression import Regression
from hitprior_models.pymc.regression_model import model_inputs, pymc_model
from hitprior_models.threads import available_jobs, serial_blas

# Whitening has done most of the work of a warm-up.
TUNING_DRAWS = 200
_HIGHER_ACCEPTANCE = (0.95, 0.99)
_LONGER_RUN = 3
_ROWS_IN_A_PIECE = 17_000
# nutpie's names, and ArviZ's.
_STATISTICS = {name: name for name in ("diverging", "energy", "n_steps", "step_size")} | {
    "logp": "lp",
    "depth": "tree_depth",
    "mean_tree_accept": "acceptance_rate",
}
# PyTensor changes its global settings while it compiles.
_compiling = Lock()
_compiled: dict[object, tuple[Any, list[str]]] = {}


@dataclass(frozen=True)
class Effort:
    """The acceptance rate that sets the step size, and how many transitions make one kept draw."""

    acceptance: float
    thinning: int = 1

    def greater(self, diverged: bool) -> "Effort | None":
        """Return what to try after a failed run: smaller steps, longer chains, or nothing."""
        if diverged:
            acceptance = next((higher for higher in _HIGHER_ACCEPTANCE if higher > self.acceptance), None)
            return None if acceptance is None else replace(self, acceptance=acceptance)
        return replace(self, thinning=_LONGER_RUN) if self.thinning == 1 else None


@dataclass(frozen=True, eq=False)
class Chains:
    """Draws (chain × draw × parameter) and the sampler's statistics for each."""

    draws: FloatArray
    statistics: xr.Dataset


def run_nuts(
    regression: Regression,
    mode: Optimum,
    shape: tuple[int, int],
    seed: int,
    effort: Effort,
    advance: Callable[[float], None],
) -> Chains:
    """Run chains × draws from near the mode. ``advance`` is told each share of the work as it is done."""
    density = pymc_density(regression)
    n_chains, n_draws = shape
    size = len(mode.coefficients)
    n_whitened = regression.n_parameters
    centre = mode.coefficients[:n_whitened]
    root = posterior_root(regression, mode.information)
    levels = Marginal(regression).effects_near(centre) if regression.design.groups else None

    def coefficients_at(position: FloatArray) -> FloatArray:
        head = centre + root @ position[:n_whitened]
        return head if levels is None else np.concatenate([head, levels.effects(head, position[n_whitened:])])

    def whitened_density(position: FloatArray) -> tuple[float, FloatArray]:
        coefficients = coefficients_at(position)
        value, gradient = density(coefficients)
        if levels is None:
            return value, gradient @ root
        log_jacobian, d_head, d_scores = levels.pull_back(
            coefficients[:n_whitened], position[n_whitened:], gradient[n_whitened:]
        )
        return value + log_jacobian, np.concatenate([(gradient[:n_whitened] + d_head) @ root, d_scores])

    model = from_pyfunc(
        size,
        make_logp_fn=lambda: whitened_density,
        make_expand_fn=lambda *_: lambda position: {"parameters": coefficients_at(position)},
        expanded_dtypes=[np.dtype("float64")],
        expanded_shapes=[(size,)],
        expanded_names=["parameters"],
        make_initial_point_fn=lambda chain_seed: np.random.default_rng(chain_seed).uniform(-1, 1, size),
    )
    trace = _sample(model, n_chains, n_draws * effort.thinning, seed, effort.acceptance, advance)
    statistics = trace["sample_stats"].to_dataset()[list(_STATISTICS)].rename(_STATISTICS).drop_attrs()
    # A divergence counts even if its draw is thinned away.
    diverging = statistics["diverging"].to_numpy().reshape(n_chains, n_draws, effort.thinning).any(axis=2)
    statistics = statistics.thin(draw=effort.thinning).assign_coords(draw=np.arange(n_draws))
    draws = trace["posterior"]["parameters"].to_numpy()[:, :: effort.thinning]
    return Chains(draws, statistics.assign(diverging=(("chain", "draw"), diverging)))


def pymc_density(regression: Regression) -> Callable[[FloatArray], tuple[float, FloatArray]]:
    """Return the PyMC model's log-density, up to a constant, with its gradient.

    It is summed over pieces of the rows, so that the graph's intermediate vectors stay in cache.
    """
    design = regression.design
    has_named_priors = bool(regression.prior and regression.prior.terms)
    structure = (regression.family, design.pairs, bool(design.groups), has_named_priors)
    with _compiling:
        if structure not in _compiled:
            _compiled[structure] = _compile_density(regression)
        compiled, input_names = _compiled[structure]
    starts = range(0, regression.n_rows, _ROWS_IN_A_PIECE)
    pieces = []
    for start in starts:
        inputs = model_inputs(regression.take(slice(start, start + _ROWS_IN_A_PIECE)))
        # Every piece has an equal share of the prior.
        inputs["prior_share"] = np.array(1 / len(starts))
        pieces.append([inputs[name] for name in input_names])

    def density(parameters: FloatArray) -> tuple[float, FloatArray]:
        total, gradient = 0.0, np.zeros(len(parameters))
        for piece in pieces:
            value, own = compiled(parameters, *piece)
            total += float(value)
            gradient += own
        return total, gradient

    return density


def _sample(
    model: Any, n_chains: int, n_draws: int, seed: int, acceptance: float, advance: Callable[[float], None]
) -> xr.DataTree:
    done = 0.0

    def report(chains: list[Any]) -> None:
        nonlocal done
        before = done
        done = sum(chain.finished_draws / chain.total_draws for chain in chains) / n_chains
        advance(done - before)

    # A blocking call would swallow Ctrl-C and return the draws made so far.
    with serial_blas():
        sampler = nutpie.sample(
            model,
            draws=n_draws,
            tune=TUNING_DRAWS,
            chains=n_chains,
            cores=min(n_chains, available_jobs()),
            seed=seed,
            target_accept=acceptance,
            save_warmup=False,
            progress_bar=False,
            progress_callback=report,
            blocking=False,
        )
        try:
            return sampler.wait()
        except BaseException:
            sampler.cancel()
            raise


def _compile_density(example: Regression) -> tuple[Any, list[str]]:
    """Compile PyMC's log-density and gradient once, with the data as arguments of any size.

    ``nutpie.compile_pymc_model`` fixes the number of coefficients, so it would compile for every degree.
    """
    model = pymc_model(example.take(slice(2)))
    parameters = pt.dvector("parameters")
    prior_share = pytensor.shared(1.0, name="prior_share")
    log_density = model.observedlogp + prior_share * model.logp([*model.free_RVs, *model.potentials])
    sizes = [model.dim_lengths[model.named_vars_to_dims[variable.name][0]] for variable in model.free_RVs]
    parts = [parameters[start:stop] for start, stop in pairwise([0, *accumulate(sizes)])]
    log_density = graph_replace(log_density, dict(zip(model.value_vars, parts, strict=True)))
    shared = [variable for variable in graph_inputs([log_density]) if isinstance(variable, SharedVariable)]
    arguments = [variable.type(name=variable.name) for variable in shared]
    replacements = dict(zip(shared, arguments, strict=True))
    log_density = rewrite_pregrad(graph_replace(log_density, replacements))
    outputs = [log_density, pytensor.grad(log_density, parameters)]
    function = compile_graph(
        [parameters, *arguments], outputs, mode="NUMBA", on_unused_input="ignore"
    ).vm.jit_fn
    # Chains are threads, so this must release the GIL. Numba reads the option at the first call.
    function.targetoptions["nogil"] = True
    return function, [argument.name for argument in arguments]
