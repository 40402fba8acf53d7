from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, special, stats

import hitprior as hp
from hitprior_models.design.basis import Basis, polynomial_exponents
from hitprior_models.design.matrices import Design
from hitprior_models.design.region import Region, leverage
from hitprior_models.families.binned_start import moment_shapes
from hitprior_models.families.family import family_named
from hitprior_models.inference.loo import pointwise_criteria, stacking_weights
from hitprior_models.inference.optimise import maximise, starting_values
from hitprior_models.inference.regression import Regression


def polynomial(values, degree):
    return Basis.estimate(values, ["u", "v"], polynomial_exponents(2, degree))


def screen(n_rows, degree=2, seed=0, family="beta-binomial-shapes", prior=None):
    rng, family = np.random.default_rng(seed), family_named(family)
    values = rng.normal(size=(2, n_rows)) * [[1.2], [0.2]] + [[3], [0.3]]
    basis, n, size = polynomial(values, degree), rng.integers(10, 60, n_rows), len(family.parameters)
    y = rng.binomial(n, rng.beta(np.exp(0.3 * (values[0] - 3)), 20))
    design = Design((basis,) * size, (basis.standardise(values),) * size, rng.normal(0, 0.1, (size, n_rows)))
    return Regression(family, design, y * 1.0, n * 1.0, prior)


def scipy_log_likelihood(regression, coefficients):
    log_shapes = coefficients.reshape(2, -1) @ regression.design.matrices()[0] + regression.design.offsets
    return stats.betabinom.logpmf(regression.y, regression.n, *np.exp(log_shapes))


def test_the_fused_kernel_equals_the_general_path():
    fused = screen(40_000, degree=3)
    (basis, _), coefficients = fused.design.bases, np.random.default_rng(1).normal(0, 0.2, 20)
    general = replace(fused, design=replace(fused.design, bases=(basis, replace(basis))))
    assert (len(fused.design.pairs), len(general.design.pairs)) == (1, 2)
    for one, other in zip(fused.log_density(coefficients), general.log_density(coefficients), strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-10)


def test_the_basis_is_orthonormal_and_has_the_cross_terms():
    regression = screen(500, degree=3)
    design = regression.design.matrices()[0]
    np.testing.assert_allclose(design @ design.T / 500, np.eye(10), atol=1e-10)
    assert regression.design.bases[0].term_names == [
        "intercept",
        "u",
        "v",
        "u^2",
        "u*v",
        "v^2",
        "u^3",
        "u^2*v",
        "u*v^2",
        "v^3",
    ]


def test_coefficients_in_own_units_give_the_same_polynomial():
    values = np.random.default_rng(1).normal(5, 2, (2, 100))
    basis, coefficients = polynomial(values, 2), np.arange(6.0)
    u, v = values
    by_hand = basis.to_own_units() @ coefficients @ np.array([u**0, u, v, u * u, u * v, v * v])
    np.testing.assert_allclose(by_hand, coefficients @ basis.design(basis.standardise(values)), atol=1e-9)


def test_density_gradient_and_information_match_scipy_and_finite_differences():
    regression = screen(300, prior=hp.Prior())
    parameters = np.random.default_rng(2).normal(0, 0.1, 12) + np.eye(12)[6] * 3
    scales = np.tile([5, 0.5, 0.5, 0.125, 0.125, 0.125], 2)

    def expected(point):
        return scipy_log_likelihood(regression, point).sum() - 0.5 * np.sum((point / scales) ** 2)

    value, gradient = regression.log_density(parameters)
    assert value == pytest.approx(expected(parameters), abs=1e-8)
    np.testing.assert_allclose(gradient, optimize.approx_fprime(parameters, expected, 1e-6), atol=2e-3)
    hessian = optimize.approx_fprime(parameters, lambda point: regression.log_density(point)[1], 1e-7)
    np.testing.assert_allclose(regression.information(parameters), -hessian, atol=1e-3)


