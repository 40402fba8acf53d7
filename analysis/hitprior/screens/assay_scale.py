"""How readily each assay gives a hit, and the offset that allows for the assays a compound met."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit

from hitprior.screens.outcomes import codes, counts, mean_over_assays, sum_over_assays, sum_over_compounds
from hitprior.screens.wording import quoted
from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.kernels.pairs import linked_assays

# The weight of each assay's gamma prior, in hits. It keeps the rate of a hitless assay above 0.
PRIOR_HITS = 0.5
# Near a rate of 1, a ratio of rates says nothing of the ratio of odds.
_HIGHEST_RATE = 0.9
_BLOCKS_NAMED = 3


@dataclass(frozen=True, eq=False)
class AssayScale:
    """The assays' base rates, and the centring that makes the average compound's offset 0.

    Attributes
    ----------
    names, base_rates
        The hit rate that each assay would have on the whole library.
    centre
        The mean over compounds of the logit of their assays' mean base rate.
    blocks
        A number for each assay. Assays with different numbers are not linked by any shared compound.

    Examples
    --------
    >>> import pandas as pd
    >>> import hitprior as hp
    >>> table = pd.DataFrame({"logp": [1.5, 2.5, 3.5], "easy": [1, 1, None], "hard": [None, 0, 0]})
    >>> library = hp.prepare(hp.read_screen(table))
    >>> (library.assay_scale.offsets(library.outcomes)[[0, 2]] > 0).tolist()
    [True, False]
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
        compound_hits = counts(outcomes, "compound_id")[0].astype(float)
        ratios, _ = _rate_ratios(outcomes, compound_hits, active, np.ones(len(active)))
        # Shrinking every assay toward one level would hide part of the difference between the assays of two
        # sub-libraries. So the second pass shrinks each toward the assays that share its compounds.
        neighbours = sum_over_compounds(outcomes, mean_over_assays(outcomes, ratios))
        neighbours = np.divide(neighbours, tested, out=np.ones(len(tested)), where=tested > 0)
        ratios, expected_hits = _rate_ratios(outcomes, compound_hits, active, neighbours)
        # An odds ratio is a ratio of hit rates over the matching ratio of miss rates.
        usual = expected_hits / np.maximum(tested, 1)
        misses_usually, misses_here = 1 - np.minimum([usual, usual * ratios], _HIGHEST_RATE)
        overall = logit((active.sum() + 0.5) / (tested.sum() + 1))
        rates = expit(overall + np.log(ratios * misses_usually / misses_here))
        centre = np.nanmean(logit(mean_over_assays(outcomes, rates))) if len(outcomes) else overall
        n_compounds = len(outcomes["compound_id"].cat.categories)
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
        return [
            f"The assays form {len(blocks):,} blocks that share no compound ({named}"
            f"{'; …' * (len(blocks) > _BLOCKS_NAMED)}). Hit rates cannot be compared between the compounds "
            "of different blocks, because a difference may come from the assays. Estimates take the "
            "blocks' assays to be alike on average, and an effect that rests on this has a wide interval."
        ]

    def rates_of(self, outcomes: pd.DataFrame) -> FloatArray:
        """Return the base rate of each assay of these outcomes."""
        known = pd.Series(self.base_rates, index=list(self.names), dtype=float)
        return known.reindex(outcomes["assay"].cat.categories, fill_value=self.average_rate).to_numpy()

    def offsets(self, outcomes: pd.DataFrame) -> FloatArray:
        """Return each compound's centred logit of its assays' mean base rate, or 0 if it is untested."""
        return np.nan_to_num(logit(mean_over_assays(outcomes, self.rates_of(outcomes))) - self.centre)

    def unknown(self, outcomes: pd.DataFrame) -> list[str]:
        """Return the assays with outcomes that this scale has no base rate for."""
        _, tested = counts(outcomes, "assay")
        return sorted(set(outcomes["assay"].cat.categories[tested > 0]) - set(self.names))


def _rate_ratios(
    outcomes: pd.DataFrame, compound_hits: FloatArray, assay_hits: IntArray, prior_ratios: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return each assay's hit rate over an average assay's, and its expected hits if it were average.

    This is a Poisson regression with a term for every compound and assay, conditioned on each compound's
    total. Only a compound that hit, and met several assays, says which of them is the easier.
    """
    wanted, prior_exposure = assay_hits + PRIOR_HITS, PRIOR_HITS / prior_ratios
    # In units of about one standard error, so that the curvature is near 1 for every assay.
    step = wanted**-0.5

    def expected(ratios: FloatArray) -> tuple[FloatArray, FloatArray]:
        exposure = np.maximum(sum_over_assays(outcomes, ratios), 1e-300)
        return exposure, sum_over_compounds(outcomes, compound_hits / exposure)

    def loss(point: FloatArray) -> tuple[float, FloatArray]:
        ratios = np.exp(point * step)
        exposure, expected_hits = expected(ratios)
        value = compound_hits @ np.log(exposure) + prior_exposure @ ratios - wanted @ (point * step)
        return float(value), (ratios * (expected_hits + prior_exposure) - wanted) * step

    ratios = wanted / (expected(prior_ratios)[1] + prior_exposure)
    if len(outcomes):
        bounds = np.outer(1 / step, [-20, 20])
        options = {"gtol": 1e-4, "ftol": 1e-14}
        best = minimize(
            loss, np.log(ratios) / step, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        ratios = np.exp(best.x * step)
    return ratios, expected(ratios)[1]
