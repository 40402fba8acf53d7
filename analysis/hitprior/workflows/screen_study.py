"""Run the analyses behind the report on a screen."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior.evaluation.checks import Checks, check
from hitprior.evaluation.comparison import Comparison, compare
from hitprior.evaluation.confirmation import Confirmation, confirmation
from hitprior.evaluation.criteria import loo
from hitprior.evaluation.degrees import FIGURE_3_SETS, band_model, scan_degrees
from hitprior.evaluation.jackknife import FEWEST_GROUPS, Jackknife, assay_groups, jackknife
from hitprior.evaluation.model_scores import BIC_TIE, ELPD_TIE
from hitprior.evaluation.selection import Stepwise, standard_descriptors, stepwise
from hitprior.evaluation.sensitivity import Sensitivity, prior_sensitivity
from hitprior.fitting.entry_points import sample
from hitprior.fitting.methods import Sampler
from hitprior.fitting.result import Fit
from hitprior.model.specification import Model
from hitprior.runtime.stopwatch import Stopwatch
from hitprior.screens.collection import Collection
from hitprior.workflows.absent import Absent, attempt, without_convergence_warnings
from hitprior.workflows.screen_effects import EffectSizes, effect_sizes
from hitprior.workflows.screen_options import ReportOptions
from hitprior.workflows.screen_spread import Spread, spread_of
from hitprior_models import InputError
from hitprior_models.families.beta_binomial import BetaShapes
from hitprior_models.families.binomial import Binomial
from hitprior_models.families.logit_normal import LogitNormal
from hitprior_models.inference.loo import standard_error_of_sum

# Degree 4 has 140 coefficients in four descriptors, and 420 in six. Any further descriptor enters linearly.
MOST_CURVED = 4
_DEGREES = range(1, 6)
_LEADING_MODELS = 2
# In each chain. These models give no band, and LOO's Monte Carlo error is far below its standard error.
_DRAWS_TO_COMPARE = 500


@dataclass(frozen=True)
class Candidate:
    """A model of the search by BIC."""

    descriptors: tuple[str, ...]
    degree: int
    bic: float
    converged: bool = True


@dataclass(frozen=True)
class Tails:
    """How far the logit-normal is ahead of the beta with the same terms.

    ``gain`` is in LOO log density, with its standard ``error``. Where LOO could not be had, it is in BIC.
    """

    gain: float
    error: float | None

    @property
    def is_clear(self) -> bool:
        """Whether the difference is large enough to choose by."""
        return abs(self.gain) > (BIC_TIE if self.error is None else max(2 * self.error, ELPD_TIE))


@dataclass(frozen=True, eq=False)
class Study:
    """Every result of the report but the ranking.

    ``by_bic`` holds the scan's converged models and the one without descriptors, best first.
    ``compared`` holds the fits of ``comparison``, by their names there and without their rows.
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
    comparison: Comparison
    tails: Tails | None
    checks: Checks
    prior_checks: Checks
    sensitivity: Sensitivity | Absent
    effects: EffectSizes
    spread: Spread | None

    @property
    def clearly_behind(self) -> pd.Series:
        """For each converged model of the comparison, whether LOO puts it clearly behind the best."""
        table = self.comparison.reindex(columns=["elpd_diff", "se_diff"]).dropna()
        return -table["elpd_diff"] > (2 * table["se_diff"]).clip(lower=ELPD_TIE)

    @property
    def binomial(self) -> str:
        """The plain binomial's name in the comparison."""
        return next(name for name, fit in self.compared.items() if not fit.family.has_spread)

    @property
    def order_survival(self) -> float | None:
        """The share of the jackknife's replicates with the stepwise order, if its search was the same."""
        if isinstance(self.jackknife, Jackknife) and self.jackknife.order == self.stepwise.order:
            return self.jackknife.order_survival
        return None


