"""The jackknife over assays: intervals for the average effect in assays in general."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import nan

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior.effects.curves import Effects
from hitprior.effects.scenarios import Statistic
from hitprior.evaluation.model_scores import Score
from hitprior.evaluation.selection import select_forward
from hitprior.fitting.result import Fit, bic
from hitprior.model.encoded import Encoded
from hitprior.model.fitted import require_fit
from hitprior.model.specification import Model
from hitprior.model.terms.structure_score import FINGERPRINT, StructureScore
from hitprior.model.training import Training
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.progress import progress
from hitprior.runtime.text import quoted
from hitprior.screens.collection import Collection
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray
from hitprior_models.inference.optimise import Optimum, Start, maximise
from hitprior_models.inference.predictive import interval_ends
from hitprior_models.inference.regression import Regression
from hitprior_models.threads import map_each

FEWEST_GROUPS = 5
MOST_GROUPS = 25
# Each refit copies the outcomes. Together, those that run at once then take about 2 GB.
_OUTCOMES_AT_ONCE = 230_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Jackknife(Effects, Summarised):
    """A fit's effects with a second band, ``assay_lower`` to ``assay_upper``, for assays in general.

    It has a fit's `effect`, `surface`, `contrast`, `slope` and `cdf`.

    Attributes
    ----------
    groups
        The assays of each group, by its name.
    replicates
        Groups × coefficients: the optimum without each group.
    order, orders
        The stepwise order on all assays, and without each group.
    warnings
        Replicates that did not converge, and other limits.
    """

    fit: Fit
    groups: dict[str, list[str]]
    replicates: FloatArray
    order: list[str]
    orders: dict[str, list[str]]
    warnings: list[str]

    @property
    def order_survival(self) -> float:
        """The share of replicates with the same stepwise order."""
        return float(np.mean([order == self.order for order in self.orders.values()]))

    @property
    def _fit(self) -> Fit:
        return self.fit

    def _margin_over_assays(self, statistic: Statistic, prob: float) -> FloatArray:
        freedom = len(self.groups) - 1
        return stdtrit(freedom, interval_ends(prob)[1]) * np.sqrt(
            freedom * statistic(self.replicates).var(axis=0)
        )

    def _summary(self) -> Summary:
        facts = {
            "assays": f"{sum(map(len, self.groups.values()))} in {len(self.groups)} groups",
            "stepwise order": ", ".join(self.order) or "no descriptor",
            "the order survives in": f"{self.order_survival:.0%} of replicates",
        }
        counts = Counter(", ".join(order) for order in self.orders.values())
        table = pd.DataFrame(counts.most_common(), columns=["order", "replicates"]).set_index("order")
        return Summary(f"Jackknife over assays: {self.fit.name}", facts, self.warnings, table)


def jackknife(fit: Fit, library: Collection, groups: Mapping[str, Sequence[str]] | None = None) -> Jackknife:
    """Fit the model again without each group of assays.

    A credible band is for the assays that were run. The jackknife's band is for the average over assays in
    general, of which those are a sample. It always contains the credible band. One new assay can lie outside
    it.

    Parameters
    ----------
    fit
        The model. Each replicate keeps its basis and prior, and computes the assay offset again.
    library
        The Collection that it was fitted to, with outcomes assay by assay.
    groups
        Related assays that must leave together, by any name. The rest form groups that are contiguous in
        sorted name, up to 25 groups in all. At least five are needed.

    Returns
    -------
    Jackknife
        Its effects have both bands; ``order_survival`` is how often the stepwise order stays the same.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 10, seed=1))
    >>> hp.jackknife(hp.fit(library, "logp"), library).slope("logp").columns.tolist()
    ['ratio', 'lower', 'upper', 'assay_lower', 'assay_upper']
    """
    require_fit(fit)
    if not isinstance(library, Collection) or library.outcomes is None:
        raise InputError(
            "A jackknife over assays needs a Collection with outcomes assay by assay; counts "
            "alone give only the first band."
        )
    fit.require_training_rows(library)
    assigned = assay_groups(library.assays, groups or {})
    if len(assigned) < FEWEST_GROUPS:
        raise InputError(
            f"A jackknife needs at least {FEWEST_GROUPS} groups of assays, and there are {len(assigned)}."
        )
    full = fit.regression()
    search = _StepwiseSearch(_candidates(fit, library))
    order = search.order(library.compounds, remember=True)
    rows = fit.training_rows()
    at_once = _OUTCOMES_AT_ONCE // len(library.outcomes)

    def without(name: str) -> tuple[Optimum, list[str]]:
        rest = library.for_refitting(set(library.assays) - set(assigned[name])).compounds
        try:
            return maximise(_with_counts(full, fit.spec, rows, rest), fit.optimum), search.order(rest)
        except InputError as error:
            raise InputError(f'Without the assays of "{name}" there is no fit. {error}') from error

    replicates, orders, warnings = [], {}, []
    with progress("Leaving out assays", len(assigned)) as advance:
        refits = map_each(without, list(assigned), at_once=at_once)
        for name, (optimum, own_order) in zip(assigned, refits, strict=True):
            replicates.append(optimum.coefficients)
            orders[name] = own_order
            if optimum.problem:
                warnings.append(f'Without "{name}" the fit has not converged: {optimum.problem}.')
            advance(1)
    if fit.spec.uses_outcomes:
        warnings.append("The fingerprint score was not trained again, so its part of the band is too narrow.")
    return Jackknife(fit, assigned, np.array(replicates), order, orders, warnings)


def assay_groups(assays: list[str], named: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Return the named groups, and the other assays in runs by sorted name."""
    groups = {
        name: [members] if isinstance(members, str) else list(members) for name, members in named.items()
    }
    listed = Counter(assay for members in groups.values() for assay in members)
    if unknown := [assay for assay in listed if assay not in assays]:
        raise InputError(
            f"groups names assays that the screen lacks: {quoted(unknown)}. It has {quoted(assays)}."
        )
    if repeated := [assay for assay, count in listed.items() if count > 1]:
        raise InputError(f"An assay can be in one group only, and these are in more: {quoted(repeated)}.")
    if empty := [name for name, members in groups.items() if not members]:
        raise InputError(f"These groups have no assay: {quoted(empty)}.")
    if rest := sorted(set(assays) - set(listed)):
        for part in np.array_split(
            np.array(rest, dtype=object), min(len(rest), max(MOST_GROUPS - len(groups), 1))
        ):
            name = part[0] if len(part) == 1 else f"{part[0]} to {part[-1]}"
            groups[f"{name} (ungrouped)" if name in groups else name] = list(part)
    return groups


