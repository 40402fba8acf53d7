import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import hitprior as hp


@pytest.fixture(scope="module")
def compounds():
    return hp.prepare(hp.datasets.simulate(20_000, 40, seed=1, counts_only=True)).compounds


def test_true_rates_follow_the_documented_model(compounds):
    u, v = (compounds.logp - 3) / 1.2, (compounds.fsp3 - 0.3) / 0.18
    w, z = (compounds.heavy_atoms - 25) / 5.5, (compounds.fmf - 0.75) / 0.13
    a = np.exp(-0.2 + 0.25 * u - 0.18 * v + 0.12 * w + 0.03 * z + 0.04 * u**2 - 0.03 * u * v)
    ranks = stats.beta.cdf(compounds.true_rate, a, np.exp(3.9 - 0.15 * u + 0.07 * v))
    assert stats.kstest(ranks, "uniform").pvalue > 0.01


def test_hits_are_binomial_given_the_true_rate(compounds):
    mean = compounds.n_tested * compounds.true_rate
    variance = mean * (1 - compounds.true_rate)
    assert abs((compounds.n_active - mean).sum()) < 3 * np.sqrt(variance.sum())
    assert ((compounds.n_active - mean) ** 2).sum() == pytest.approx(variance.sum(), rel=0.05)


def test_descriptors_go_together_as_in_the_papers_figure_2(compounds):
    correlation = compounds[["logp", "fsp3", "heavy_atoms", "fmf"]].corr()
    assert correlation.logp.heavy_atoms > 0.2
    assert correlation.logp.fsp3 < -0.2
    assert correlation.fsp3.fmf < -0.2


def test_counts_alone_are_those_of_the_outcomes_and_no_compound_is_lost():
    whole, counted = (
        hp.prepare(hp.datasets.simulate(300, 3, seed=2, counts_only=only)) for only in (False, True)
    )
    assert counted.outcomes is None
    assert len(whole.compounds) == 300
    pd.testing.assert_frame_equal(whole.compounds.drop(columns="assay_offset"), counted.compounds)


@pytest.mark.parametrize("size", [(0, 5), (5, 0), (2.5, 5)])
def test_an_impossible_size_is_refused(size):
    with pytest.raises(hp.InputError, match="whole number"):
        hp.datasets.simulate(*size)


def test_the_default_screen_of_a_seed_stays_the_same():
    # As version 0.1 drew it.
    screen = hp.datasets.simulate(2000, 20, seed=1)
    assert (screen.n_results, screen.n_hits) == (30566, 636)


def by_assay(**options):
    library = hp.prepare(hp.datasets.simulate(30_000, 40, seed=1, **options))
    rows = library.outcomes.merge(
        library.compounds.astype({"compound_id": library.outcomes.compound_id.dtype})
    )
    return rows, rows.groupby("assay")


def test_unlike_base_rates_have_the_spread_that_was_asked_for():
    rows, assays = by_assay(base_rate_sd=0.8)
    assert special.logit(assays.outcome.mean()).std() == pytest.approx(0.8, abs=0.2)
    assert rows.outcome.mean() == pytest.approx(rows.true_rate.mean(), rel=0.03)


def test_assays_with_tastes_differ_in_the_logp_of_their_hits():
    alike, unlike = (
        by_assay(slope_sd=sd)[0].query("outcome == 1").groupby("assay").logp.mean().std() for sd in (0, 0.3)
    )
    assert alike < 0.1 < 0.25 < unlike


def test_sub_libraries_share_a_fifth_of_the_assays():
    rows, assays = by_assay(sub_libraries=2)
    assert assays.sub_library.nunique().tolist() == [2] * 8 + [1] * 32
    assert (
        rows.query("sub_library == 'part 1'").logp.max() <= rows.query("sub_library == 'part 2'").logp.min()
    )


def test_frequent_hitters_have_ten_times_the_odds():
    plain, heavy = (
        hp.datasets.simulate(20_000, 1, seed=1, frequent_hitters=share).compounds.true_rate
        for share in (0, 0.02)
    )
    ratios = np.exp(special.logit(heavy) - special.logit(plain)).round(6).value_counts(normalize=True)
    assert ratios.to_dict() == pytest.approx({1: 0.98, 10: 0.02}, abs=0.003)


def test_a_negative_spread_is_refused():
    with pytest.raises(hp.InputError, match="slope_sd must be a number from 0"):
        hp.datasets.simulate(10, 5, slope_sd=-1)
