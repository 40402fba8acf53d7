import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import hitprior as hp
from hitprior.campaign.forecast import Hits, forecast
from hitprior.campaign.replaying import as_new_assay, play
from hitprior.ranking.deck import Deck


@pytest.mark.parametrize(("has_results", "sds"), [(True, (0.15, 0.5)), (False, np.hypot(1, (0.15, 0.5)))])
def test_with_equal_draws_the_interval_is_that_of_a_poisson_log_normal(has_results, sds):
    log_odds = np.full((10_000, 32), logit(0.004), np.float32)
    rng = np.random.default_rng(0)
    for hits, sd in zip(forecast(log_odds, log_odds, has_results, 0.9), sds, strict=True):
        simulated = rng.poisson(rng.lognormal(np.log(40), sd, 1_000_000))
        assert hits.expected == pytest.approx(40, rel=1e-4)
        assert [hits.lower, hits.upper] == pytest.approx(np.quantile(simulated, [0.05, 0.95]), abs=1)


def test_there_are_no_more_hits_than_compounds():
    own, left = forecast(np.full((5, 32), 9, np.float32), np.empty((0, 32), np.float32), True, 0.9)
    assert (own.upper, left) == (5, Hits(0, 0, 0))


def test_the_intervals_of_later_rounds_hold():
    library = hp.prepare(hp.datasets.simulate(6000, 20, seed=1, base_rate_sd=0.7, slope_sd=0.15))
    deck, held = Deck.of(hp.fit_ranker(library), library), []
    for assay in library.assays[::2]:
        learner, hit = as_new_assay(deck.ranker, deck.rows, assay)
        not_found = hit.sum()
        for number, (rows, own, left) in enumerate(play(learner, hit, [300] * 6, 0.1, 0)):
            not_found -= (found := hit[rows].sum())
            if number > 0:
                held.append((own.lower <= found <= own.upper, left.lower <= not_found <= left.upper))
    of_rounds, of_the_rest = np.mean(held, axis=0)
    assert 0.8 <= of_rounds < 1
    assert of_the_rest >= 0.9


def test_a_long_history_does_not_hide_that_a_new_assay_hits_more():
    rng = np.random.default_rng(0)
    compounds = pd.DataFrame({"compound_id": np.arange(1500).astype(str), "logp": rng.normal(3, 1, 1500)})
    log_odds = rng.normal(-3.5, 1.5, 1500)
    past = pd.DataFrame((rng.random((1500, 400)) < expit(log_odds)[:, None]) * 1).add_prefix("assay_")
    library = hp.prepare(hp.read_screen(compounds.join(past)))
    ranker = hp.fit_ranker(library, ["logp"])
    new = compounds[["compound_id"]].assign(outcome=(rng.random(1500) < expit(log_odds + 1.5)) * 1)
    results = new.merge(hp.next_round(ranker, library, size=200).table.compound_id)
    second = hp.next_round(ranker, library, results, size=200)
    left = new.outcome.sum() - new.merge(pd.concat([results, second.table]).compound_id).outcome.sum()
    assert second.hits_left.lower <= left <= second.hits_left.upper