@without_convergence_warnings()
def run_study(library: Collection, options: ReportOptions, timed: Stopwatch) -> Study:
    """Select, fit, compare and check. Whatever the user can have got wrong is tried first."""
    covariates = options.covariates
    seed = options.seed
    groups = options.groups(library)
    candidates = list(options.descriptors) or standard_descriptors(library, covariates)
    follow_up = None
    if options.confirmatory is not None:
        with timed("follow-up"):
            follow_up = confirmation(library, options.confirmatory, candidates, seed=seed)
    with timed("stepwise"):
        selection = stepwise(library, candidates, covariates=covariates)
    with timed("degrees"):
        sets = _sets_to_scan(candidates, selection)
        scan = scan_degrees(library, sets, _DEGREES, covariates=covariates)
    by_bic = _by_bic(sets, scan, selection)
    # A straight line cannot see a U-shaped effect, but the scan can.
    kept = selection.order or list(by_bic[0].descriptors)
    with timed("posterior"):
        linear = [*covariates, *kept[MOST_CURVED:]]
        posterior = sample(
            library, band_model(library, kept[:MOST_CURVED], linear), method=options.method, seed=seed
        )
    with timed("jackknife"):
        over_assays = _jackknife(posterior, library, groups)
    with timed("other posteriors"):
        compared = _compared_fits(library, posterior, by_bic, options)
    with timed("LOO and WAIC"):
        comparison, tails = compare(compared), _tails(compared)
    compared = {name: fit.without_data() for name, fit in compared.items()}
    with timed("checks"):
        checks, prior_checks = (check(posterior, prior=prior, seed=seed) for prior in (False, True))
        sensitivity = attempt(lambda: prior_sensitivity(posterior))
    with timed("effects"):
        effects = effect_sizes(posterior, over_assays, library.compounds)
        spread = spread_of(posterior) if posterior.spec.descriptors else None
    return Study(
        library=library,
        options=options,
        candidates=candidates,
        confirmation=follow_up,
        stepwise=selection,
        scan=scan,
        by_bic=by_bic,
        posterior=posterior,
        jackknife=over_assays,
        compared=compared,
        comparison=comparison,
        tails=tails,
        checks=checks,
        prior_checks=prior_checks,
        sensitivity=sensitivity,
        effects=effects,
        spread=spread,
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
        return jackknife(posterior, library, groups)
    except InputError:
        return Absent("the screen has too few hits or repeated tests once one of its assays is left out")


def _compared_fits(
    library: Collection, posterior: Fit, by_bic: list[Candidate], options: ReportOptions
) -> dict[str, Fit]:
    """Return the posterior, the leading models by BIC, and the first of those in the other families."""
    spec = posterior.spec
    fits = {posterior.name: posterior}
    chosen = [(model, spec.family.name) for model in by_bic[:_LEADING_MODELS]] + [
        (by_bic[0], LogitNormal.name),
        (by_bic[0], Binomial.name),
    ]
    for candidate, family in chosen:
        model = Model.polynomial(
            candidate.descriptors, candidate.degree, covariates=options.covariates, family=family
        )
        if (set(model.predictors), model.degree, model.family) != (
            set(spec.predictors),
            spec.degree,
            spec.family,
        ):
            # Where tests are few, NUTS on a logit-normal would take many times as long as the whole report.
            method: Sampler = "laplace" if family == LogitNormal.name else "auto"
            other = sample(library, model, method=method, draws=_DRAWS_TO_COMPARE, seed=options.seed)
            fits[other.name] = other
    return fits


def _tails(compared: dict[str, Fit]) -> Tails | None:
    heavy = next(fit for fit in compared.values() if fit.family == LogitNormal())
    terms = (set(heavy.spec.predictors), heavy.spec.degree)
    beta = next(
        fit
        for fit in compared.values()
        if fit.family == BetaShapes() and (set(fit.spec.predictors), fit.spec.degree) == terms
    )
    if not (heavy.converged and beta.converged):
        return Tails(beta.bic - heavy.bic, None) if pd.notna(beta.bic - heavy.bic) else None
    gains = (loo(heavy).elpd_i - loo(beta).elpd_i).to_numpy()
    return Tails(float(gains.sum()), standard_error_of_sum(gains))
