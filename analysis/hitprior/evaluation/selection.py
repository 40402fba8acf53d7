"""Choose the descriptors and the degree: Table 1 and Figure 3 of Hansson et al."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import inf, nan

import numpy as np
import pandas as pd

from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior.evaluation.model_scores import CriterionName, Score, Scorer
from hitprior.model.specification import Model, Names, as_names
from hitprior.model.terms.polynomial import require_degree
from hitprior.model.training import Training
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.progress import progress
from hitprior.screens.compounds import Data
from hitprior_models import ConvergenceWarning, InputError
from hitprior_models.inference.loo import standard_error_of_sum
from hitprior_models.inference.optimise import MAX_ITERATIONS

BAND_DEGREE = 4
FIGURE_3_SETS = (
    ("logp",),
    ("logp", "heavy_atoms"),
    ("logp", "fsp3"),
    ("logp", "fsp3", "heavy_atoms"),
    ("logp", "fsp3", "heavy_atoms", "fmf"),
)
_STEP_COLUMNS = ["descriptor", "score", "gain", "runner_up", "margin", "tie", "method"]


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
    _warn(result.warnings)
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


def scan_degrees(
    data: Data,
    sets: Sequence[Names] | None = None,
    degrees: Iterable[int] = range(1, 6),
    *,
    criterion: CriterionName = "bic",
    covariates: Names = (),
    family: str = "beta-binomial",
    offset: bool = True,
    seed: int = 0,
    max_iterations: int = MAX_ITERATIONS,
) -> pd.DataFrame:
    """Score each set of descriptors at each degree.

    Parameters
    ----------
    data, criterion, covariates, family, offset, seed, max_iterations
        As for `stepwise`.
    sets
        Lists of descriptors. By default, the five of the paper's Figure 3.
    degrees
        The degrees to try.

    Returns
    -------
    DataFrame
        A row for each model: ``descriptors``, ``degree``, ``n_parameters``, ``log_likelihood`` and ``bic``
        (or ``elpd_loo`` and ``se_loo``), ``method``, ``converged``, ``near_boundary``, ``best``, ``tie``
        (with the best) and ``note``. A model that cannot be fitted has NaN, and the reason in ``note``.
        A fit that has not converged is never the best.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
    >>> hp.scan_degrees(library, [["logp"]], degrees=[1, 2])[["descriptors", "degree", "converged"]]
      descriptors  degree  converged
    0        logp       1       True
    1        logp       2       True
    """
    name_sets = [as_names(names) for names in (FIGURE_3_SETS if sets is None else sets)]
    degrees = list(degrees)
    if not name_sets or not degrees:
        raise InputError("scan_degrees needs at least one set of descriptors and one degree.")
    for degree in degrees:
        require_degree(degree)
    used = tuple(dict.fromkeys(name for names in name_sets for name in names))
    model = Model.polynomial(used, 0, covariates=covariates, family=family, offset=offset)
    scorer = Scorer.of(data, model, criterion, seed, max_iterations)
    models = [(names, degree) for names in name_sets for degree in degrees]
    scores = []
    with progress("Fitting each degree", len(models)) as advance:
        for names, degree in models:
            scores.append(scorer(names, degree))
            advance(1)
    best = min((score for score in scores if score.converged), key=lambda score: score.value, default=None)
    rows = [
        {
            "descriptors": "+".join(names),
            "degree": degree,
            "n_parameters": scorer.n_parameters(names, degree),
            **_criterion_columns(score, criterion),
            "method": score.method,
            "converged": score.converged,
            "near_boundary": score.near_boundary,
            "best": score is best,
            "tie": best is not None and score is not best and score.converged and score.ties_with(best),
            "note": score.note,
        }
        for (names, degree), score in zip(models, scores, strict=True)
    ]
    _warn(
        [
            f"{row['descriptors']}, degree {row['degree']}: {row['note']}"
            for row in rows
            if not row["converged"]
        ]
    )
    return pd.DataFrame(rows)


def _criterion_columns(score: Score, criterion: str) -> dict[str, float]:
    if criterion == "bic":
        return {"log_likelihood": score.log_likelihood, "bic": score.value}
    return {
        "elpd_loo": -score.value / 2,
        "se_loo": nan if score.elpd is None else standard_error_of_sum(score.elpd),
    }


def _warn(problems: list[str]) -> None:
    if problems:
        message = (
            f"{len(problems)} of the models could not be fitted or did not converge, and cannot be "
            f"chosen. The first is {problems[0]}"
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=3)


def band_model(data: Data, descriptors: Names, covariates: Names = ()) -> Model:
    """Return the model to draw bands from: degree 4, or the highest that the data identify.

    Bands from the lowest-BIC degree are too narrow, as they leave out the error of that choice. A degree is
    identified if its terms are independent and there is a compound with a hit for each coefficient.
    """
    training = Training.read(data, Model.polynomial(descriptors, 0, covariates=covariates))
    for degree in range(BAND_DEGREE, 1, -1) if training.spec.descriptors else ():
        with suppress(InputError):
            candidate = training.under(training.model.with_polynomial(as_names(descriptors), degree))
            if candidate.spec.n_parameters <= np.count_nonzero(training.y):
                candidate.regression()
                return candidate.model
    return training.model.with_polynomial(as_names(descriptors), 1 if training.spec.descriptors else 0)
