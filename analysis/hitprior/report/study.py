"""Run the analyses behind the report on a screen. Nothing here is worded or drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from hitprior import hitrate
from hitprior.chemistry import DESCRIPTORS
from hitprior.hitrate import Checks, Fit, Jackknife, Sensitivity, Stepwise
from hitprior.hitrate.assay_jackknife import FEWEST_GROUPS, assay_groups
from hitprior.hitrate.confirmation import Confirmation
from hitprior.hitrate.descriptive import standard_descriptors
from hitprior.hitrate.scoring import ELPD_TIE
from hitprior.hitrate.selection import FIGURE_3_SETS
from hitprior.report.options import ReportOptions
from hitprior.report.stopwatch import Stopwatch
from hitprior.screens import Collection
from hitprior_models import InputError, Prior

# Degree 4 has 140 coefficients in four descriptors, and 420 in six. Any further descriptor enters linearly.
MOST_CURVED = 4
_DEGREES = range(1, 6)
_LEADING_MODELS = 2


@dataclass(frozen=True)
class Absent:
    """An analysis that this screen cannot support, and why."""

    reason: str


@dataclass(frozen=True)
class Candidate:
    """A model of the search by BIC."""

    descriptors: tuple[str, ...]
    degree: int
    bic: float
    converged: bool = True


@dataclass(frozen=True, eq=False)
class Study:
    """Every result of the report but the ranking.

    ``by_bic`` holds the scan's converged models and the one without descriptors, best first.
    ``compared`` holds the fits of ``comparison``, by their names there.
    """

    library: Collection
    options: ReportOptions
    candidates: list[str]
    confirmation: Confirmation | None
    stepwise: Stepwise
    scan: pd.DataFrame
    by_bic: list[Candidate]
    posterior: Fit
    jackknife: Jackknife | Absent
    compared: dict[str, Fit]
    comparison: pd.DataFrame
    checks: Checks
    prior_checks: Checks
    sensitivity: Sensitivity | Absent
    _modes: dict[tuple[str, ...], Fit] = field(default_factory=dict)

    @property
    def clearly_behind(self) -> pd.Series:
        """For each converged model of the comparison, whether LOO puts it surely behind the best."""
        table = self.comparison.dropna(subset="elpd_diff")
        return -table["elpd_diff"] > (2 * table["se_diff"]).clip(lower=ELPD_TIE)

    @property
    def binomial(self) -> str:
        """The plain binomial's name in the comparison."""
        return next(name for name, fit in self.compared.items() if fit.spec.binomial)

    @property
    def order_survival(self) -> float | None:
        """The share of the jackknife's replicates with the stepwise order, if its search was the same."""
        if isinstance(self.jackknife, Jackknife) and self.jackknife.order == self.stepwise.order:
            return self.jackknife.order_survival
        return None

    def model_in(self, *descriptors: str) -> Fit:
        """Return a model in just these descriptors, like the posterior: itself, or else a posterior mode."""
        spec = self.posterior.spec
        if set(descriptors) == set(spec.descriptors):
            return self.posterior
        if descriptors not in self._modes:
            settings: dict[str, Any] = {"covariates": self.options.covariates, "seed": self.options.seed}
            self._modes[descriptors] = hitrate.fit(
                self.library, descriptors, spec.degree, prior=Prior(), **settings
            )
        if not self._modes[descriptors].converged:
            raise InputError(f"The model in {' and '.join(descriptors)} has not converged.")
        return self._modes[descriptors]


def attempt[T](step: Callable[[], T]) -> T | Absent:
    """Return the step's result, or its reason for refusing this screen."""
    try:
        return step()
    except InputError as error:
        return Absent(str(error))


