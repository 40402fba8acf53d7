from dataclasses import replace

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pymc as pm
import pytest
import xarray as xr
from scipy import special, stats

import hitprior as hp
from benchmarks.calibration import coverage
from hitprior.evaluation.degrees import band_model
from hitprior_models.pymc import nuts as sampling


@pytest.fixture(scope="module")
def small(table):
    return table.head(400).assign(assay_offset=np.linspace(-0.3, 0.3, 400))


@pytest.fixture(scope="module")
def nuts(small):
    return hp.sample(small, "logp", seed=1)


def test_the_bundled_sample_mixes_well(bundled):
    fit = hp.sample(bundled, ["logp", "fsp3"], degree=2, draws=500, seed=1)
    summary = az.summary(fit.idata, round_to="none")
    assert summary.r_hat.max() == pytest.approx(fit.diagnostics.r_hat)
    assert summary.r_hat.max() <= 1.01
    assert summary.ess_bulk.min() == pytest.approx(fit.diagnostics.ess_bulk)
    assert summary.ess_bulk.min() >= 400
    assert fit.diagnostics.divergences == fit.idata["sample_stats"]["diverging"].sum() == 0
    assert dict(fit.idata["posterior"].sizes) == {"chain": 4, "draw": 500, "term": 6}


@pytest.mark.parametrize("method", ["nuts", "laplace"])
def test_the_posterior_matches_numerical_integration(small, method):
    rows = small.head(150)
    logit, log_b = np.meshgrid(np.linspace(-4, -2.5, 90), np.linspace(1.5, 6, 90))
    a, b = np.exp(logit + log_b)[..., None], np.exp(log_b[..., None] - rows.assay_offset.to_numpy())
    density = stats.betabinom.logpmf(rows.n_active, rows.n_tested, a, b).sum(axis=-1)
    weights = special.softmax(
        density + stats.norm.logpdf(logit + log_b, 0, 5) + stats.norm.logpdf(log_b, 0, 5)
    )
    mean = np.sum(weights * log_b)
    deviation = np.sqrt(np.sum(weights * (log_b - mean) ** 2))
    found = hp.sample(rows, [], 0, method=method, seed=2).coefficients().loc["log_b", "intercept"]
    assert found.estimate == pytest.approx(mean, abs=0.08 * deviation)
    assert found.std_error == pytest.approx(deviation, rel=0.08)


def test_a_seed_fixes_the_draws_whatever_the_threads(small, nuts):
    with hp.limit_jobs(1):
        again = hp.sample(small, "logp", seed=1)
    xr.testing.assert_equal(again.idata, nuts.idata)
    assert not np.array_equal(hp.sample(small, "logp", seed=2).draws, nuts.draws)


def test_a_posterior_has_the_bic_of_the_mle(small, nuts):
    assert nuts.bic == hp.fit(small, "logp").bic


def test_too_few_draws_are_marked_and_warned_of(small):
    with pytest.warns(hp.ConvergenceWarning, match="effective sample size"):
        assert not hp.sample(small, "logp", draws=25, seed=1).converged


def test_auto_falls_back_to_nuts_where_the_fast_path_fails(table):
    # Thirty coefficients on sixty compounds under a loose prior: far from normal.
    arguments, options = (table.head(60), ["logp", "fsp3"], 4), {"prior": hp.Prior(decay=0), "seed": 1}
    with pytest.warns(hp.ConvergenceWarning, match="Pareto k|effective"):
        assert not hp.sample(*arguments, method="laplace", **options).converged
    assert hp.sample(*arguments, method="auto", **options).method == "nuts"


def test_the_band_model_has_degree_4_unless_the_data_cannot_identify_it(table):
    assert band_model(table, "logp").degree == 4
    assert band_model(table.assign(rings=table.logp.clip(1, 3).round()), "rings").degree == 2


@pytest.mark.parametrize("method", ["nuts", "laplace"])
def test_bands_cover_the_truth_about_nine_times_in_ten(method):
    with hp.limit_jobs(1):
        result = coverage(method, n_screens=60, draws=500)
    assert result["accepted"] >= 40
    # Three standard errors either side, for this many screens.
    assert 0.81 <= result["coverage"] <= 0.99


