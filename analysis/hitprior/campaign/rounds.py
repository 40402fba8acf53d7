"""Choose the compounds that a new assay should screen next."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from hitprior.campaign.confirming import QUIET_HITS
from hitprior.campaign.forecast import Hits, forecast
from hitprior.campaign.learning import Learner
from hitprior.campaign.new_assay import NewAssay, Results
from hitprior.campaign.planning import EXPLORE, Plan
from hitprior.fitting.methods import resolve_seed
from hitprior.fitting.ranker import Ranker
from hitprior.io.layout import Layout
from hitprior.ranking.candidates import CandidateSource
from hitprior.ranking.deck import Deck
from hitprior.ranking.scoring import model_warnings
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.text import quoted, tallied
from hitprior.screens.compounds import column
from hitprior_models import InputError
from hitprior_models.inference.predictive import interval_ends
from hitprior_models.kernels.sparse_logistic import Singles


@dataclass(frozen=True, eq=False, repr=False)
class Round(Summarised):
    """The result of `next_round`.

    Attributes
    ----------
    table
        The compounds to screen: ``compound_id``, ``smiles``, any plate, the ``chance`` of a hit in this assay
        with ``chance_lower`` and ``chance_upper``, the ``reason`` for the choice, the ``record`` in other
        assays, and the estimated ``rate_elsewhere``. Add a column ``outcome``, and it is the next input.
    chances
        The same columns for every compound that is not yet screened.
    hits, hits_left
        The ``expected`` hits, with ``lower`` and ``upper``: of this round, and of the deck after it.
    facts, warnings
        The account of the results and of the deck, and what a reader should know.
    """

    table: pd.DataFrame
    chances: pd.DataFrame
    hits: Hits
    hits_left: Hits
    facts: dict[str, str]
    warnings: list[str]

    def _summary(self) -> Summary:
        return Summary(f"Next round: {len(self.table):,} compounds", self.facts, self.warnings)


def next_round(
    ranker: Ranker,
    library: CandidateSource,
    results: Results | None = None,
    size: int = 1000,
    *,
    explore: float = EXPLORE,
    per_scaffold: int | None = None,
    plates: str | None = None,
    prefer: str = "active",
    layout: Layout | None = None,
    prob: float = 0.9,
    seed: int = 0,
    executor: Executor | None = None,
) -> Round:
    """Choose the next compounds to screen in a new assay, from the deck's history and the results so far.

    Nothing is kept between calls, so the same input gives the same round.

    Parameters
    ----------
    ranker
        From `fit_ranker`.
    library
        The deck: a Collection, a report's folder, or anything else that `rank` takes.
    results
        The new assay's outcomes so far, as one or more tables or files with ids or structures.
    size
        How many compounds to choose, among those not yet screened.
    explore
        The share that is chosen at random, so that an assay unlike the past ones is still learned.
    per_scaffold
        The most to take of one Murcko scaffold in this round.
    plates
        A column that names each compound's plate. Whole plates are then taken, as many as fit ``size``.
    prefer
        ``"active"`` takes the likeliest hits. ``"selective"`` divides each chance by one plus the compound's
        rate in other assays over the average rate.
    layout
        How to read the results.
    prob, seed
        The mass of the intervals, and the seed of the draws.
    executor
        Where to work on structures. By default, on every local core.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
    >>> ranker = hp.fit_ranker(library)
    >>> first = hp.next_round(ranker, library, size=200).table
    >>> results = first[["compound_id"]].assign(outcome=[1, 0, 0, 0] * 50)
    >>> second = hp.next_round(ranker, library, results, size=200).table
    >>> len(second), bool(second.compound_id.isin(first.compound_id).any())
    (200, False)
    """
    plan = Plan(size, explore, per_scaffold, plates, prefer)
    seed = resolve_seed(seed)
    ends = interval_ends(prob)
    deck = Deck.of(ranker, library, executor)
    assay = NewAssay.of_results(deck, results, layout)
    found, unknown = (assay.table[wanted] for wanted in (assay.table["row"] >= 0, assay.table["row"] < 0))
    if len(unknown) and found.empty:
        raise InputError(
            f"None of the {len(unknown):,} compounds of the results is in the library. Their ids are like "
            f"{quoted(unknown['compound_id'], 3)}, and the library's like "
            f"{quoted(deck.rows.compounds['compound_id'], 3)}."
        )
    learner = Learner.of(deck.without_assay(assay.name))
    known = found.dropna(subset="hit").sort_values("row")
    scored = learner.scored
    log_odds = learner.log_odds(known["row"].to_numpy(), known["hit"].to_numpy(), seed)
    is_left = ~np.isin(np.arange(len(deck)), found["row"])
    reasons = {"not scored": scored["hit_rate"].isna()}
    reasons |= {} if plates is None else {"on no plate": column(scored, plates).isna()}
    is_open = is_left & ~np.any(list(reasons.values()), axis=0)
    if not is_open.any():
        raise InputError("Every compound of the library that can be chosen has been screened.")
    chosen, n_best = plan.choose(scored, expit(log_odds[:, 0]), is_open, seed)
    if not len(chosen):
        raise InputError(f"The best plate has more than {size:,} compounds. Ask for a larger round.")
    chances = _chances(scored, log_odds, plates, ends)
    table = chances.take(chosen).reset_index(drop=True)
    table.insert(
        table.columns.get_loc("record"), "reason", np.where(table.index < n_best, "likely", "exploring")
    )
    hits, left = forecast(
        log_odds[chosen], log_odds[is_open & ~scored.index.isin(chosen)], not known.empty, prob
    )
    unused = {
        **assay.unused,
        "results of compounds that are not in the library": len(unknown),
        **{f"compounds {reason}": int((rows & is_left).sum()) for reason, rows in reasons.items()},
        **deck.rows.unused,
    }
    facts = {
        "Screened so far": f"{len(found):,} of {len(deck):,}, with {known['hit'].sum():,.0f} hits",
        "Hits to expect of this round": str(hits),
        "Hits likely left after it": f"{left}, in {is_open.sum() - len(chosen):,} compounds",
        **({"Left out of the history": str(assay.name)} if assay.name in deck.rows.assays else {}),
        "Intervals": f"{100 * prob:g}%",
        "Chosen to explore": f"{len(chosen) - n_best:,}",
        "Chosen without a history": f"{(scored['n_tested'].iloc[chosen] == 0).sum():,}",
        "Left out or merged": tallied(unused) or "none",
    }
    warnings = [*model_warnings(ranker), *deck.rows.notes, *assay.notes]
    if prefer == "selective":
        warnings.append(QUIET_HITS)
    if len(unknown):
        warnings.append(
            f"{len(unknown):,} results are of compounds that the library lacks: "
            f"{quoted(unknown['compound_id'])}."
        )
    if len(known) and not known["hit"].any():
        warnings.append("There is no hit so far, so this round rests on the past assays.")
    if plates is None and len(chosen) < size:
        warnings.append(f"Only {len(chosen):,} of the {size:,} asked for are left and within any cap.")
    return Round(table, chances[is_open], hits, left, facts, list(dict.fromkeys(warnings)))


def _chances(scored: pd.DataFrame, log_odds: Singles, plates: str | None, ends: list[float]) -> pd.DataFrame:
    estimate = log_odds[:, 0].astype(float)
    error = log_odds[:, 1:].std(axis=1, ddof=1)
    lower, upper = expit(estimate + np.outer(ndtri(ends), error))
    # As text, the record cannot be taken for outcomes when the table comes back with results.
    record = scored["n_active"].astype("str") + " of " + scored["n_tested"].astype("str")
    names = scored.filter(["compound_id", "smiles", *([plates] if plates else [])]).dropna(axis=1, how="all")
    return names.assign(
        chance=expit(estimate),
        chance_lower=lower,
        chance_upper=upper,
        record=record,
        rate_elsewhere=scored["hit_rate"],
    )
