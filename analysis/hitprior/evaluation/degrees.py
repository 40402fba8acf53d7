"""Choose the degree of the polynomials: Figure 3 of Hansson et al."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from math import nan

import numpy as np
import pandas as pd

from hitprior.evaluation.model_scores import CriterionName, Score, Scorer, warn_of_failures
from hitprior.model.specification import Model, Names, as_names
from hitprior.model.terms.polynomial import require_degree
from hitprior.model.training import Training
from hitprior.runtime.progress import progress
from hitprior.screens.compounds import Data
from hitprior_models import InputError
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
    warn_of_failures(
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


def band_model(data: Data, descriptors: Names, covariates: Names = ()) -> Model:
    """Return the model to draw bands from: degree 4, or the highest that the data identify.

    Bands from the lowest-BIC degree are too narrow, as they leave out the error of that choice. A degree is
    identified if its terms are independent and there is a compound with a hit for each coefficient.
    """
    training = Training.read(data, Model.polynomial(descriptors, 0, covariates=covariates))
    for degree in range(BAND_DEGREE, 1, -1) if training.spec.descriptors else ():
        with suppress(InputError):
            candidate = training.under(training.model.with_polynomial(as_names(descriptors), degree))
            # Making the regression raises if its terms are not independent.
            if candidate.regression().n_parameters <= np.count_nonzero(training.y):
                return candidate.model
    return training.model.with_polynomial(as_names(descriptors), 1 if training.spec.descriptors else 0)
