"""Choose the descriptors: Table 1 of Hansson et al."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf, nan

import numpy as np
import pandas as pd

from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior.evaluation.model_scores import CriterionName, Score, Scorer, warn_of_failures
from hitprior.model.specification import Model, Names
from hitprior.runtime.advice import advice
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.progress import progress
from hitprior.runtime.text import quoted
from hitprior.screens.collection import Collection
from hitprior.screens.compounds import Data
from hitprior_models import InputError
from hitprior_models.inference.optimise import MAX_ITERATIONS

_STEP_COLUMNS = ["descriptor", "score", "gain", "runner_up", "margin", "tie", "method"]
_NOT_DESCRIPTORS = ["n_active", "n_tested", "assay_offset"]


@dataclass(frozen=True, eq=False, repr=False)
class Stepwise(Summarised):
    """The result of `stepwise`. Scores are deviances, so lower is better: BIC, or -2 × LOO's elpd.

    Attributes
    ----------
    order
        The descriptors kept, in the order in which they entered.
    table
        Descriptors × cycles: the score had that descriptor been added in that cycle.
    steps
        A row for each descriptor kept: its ``score``, its ``gain`` over the model before it, the
        ``runner_up`` and the ``margin`` over it, ``tie`` if either is too small to choose by, and ``method``.
    baseline
        The score with no descriptor.
    warnings
        Candidates that could not be fitted or did not converge.
    """

    order: list[str]
    table: pd.DataFrame
    steps: pd.DataFrame
    baseline: float
    criterion: str
    warnings: list[str]

    def _summary(self) -> Summary:
        facts = {
            "order": ", ".join(self.order) or "no descriptor helps",
            "with no descriptor": f"{self.baseline:,.1f}",
        }
        if self.steps["tie"].any():
            facts["ties"] = ", ".join(self.steps.loc[self.steps["tie"], "descriptor"])
        scale = "BIC" if self.criterion == "bic" else "-2 × LOO elpd"
        return Summary(
            f"Stepwise selection by {scale} (lower is better)", facts, self.warnings, self.table.round(1)
        )


def stepwise(
    data: Data,
    descriptors: Names = DESCRIPTORS,
    *,
    criterion: CriterionName = "bic",
    covariates: Names = (),
    family: str = "beta-binomial",
    offset: bool = True,
    seed: int = 0,
    max_iterations: int = MAX_ITERATIONS,
) -> Stepwise:
    """Add linear descriptors one at a time, the best first, until the criterion stops falling.

    Parameters
    ----------
    data, covariates, family, offset, max_iterations
        As for `fit`.
    descriptors
        The candidates.
    criterion
        ``"bic"`` of the MLE, where a difference under 10 is a tie; or ``"loo"`` of the posterior (by Laplace
        where that passes, else NUTS), where one under two standard errors is.
    seed
        For the posterior draws.

    Returns
    -------
    Stepwise
        ``order``, ``table`` (the paper's Table 1) and ``steps``. An unconverged fit is never chosen.

    Examples
    --------
    >>> import hitprior as hp
    >>> hp.stepwise(hp.prepare(hp.datasets.simulate(2000, 20, seed=1))).order[0]
    'logp'
    """
    model = Model.polynomial(descriptors, 0, covariates=covariates, family=family, offset=offset)
    scorer = Scorer.of(data, model, criterion, seed, max_iterations)
    candidates = model.descriptors
    with progress("Stepwise selection", 1 + len(candidates) * (len(candidates) + 1) / 2) as advance:

        def score(chosen: tuple[str, ...]) -> Score:
            advance(1)
            return scorer(chosen, 1)

        result = select_forward(candidates, score, criterion)
    warn_of_failures(result.warnings)
    return result


def select_forward(
    candidates: Sequence[str], score: Callable[[tuple[str, ...]], Score], criterion: str
) -> Stepwise:
    """Run the stepwise search with any way of scoring a set of descriptors."""
    order: list[str] = []
    cycles, steps = {}, []
    baseline = current = score(())
    problems = [] if baseline.converged else [f"no descriptor: {baseline.note}"]
    while remaining := [name for name in candidates if name not in order]:
        scores = {name: score((*order, name)) for name in remaining}
        cycles[f"cycle {len(order) + 1}"] = {name: each.value for name, each in scores.items()}
        problems += [
            f"{'+'.join([*order, name])}: {each.note}" for name, each in scores.items() if not each.converged
        ]
        ranked = sorted(
            (name for name in remaining if scores[name].converged), key=lambda name: scores[name].value
        )
        if not ranked or scores[ranked[0]].value >= (current.value if current.converged else inf):
            break
        best = scores[ranked[0]]
        second = scores[ranked[1]] if ranked[1:] else None
        runner_up, margin = (ranked[1], second.value - best.value) if second else (None, nan)
        tie = best.ties_with(current) or (second is not None and best.ties_with(second))
        steps.append((ranked[0], best.value, current.value - best.value, runner_up, margin, tie, best.method))
        order.append(ranked[0])
        current = best
    table = pd.DataFrame(cycles, index=pd.Index([*order, *remaining], name="descriptor"))
    return Stepwise(
        order,
        table,
        pd.DataFrame(steps, columns=_STEP_COLUMNS).astype({"tie": bool}),
        baseline.value,
        criterion,
        problems,
    )


def standard_descriptors(library: Collection, covariates: Sequence[str]) -> list[str]:
    """Return those of the paper's four descriptors that the collection has, that vary, and that are free."""
    compounds = library.compounds
    present = [name for name in DESCRIPTORS if name in compounds and name not in covariates]
    if varying := [name for name in present if np.ptp(compounds[name].to_numpy(float)) > 0]:
        return varying
    numeric = compounds.select_dtypes("number").columns.difference([*_NOT_DESCRIPTORS, *DESCRIPTORS])
    remedy = (
        advice("Name some with {ReportOptions.descriptors}; there are ") + f"{quoted(numeric)}."
        if len(numeric)
        else "Give more compounds."
    )
    raise InputError(f"None of {', '.join(DESCRIPTORS)} is there and differs between compounds. {remedy}")
