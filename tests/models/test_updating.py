import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from hitprior_models.families.beta_binomial import BetaShapes
from hitprior_models.families.updated_rates import History
from hitprior_models.inference.updating import PriorAndHistory, rates_with_tails

# log a, log b, their standard deviations and correlation, hits, tests, offset
CASES = {
    "well known, untested": (-1.0, 3.8, 0.05, 0.06, 0.8, 0, 0, 0.0),
    "a few hits in easy assays": (-1.0, 3.8, 0.2, 0.25, 0.7, 3, 20, 0.6),
    "a loose prior": (-0.5, 2.0, 0.6, 0.5, 0.2, 1, 4, -0.4),
    "hardly known": (0.5, 4.0, 1.5, 1.2, 0.3, 0, 10, 0.0),
    "narrow betas, uncertain mean": (8.0, 11.0, 0.4, 0.4, 0.5, 2, 50, 0.0),
    "the binomial limit": (30.0, 34.0, 0.2, 0.0, 0.0, 2, 100, 0.0),
    "always active": (-1.0, 1.0, 0.1, 0.1, 0.5, 300, 300, 0.0),
}


def known_from(*cases):
    log_a, log_b, sd_a, sd_b, correlation, hits, tests, offset = np.array(cases, dtype=float).T
    covariance = np.array([[sd_a**2, correlation * sd_a * sd_b], [correlation * sd_a * sd_b, sd_b**2]])
    return PriorAndHistory(BetaShapes(), np.array([log_a, log_b]), covariance, History(hits, tests, offset))


def everything(known):
    return rates_with_tails(known, 0.9, 0.05)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_quadrature_matches_brute_force_sampling(case):
    log_a, log_b, sd_a, sd_b, correlation, hits, tests, offset = case
    rng = np.random.default_rng(0)
    first, second = rng.standard_normal((2, 400_000))
    a = np.exp(log_a + sd_a * first)
    b = np.exp(log_b + sd_b * (correlation * first + np.sqrt(1 - correlation**2) * second))
    rates = rng.beta(a + hits, b + (tests - hits) * np.exp(offset))

    before, after, lower, upper, exceeds = everything(known_from(case))[:, 0]

    assert before == pytest.approx(np.mean(a / (a + b)), rel=0.01)
    assert after == pytest.approx(rates.mean(), rel=0.01)
    # At the binomial limit the mixture is a staircase, with steps of 1.5% in the tails.
    assert np.mean(rates < lower) == pytest.approx(0.05, abs=0.008 if log_a > 20 else 0.002)
    assert np.mean(rates > upper) == pytest.approx(0.05, abs=0.008 if log_a > 20 else 0.002)
    assert exceeds == pytest.approx(np.mean(rates > 0.05), abs=0.003)


def test_known_shapes_give_the_conjugate_beta():
    beta = stats.beta(0.5 + 3, 40 + 17 * 2)
    found = everything(known_from((np.log(0.5), np.log(40), 0, 0, 0, 3, 20, np.log(2))))[:, 0]
    assert found == pytest.approx([0.5 / 40.5, beta.mean(), *beta.interval(0.9), beta.sf(0.05)], rel=1e-6)


def test_a_row_alone_equals_the_row_in_a_batch():
    batch = everything(known_from(*list(CASES.values()) * 3))
    for row, case in enumerate(CASES.values()):
        np.testing.assert_array_equal(everything(known_from(case))[:, 0], batch[:, -len(CASES) + row])


def test_a_row_without_shapes_is_missing_and_harms_no_other():
    found = everything(known_from((np.nan,) * 5 + (0, 0, 0), CASES["a loose prior"]))
    assert np.isnan(found[:, 0]).all()
    assert np.isfinite(found[:, 1]).all()


@given(st.floats(-3, 3), st.floats(0, 6), st.floats(0, 0.7), st.integers(0, 5), st.floats(-2, 2))
def test_misses_lower_the_rate_and_its_upper_bound(log_a, log_b, sd, hits, offset):
    cases = [(log_a, log_b, sd, sd, 0.5, hits, hits + misses, offset) for misses in (1, 10, 100)]
    _, after, _, upper, _ = everything(known_from(*cases))
    assert (np.diff(after) < 0).all()
    assert (np.diff(upper) < 0).all()


@pytest.mark.parametrize("offset", [-2, -1, 0, 1])
def test_intervals_hold_the_rate_whatever_the_assays_multiply_the_odds_by(offset):
    rng = np.random.default_rng(0)
    rates = rng.beta(0.7, 14, 20_000)
    hits = rng.binomial(60, special.expit(special.logit(rates) + offset))
    cases = [(np.log(0.7), np.log(14), 0, 0, 0, count, 60, offset) for count in range(61)]
    lower, upper = everything(known_from(*cases))[2:4]
    assert ((lower[hits] < rates) & (rates < upper[hits])).mean() == pytest.approx(0.9, abs=0.02)
