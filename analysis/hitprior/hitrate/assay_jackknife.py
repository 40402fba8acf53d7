"""The jackknife over assays: intervals for the average effect in assays in general."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import nan

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from hitprior.chemistry import DESCRIPTORS
from hitprior.hitrate.effects import Effects, Statistic
from hitprior.hitrate.fitted import Fit, bic
from hitprior.hitrate.scoring import Score
from hitprior.hitrate.selection import select_forward
from hitprior.hitrate.terms import FINGERPRINT
from hitprior.hitrate.training import Training
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.progress import progress
from hitprior.screens import Collection
from hitprior.screens.wording import quoted
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray
from hitprior_models.optimise import maximise
from hitprior_models.predictive import interval_ends
from hitprior_models.regression import Regression
from hitprior_models.start import Start

FEWEST_GROUPS = 5
MOST_GROUPS = 25


@dataclass(frozen=True, eq=False, repr=False)
class Jackknife(Effects, Summarised):
    """A fit's effects with a second band, ``assay_lower`` to ``assay_upper``, for assays in general.

    It has a fit's `effect`, `surface`, `contrast`, `slope` and `cdf`.

    Attributes
    ----------
    groups
        The assays of each group, by its name.
    replicates
        Groups × parameters: the optimum without each group.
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
    full, start = fit.regression(), Start(fit.mode, fit.idata["optimum"]["information"].to_numpy())
    search = _StepwiseSearch(_candidates(fit, library))
    order = search.order(full)
    replicates, orders, warnings = [], {}, []
    with progress("Leaving out assays", len(assigned)) as advance:
        for name, left_out in assigned.items():
            rest = library.with_assays([assay for assay in library.assays if assay not in left_out]).compounds
            y, n = (np.array(rest[counts], dtype=float) for counts in ("n_active", "n_tested"))
            offset = rest["assay_offset"].to_numpy(float) if fit.spec.offset else np.zeros(len(y))
            replicate = replace(full, y=y, n=n, offsets=fit.spec.shape_offsets(offset))
            try:
                optimum = maximise(replicate, start)
            except InputError as error:
                raise InputError(f'Without the assays of "{name}" there is no fit. {error}') from error
            replicates.append(optimum.parameters)
            orders[name] = search.order(replicate)
            warnings += (
                [f'Without "{name}" the fit has not converged: {optimum.problem}.'] if optimum.problem else []
            )
            advance(1)
    if fit.fingerprint is not None:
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
    covariates = [name for name in fit.spec.covariates if name != FINGERPRINT]
    return Training.read(
        library, [name for name in names if name not in covariates], 1, covariates, fit.spec.offset
    )


@dataclass(frozen=True, eq=False)
class _StepwiseSearch:
    """The stepwise search on changing counts. A candidate keeps its basis and its first optimum."""

    training: Training
    known: dict[tuple[str, ...], tuple[Regression, Start]] = field(default_factory=dict)

    def order(self, counts: Regression) -> list[str]:
        return select_forward(self.training.candidates, partial(self._score, counts), "bic").order

    def _score(self, counts: Regression, chosen: tuple[str, ...]) -> Score:
        names = tuple(sorted(chosen))
        try:
            regression, start = self.known.get(names) or (self.training.narrowed(names, 1).regression(), None)
            optimum = maximise(replace(regression, y=counts.y, n=counts.n, offsets=counts.offsets), start)
        except InputError:
            return Score(nan, "none", False)
        self.known.setdefault(names, (regression, optimum.as_start()))
        return Score(
            bic(optimum.log_density, regression.n_parameters, int(np.count_nonzero(counts.n))),
            "mle",
            optimum.converged,
        )
