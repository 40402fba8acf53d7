"""K-fold cross-validation that keeps analogues together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.utils import ELPDDataLOOKFold
from sklearn.model_selection import GroupKFold

from hitprior.evaluation.criteria import Criterion, criterion_fields
from hitprior.fitting.result import Fit
from hitprior.model.fitted import require_fit
from hitprior.model.training import Training
from hitprior.screens.compounds import Compounds, Data, as_compounds, column
from hitprior_models import InputError
from hitprior_models.arrays import BoolArray, IntArray
from hitprior_models.inference.loo import log_predictive_density
from hitprior_models.inference.regression import Regression


@dataclass(kw_only=True, repr=False)
class KFold(Criterion, ELPDDataLOOKFold):
    """Held-out log predictive density: ``elpd``, ``se``, ``elpd_i``, and each compound's ``fold``."""

    fold: IntArray


def kfold(fit: Fit, data: Data, folds: int = 5, *, groups: str | Sequence[Any] | None = None) -> KFold:
    """Fit the model again without each fold of scaffolds, and score the compounds left out.

    LOO leaves a compound's analogues in the data, so it overrates a model that will be used on new series.

    Parameters
    ----------
    fit
        A posterior is sampled again, by Laplace where that passes and else by NUTS. A BFGS fit is
        optimised again. A fingerprint score is trained again.
    data
        The rows that it was fitted to.
    folds
        How many. They depend on the groups alone, so every model of these rows gets the same ones.
    groups
        A column, or a label for each row, to keep together in place of Murcko scaffolds.

    Returns
    -------
    KFold
        For `compare`: ``elpd``, ``se``, ``p``, ``elpd_i`` and ``fold``.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
    >>> mle = hp.fit(library, "logp")
    >>> hp.kfold(mle, library, groups="heavy_atoms").elpd < mle.log_likelihood
    True
    """
    require_fit(fit)
    fit.require_training_rows(data)
    rows = as_compounds(data).with_features(fit.spec.features)
    fold = _assign_folds(_labels(rows, groups), folds)
    everything = fit.regression()
    elpd = np.empty(fit.n_compounds)
    algorithm = replace(fit.algorithm, sampler="auto" if fit.is_posterior else None)
    # A level that is held out whole has no optimum, and is integrated over.
    over_draws = fit.is_posterior or bool(fit.spec.groups)
    methods = set()
    warnings = []
    for number in range(folds):
        regression = _retrain_scores(fit, rows, fold != number) if fit.spec.uses_outcomes else everything
        estimate = algorithm.run(regression.take(fold != number), f"{fit.name}, fold {number + 1}")
        draws = estimate.flat_draws if over_draws else estimate.optimum.coefficients[None]
        elpd[fold == number] = log_predictive_density(regression.take(fold == number), draws)
        methods.add(estimate.method)
        warnings += [
            f"Without fold {number + 1} the fit has not converged: {problem}."
            for problem in estimate.diagnostics.problems
        ]
    in_sample = log_predictive_density(everything, fit.draws if over_draws else fit.mode[None])
    held_out = KFold(**criterion_fields(fit, elpd, in_sample, warnings), n_folds=folds, fold=fold)
    return replace(held_out, method=" and ".join(sorted(methods)), converged=not held_out.warnings)


def _retrain_scores(fit: Fit, rows: Compounds, kept: BoolArray) -> Regression:
    """Return all rows in the fit's bases, with the terms that learn from hits trained on the kept ones."""
    trained = Training.read(rows.take(kept), fit.model).spec.distinct_terms
    known = [term for term in fit.spec.distinct_terms if not term.uses_outcomes] + [
        term for term in trained if term.uses_outcomes
    ]
    return Training.read(rows, fit.spec, known).regression(fit.bases)


def _labels(rows: Compounds, groups: str | Sequence[Any] | None) -> pd.Series:
    table = rows.compounds
    if groups is None:
        if "smiles" not in table.columns:
            raise InputError(
                'Scaffolds need a "smiles" column. Without structures, name the series with groups=.'
            )
        labels = rows.with_features(["scaffold"]).features["scaffold"]
    else:
        labels = column(table, groups) if isinstance(groups, str) else pd.Series(groups)
    if len(labels) != len(table):
        raise InputError(f"groups has {len(labels):,} labels for {len(table):,} rows.")
    if labels.isna().any():
        raise InputError(
            f"{labels.isna().sum():,} rows have no group or no usable structure; the first is at "
            f"position {labels.isna().argmax()}."
        )
    return labels.astype("str")


def _assign_folds(labels: pd.Series, folds: int) -> IntArray:
    groups, distinct = pd.factorize(labels, sort=True)
    if not 2 <= folds <= len(distinct):
        raise InputError(f"folds must be from 2 to the number of groups, {len(distinct):,}, not {folds}.")
    fold = np.empty(len(groups), np.int64)
    for number, (_, held_out) in enumerate(GroupKFold(folds).split(groups, groups=groups)):
        fold[held_out] = number
    return fold
