"""Spend a budget on the best-ranked compounds, and say how many hits to expect."""

from bisect import bisect_left
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd
from scipy import special

from hitprior.hitrate import Fit
from hitprior.ranking.scoring import evidence, require_fit
from hitprior.ranking.table import Criteria, require_columns
from hitprior.runtime.display import Summarised, Summary
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray
from hitprior_models.updating import updated_shapes

_DRAWS, _ROWS = 200, 5_000
_MOST_ASSAYS = 50


@dataclass(frozen=True)
class Budget:
    """How many compounds to take, and at most how many of one scaffold."""

    size: int
    per_scaffold: int | None = None

    def __post_init__(self) -> None:
        for name, value in (("The budget", self.size), ("The cap for each scaffold", self.per_scaffold)):
            if value is not None and not (isinstance(value, Integral) and int(value) >= 1):
                raise InputError(f"{name} must be a whole number, 1 or more, not {value!r}.")

    def spend(self, ranking: pd.DataFrame) -> pd.DataFrame:
        """Return the best-ranked rows that the cap allows. Compounds without a ring share one scaffold."""
        rows = ranking[ranking["rank"].notna()].sort_values("rank", kind="stable")
        if self.per_scaffold is not None:
            if "scaffold" not in rows:
                raise InputError("A cap for each scaffold needs structures, and the candidates have none.")
            rows = rows[rows.groupby("scaffold", dropna=False).cumcount().to_numpy() < self.per_scaffold]
        return rows.head(self.size)


@dataclass(frozen=True, eq=False, repr=False)
class Pick(Summarised):
    """The compounds that `pick` chose, and their hits in one more assay.

    Attributes
    ----------
    compounds
        The chosen rows of the ranking, best first.
    expected_hits, lower, upper
        The hits in an assay of average base rate. The interval covers the coefficients, the spread
        between compounds and the luck of the assay.
    assay_lower, assay_upper
        The interval when the assay's base rate is that of any of the model's assays, or ``None`` if the
        model does not know them.
    prob
        The mass of the intervals.
    warnings
        The ranking's warnings, and any shortfall from the budget.
    """

    compounds: pd.DataFrame
    expected_hits: float
    lower: int
    upper: int
    assay_lower: int | None
    assay_upper: int | None
    prob: float
    warnings: list[str]

    def facts(self) -> dict[str, str]:
        """Return the expected hits and their intervals, as text."""
        interval = f"{100 * self.prob:g}% interval"
        expected = f"{self.expected_hits:,.1f} ({interval} {self.lower:,} to {self.upper:,})"
        facts = {"Hits expected in an average assay": expected}
        if self.assay_lower is not None:
            facts["In an assay like any of the model's"] = (
                f"{interval} {self.assay_lower:,} to {self.assay_upper:,}"
            )
        return facts

    def _summary(self) -> Summary:
        title = f"Pick of {len(self.compounds):,} compounds"
        if "scaffold" in self.compounds:
            title += f" on {self.compounds['scaffold'].nunique():,} scaffolds"
        return Summary(title, self.facts(), self.warnings)


def pick(
    fit: Fit, ranking: pd.DataFrame, budget: int, *, per_scaffold: int | None = None, prob: float = 0.9
) -> Pick:
    """Take the best-ranked compounds, and estimate their hits in one more assay.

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
        The mass of the intervals.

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
    require_fit(fit)
    require_columns(
        ranking, ["rank", "hit_rate", "n_active", "n_tested", *fit.spec.descriptors, *fit.spec.covariates]
    )
    Criteria(prob=prob)
    compounds = Budget(budget, per_scaffold).spend(ranking)
    if compounds.empty:
        raise InputError("No candidate could be scored, so there is nothing to pick. See the column status.")
    warnings = list(ranking.attrs.get("warnings", ()))
    if len(compounds) < budget:
        warnings.append(f"Only {len(compounds):,} of the {budget:,} asked for are scored and within any cap.")
    factors = _odds_factors(fit)
    sums, squares = _moments(fit, compounds, [1.0, *factors])
    lower, upper = _interval(sums[0], squares[0], prob)
    fewest, most = _interval(sums[1:].ravel(), squares[1:].ravel(), prob) if factors else (None, None)
    return Pick(compounds, float(compounds["hit_rate"].sum()), lower, upper, fewest, most, prob, warnings)


def _odds_factors(fit: Fit) -> list[float]:
    """Return the odds of a hit in the model's assays, over those in an average one."""
    if fit.assay_scale is None or not fit.spec.offset:
        return []
    rates = fit.assay_scale.base_rates
    if len(rates) > _MOST_ASSAYS:
        rates = np.quantile(rates, (np.arange(_MOST_ASSAYS) + 0.5) / _MOST_ASSAYS)
    return list(np.exp(special.logit(rates) - fit.assay_scale.centre))


def _moments(fit: Fit, compounds: pd.DataFrame, factors: list[float]) -> tuple[FloatArray, FloatArray]:
    """Return the sum of the compounds' chances, and of their squares, for each factor and draw."""
    totals: FloatArray = np.zeros((2, 1, 1))
    for start in range(0, len(compounds), _ROWS):
        block = compounds.iloc[start : start + _ROWS]
        known = evidence(fit.log_shapes(block), block)
        log_a, log_b = fit.log_shape_draws(block, _DRAWS)
        a, b = updated_shapes(log_a, log_b, known.n_active, known.n_tested, known.offset)
        chances = (factor * a / (factor * a + b) for factor in factors)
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
