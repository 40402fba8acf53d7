"""What every family must do. A new family needs one line in RATES, and passes the rest as it is."""

import numpy as np
import pymc as pm
import pytest
from scipy import special, stats
from scipy.special import expit, logit

from hitprior_models.families.family import FAMILIES, Family
from hitprior_models.families.updated_rates import History
from hitprior_models.inference.interpolated import interpolated_log_pmf, mean_rate_by_draw
from hitprior_models.pymc.distribution import distribution_of


def heavy_tailed(score):
    up, down = np.exp(np.arcsinh(score)) / 2, np.exp(-np.arcsinh(score)) / 2
    return expit(-3 + 0.9 * score + 0.2 * (up**2 - 0.25) - 0.9 * 0.81 * (down**2 - 0.25))


# For each family: values of its parameters, and the distribution of the rate that they stand for, as SciPy
# has it. That is given as a quantile function.
RATES = {
    "binomial": ([-2.5], lambda level: expit(-2.5) + 0 * level),
    "beta-binomial": ([logit(0.08), np.log(25)], stats.beta(2, 23).ppf),
    "beta-binomial-shapes": (np.log([0.7, 9]), stats.beta(0.7, 9).ppf),
    "logit-normal": ([-3, np.log(1.4)], lambda level: expit(stats.norm.ppf(level, -3, 1.4))),
    "heavy-tailed": ([-3, np.log(0.9), np.log(0.2)], lambda level: heavy_tailed(stats.norm.ppf(level))),
    "zero-inflated-beta-binomial": (
        [logit(0.08), np.log(25), logit(0.3)],
        lambda level: stats.beta(2, 23).ppf(np.maximum(level - 0.3, 0) / 0.7),
    ),
}
SCORES = np.linspace(-8, 8, 40_001)
MASSES = special.softmax(-(SCORES**2) / 2)


@pytest.fixture(params=RATES)
def key(request):
    return request.param


@pytest.fixture
def family(key):
    return FAMILIES[key]


@pytest.fixture
def values(key):
    return np.array(RATES[key][0], dtype=float)


@pytest.fixture
def rates(key):
    """The rate on a fine grid, whose points have the probabilities MASSES."""
    return RATES[key][1](stats.norm.cdf(SCORES))


def rows(values, size):
    return np.repeat(values[:, None], size, axis=1)


def test_every_family_is_tested():
    assert {key for key, family in FAMILIES.items() if family.__module__.startswith("hitprior")} == set(RATES)


@pytest.mark.parametrize("n", [1, 20, 700])
def test_the_pmf_sums_to_one(family, values, n):
    assert np.exp(family.log_pmf(np.arange(n + 1), n, values)).sum() == pytest.approx(1, abs=1e-7)


def test_the_pmf_and_the_cdf_are_those_of_a_binomial_mixture(family, values, rates):
    y = np.arange(21.0)
    expected = stats.binom.pmf(y[:, None], 20, rates) @ MASSES
    np.testing.assert_allclose(np.exp(family.log_pmf(y, 20, values)), expected, rtol=1e-3, atol=1e-12)
    np.testing.assert_allclose(
        family.cdf(y, np.full(21, 20.0), rows(values, 21)), expected.cumsum(), rtol=1e-3
    )


@pytest.mark.parametrize(("y", "n"), [(0, 1), (0, 30), (3, 30), (30, 30), (150, 600)])
def test_the_gradient_and_the_hessian_match_differences(family, values, y, n):
    steps = 1e-3 * np.eye(len(values))
    above, below = (family.log_pmf_and_gradient(y, n, values[:, None] + step) for step in (steps, -steps))
    differences = (above - below) / 2e-3
    np.testing.assert_allclose(
        family.log_pmf_and_gradient(y, n, values)[1:], differences[0], rtol=1e-5, atol=1e-4
    )
    hessian = family.hessian(np.array([y], float), np.array([n], float), rows(values, 1))[..., 0]
    np.testing.assert_allclose(hessian, differences[1:], rtol=1e-5, atol=1e-4)


def test_the_summaries_of_the_rate_are_scipys(family, values, rates, key):
    assert family.mean_rate(values) == pytest.approx(rates @ MASSES, rel=1e-4)
    assert family.rate_quantile(values, 0.9) == pytest.approx(RATES[key][1](0.9))
    assert family.share_above(values, 0.05) == pytest.approx((rates > 0.05) @ MASSES, abs=2e-4)
    assert Family.share_above(family, values, 0.05) == pytest.approx((rates > 0.05) @ MASSES, abs=2e-4)