def test_the_binomial_family_is_scipys_binomial():
    regression, parameters = screen(300, degree=1, family="binomial"), np.array([-3.0, 0.3, -0.1])
    rate = special.expit(parameters @ regression.design.matrices()[0] + regression.design.offsets[0])
    expected = stats.binom.logpmf(regression.y, regression.n, rate).sum()
    assert regression.log_density(parameters)[0] == pytest.approx(expected, abs=1e-7)


def test_threads_do_not_change_a_single_bit():
    regression = screen(70_000)
    with hp.limit_jobs(1):
        serial = maximise(regression)
    with hp.limit_jobs(3):
        threaded = maximise(regression)
    np.testing.assert_array_equal(serial.coefficients, threaded.coefficients)


def test_moments_give_back_the_shapes_of_a_beta():
    mean, variance = stats.beta.stats(0.7, 31)
    np.testing.assert_allclose(moment_shapes(mean, variance), (0.7, 31))


def test_the_start_covers_most_of_the_way_from_a_constant_to_the_optimum():
    regression = screen(20_000)
    constant = maximise(screen(20_000, degree=0)).log_density
    start = regression.log_density(starting_values(regression).coefficients)[0]
    assert start - constant > 0.9 * (maximise(regression).log_density - constant)


def test_empty_hitless_and_underdispersed_bins_give_a_finite_start():
    regression = screen(5000)
    u = regression.design.variables[0][0]
    y = np.select([u < -0.5, u > 1], [0.0, np.round(regression.n * 0.1)], regression.y)
    start = starting_values(replace(regression, y=y).take(np.abs(u) > 0.3))
    assert np.isfinite(start.coefficients).all()
    assert np.linalg.eigvalsh(start.information).min() > 0


def test_criteria_of_100_rows_in_chunks_of_7_are_the_dense_ones():
    regression = screen(100, degree=1)
    draws = np.random.default_rng(3).normal([0, 0.3, 0, 3, 0, 0], 0.1, (500, 6))
    chunked, dense = (pointwise_criteria(regression, draws, chunk_rows=rows) for rows in (7, 100))
    for name in ("lpd", "variance", "loo", "pareto_k"):
        np.testing.assert_allclose(getattr(chunked, name), getattr(dense, name), rtol=1e-9, atol=1e-9)
    values = np.array([scipy_log_likelihood(regression, draw) for draw in draws])
    np.testing.assert_allclose(chunked.lpd, np.log(np.exp(values).mean(axis=0)))
    np.testing.assert_allclose(chunked.variance, values.var(axis=0, ddof=1))


def test_stacking_weights_sum_to_one_and_repeat_when_elpds_are_10000_apart():
    elpd = np.random.default_rng(4).normal(-2, 0.1, (10, 5)) - 1000 * np.arange(5) - 5000
    weights = stacking_weights(elpd)
    assert weights.sum() == pytest.approx(1)
    np.testing.assert_allclose(weights, [1, 0, 0, 0, 0], atol=1e-8)
    np.testing.assert_array_equal(weights, stacking_weights(elpd))


def test_stacking_weights_are_the_shares_of_rows_that_each_model_alone_explains():
    elpd = np.where(np.repeat(np.eye(3), [600, 300, 100], axis=0), 0.0, -50.0)
    np.testing.assert_allclose(stacking_weights(elpd), [0.6, 0.3, 0.1], atol=1e-6)


@pytest.mark.parametrize("gap", [0, 12])
def test_moved_points_end_inside_both_limits_even_with_a_gap_at_the_median(gap):
    rng = np.random.default_rng(5)
    values = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 4000).T + gap * (np.arange(4000) % 2) * [
        [1],
        [0],
    ]
    basis = polynomial(values, 4)
    region = Region.estimate(basis, values)
    points = rng.uniform(-20, 20, (2, 500))
    moved = region.clamp(points, np.zeros(2, bool))
    assert (moved == points).all(axis=0).mean() < 0.1
    assert (np.quantile(values, 0.005, axis=1) - 1e-12 <= moved.T).all()
    assert (np.quantile(values, 0.995, axis=1) + 1e-12 >= moved.T).all()
    assert leverage(basis, moved).max() <= np.quantile(leverage(basis, values), 0.99) * (1 + 1e-6)