def _candidates(fit: Fit, library: Collection) -> Training:
    """Return the rows for the stepwise search: the fit's descriptors and the standard ones at hand."""
    table = library.compounds
    standard = [name for name in DESCRIPTORS if name in table.columns and table[name].notna().all()]
    # A user's own descriptors were chosen in place of the standard ones.
    names = standard if set(fit.spec.descriptors) <= set(standard) else list(fit.spec.descriptors)
    covariates = fit.spec.without(StructureScore).covariates if fit.spec.main_polynomial else ()
    candidates = [name for name in names if name not in (*covariates, FINGERPRINT)]
    return Training.read(library, Model.polynomial(candidates, covariates=covariates, offset=fit.spec.offset))


def _with_counts(regression: Regression, model: Model, before: Encoded, after: pd.DataFrame) -> Regression:
    """Return the regression with the counts and assay offsets of ``after``."""
    design = regression.design
    if model.offset:
        change = after["assay_offset"].to_numpy(float) - before.assay_offset
        design = replace(design, offsets=design.offsets + np.outer(model.offset_weights, change))
    y, n = (np.array(after[counts], dtype=float) for counts in ("n_active", "n_tested"))
    return replace(regression, design=design, y=y, n=n)


@dataclass(frozen=True, eq=False)
class _StepwiseSearch:
    """The paper's stepwise search on changing counts. A remembered optimum is the start of later ones."""

    training: Training
    known: dict[tuple[str, ...], tuple[Regression, Start]] = field(default_factory=dict)

    def order(self, counts: pd.DataFrame, *, remember: bool = False) -> list[str]:
        score = partial(self._score, counts, remember)
        return select_forward(self.training.model.descriptors, score, "bic").order

    def _score(self, counts: pd.DataFrame, remember: bool, chosen: tuple[str, ...]) -> Score:
        names = tuple(sorted(chosen))
        training = self.training
        try:
            full, start = self.known.get(names) or (
                training.under(training.model.with_polynomial(names, 1)).regression(),
                None,
            )
            regression = _with_counts(full, training.spec, training.encoded, counts)
            optimum = maximise(regression, start)
        except InputError:
            return Score(nan, "none", False)
        if remember:
            self.known[names] = full, optimum
        value = bic(optimum.log_density, regression.n_parameters, int(np.count_nonzero(regression.n)))
        return Score(value, "mle", optimum.converged)