def run_study(library: Collection, options: ReportOptions, timed: Stopwatch) -> Study:
    """Select, fit, compare and check. Whatever the user can have got wrong is tried first."""
    covariates, seed, groups = options.covariates, options.seed, options.groups(library)
    candidates = list(options.descriptors) or standard_descriptors(library, covariates)
    confirmation = None
    if options.confirmatory is not None:
        with timed("follow-up"):
            confirmation = hitrate.confirmation(library, options.confirmatory, candidates, seed=seed)
    with timed("stepwise"):
        stepwise = hitrate.stepwise(library, candidates, covariates=covariates)
    with timed("degrees"):
        sets = _sets_to_scan(candidates, stepwise)
        scan = hitrate.scan_degrees(library, sets, _DEGREES, covariates=covariates)
    by_bic = _by_bic(sets, scan, stepwise)
    # A straight line cannot see a U-shaped effect, but the scan can.
    kept = stepwise.order or list(by_bic[0].descriptors)
    with timed("posterior"):
        linear = [*covariates, *kept[MOST_CURVED:]]
        posterior = hitrate.band_model(
            library, kept[:MOST_CURVED], covariates=linear, method=options.method, seed=seed
        )
    with timed("jackknife"):
        jackknife = _jackknife(posterior, library, groups)
    with timed("rival posteriors"):
        compared = _rivals(library, posterior, by_bic, options)
    with timed("LOO and WAIC"):
        comparison = hitrate.compare(compared)
    with timed("checks"):
        checks, prior_checks = (hitrate.check(posterior, prior=prior, seed=seed) for prior in (False, True))
        sensitivity = attempt(lambda: hitrate.prior_sensitivity(posterior))
    return Study(
        library=library,
        options=options,
        candidates=candidates,
        confirmation=confirmation,
        stepwise=stepwise,
        scan=scan,
        by_bic=by_bic,
        posterior=posterior,
        jackknife=jackknife,
        compared=compared,
        comparison=comparison,
        checks=checks,
        prior_checks=prior_checks,
        sensitivity=sensitivity,
    )


def _sets_to_scan(candidates: list[str], stepwise: Stepwise) -> Sequence[tuple[str, ...]]:
    """Return the paper's five sets where they make sense, and otherwise the steps of the stepwise order."""
    order = stepwise.order[:MOST_CURVED]
    if not order:
        return [(name,) for name in candidates]
    if set(candidates) == set(DESCRIPTORS) and order[0] == "logp":
        return FIGURE_3_SETS
    return [tuple(order[:size]) for size in range(1, len(order) + 1)]


def _by_bic(sets: Sequence[tuple[str, ...]], scan: pd.DataFrame, stepwise: Stepwise) -> list[Candidate]:
    names = {"+".join(descriptors): descriptors for descriptors in sets}
    models = [
        Candidate(names[row.descriptors], int(row.degree), row.bic)
        # A model in 0/1 columns alone is the same at every degree.
        for row in scan[scan["converged"]].drop_duplicates(["descriptors", "n_parameters"]).itertuples()
    ]
    if pd.notna(stepwise.baseline) or not models:
        models.append(Candidate((), 0, stepwise.baseline, bool(pd.notna(stepwise.baseline))))
    return sorted(models, key=lambda model: model.bic)


def _jackknife(posterior: Fit, library: Collection, groups: dict[str, list[str]]) -> Jackknife | Absent:
    """Return the jackknife, or the reason for its absence as a clause that a finding can end with."""
    if library.outcomes is None:
        return Absent("the input holds counts alone, and does not say which assays they came from")
    if not posterior.spec.predictors:
        return Absent("the model has no effect to test")
    assigned = assay_groups(library.assays, groups)
    if len(assigned) < FEWEST_GROUPS:
        return Absent(
            f"that takes {FEWEST_GROUPS} assays or groups of them, and this screen has {len(assigned)}"
        )
    try:
        return hitrate.jackknife(posterior, library, groups)
    except InputError:
        return Absent("the screen has too few hits or repeated tests once one of its assays is left out")


def _rivals(
    library: Collection, posterior: Fit, by_bic: list[Candidate], options: ReportOptions
) -> dict[str, Fit]:
    """Return the posterior, the leading models by BIC, and the first of those as a plain binomial."""
    spec, fits = posterior.spec, {posterior.name: posterior}
    settings: dict[str, Any] = {"covariates": options.covariates, "method": "auto", "seed": options.seed}
    rivals = [(model, "beta-binomial") for model in by_bic[:_LEADING_MODELS]] + [(by_bic[0], "binomial")]
    for model, family in rivals:
        same = ({*model.descriptors, *options.covariates}, model.degree) == (
            set(spec.predictors),
            spec.degree,
        )
        if not (same and family == spec.family):
            rival = hitrate.sample(library, model.descriptors, model.degree, family=family, **settings)  # type: ignore[arg-type]
            fits[rival.name] = rival
    return fits
