"""K-fold cross-validation that keeps analogues together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
from arviz_stats.utils import ELPDDataLOOKFold

from hitprior.chemistry import scaffolds
from hitprior.hitrate.criteria import Criterion, criterion_fields
from hitprior.hitrate.fitted import Fit
from hitprior.hitrate.posterior import draw
from hitprior.hitrate.terms import column
from hitprior.hitrate.training import Data, compounds_of
from hitprior_models import InputError
from hitprior_models.arrays import IntArray
from hitprior_models.criteria import log_predictive_density
from hitprior_models.laplace import CHAINS
from hitprior_models.optimise import maximise


@dataclass(kw_only=True, repr=False)
class KFold(Criterion, ELPDDataLOOKFold):
    """Held-out log predictive density: ``elpd``, ``se``, ``elpd_i``, and each compound's ``fold``."""

    fold: IntArray


def kfold(fit: Fit, data: Data, folds: int = 5, *, groups: str | Sequence[Any] | None = None) -> KFold:
    """Fit the model again without each fold of scaffolds, and score the compounds left out.

    LOO leaves a compound's analogues in the data, so it flatters a model that will meet new series.

    Parameters
    ----------
    fit
        A posterior is sampled again, by Laplace where that passes and else by NUTS. A BFGS fit is
        optimised again.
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
    if fit.fingerprint is not None:
        raise InputError(
            "The fingerprint score has seen the held-out compounds' analogues. Use "
            "hp.backtest, which trains it again."
        )
    fit.require_training_rows(data)
    fold = _assign_folds(_labels(compounds_of(data), groups), folds)
    everything, elpd = fit.regression(), np.empty(fit.n_compounds)
    methods, warnings = set(), []
    for number in range(folds):
        training = everything.take(fold != number)
        mode = maximise(training)
        method, draws, problems = fit.method, mode.parameters[None], [mode.problem] if mode.problem else []
        if fit.is_posterior:
            result = draw(
                training, mode, "auto", len(fit.draws) // CHAINS, fit.seed, f"{fit.name}, fold {number + 1}"
            )
            method, draws, problems = (
                result.method,
                result.draws.reshape(fit.draws.shape),
                list(result.diagnostics.problems),
            )
        elpd[fold == number] = log_predictive_density(everything.take(fold == number), draws)
        methods.add(method)
        warnings += [
            f"Without fold {number + 1} the fit has not converged: {problem}." for problem in problems
        ]
    in_sample = log_predictive_density(everything, fit.draws if fit.is_posterior else fit.mode[None])
    held_out = KFold(**criterion_fields(fit, elpd, in_sample, warnings), n_folds=folds, fold=fold)
    return replace(held_out, method=" and ".join(sorted(methods)), converged=not held_out.warnings)


def _labels(table: pd.DataFrame, groups: str | Sequence[Any] | None) -> pd.Series:
    if groups is None:
        if "smiles" not in table.columns:
            raise InputError(
                'Scaffolds need a "smiles" column. Without structures, name the series with groups=.'
            )
        labels = pd.Series(scaffolds(table["smiles"]))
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
    """Deal the groups, largest first, each to the emptiest fold."""
    sizes = labels.value_counts().to_dict()
    if not 2 <= folds <= len(sizes):
        raise InputError(f"folds must be from 2 to the number of groups, {len(sizes):,}, not {folds}.")
    filled, fold_of = np.zeros(folds), {}
    for label in sorted(sizes, key=lambda label: (-sizes[label], crc32(label.encode()), label)):
        fold_of[label] = filled.argmin()
        filled[fold_of[label]] += sizes[label]
    return labels.map(fold_of).to_numpy(np.int64)
