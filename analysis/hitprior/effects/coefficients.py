"""A fit's coefficients as tables."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from scipy.special import ndtri

from hitprior.model.diagnostics import Diagnostics
from hitprior.model.fitted import FittedModel
from hitprior.model.terms.group import NEW_LEVEL
from hitprior.runtime.display import Summarised, Summary
from hitprior_models.arrays import FloatArray
from hitprior_models.design.matrices import split_coefficients
from hitprior_models.inference.optimise import covariance_root, undetermined_directions
from hitprior_models.inference.predictive import interval_ends

# A coefficient with more of its direction than this among the undetermined ones has no standard error.
_UNDETERMINED_SHARE = 1e-2


@dataclass(frozen=True, eq=False, repr=False)
class FitSummary(Summarised):
    """The result of `Fit.summary`. Every table has ``lower`` and ``upper`` after the column that they bound.

    Attributes
    ----------
    table
        For each term of the mean: the ``odds_ratio`` for one unit more, and its ``log_odds`` with their
        ``std_error``. The intercept's row has the odds themselves.
    dispersion
        The coefficients of the family's other parameters.
    groups, levels
        The standard deviation ``sd`` of each group's log odds, and the ``odds_ratio`` of each level.
    diagnostics, warnings
        Those of the fit.
    """

    heading: Summary
    table: pd.DataFrame
    dispersion: pd.DataFrame
    groups: pd.DataFrame
    levels: pd.DataFrame
    diagnostics: Diagnostics
    warnings: list[str]

    def _summary(self) -> Summary:
        tables = {"Odds ratios": self.table, "Dispersion": self.dispersion, "Groups": self.groups}
        return replace(self.heading, sections={title: table for title, table in tables.items() if len(table)})


def coefficient_table(fit: FittedModel, prob: float) -> pd.DataFrame:
    """Return each coefficient in the descriptors' own units and in the basis."""
    own = _summarise(fit, _to_own_units(fit), prob)
    in_basis = _summarise(fit, np.eye(fit.n_parameters), prob)[["estimate", "std_error"]].add_prefix("basis_")
    return own.join(in_basis).set_axis(_index(fit))


def covariance_table(fit: FittedModel) -> pd.DataFrame:
    """Return the covariance of the coefficients in their own units."""
    return pd.DataFrame(_covariance(fit, _to_own_units(fit)), _index(fit), _index(fit))


def summarise_fit(fit: FittedModel, heading: Summary, prob: float) -> FitSummary:
    """Return the odds ratios, and the other coefficients apart."""
    terms = fit.basis.term_names
    own = _to_own_units(fit)
    size = fit.basis.n_terms
    # Parameters that share in the location have the same terms.
    parts = zip(fit.family.location_weights, split_coefficients(fit.bases, own.T), strict=True)
    location = _summarise(fit, np.sum([weight * part.T for weight, part in parts if weight], axis=0), prob)
    with np.errstate(over="ignore"):
        table = np.exp(location[["estimate", "lower", "upper"]]).rename(columns={"estimate": "odds_ratio"})
    table = table.assign(log_odds=location["estimate"], std_error=location["std_error"]).set_axis(
        pd.Index(terms, name="term")
    )
    n_fixed = fit.n_parameters - len(fit.spec.groups)
    groups = fit.spec.groups
    others = _summarise(fit, own[size:n_fixed], prob).set_axis(
        _index(fit)[size:n_fixed].rename(["parameter", "term"])
    )
    ends = np.exp(np.quantile(fit.interval_draws[:, n_fixed:], interval_ends(prob), axis=0))
    of_groups = pd.DataFrame({"estimate": np.exp(fit.estimate[n_fixed:]), "lower": ends[0], "upper": ends[1]})
    labels = [(name, label) for name, group in groups.items() for label in (*group.labels, NEW_LEVEL)]
    return FitSummary(
        replace(heading, facts={**heading.facts, "intervals": f"{100 * prob:g}%"}),
        table,
        others,
        of_groups[: len(groups)]
        .rename(columns={"estimate": "sd"})
        .set_axis(pd.Index(list(groups), name="group")),
        of_groups[len(groups) :]
        .rename(columns={"estimate": "odds_ratio"})
        .set_axis(pd.MultiIndex.from_tuples(labels, names=["group", "level"])),
        fit.diagnostics,
        fit.warnings,
    )


def _index(fit: FittedModel) -> pd.MultiIndex:
    labels = [
        (name, term)
        for name, basis in zip(fit.family.parameters, fit.bases, strict=True)
        for term in basis.term_names
    ]
    return pd.MultiIndex.from_tuples(
        [*labels, *(("group_log_sd", name) for name in fit.spec.groups)], names=["shape", "term"]
    )


def _to_own_units(fit: FittedModel) -> FloatArray:
    return block_diag(*(basis.to_own_units() for basis in fit.bases), np.eye(len(fit.spec.groups)))


def _summarise(fit: FittedModel, combinations: FloatArray, prob: float) -> pd.DataFrame:
    estimate = combinations @ fit.estimate[: fit.n_parameters]
    error = np.sqrt(np.diag(_covariance(fit, combinations)))
    if fit.is_posterior:
        lower, upper = np.quantile(
            fit.interval_draws[:, : fit.n_parameters] @ combinations.T, interval_ends(prob), axis=0
        )
    else:
        lower, upper = estimate + np.outer(ndtri(interval_ends(prob)), error)
    return pd.DataFrame({"estimate": estimate, "std_error": error, "lower": lower, "upper": upper})


def _covariance(fit: FittedModel, combinations: FloatArray) -> FloatArray:
    """Return that of the draws or, at an optimum, the inverse information plus the offsets' part."""
    draws = (fit.interval_draws if fit.is_posterior else fit.offset_errors)[
        :, : fit.n_parameters
    ] @ combinations.T
    draws -= draws.mean(axis=0)
    if fit.is_posterior:
        return draws.T @ draws / (len(draws) - 1)
    root = combinations @ covariance_root(fit.optimum.information)
    loose = np.linalg.norm(combinations @ undetermined_directions(fit.optimum.information), axis=1)
    root[loose > _UNDETERMINED_SHARE * np.linalg.norm(combinations, axis=1)] = np.nan
    return root @ root.T + draws.T @ draws / len(draws)