@pytest.mark.parametrize("kind", ["nuts", "mle"])
def test_arviz_summarises_and_plots_both_paths(request, kind):
    fit = request.getfixturevalue(kind)
    assert "coef_a[logp]" in az.summary(fit.idata).index
    assert az.plot_trace(fit.idata).viz["figure"].item().axes
    plt.close("all")
    assert ("not posterior draws" in fit.idata["posterior"].attrs["method"]) == (kind == "mle")


def test_find_map_on_the_flat_model_reaches_the_bfgs_optimum(small):
    mle = hp.fit(small, ["logp", "fsp3"], 2)
    model = hp.build_model(small, ["logp", "fsp3"], 2, prior=None)
    found = pm.find_MAP(model=model, progressbar=False, tol=1e-13, jitter=False, return_inferencedata=True)
    found = {name: found["posterior"][name].values.ravel() for name in ("coef_a", "coef_b")}
    np.testing.assert_allclose(np.concatenate([found["coef_a"], found["coef_b"]]), mle.mode, atol=2e-3)
    assert model.compile_logp()(found) == pytest.approx(mle.log_likelihood, abs=1e-5)
    assert model.named_vars_to_dims["n_active"] == ("compound",)


def test_pymc_computes_the_same_pointwise_likelihood_and_predicts_counts(small, nuts):
    model, few = hp.build_model(small, "logp"), nuts.idata.isel(draw=slice(50), missing_dims="ignore")
    theirs = pm.compute_log_likelihood(few.copy(), model=model, progressbar=False)["log_likelihood"][
        "n_active"
    ]
    ours = hp.with_pointwise(replace(nuts, idata=few)).idata
    np.testing.assert_allclose(theirs, ours["log_likelihood"]["n_active"], atol=1e-9)
    counts = pm.sample_posterior_predictive(few, model=model, random_seed=1, progressbar=False)[
        "posterior_predictive"
    ]
    for statistic in (np.mean, np.std):
        assert statistic(counts["n_active"].values) == pytest.approx(
            statistic(ours["posterior_predictive"]["n_active"].values), rel=0.03
        )


def test_the_distribution_broadcasts_and_draws_like_scipys():
    variable = hp.LogBetaBinomial.dist(np.log([[2.0], [5.0]]), np.log(9), [10, 20, 30])
    expected = stats.betabinom([10, 20, 30], [[2], [5]], 9)
    np.testing.assert_allclose(pm.logp(variable, 3).eval(), expected.logpmf(3))
    draws = pm.draw(variable, 5000, random_seed=1)
    np.testing.assert_allclose(draws.mean(axis=0), expected.mean(), rtol=0.05)
    np.testing.assert_allclose(draws.var(axis=0), expected.var(), rtol=0.1)


def test_the_binomial_model_in_pymc_has_the_density_of_the_bfgs_path(small):
    mle = hp.fit(small, "logp", family="binomial")
    model = hp.build_model(small, "logp", family="binomial", prior=None)
    assert model.compile_logp()({"coef_logit": mle.mode}) == pytest.approx(mle.log_likelihood, abs=1e-6)


def test_the_sampler_sees_one_density_however_many_pieces_the_rows_make(posterior, monkeypatch):
    monkeypatch.setattr(sampling, "_ROWS_IN_A_PIECE", 700)
    regression = posterior.regression()
    (first, gradient), (second, _) = map(sampling.pymc_density(regression), posterior.draws[:2])
    (one, expected), (other, _) = map(regression.log_density, posterior.draws[:2])
    np.testing.assert_allclose(gradient, expected, atol=1e-7)
    assert first - second == pytest.approx(one - other, abs=1e-7)


@pytest.mark.filterwarnings("ignore:DataTree.ds is deprecated")  # inside az.psense
def test_arviz_can_set_the_prior_beside_the_posterior(table):
    model = hp.Model("logp + fsp3", prior=hp.Prior(terms={"fsp3": (1, 0.1)}))
    idata = hp.with_pointwise(hp.sample(table, model, method="laplace", seed=1)).idata
    assert az.plot_prior_posterior(idata, var_names=["coef_logit"]).viz
    # That prior contradicts the simulated slope of -1.
    sensitivity = az.psense(idata, var_names=["coef_logit"])["coef_logit"]
    assert sensitivity.sel(term="fsp3") > 0.5
    plt.close("all")


@pytest.mark.parametrize("function", [hp.loo, hp.check, hp.with_pointwise, hp.plot.effects])
def test_raw_output_is_told_what_it_lacks(posterior, function):
    with pytest.raises(hp.InputError, match="Pass the Fit itself"):
        function(posterior.idata)
