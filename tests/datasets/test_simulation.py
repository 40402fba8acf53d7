import numpy as np
import pandas as pd
import pytest
from scipy import stats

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