@pytest.mark.parametrize("through", ["numpy", "pymc"])
@pytest.mark.usefixtures("graphs_of_one_family_compiled")
def test_simulation_matches_the_pmf(family, values, through):
    if through == "numpy":
        hits = family.simulate(np.full(40_000, 40.0), rows(values, 40_000), np.random.default_rng(0))
    else:
        hits = pm.draw(distribution_of(family).dist(*values, 40, size=40_000), random_seed=0)
    expected = np.exp(family.log_pmf(np.arange(41), 40, values)).cumsum()
    # The 1% point of the Kolmogorov-Smirnov distance.
    assert np.abs(np.bincount(hits, minlength=41).cumsum() / 40_000 - expected).max() < 1.63 / np.sqrt(40_000)


@pytest.mark.parametrize(("y", "n"), [(0, 0), (0, 25), (7, 19), (40, 2000)])
def test_the_update_matches_direct_integration(family, values, rates, y, n):
    history = History(*np.array([[y], [n], [0]], dtype=float))
    updated = family.update(values[:, None, None], np.ones(1), history)
    posterior = MASSES * stats.binom.pmf(y, n, rates)
    posterior /= posterior.sum()
    assert updated.mean() == pytest.approx(rates @ posterior, rel=1e-3)
    assert updated.share_above(0.05) == pytest.approx((rates > 0.05) @ posterior, abs=2e-3)
    for level in (0.05, 0.95):
        assert updated.quantile(level) == pytest.approx(
            rates[posterior.cumsum().searchsorted(level)], rel=0.01, abs=1e-12
        )


def test_hits_in_easier_assays_count_for_less(family, values, rates):
    history = History(*np.array([[4.0], [60.0], [1.0]]))
    posterior = MASSES * stats.binom.pmf(4, 60, expit(logit(rates) + 1))
    # The beta's conjugate update is exact only as rates go to zero.
    found = family.update(values[:, None, None], np.ones(1), history).mean()
    assert found == pytest.approx(rates @ posterior / posterior.sum(), rel=0.05)


def test_no_row_depends_on_its_neighbours(family, values):
    rng = np.random.default_rng(0)
    n = rng.integers(1, 3000, 200)
    y, varied = rng.binomial(n, 0.01), rows(values, 200) + rng.normal(size=(len(values), 200))
    alone = [family.log_pmf(*row) for row in zip(y, n, varied.T, strict=True)]
    np.testing.assert_allclose(family.log_pmf(y, n, varied), alone, rtol=1e-12)


def test_an_impossible_count_has_no_probability_and_nan_stays_nan(family, values):
    assert family.log_pmf([-1, 11], 10, values).tolist() == [-np.inf, -np.inf]
    assert np.isnan(family.log_pmf(1, 10, values * np.nan))


@pytest.mark.usefixtures("graphs_of_one_family_compiled")
def test_pymc_can_truncate_it(family, values, rates):
    truncated = pm.Truncated.dist(distribution_of(family).dist(*values, 20), lower=1, upper=12)
    pmf = stats.binom.pmf(np.arange(1, 13)[:, None], 20, rates) @ MASSES
    np.testing.assert_allclose(
        np.exp(pm.logp(truncated, np.arange(1, 13)).eval()), pmf / pmf.sum(), rtol=2e-3
    )
    assert pm.draw(truncated, 20, random_seed=0).min() >= 1


@pytest.mark.parametrize("key", [key for key, (values, _) in RATES.items() if len(values) == 2])
def test_the_interpolated_pmf_is_the_exact_one_however_wide_the_draws(family, values):
    spreads = np.geomspace(1e-3, 2, 40) * (np.arange(40) > 0)
    draws = values[:, None, None] + spreads[:, None] * np.random.default_rng(0).normal(size=(2, 40, 500))
    y, n = np.resize([0.0, 1, 7, 300], 40), np.resize([20.0, 1, 25, 700], 40)
    exact = family.log_pmf(y[:, None], n[:, None], draws)
    np.testing.assert_allclose(mean_rate_by_draw(family, draws.copy()), family.mean_rate(draws), rtol=1e-5)
    np.testing.assert_allclose(interpolated_log_pmf(family, y, n, draws), exact, rtol=0, atol=1e-5)
