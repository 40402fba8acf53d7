"""What screening in rounds would have found in a library's own past assays."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from hitprior.campaign.forecast import Hits, forecast
from hitprior.campaign.learning import Learner
from hitprior.campaign.planning import EXPLORE, Plan
from hitprior.fitting.ranker import Ranker
from hitprior.ranking.calibrating import fit_ranker
from hitprior.ranking.candidates import CandidateSource
from hitprior.ranking.deck import Deck
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.progress import progress
from hitprior.screens.assays.likeness import alike_groups
from hitprior.screens.compounds import Compounds
from hitprior.screens.outcomes import counts
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray, IntArray

ROUNDS, FIXED, RANDOM = "in rounds", "fixed ranking", "at random"
_FEWEST_HITS, _ASSAYS = 20, 6
_SHARES = (0.02,) * 5 + (0.05,) * 4


@dataclass(frozen=True, eq=False, repr=False)
class Replay(Summarised):
    """The result of `replay`.

    Attributes
    ----------
    table
        One row per ``assay``, ``method`` and ``round``: the share of its compounds ``screened`` so far, and
        the share of its hits ``found``.
    """

    table: pd.DataFrame

    @property
    def means(self) -> pd.DataFrame:
        """The mean share of hits found by each method, by the share screened."""
        return self.table.pivot_table("found", "screened", "method", sort=False)

    def _summary(self) -> Summary:
        title = f"Share of the hits found, as a mean over {self.table['assay'].nunique()} past assays"
        return Summary(title, table=self.means.round(3))


def replay(
    ranker: Ranker,
    library: CandidateSource,
    assays: Sequence[str] | None = None,
    *,
    shares: Sequence[float] = _SHARES,
    explore: float = EXPLORE,
    seed: int = 0,
    executor: Executor | None = None,
) -> Replay:
    """Screen past assays again in rounds, each as if it were new. `plot.replay` draws the result.

    The ranker is fitted again without that assay, and without any that plainly shares its hits.

    Parameters
    ----------
    ranker, library, explore, seed, executor
        As for `next_round`. The library needs outcomes assay by assay.
    assays
        By default up to six with 20 hits or more, evenly spaced by their number of hits.
    shares
        The share of an assay's compounds that each round screens.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 10, seed=1))
    >>> found = hp.replay(hp.fit_ranker(library), library, ["assay_01"], shares=[0.1, 0.1]).means
    >>> bool(found["in rounds"].iloc[-1] > found["at random"].iloc[-1])
    True
    """
    rows = Deck.of(ranker, library, executor).rows
    if rows.outcomes is None or len(rows.assays) < 2:
        raise InputError("A replay needs the outcomes of two assays or more, assay by assay.")
    if not (len(shares) and min(shares) > 0 and sum(shares) <= 1 + 1e-9):
        raise InputError(f"shares must be positive and sum to 1 at most, not {shares!r}.")
    if assays is None:
        hits = pd.Series(counts(rows.outcomes, "assay")[0], rows.assays).sort_values(kind="stable")
        if (hits := hits[hits >= _FEWEST_HITS]).empty:
            raise InputError(f"No assay has the {_FEWEST_HITS} hits that a replay needs.")
        assays = hits.index[np.unique((np.arange(_ASSAYS) + 0.5) * len(hits) // _ASSAYS).astype(int)].tolist()
    tables = []
    screened = np.cumsum(shares).round(6)
    with progress("Replay", len(assays)) as advance:
        for assay in assays:
            learner, hit = as_new_assay(ranker, rows, assay)
            sizes = np.maximum(np.round(np.multiply(shares, len(hit))), 1).astype(int)
            in_rounds = np.cumsum(
                [hit[chosen].sum() for chosen, *_ in play(learner, hit, sizes, explore, seed)]
            )
            fixed = hit[np.argsort(-learner.offset, kind="stable")].cumsum()[
                np.minimum(sizes.cumsum(), len(hit)) - 1
            ]
            found = {ROUNDS: in_rounds / hit.sum(), FIXED: fixed / hit.sum(), RANDOM: screened}
            table = pd.DataFrame(
                {"assay": assay, "round": np.arange(len(sizes)) + 1, "screened": screened, **found}
            )
            tables.append(table.melt(["assay", "round", "screened"], var_name="method", value_name="found"))
            advance(1)
    return Replay(pd.concat(tables, ignore_index=True))


def as_new_assay(ranker: Ranker, rows: Compounds, assay: str) -> tuple[Learner, FloatArray]:
    """Return what was known of an assay's compounds without it, and their outcomes in it."""
    assert rows.outcomes is not None
    new = rows.with_assays([assay]).compounds
    alike = next(group for group in alike_groups(rows.outcomes, len(rows.assays)) if assay in group)
    history = rows.with_assays(set(rows.assays) - set(alike) or set(rows.assays) - {assay})
    usable = (history.compounds["status"] == "ok") & (history.compounds["n_tested"] > 0)
    learner = Learner.of(Deck.of(fit_ranker(history.take(usable), ranker.spec.predictors), history))
    tested = np.flatnonzero((new["n_tested"] > 0) & learner.scored["hit_rate"].notna())
    if not (hit := new["n_active"].to_numpy(float)[tested]).any():
        raise InputError(f'"{assay}" has no hits to find.')
    return Learner(learner.scored.take(tested), learner.offset[tested], learner.features[tested]), hit


def play(
    learner: Learner, hit: FloatArray, sizes: Sequence[int] | IntArray, explore: float, seed: int
) -> list[tuple[IntArray, Hits, Hits]]:
    """Return each round's compounds, the hits that were expected of them, and those of the deck after it."""
    is_open = np.ones(len(hit), bool)
    rounds: list[tuple[IntArray, Hits, Hits]] = []
    for size in sizes:
        log_odds = learner.log_odds(np.flatnonzero(~is_open), hit[~is_open], seed)
        chosen, _ = Plan(int(size), explore).choose(learner.scored, expit(log_odds[:, 0]), is_open, seed)
        is_open[chosen] = False
        rounds.append((chosen, *forecast(log_odds[chosen], log_odds[is_open], bool(rounds), 0.9)))
    return rounds
