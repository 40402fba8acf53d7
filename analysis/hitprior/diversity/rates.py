"""Each set's hit rate, before and after adjusting for descriptors: the link to Hansson et al."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hitprior.diversity.sets import CompoundSets
from hitprior.fitting.entry_points import sample
from hitprior.model.prediction import Prediction
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.text import quote, quoted
from hitprior.screens.assays.base_rates import AssayScale
from hitprior.screens.assays.offset_error import error_columns, unlinked_groups, with_offsets
from hitprior_models import InputError
from hitprior_models.inference.predictive import require_fraction

_USUAL = ("logp", "fsp3", "heavy_atoms")
_DRAWS = 1_000
_REFERENCE_COMPOUNDS = 2_000
_HITS_PER_COEFFICIENT = 10
_CLAMP = (0.005, 0.995)


@dataclass(frozen=True, repr=False, eq=False)
class HitRates(Summarised):
    """Posterior hit rates of the sets, from `hit_rates`.

    Attributes
    ----------
    table
        For each set, ``adjusted`` or not: ``n_compounds``, the ``observed`` share of active outcomes, the
        ``hit_rate`` with its credible interval (``lower``, ``upper``), and its ``ratio`` to that of the
        reference set (``ratio_lower``, ``ratio_upper``). The ratio is NaN where no assay links the two sets.
    reference
        The set with most compounds.
    descriptors, degree
        What the adjustment used.
    warnings
        Why a rate may mislead.
    """

    table: pd.DataFrame
    reference: str
    descriptors: tuple[str, ...]
    degree: int
    warnings: tuple[str, ...]

    def _summary(self) -> Summary:
        facts = {"adjusted for": ", ".join(self.descriptors) or "nothing", "ratios are to": self.reference}
        return Summary("Hit rates", facts, self.warnings, self.table.set_index(["adjusted", "set"]).round(4))


def hit_rates(
    sets: CompoundSets, descriptors: Sequence[str] | None = None, *, prob: float = 0.9, seed: int = 0
) -> HitRates:
    """Estimate each set's hit rate as it is, and as it would be if all sets had the same descriptors.

    Both come from `hp.sample` with the set as a covariate, on the same compounds and at the average
    assay. The adjusted rate is the mean that the model predicts for the compounds of all the sets together,
    had they belonged to this one. The model is quadratic, or linear where hits are few.

    Parameters
    ----------
    sets
        From `compound_sets`, with outcomes or counts.
    descriptors
        What to adjust for. The default is logP, Fsp3 and heavy atoms, less any that defines the sets.
    prob
        The probability inside an interval.
    seed
        Seeds the posterior draws.

    Examples
    --------
    >>> import hitprior as hp
    >>> sets = hp.diversity.compound_sets(hp.datasets.simulate(2000, 30, seed=1), "fsp3", parts=2)
    >>> hp.diversity.hit_rates(sets, ["logp"]).table.adjusted.tolist()
    [False, False, True, True]
    """
    require_fraction("prob", prob)
    values = _descriptors(sets, descriptors)
    tested = sets.compounds.filter(
        ["set", "n_active", "n_tested", "assay_offset", *error_columns(sets.compounds)]
    )
    if sets.outcomes is not None:
        tested = with_offsets(tested, sets.outcomes, AssayScale.estimate(sets.outcomes))
    tested = tested[tested.n_tested > 0]
    table = tested.join(values[np.isfinite(values).all(axis=1)], how="inner")
    if table.empty:
        raise InputError("Hit rates need tested compounds with descriptors, and these sets have none.")
    table["set"] = table["set"].cat.remove_unused_categories()
    names = list(values.columns)
    # No property window applies here, and a few extreme compounds would steer a polynomial.
    table[names] = table[names].clip(*(table[names].quantile(share) for share in _CLAMP), axis=1)
    if descriptors is None:
        names = [name for name in names if table[name].nunique() > 2]
    reference = table["set"].value_counts(sort=False).idxmax()
    # Sorted, so that the order of the input's rows changes nothing.
    table = table.sort_values(list(table.columns), ignore_index=True)
    quadratic_coefficients = (len(names) + 1) * (len(names) + 2)
    enough = (table.n_active > 0).sum() >= _HITS_PER_COEFFICIENT * quadratic_coefficients
    degree = 2 if enough and (table[names].nunique() > 2).all() else 1
    warnings = _without_overlap(table, names)
    if unlinked := unlinked_groups(table, table["set"], reference):
        warnings.append(
            f"The hit rate of {quoted(unlinked)} cannot be compared with that of {quote(reference)}: they "
            "share no assay, or too few hits link their assays, so a difference between the sets cannot be "
            "separated from one between the assays."
        )
    if lost := len(tested) - len(table):
        warnings.append(f"Without descriptors, and so in neither hit rate: {lost:,} of the tested compounds.")
    totals = table.groupby("set")[["n_active", "n_tested"]].sum()
    known = {"n_compounds": table.groupby("set").size(), "observed": totals.n_active / totals.n_tested}
    parts = {}
    for adjusted in (False, True) if names else (False,):
        draws = _rate_draws(table, names if adjusted else [], degree, seed, warnings)
        ratios = _interval(draws.div(draws[reference], axis=0), prob, ["ratio", "ratio_lower", "ratio_upper"])
        ratios.loc[unlinked] = np.nan
        parts[adjusted] = pd.DataFrame(known).join(
            [_interval(draws, prob, ["hit_rate", "lower", "upper"]), ratios]
        )
    rates = pd.concat(parts, names=["adjusted", "set"]).reset_index()
    return HitRates(rates, reference, tuple(names), degree if names else 0, tuple(dict.fromkeys(warnings)))


def _descriptors(sets: CompoundSets, names: Sequence[str] | None) -> pd.DataFrame:
    if names is None:
        source = sets.compounds if sets.descriptors.columns.empty else sets.descriptors
        return source.filter([name for name in _USUAL if name != sets.split_by]).astype(float)
    columns = map(sets.values, [names] if isinstance(names, str) else names)
    values = pd.DataFrame({column.name: column for column in columns}, index=sets.compounds.index)
    if len(counts := values.columns.intersection(["n_active", "n_tested", "assay_offset"])):
        raise InputError(f"{counts[0]} is part of the model already, and cannot be a descriptor.")
    return values


def _rate_draws(
    table: pd.DataFrame, names: list[str], degree: int, seed: int, warnings: list[str]
) -> pd.DataFrame:
    """Return draws × sets of the mean hit rate of one reference population, put in each set in turn."""
    levels = table["set"].cat.categories
    covariates = ["set"] if len(levels) > 1 else []
    fit = sample(table, names, degree if names else 0, covariates=covariates, method="auto", seed=seed)
    warnings += fit.diagnostics.warnings
    population = table.sample(min(len(table), _REFERENCE_COMPOUNDS) if names else 1, random_state=seed)
    draws = {}
    for name in levels:
        values = Prediction.of(fit, population.assign(set=name)).parameter_draws(_DRAWS)
        draws[name] = fit.family.mean_rate(values).mean(axis=1)
    return pd.DataFrame(draws)


def _interval(draws: pd.DataFrame, prob: float, columns: list[str]) -> pd.DataFrame:
    return draws.quantile([0.5, (1 - prob) / 2, (1 + prob) / 2]).set_axis(columns).T


def _without_overlap(table: pd.DataFrame, names: list[str]) -> list[str]:
    by_set = table.groupby("set")
    return [
        f"The sets barely overlap in {name}, so the adjusted rates depend on the form of the model."
        for name in names
        if by_set[name].quantile(0.05).max() > by_set[name].quantile(0.95).min()
    ]
