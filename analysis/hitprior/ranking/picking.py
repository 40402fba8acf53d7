"""Spend a budget on the best-ranked compounds, and say how many hits to expect."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from hitprior.model.fitted import FittedModel, require_fit
from hitprior.model.prediction import Prediction
from hitprior.ranking.budget import IDENTITY, Budget
from hitprior.ranking.ranked_table import Ranking, require_columns
from hitprior.ranking.scoring import model_warnings, ranked_predictors, require_own_ranking
from hitprior.runtime.display import Summarised, Summary
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray
from hitprior_models.families.updated_rates import History
from hitprior_models.inference.predictive import require_fraction
from hitprior_models.inference.updating import mean_rates

_DRAWS, _ROWS = 200, 5_000
_LEVELS = (np.arange(100) + 0.5) / 100
_FEWEST_ASSAYS = 4
# Where the model cannot say, assays vary about as in public screens: in their log odds, and in their slopes.
_USUAL_ASSAY_SD = 1.0
_USUAL_SLOPE_SD = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Pick(Summarised):
    """The compounds that `pick` chose, and their hits in a new assay.

    Attributes
    ----------
    compounds
        The chosen rows of the ranking, best first.
    expected_hits
        The hits in an assay of average base rate.
    lower, upper
        The interval for the hits in a new assay. It covers the assay's unknown base rate and slope, the
        coefficients, the spread between compounds and chance.
    knows_assays
        Whether base rates vary as in the model's own assays. If not, they are taken to vary as in public
        screens.
    prob
        The mass of the interval.
    warnings
        Those of the model and of the ranking, and any shortfall from the budget.
    """

    compounds: pd.DataFrame
    expected_hits: float
    lower: int
    upper: int
    knows_assays: bool
    prob: float
    warnings: list[str]

    def facts(self) -> dict[str, str]:
        """Return the expected hits and their interval, as text."""
        interval = f"{100 * self.prob:g}% interval {self.lower:,} to {self.upper:,}"
        like = (
            "the model's assays"
            if self.knows_assays
            else "public screens, since the model has the base rates of fewer than four assays"
        )
        return {
            "Hits expected in a new assay": f"{self.expected_hits:,.1f} ({interval})",
            "Base rates vary": f"as in {like}",
        }

    def _summary(self) -> Summary:
        title = f"Pick of {len(self.compounds):,} compounds"
        if "scaffold" in self.compounds:
            title += f" on {self.compounds['scaffold'].nunique():,} scaffolds"
        return Summary(title, self.facts(), self.warnings)


def pick(
    fit: FittedModel,
    ranking: pd.DataFrame,
    budget: int,
    *,
    per_scaffold: int | None = None,
    prob: float = 0.9,
) -> Pick:
    """Take the best-ranked compounds, and estimate their hits in a new assay.

    Parameters
    ----------
    fit
        The model that made the ranking.
    ranking
        A table from `rank`, or the rows of it that you would accept.
    budget
        How many compounds to take.
    per_scaffold
        The most to take of one Murcko scaffold. Compounds without a ring count as one scaffold.
    prob
        The mass of the interval.

    Returns
    -------
    Pick
        ``compounds``, and ``expected_hits`` with ``lower`` and ``upper``. Compounds are taken to hit
        independently, given their rates. Analogues hit together, so a cap makes the interval truer.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(500, 10, seed=1))
    >>> fit = hp.fit(library, ["logp"])
    >>> chosen = hp.pick(fit, hp.rank(fit, library), 100)
    >>> len(chosen.compounds), chosen.lower <= chosen.expected_hits <= chosen.upper
    (100, True)
    """
    require_fit(fit, or_ranker=True)
    require_columns(ranking, ["rank", "compound_id", "n_active", "n_tested"])
    require_own_ranking(fit, ranking)
    require_fraction("prob", prob)
    compounds = Budget(budget, per_scaffold).select(ranking)
    if compounds.empty:
        raise InputError("No candidate could be scored, so there is nothing to pick. See the column status.")
    warnings = list(
        dict.fromkeys([*(ranking.warnings if isinstance(ranking, Ranking) else ()), *model_warnings(fit)])
    )
    if repeats := ranking[ranking["rank"].notna()].filter(IDENTITY).duplicated().sum():
        warnings.append(f"Rows that repeat a compound, which is taken only once: {repeats:,}.")
    if len(compounds) < budget:
        warnings.append(f"Only {len(compounds):,} of the {budget:,} asked for are scored and within any cap.")
    predictors = ranked_predictors(fit, compounds)
    known = Prediction.of(fit, predictors).with_history(compounds)
    own_assays = _assay_log_odds(fit, prob)
    base_rates = _usual_log_odds() if own_assays is None else own_assays
    expected = float(mean_rates(known)[1].sum())
    # An assay's slope matters the more, the further the pick lies from an average compound.
    enrichment = special.logit(expected / len(compounds)) - special.logit(fit.base_rate)
    slope_sd = _USUAL_SLOPE_SD if fit.assay_slope_sd is None else fit.assay_slope_sd
    slope_effects = slope_sd * enrichment * special.ndtri(_LEVELS)
    log_odds = np.quantile(np.add.outer(base_rates, slope_effects), _LEVELS)
    sums, squares = _moments(fit, predictors, known.history, np.exp(log_odds))
    lower, upper = _interval(sums.ravel(), squares.ravel(), prob)
    return Pick(compounds, expected, lower, upper, own_assays is not None, prob, warnings)


def _usual_log_odds() -> FloatArray:
    return _USUAL_ASSAY_SD * special.ndtri(_LEVELS) - _USUAL_ASSAY_SD**2 / 2


def _assay_log_odds(fit: FittedModel, prob: float) -> FloatArray | None:
    """Return equally likely offsets for a new assay, or ``None`` if the model knows too few assays."""
    scale = fit.assay_scale
    if scale is None or (n_assays := len(scale.names)) < _FEWEST_ASSAYS:
        return None
    log_odds = special.logit(scale.base_rates) - scale.centre
    # Part of the spread is the counting error of the base rates, which a new assay does not inherit.
    noise = np.median(1 / (fit.n_compounds * scale.base_rates))
    real_share = max(1 - noise / max(log_odds.var(ddof=1), noise), 0)
    # The model's assays are only a sample, so the spread is widened as for a prediction interval.
    end = (1 + prob) / 2
    widening = (
        special.stdtrit(n_assays - 1, end) / special.ndtri(end) * np.sqrt((n_assays + 1) / (n_assays - 1))
    )
    deviations = np.quantile(log_odds, _LEVELS, method="hazen") - log_odds.mean()
    return log_odds.mean() + deviations * np.sqrt(real_share) * widening


def _moments(
    fit: FittedModel, predictors: pd.DataFrame, history: History, factors: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the sum of the compounds' chances, and of their squares, for each factor and draw."""
    totals: FloatArray = np.zeros((2, 1, 1))
    for start in range(0, len(predictors), _ROWS):
        values = Prediction.of(fit, predictors.iloc[start : start + _ROWS]).parameter_draws(_DRAWS)
        own = history[start : start + _ROWS]
        rates = np.array(
            [fit.family.update(draw[:, None], np.ones(1), own).mean() for draw in values.swapaxes(0, 1)]
        )
        chances = (factor * rates / (1 + (factor - 1) * rates) for factor in factors)
        totals = totals + np.stack(
            [[chance.sum(axis=1), (chance**2).sum(axis=1)] for chance in chances], axis=1
        )
    return totals[0], totals[1]


def _interval(sums: FloatArray, squares: FloatArray, prob: float) -> tuple[int, int]:
    """Return the interval of a mixture of sums of Bernoullis, each as a binomial of like moments."""
    trials, chance = sums**2 / squares, squares / sums

    def quantile(level: float) -> int:
        def at_most(hits: int) -> float:
            possible = special.betainc(np.maximum(trials - hits, 1e-9), hits + 1, 1 - chance)
            return float(possible.mean())

        return bisect_left(range(int(np.ceil(trials.max()))), level, key=at_most)

    return quantile((1 - prob) / 2), quantile((1 + prob) / 2)
