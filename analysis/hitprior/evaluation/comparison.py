"""One table that compares models."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.utils import ELPDData

from hitprior.evaluation.criteria import loo, unreliable_rows, waic
from hitprior.evaluation.nesting import likelihood_ratio_tests
from hitprior.fitting.result import Fit
from hitprior.model.training import require_same_rows
from hitprior.runtime.display import AnnotatedTable
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray
from hitprior_models.inference.loo import stacking_weights, standard_error_of_sum

_KINDS = {"loo": "loo", "loo_kfold": "kfold"}
_SCALES = {"log": 1.0, "negative_log": -1.0, "deviance": -0.5}
# Any two models of the same rows agree on which rows are surprising.
_LEAST_CORRELATION = 0.3
_ROWS_TO_JUDGE_ORDER = 100


class Comparison(AnnotatedTable):
    """A table from `compare`, which displays its warnings and its scales above its rows."""

    title = "Models, best first"

    def __repr__(self) -> str:
        rows = self.to_string(
            line_width=110, float_format=lambda value: f"{value:,.1f}" if abs(value) >= 10 else f"{value:.3g}"
        )
        return f"{self.heading().text()}\n{rows}"


@dataclass(frozen=True, eq=False)
class _Entry:
    row: dict[str, Any]
    n_rows: int
    row_hashes: Mapping[str, str]
    warnings: list[str]
    kind: str | None = None
    pointwise: FloatArray | None = None


def compare(models: Mapping[str, Any]) -> Comparison:
    """Compare models of the same compounds.

    Parameters
    ----------
    models
        By name: fits from `fit` or `sample`, pointwise results of ``az.loo`` or `loo`, or results of `kfold`.

    Returns
    -------
    DataFrame
        Indexed by name and best first: by ``elpd_loo`` if every model has one, else by ``bic``. A fit that
        has not converged comes last and has no difference or weight. Nothing is rounded, and a column that no
        model has a value for is left out.

        - ``method``, ``n_parameters``, ``converged``
        - ``log_likelihood``, ``bic``, ``aic``, and their ``delta_``: of the MLE; lower is better
        - ``lrt_against``, ``lrt_chi2``, ``lrt_df``, ``lrt_p``: the likelihood-ratio test of an MLE against
          the largest other one that is a special case of it
        - ``elpd_waic``, ``elpd_loo``, each with ``se_`` and ``p_``: log scale, so higher is better
        - ``elpd_diff``, ``se_diff``: LOO less the best model's, paired by compound
        - ``weight``: its share in the best-predicting mixture (stacking)
        - ``n_high_k``: rows whose LOO is unreliable

        ``attrs["warnings"]`` says, in sentences, what makes the comparison unreliable.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
    >>> table = hp.compare({"none": hp.fit(library, [], degree=0), "logp": hp.fit(library, "logp")})
    >>> table.index.tolist()
    ['logp', 'none']
    """
    if not isinstance(models, Mapping) or not models:
        raise InputError('compare takes models by name, such as {"linear": one_fit, "quadratic": another}.')
    fits = {name: model for name, model in models.items() if hasattr(model, "row_hashes")}
    for (first, one), (second, other) in combinations(fits.items(), 2):
        require_same_rows(f'"{first}"', one.row_hashes, f'"{second}"', other.row_hashes)
    entries = {
        name: _of_fit(model) if isinstance(model, Fit) else _of_result(name, model)
        for name, model in models.items()
    }
    _require_aligned(entries)
    kinds = {entry.kind for entry in entries.values()} - {None}
    if len(kinds) > 1:
        raise InputError(
            "LOO and K-fold results cannot share a table: they leave out different "
            "things. Compare each kind apart."
        )
    kind = kinds.pop() if kinds else "loo"

    columns = ["method", "n_parameters", "log_likelihood", "bic", "delta_bic", "aic", "delta_aic"]
    columns += [f"{part}_{criterion}" for criterion in ("waic", kind) for part in ("elpd", "se", "p")]
    columns += ["elpd_diff", "se_diff", "weight", "n_high_k", "converged"]
    table = pd.DataFrame(
        [entry.row for entry in entries.values()], pd.Index(list(entries), name="model"), columns
    )
    table = table.astype(
        dict.fromkeys(columns[2:-2], float)
        | {"n_parameters": "Int64", "n_high_k": "Int64", "converged": "boolean"}
    )
    usable = table["converged"].fillna(True).astype(bool)
    for criterion in ("bic", "aic"):
        table[f"delta_{criterion}"] = (table[criterion] - table.loc[usable, criterion].min()).where(usable)
    if tests := likelihood_ratio_tests(
        {name: model for name, model in models.items() if isinstance(model, Fit)}
    ):
        table = table.join(pd.DataFrame.from_dict(tests, orient="index").astype({"lrt_df": "Int64"}))
    pointwise = {name: entry.pointwise for name, entry in entries.items() if entry.pointwise is not None}
    _add_differences(table, {name: values for name, values in pointwise.items() if usable[name]})
    by_elpd = table[f"elpd_{kind}"].notna().all()
    keys = pd.DataFrame(
        {"unusable": ~usable, "bic": nan if by_elpd else table["bic"], "elpd": -table[f"elpd_{kind}"]}
    )
    warnings = [f"{name}: {warning}" for name, entry in entries.items() for warning in entry.warnings]
    if not by_elpd and table["bic"].isna().any():
        warnings.append("No criterion is shared by every model, so those without a BIC are listed last.")
    scales = {"bic, aic": "deviance scale, lower is better", "elpd": "log scale, higher is better"}
    scales["sorted by"] = f"elpd_{kind}" if by_elpd else "bic"
    table = table.dropna(axis="columns", how="all")
    return Comparison.of(
        table.loc[keys.sort_values(list(keys.columns), kind="stable").index], scales, warnings
    )


def _of_fit(fit: Fit) -> _Entry:
    row = {
        name: getattr(fit, name)
        for name in ("method", "n_parameters", "log_likelihood", "bic", "aic", "converged")
    }
    if not fit.is_posterior:
        return _Entry(row, fit.n_compounds, fit.row_hashes, fit.diagnostics.warnings)
    entry = _of_result(fit.name, loo(fit))
    by_waic = waic(fit)
    entry.row.update(row, elpd_waic=by_waic.elpd, se_waic=by_waic.se, p_waic=by_waic.p)
    return entry


def _of_result(name: str, result: Any) -> _Entry:
    if not isinstance(result, ELPDData) or result.kind not in _KINDS:
        raise InputError(
            f'"{name}" is a {type(result).__name__}. Pass a Fit or, for a PyMC model of your own, the '
            "result of az.loo(idata, pointwise=True) after pm.compute_log_likelihood."
        )
    if result.elpd_i is None or not np.isfinite(result.elpd_i).all():
        raise InputError(
            f'"{name}" lacks a finite value for every compound. Compute it with '
            "az.loo(idata, pointwise=True)."
        )
    kind = _KINDS[result.kind]
    pointwise = _SCALES[result.scale] * np.ravel(result.elpd_i)
    row = {
        f"elpd_{kind}": pointwise.sum(),
        f"se_{kind}": standard_error_of_sum(pointwise),
        f"p_{kind}": result.p,
    }
    row |= {"method": getattr(result, "method", "ArviZ"), "converged": getattr(result, "converged", None)}
    warnings = getattr(result, "warnings", None)
    if result.pareto_k is not None:
        pareto_k = np.ravel(result.pareto_k)
        row["n_high_k"] = np.count_nonzero(~(pareto_k <= result.good_k))
        warnings = unreliable_rows(pareto_k, result.good_k) if warnings is None else warnings
    return _Entry(row, len(pointwise), getattr(result, "row_hashes", {}), warnings or [], kind, pointwise)


def _add_differences(table: pd.DataFrame, pointwise: Mapping[str, FloatArray]) -> None:
    if not pointwise:
        return
    names = list(pointwise)
    elpd = np.column_stack(list(pointwise.values()))
    differences = elpd - elpd[:, [elpd.sum(axis=0).argmax()]]
    table.loc[names, "elpd_diff"] = differences.sum(axis=0)
    table.loc[names, "se_diff"] = [standard_error_of_sum(difference) for difference in differences.T]
    table.loc[names, "weight"] = stacking_weights(elpd)


def _require_aligned(entries: Mapping[str, _Entry]) -> None:
    for (first, one), (second, other) in combinations(entries.items(), 2):
        if one.n_rows != other.n_rows:
            raise InputError(
                f'"{first}" has {one.n_rows:,} rows and "{second}" has {other.n_rows:,}. Use one table.'
            )
        unchecked = not (one.row_hashes and other.row_hashes) and one.n_rows >= _ROWS_TO_JUDGE_ORDER
        if unchecked and one.pointwise is not None and other.pointwise is not None:
            covariance = np.cov(one.pointwise, other.pointwise)
            if covariance[0, 1] < _LEAST_CORRELATION * np.sqrt(covariance[0, 0] * covariance[1, 1]):
                raise InputError(
                    f'The pointwise values of "{first}" and "{second}" are unrelated, so their '
                    "rows differ or are in another order. Fit both to one table."
                )
