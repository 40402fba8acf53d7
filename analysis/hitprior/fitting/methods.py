"""From a regression to draws of its coefficients, by any of the methods."""

import secrets
from dataclasses import dataclass
from numbers import Integral
from typing import Literal

import numpy as np
import xarray as xr

from hitprior.model.diagnostics import Diagnostics
from hitprior.model.fitted import Method
from hitprior.runtime.progress import progress
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray
from hitprior_models.inference.laplace import normal_draws, resampled_draws
from hitprior_models.inference.optimise import MAX_ITERATIONS, Optimum, maximise
from hitprior_models.inference.regression import Regression

type Sampler = Literal["nuts", "laplace", "auto"]

CHAINS, DRAWS_IN_A_CHAIN, TARGET_ACCEPT = 4, 1000, 0.8


@dataclass(frozen=True)
class Algorithm:
    """How to fit. ``sampler`` is ``None`` for BFGS, whose draws are normal ones at the optimum."""

    sampler: Sampler | None
    seed: int
    n_draws: int = DRAWS_IN_A_CHAIN
    n_chains: int = CHAINS
    target_accept: float = TARGET_ACCEPT
    max_iterations: int = MAX_ITERATIONS

    def run(self, regression: Regression, label: str) -> "Estimate":
        """Find the optimum, and draw."""
        shape = (self.n_chains, self.n_draws)
        has_groups = bool(regression.design.groups)
        if has_groups and self.sampler == "laplace":
            raise InputError(
                "Importance sampling fails over the many levels of a group. Sample this model by NUTS."
            )
        mode = maximise(regression, max_iterations=self.max_iterations)
        rng = np.random.default_rng(self.seed)
        if self.sampler is None:
            method: Method = "mle" if regression.prior is None else "map"
            return Estimate(
                method, mode, normal_draws(regression, mode, shape, rng), Diagnostics.of_optimum(mode)
            )
        if self.sampler != "nuts" and not has_groups:
            with progress(f"Weighting draws: {label}", 1) as advance:
                resampled = resampled_draws(regression, mode, shape, rng, advance)
            diagnostics = Diagnostics.of_resampling(mode, resampled)
            if self.sampler == "laplace" or diagnostics.converged:
                return Estimate("laplace", mode, resampled.draws, diagnostics)
        # PyMC takes seconds to import.
        from hitprior_models.pymc.nuts import Effort, run_nuts

        effort: Effort | None = Effort(self.target_accept)
        while effort is not None:
            with progress(f"Sampling: {label}", 1) as advance:
                chains = run_nuts(regression, mode, shape, self.seed, effort, advance)
            diagnostics = Diagnostics.of_chains(mode, chains.draws, int(chains.statistics["diverging"].sum()))
            effort = None if diagnostics.converged else effort.greater(diverged=bool(diagnostics.divergences))
        return Estimate("nuts", mode, chains.draws, diagnostics, chains.statistics)


@dataclass(frozen=True, eq=False)
class Estimate:
    """Draws (chain × draw × coefficient), and how they were made."""

    method: Method
    optimum: Optimum
    draws: FloatArray
    diagnostics: Diagnostics
    statistics: xr.Dataset | None = None

    @property
    def flat_draws(self) -> FloatArray:
        """Draws × coefficients, one chain after another."""
        return self.draws.reshape(-1, self.draws.shape[-1])


def resolve_seed(seed: int | None) -> int:
    """Return the seed, or a fresh one that can be recorded."""
    if seed is None:
        return secrets.randbits(32)
    if not isinstance(seed, Integral) or not 0 <= seed < 2**63:
        raise InputError(f"seed must be a whole number of 0 or more, not {seed!r}.")
    return int(seed)
