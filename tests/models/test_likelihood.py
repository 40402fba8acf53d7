import itertools
from fractions import Fraction
from math import comb

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hitprior_models.families.beta_binomial import BetaShapes
from hitprior_models.families.logit_normal import LogitNormal


def exact(y, n, log_a, log_b):
    """The log-pmf, its gradient and its second derivatives, at 120 digits."""
    with mpmath.workdps(120):
        a, b = mpmath.exp(log_a), mpmath.exp(log_b)
        pairs = [(a, y), (b, n - y), (a + b, n)]
        value = [mpmath.loggamma(x + k) - mpmath.loggamma(x) for x, k in pairs]
        first, second = (
            [mpmath.psi(order, x + k) - mpmath.psi(order, x) for x, k in pairs] for order in (0, 1)
        )
        slope_a, slope_b = a * (first[0] - first[2]), b * (first[1] - first[2])
        numbers = [
            mpmath.log(comb(n, y)) + value[0] + value[1] - value[2],
            slope_a,
            slope_b,
            slope_a + a * a * (second[0] - second[2]),
            -a * b * second[2],
            slope_b + b * b * (second[1] - second[2]),
        ]
        return [float(number) for number in numbers]


def log_pmf(y, n, log_a, log_b):
    return BetaShapes().log_pmf(y, n, np.broadcast_arrays(log_a, log_b))


def ours(y, n, *log_shapes):
    row = np.array([y], float), np.array([n], float), np.array(log_shapes, float)[:, None]
    hessian = BetaShapes().hessian(*row)[..., 0]
    return np.concatenate([BetaShapes().log_pmf_and_gradient(*row)[:, 0], hessian[np.triu_indices(2)]])


@pytest.mark.parametrize(("y", "n"), [(0, 1), (0, 25), (1, 25), (2, 100), (617, 617), (900, 3000)])
def test_value_and_derivatives_match_mpmath_from_minus_30_to_60(y, n):
    for log_a, log_b in itertools.product([-30, -7, 0, 1.5, 12, 31, 47, 60], repeat=2):
        np.testing.assert_allclose(ours(y, n, log_a, log_b), exact(y, n, log_a, log_b), rtol=0, atol=1e-8)


@given(st.integers(0, 200), st.integers(0, 200), st.floats(-150, 150), st.floats(-150, 150))
def test_any_row_matches_mpmath(y, misses, log_a, log_b):
    row = (y, y + misses, log_a, log_b)
    np.testing.assert_allclose(ours(*row), exact(*row), rtol=0, atol=1e-8)


def test_huge_shapes_give_the_binomial_limit():
    assert log_pmf(2, 100, np.log(2e13), np.log(9.8e14)) == pytest.approx(-1.2967685, abs=1e-7)


def test_each_count_is_paired_with_its_own_number_of_tests():
    terms = log_pmf([0, 30], [15, 100], np.log(1), np.log(9))
    assert terms.shape == (2,)
    assert terms.sum() == pytest.approx(-6.183919, abs=1e-6)


def test_small_integer_types_do_not_overflow():
    hits, tests = np.array([100], np.int8), np.array([127], np.int8)
    assert log_pmf(hits, tests, 0.0, 0.0) == pytest.approx(np.log(float(Fraction(1, 128))))


def test_an_impossible_count_has_no_probability_and_nan_stays_nan():
    assert log_pmf([-1, 11], 10, 0.0, 0.0).tolist() == [-np.inf, -np.inf]
    assert np.isnan(log_pmf(1, 10, [np.nan, 0.0], [0.0, np.nan])).all()


def exact_logit_normal(y, n, mean, sd):
    """The log-pmf by mpmath's quadrature, on pieces about the integrand's peak."""

    def log_integrand(x, log1p=np.log1p, exp=np.exp):
        return y * x - n * log1p(exp(x)) - ((x - mean) / sd) ** 2 / 2

    grid = np.linspace(-60, 60, 120_001)
    heights = log_integrand(grid)
    peak, support = heights.max(), grid[heights > heights.max() - 40]
    pieces = np.linspace(support[0] - 0.01, support[-1] + 0.01, 9)
    area = mpmath.quad(lambda x: mpmath.exp(log_integrand(x, mpmath.log1p, mpmath.exp) - peak), pieces)
    return float(peak + mpmath.log(area * comb(n, y) / sd / mpmath.sqrt(2 * mpmath.pi)))


@pytest.mark.parametrize(
    ("y", "n"), [(0, 1), (1, 1), (0, 25), (2, 100), (0, 10_000), (3, 10_000), (4000, 10_000), (617, 617)]
)
def test_the_logit_normal_matches_mpmath(y, n):
    for mean, sd in itertools.product([-12, -4.5, 2], [0.05, 0.6, 1.7, 4]):
        found = LogitNormal().log_pmf(y, n, [mean, np.log(sd)])
        assert found == pytest.approx(exact_logit_normal(y, n, mean, sd), rel=0, abs=1e-6), (mean, sd)


@given(st.integers(0, 5000), st.integers(0, 5000), st.floats(-15, 8), st.floats(0.05, 4))
def test_any_logit_normal_row_matches_mpmath(y, misses, mean, sd):
    found = LogitNormal().log_pmf(y, y + misses, [mean, np.log(sd)])
    assert found == pytest.approx(exact_logit_normal(y, y + misses, mean, sd), rel=0, abs=1e-6)
