"""How readily each assay gives a hit, and the offset that allows for each compound's assays."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.sparse.linalg import LinearOperator, gmres
from scipy.special import expit, logit

from hitprior.runtime.text import quoted
from hitprior.screens.outcomes import (
    codes,
    counts,
    hits_in,
    mean_over_assays,
    of_compounds,
    size_of,
    sum_over_assays,
    sum_over_compounds,
)
from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.kernels.pairs import linked_assays

# The weight of each assay's gamma prior, in hits. It keeps the rate of a hitless assay above 0.
PRIOR_HITS = 0.5
_ROUNDS = 4
_BLOCKS_NAMED = 3


@dataclass(frozen=True, eq=False)
class AssayScale:
    """The assays' base rates, and the centring that makes the average compound's offset 0.

    Attributes
    ----------
    names, base_rates
        Each assay's hit rate for one and the same average compound.
    centre
        The mean over compounds of the logit of their assays' mean base rate.
    blocks
        A number for each assay. Assays with different numbers are not linked by any shared compound.
    """

    names: tuple[str, ...]
    base_rates: FloatArray
    centre: float
    blocks: IntArray

    @classmethod
    def estimate(cls, outcomes: pd.DataFrame) -> "AssayScale":
        """Return the scale of a table of outcomes, as `Collection.outcomes` has them.

        Assays are compared on the compounds that they share. Raw hit rates would mistake a promiscuous
        sub-library for an easy assay.
        """
        active, tested = counts(outcomes, "assay")
        log_odds = np.log(_odds_ratios(outcomes, tested))
        overall = (active.sum() + 0.5) / (tested.sum() + 1)
        level = 0.0
        if len(outcomes):
            level = brentq(
                lambda level: np.average(expit(level + log_odds), weights=tested) - overall, -99, 99
            )
        rates = expit(level + log_odds)
        centre = np.nanmean(logit(mean_over_assays(outcomes, rates))) if len(outcomes) else level
        n_compounds = size_of(outcomes, "compound_id")
        blocks = linked_assays(
            codes(outcomes, "compound_id"), codes(outcomes, "assay"), n_compounds, len(rates)
        )
        # An assay without outcomes sets no compound apart from the others.
        blocks[tested == 0] = blocks[tested.argmax()] if len(outcomes) else 0
        return cls(tuple(outcomes["assay"].cat.categories), rates, float(centre), blocks)

    @property
    def average_rate(self) -> float:
        """The base rate whose offset is 0, which an unknown assay is given."""
        return float(expit(self.centre))

    @property
    def warnings(self) -> list[str]:
        """A sentence on what cannot be compared, if the assays fall into blocks that share no compound."""
        blocks = sorted(pd.Series(self.names).groupby(self.blocks).agg(list), key=len, reverse=True)
        if len(blocks) < 2:
            return []
        named = "; ".join(quoted(block, 4) for block in blocks[:_BLOCKS_NAMED])
        more = "; …" if len(blocks) > _BLOCKS_NAMED else ""
        return [
            f"The assays form {len(blocks):,} blocks that share no compound ({named}{more}). Hit rates "
            "cannot be compared between the compounds of different blocks, because a difference may come "
            "from the assays. Estimates take the blocks' assays to be alike on average, and an effect that "
            "depends on this has a wide interval."
        ]

    def rates_of(self, outcomes: pd.DataFrame) -> FloatArray:
        """Return the base rate of each assay of these outcomes."""
        known = pd.Series(self.base_rates, index=list(self.names), dtype=float)
        return known.reindex(outcomes["assay"].cat.categories, fill_value=self.average_rate).to_numpy()

    def offsets(self, outcomes: pd.DataFrame, counted: FloatArray | None = None) -> FloatArray:
        """Return each compound's centred logit of its assays' mean base rate, or 0 if it is untested.

        ``counted`` is 1 for each assay to count and 0 for the others. By default all count.
        """
        rates = self.rates_of(outcomes)
        counted = np.ones(len(rates)) if counted is None else counted
        tested = sum_over_assays(outcomes, counted)
        means = sum_over_assays(outcomes, rates * counted) / np.where(tested > 0, tested, np.nan)
        return np.nan_to_num(logit(means) - self.centre)

    def unknown(self, outcomes: pd.DataFrame) -> list[str]:
        """Return the assays with outcomes that this scale has no base rate for."""
        _, tested = counts(outcomes, "assay")
        return sorted(set(outcomes["assay"].cat.categories[tested > 0]) - set(self.names))


def _odds_ratios(outcomes: pd.DataFrame, tested: IntArray) -> FloatArray:
    """Return the factor by which each assay multiplies a compound's odds, by Mantel and Haenszel's method.

    Whatever a compound's own odds, a hit in assay ``j`` with a miss in ``k`` is ``e[j] / e[k]`` times as
    likely as the reverse. Summed over ``k`` and over compounds, that gives linear equations in ``e``.
    A compound that always hits, or never does, adds nothing to them.
    """
    hits = hits_in(outcomes)
    n_hits = counts(outcomes, "compound_id")[0]
    # Compounds without a hit add nothing. Leaving them out takes a copy, which pays only if most have none.
    hitters_are_few = np.count_nonzero(n_hits) < len(n_hits) / 2
    of_hitters = of_compounds(outcomes, np.flatnonzero(n_hits), recode=False) if hitters_are_few else outcomes
    ratios = prior_ratios = np.ones(len(tested))
    n_tested = sum_over_assays(outcomes, ratios)
    for _ in range(_ROUNDS if len(outcomes) else 0):
        weights = 1 / np.maximum(sum_over_assays(of_hitters, ratios), 1e-300)
        ratios = _balance(of_hitters, hits, weights, n_hits, prior_ratios, ratios)
        # Shrinking every assay toward one level would hide part of the difference between the assays of
        # two sub-libraries. So each is shrunk toward the assays that share its compounds.
        neighbours = sum_over_compounds(outcomes, sum_over_assays(outcomes, ratios) / np.maximum(n_tested, 1))
        prior_ratios = np.divide(
            neighbours, tested, out=np.full(len(tested), ratios.mean()), where=tested > 0
        )
    return ratios


def _balance(
    outcomes: pd.DataFrame,
    hits: pd.DataFrame,
    weights: FloatArray,
    n_hits: IntArray,
    prior_ratios: FloatArray,
    start: FloatArray,
) -> FloatArray:
    """Solve the equations for given weights of the compounds."""
    size = len(start)
    weighted_hits = weights * n_hits
    missed = sum_over_compounds(outcomes, weighted_hits) - sum_over_compounds(hits, weighted_hits)
    diagonal = missed + PRIOR_HITS / prior_ratios

    def imbalance(scaled: FloatArray) -> FloatArray:
        ratios = scaled / diagonal
        of_misses = sum_over_assays(outcomes, ratios) - sum_over_assays(hits, ratios)
        return scaled - sum_over_compounds(hits, weights * of_misses)

    equations = LinearOperator((size, size), imbalance, dtype=float)
    scaled, _ = gmres(
        equations, np.full(size, PRIOR_HITS), start * diagonal, rtol=1e-5, restart=100, maxiter=20
    )
    # The exact solution is at least this.
    return np.maximum(scaled, PRIOR_HITS) / diagonal
