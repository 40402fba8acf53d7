"""Whether a fit can be trusted."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hitprior.runtime.display import Summarised, Summary
from hitprior_models.arrays import FloatArray
from hitprior_models.inference.laplace import LEAST_EFFECTIVE_DRAWS, Resampled
from hitprior_models.inference.optimise import Optimum

LARGEST_R_HAT = 1.01

_NO_ERROR = "boundary: the mean is estimated, but the spread between compounds has no standard error."
_LIMITS = {
    "binomial": "The counts vary no more than a binomial's, in part of the data or in all of it, so the fit "
    f"is at the binomial {_NO_ERROR}",
    "all or none": "Compounds are active in all of their tests or in none, so the fit is at the all or none "
    + _NO_ERROR,
    "no excess zeros": "The share of compounds that can never hit goes to 0: the plain beta fits as well.",
    "equal groups": "The spread between a group's levels goes to 0: the model without it fits as well.",
}


@dataclass(frozen=True, repr=False)
class Diagnostics(Summarised):
    """The verdict on a fit, and the numbers behind it. Those that its method lacks are ``None``.

    Attributes
    ----------
    problems
        Why the fit has not converged; empty if it has.
    iterations, remaining_gain, smallest_curvature
        BFGS iterations; what a Newton step would still add to the log-density; the least eigenvalue of
        minus the Hessian.
    largest_parameter, near_boundary, spread_limit
        The largest absolute value of a family's parameter at the optimum; whether it passes 15 or the spread
        is at a limit; and which limit: ``"binomial"``, ``"all or none"``, ``"no excess zeros"`` or ``"equal
        groups"``.
    r_hat, ess_bulk, ess_tail, divergences
        For NUTS: the worst over the coefficients, and the divergent transitions.
    pareto_k, effective_size
        For the Laplace method: of the importance weights.
    r_eff
        The effective share of the draws, which LOO uses.
    """

    problems: tuple[str, ...]
    iterations: int
    remaining_gain: float
    smallest_curvature: float
    largest_parameter: float
    near_boundary: bool
    spread_limit: str | None
    r_hat: float | None = None
    ess_bulk: float | None = None
    ess_tail: float | None = None
    divergences: int | None = None
    pareto_k: float | None = None
    effective_size: float | None = None
    r_eff: float | None = None

    @classmethod
    def of_optimum(cls, optimum: Optimum) -> "Diagnostics":
        """Judge a BFGS fit."""
        return cls(
            problems=() if optimum.problem is None else (optimum.problem,),
            iterations=optimum.iterations,
            remaining_gain=optimum.remaining_gain,
            smallest_curvature=float(np.linalg.eigvalsh(optimum.information)[0]),
            largest_parameter=optimum.largest_parameter,
            near_boundary=optimum.near_boundary,
            spread_limit=optimum.spread_limit,
        )

    @classmethod
    def of_resampling(cls, mode: Optimum, resampled: Resampled) -> "Diagnostics":
        """Judge importance-resampled Laplace draws."""
        return replace(
            cls.of_optimum(mode),
            problems=tuple(problem for problem in (mode.problem, resampled.problem) if problem),
            pareto_k=resampled.pareto_k,
            effective_size=resampled.effective_size,
            r_eff=resampled.effective_size / resampled.draws[..., 0].size,
        )

    @classmethod
    def of_chains(cls, mode: Optimum, draws: FloatArray, divergences: int) -> "Diagnostics":
        """Judge NUTS draws (chain × draw × parameter)."""
        from arviz_stats.base import array_stats

        def ess(method: str, prob: tuple[float, float] | None = None) -> FloatArray:
            return array_stats.ess(draws, chain_axis=0, draw_axis=1, method=method, prob=prob)

        # One chain is compared with itself, half against half.
        chains = (
            draws if len(draws) > 1 else draws[0, : draws.shape[1] // 2 * 2].reshape(2, -1, draws.shape[2])
        )
        r_hat = float(array_stats.rhat(chains, chain_axis=0, draw_axis=1).max())
        bulk = float(ess("bulk").min())
        problems = []
        if not r_hat <= LARGEST_R_HAT:
            problems.append(f"R-hat is {r_hat:.3f}, above {LARGEST_R_HAT}")
        if not bulk >= LEAST_EFFECTIVE_DRAWS:
            problems.append(f"the bulk effective sample size is {bulk:.0f}, under {LEAST_EFFECTIVE_DRAWS}")
        if divergences:
            problems.append(f"{divergences} transitions diverged")
        return replace(
            cls.of_optimum(mode),
            problems=tuple(problems),
            r_hat=r_hat,
            ess_bulk=bulk,
            ess_tail=float(ess("tail", (0.05, 0.95)).min()),
            divergences=divergences,
            r_eff=float(ess("mean").mean() / draws[..., 0].size),
        )

    @property
    def converged(self) -> bool:
        """Whether there is no problem."""
        return not self.problems

    @property
    def warnings(self) -> list[str]:
        """What a reader should know, in sentences."""
        sentences = [f"The fit has not converged: {'; '.join(self.problems)}."] if self.problems else []
        if self.spread_limit is not None:
            sentences.append(_LIMITS[self.spread_limit])
        elif self.near_boundary:
            sentences.append(
                "The fit is near a boundary: a parameter reaches "
                f"±{self.largest_parameter:.0f} for some compounds, "
                "usually a few in a thin corner. There may be other maxima, and standard errors are rough."
            )
        return sentences

    def _summary(self) -> Summary:
        numbers = pd.Series(vars(self)).drop("problems").dropna()
        facts = {
            name: f"{value:.4g}" if isinstance(value, float) else str(value)
            for name, value in numbers.items()
        }
        return Summary("Converged" if self.converged else "Not converged", facts, self.warnings)
