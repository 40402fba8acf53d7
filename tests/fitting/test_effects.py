import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import hitprior as hp


def shapes(mle, logp, fsp3, natural=0):
    """The shapes, worked out from the table of coefficients."""
    terms = np.array(np.broadcast_arrays(1, logp, fsp3, natural), dtype=float)
    return (np.exp(mle.coefficients().estimate[shape].to_numpy() @ terms) for shape in ("log_a", "log_b"))


def test_an_effect_holds_the_others_at_their_medians_and_stops_with_the_data(mle, table):
    curve = mle.effect("logp")
    a, b = shapes(mle, curve.logp, table.fsp3.median())
    np.testing.assert_allclose(curve.hit_rate, a / (a + b))
    np.testing.assert_allclose(curve.logp.iloc[[0, -1]], table.logp.quantile([0.005, 0.995]))
    assert ((curve.lower < curve.hit_rate) & (curve.hit_rate < curve.upper)).all()


def test_quantiles_and_exceedance_are_those_of_the_beta(mle):
    options = {"at": {"fsp3": 0.4, "source": "natural"}, "grid": [1, 3]}
    beta = stats.beta(*shapes(mle, np.array([1, 3]), 0.4, 1))
    np.testing.assert_allclose(mle.effect("logp", quantile=0.9, **options).rate_quantile, beta.ppf(0.9))
    np.testing.assert_allclose(mle.effect("logp", exceeds=0.05, **options).p_exceeds, beta.sf(0.05))
    curve = mle.cdf({"logp": 1, "fsp3": 0.4})
    np.testing.assert_allclose(curve.cdf, stats.beta.cdf(curve.rate, *shapes(mle, 1, 0.4)), atol=1e-12)


def test_an_averaged_effect_is_the_mean_over_the_compounds(mle, table):
    curve = mle.effect("logp", average=True).iloc[25]
    a, b = shapes(mle, curve.logp, table.fsp3, table.source == "natural")
    assert curve.hit_rate == pytest.approx((a / (a + b)).mean(), rel=0.005)


def test_a_value_beyond_the_data_gives_nan_or_an_error(mle):
    assert mle.effect("logp", grid=[2, 9]).hit_rate.isna().tolist() == [False, True]
    with pytest.raises(hp.InputError, match="they reach from"):
        mle.contrast("logp", 2, 9)
    with pytest.raises(hp.InputError, match="reach none"):
        mle.effect("logp", at={"fsp3": 5})


def test_a_surface_leaves_out_the_empty_corners(mle):
    surface = mle.surface("logp", "fsp3")
    a, b = shapes(mle, surface.logp, surface.fsp3)
    np.testing.assert_allclose(surface.hit_rate, a / (a + b))
    assert not ((surface.logp == surface.logp.max()) & (surface.fsp3 == surface.fsp3.max())).any()


def test_contrasts_and_slopes_follow_from_the_coefficients(mle, table):
    a, b = shapes(mle, np.array([1, 3]), table.fsp3.median())
    rates = a / (a + b)
    assert mle.contrast("logp", 1, 3).ratio.item() == pytest.approx(rates[1] / rates[0])
    a, b = shapes(mle, table.logp, table.fsp3, table.source == "natural")
    logit_slope = np.subtract(*mle.coefficients().estimate.xs("logp", level="term"))
    slope = mle.slope("logp", step=0.5).iloc[0]
    assert slope.ratio == pytest.approx(np.exp(0.5 * logit_slope * (b / (a + b)).mean()), rel=1e-3)
    assert slope.lower < slope.ratio < slope.upper


def test_a_category_has_a_row_for_each_level_and_a_contrast(mle):
    levels = mle.effect("source")
    assert levels.source.tolist() == ["bought", "natural"]
    ratio = mle.contrast("source", "bought", "natural").iloc[0]
    assert ratio.ratio == pytest.approx(levels.hit_rate[1] / levels.hit_rate[0])
    assert ratio.lower > 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.effect("fmf"), '"fmf" is not in this model'),
        (lambda fit: fit.effect("logp", at={"fmf": 1}), '"fmf" is not in this model'),
        (lambda fit: fit.effect("logp", at={"logp": 1}), "cannot hold it"),
        (lambda fit: fit.effect("logp", at={"source": "made"}), 'no level "made"'),
        (lambda fit: fit.effect("logp", prob=90), "between 0 and 1"),
        (lambda fit: fit.effect("logp", quantile=0.5, exceeds=0.1), "not both"),
        (lambda fit: fit.slope("source"), "has no slope"),
    ],
)
def test_bad_requests_are_named(mle, call, message):
    with pytest.raises(hp.InputError, match=message):
        call(mle)


def test_a_band_is_the_quantiles_of_the_draws(posterior):
    point = pd.DataFrame({"logp": [2.5], "fsp3": 0.3})
    design = posterior.basis.design(posterior.basis.standardise(point.to_numpy().T))[:, 0]
    draws = posterior.idata["posterior"]
    rates = special.expit((draws["coef_a"] - draws["coef_b"]).to_numpy() @ design)
    expected = [rates.mean(), *np.quantile(rates, [0.25, 0.75])]
    for result in (
        posterior.predict(point, prob=0.5),
        posterior.effect("logp", at={"fsp3": 0.3}, grid=[2.5], prob=0.5),
    ):
        np.testing.assert_allclose(result[["hit_rate", "lower", "upper"]].iloc[0], expected)


def test_a_row_alone_gets_its_value_in_the_batch(posterior, table):
    batch = posterior.predict(table)
    for row in (0, table.logp.idxmax()):
        pd.testing.assert_frame_equal(posterior.predict(table.loc[[row]]), batch.loc[[row]], rtol=1e-10)
    assert 0.95 < batch.in_domain.mean() < 0.99


def test_a_polynomial_is_not_extrapolated(table):
    fit = hp.fit(table, ["logp", "fsp3"], degree=4)
    far = fit.predict(pd.DataFrame({"logp": [8, 80, -40], "fsp3": [3, 30, 3]}))
    assert not far.in_domain.any()
    assert far.hit_rate[0] == pytest.approx(far.hit_rate[1])
    assert far.hit_rate.max() < fit.predict(table).hit_rate.max()


def test_rows_that_cannot_be_predicted_keep_their_place_and_reason(mle):
    rows = pd.DataFrame(
        {"logp": [2, None, "x", 2], "fsp3": 0.3, "source": ["bought"] * 3 + ["made"]}, list("dcbd")
    )
    result = mle.predict(rows)
    assert result.index.tolist() == list("dcbd")
    assert result.hit_rate.notna().tolist() == [True, False, False, False]
    reasons = [
        "logp is missing",
        "logp is not a finite number",
        "source has a level that the model has not seen",
    ]
    assert result.status.tolist() == ["ok", *reasons]
    assert mle.predict(rows.iloc[:0]).empty


def test_observed_rates_are_hits_over_tests_in_each_bin(mle, table):
    low, high = table.logp.quantile([0.005, 0.995])
    totals = table.groupby(table.logp >= (low + high) / 2)[["n_active", "n_tested"]].sum()
    rates = hp.observed_rates(mle, "logp", bins=2)
    np.testing.assert_allclose(rates.observed, totals.n_active / totals.n_tested)
    np.testing.assert_allclose(rates.expected, rates.observed, rtol=0.05)
