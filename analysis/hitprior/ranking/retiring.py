"""The compounds to retire as frequent hitters, at a stated false discovery rate."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hitprior.model.fitted import FittedModel
from hitprior.ranking.candidates import CandidateSource
from hitprior.ranking.ranked_table import THRESHOLD, Ranking
from hitprior.ranking.scoring import rank
from hitprior.runtime.advice import advice
from hitprior.runtime.display import Summarised, Summary
from hitprior.screens.compounds import rename_clashing
from hitprior_models.inference.predictive import require_fraction

FDR = 0.1
_SHOWN = ["compound_id", "n_active", "n_tested", "hit_rate", "lower", "upper", "p_frequent"]


@dataclass(frozen=True, eq=False, repr=False)
class FrequentHitters(Summarised):
    """The result of `frequent_hitters`.

    Attributes
    ----------
    table
        Their rows of the ranking, the surest first. ``q_value`` is the expected share of false entries in the
        list that ends with that row.
    fdr, threshold
        As they were given.
    n_candidates
        The compounds that were scored.
    warnings
        Those of the ranking, and on the threshold.
    """

    table: Ranking
    fdr: float
    threshold: float
    n_candidates: int
    warnings: list[str]

    @classmethod
    def of(cls, fit: FittedModel, ranking: Ranking, fdr: float, threshold: float) -> "FrequentHitters":
        """Take the list from a ranking that was made with this threshold."""
        require_fraction("fdr", fdr)
        scored = ranking[ranking["rank"].notna()].sort_values(
            ["p_frequent", "hit_rate"], ascending=False, kind="stable"
        )
        shares = (1 - scored["p_frequent"]).cumsum().to_numpy() / np.arange(1, len(scored) + 1)
        table = rename_clashing(scored, ["q_value"]).assign(q_value=shares)[shares <= fdr]
        warnings = list(ranking.warnings)
        if threshold < 2 * fit.base_rate:
            warnings.append(
                f"The average compound of the model's screen hits in {fit.base_rate:.1%} of its tests, so a "
                f"rate above {100 * threshold:g}% is not unusual there. "
                + advice("Raise {threshold} for a shorter list.")
            )
        return cls(table, fdr, threshold, len(scored), warnings)

    @property
    def expected_false(self) -> float:
        """How many of the list are expected to have a rate under the threshold."""
        return float((1 - self.table["p_frequent"]).sum())

    def heading(self) -> Summary:
        """Return what is displayed above the rows."""
        facts = {
            "Frequent": f"a hit rate above {100 * self.threshold:g}% in an average assay",
            "False entries expected": f"{self.expected_false:,.1f}, at most {100 * self.fdr:g}% of the list",
        }
        title = f"Frequent hitters: {len(self.table):,} of {self.n_candidates:,} compounds"
        return Summary(title, facts, self.warnings)

    def _summary(self) -> Summary:
        return replace(
            self.heading(), table=pd.DataFrame(self.table[_SHOWN]).round(3) if len(self.table) else None
        )


def frequent_hitters(
    ranker: FittedModel,
    library: CandidateSource,
    fdr: float = FDR,
    *,
    threshold: float = THRESHOLD,
    executor: Executor | None = None,
) -> FrequentHitters:
    """Return the longest list of frequent hitters whose expected share of false entries is at most ``fdr``.

    An entry is false if the compound's true hit rate is not above the threshold. A frequent hitter may still
    be a true binder.

    Parameters
    ----------
    ranker
        From `fit_ranker`.
    library
        The compounds, in any form that `rank` takes.
    fdr
        The false discovery rate.
    threshold
        The hit rate, in an average assay, above which a compound is a frequent hitter.
    executor
        Where to work on structures. By default, on every local core.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 100, seed=1))
    >>> found = hp.frequent_hitters(hp.fit_ranker(library), library, fdr=0.1)
    >>> bool((found.table.true_rate > 0.05).mean() > 0.8)
    True
    """
    require_fraction("fdr", fdr)
    return FrequentHitters.of(
        ranker, rank(ranker, library, threshold=threshold, executor=executor), fdr, threshold
    )
