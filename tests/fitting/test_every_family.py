"""Each family, through everything that a user does with a model."""

import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.special import expit, logit

import hitprior as hp
from hitprior.model.prediction import Prediction
from hitprior.model.terms.linear import Linear
from hitprior.model.terms.polynomial import Polynomial
from hitprior_models.families.beta_binomial import BetaShapes
from hitprior_models.families.family import FAMILIES

OURS = [key for key, family in FAMILIES.items() if family.__module__.startswith("hitprior")]


@pytest.fixture(scope="module", params=OURS)
def model(request):
    family = FAMILIES[request.param]
    if request.param == BetaShapes.key:
        return hp.Model.polynomial(["logp", "fsp3"], 2)
    # This screen cannot determine a third parameter, whose posterior would be slow to sample.
    prior = hp.Prior(terms={(name, "intercept"): (-3, 0.3) for name in family.parameters[2:]})
    terms = [Polynomial(("logp",), 2), Linear("fsp3")], [Linear("logp")] * family.has_spread
    return hp.Model(*terms, family=family, prior=prior if prior.terms else None)


@pytest.fixture(scope="module")
def library():
    return hp.prepare(hp.datasets.simulate(700, 40, seed=3, base_rate_sd=0.7))


@pytest.fixture(scope="module")
def posterior(library, model):
    return hp.sample(library, model, draws=400, seed=1)


@pytest.mark.usefixtures("graphs_of_one_family_compiled")
def test_bfgs_and_pymc_share_one_density(library, model):
    mode = hp.fit(library, model, prior=model.prior or hp.Prior())
    built, names = hp.build_model(library, model), mode.family.coefficient_names
    gradient = built.compile_dlogp()({name: mode.idata["optimum"][name].to_numpy() for name in names})
    assert mode.converged
    assert np.abs(gradient).max() < 0.05
    assert mode.model == model.replace(prior=model.prior or hp.Prior())


def test_nuts_and_importance_sampling_agree(library, model, posterior):
    resampled = hp.sample(library, model, method="laplace", seed=1)
    assert posterior.converged
    assert (np.abs(posterior.estimate - resampled.estimate) < 0.3 * posterior.draws.std(axis=0)).all()


def test_loo_is_arvizs(posterior):
    filled = hp.with_pointwise(posterior)
    assert hp.loo(posterior).elpd == pytest.approx(az.loo(filled.idata).elpd, abs=0.05)


def test_effects_and_checks_find_the_simulated_rates(library, posterior):
    table = library.compounds
    assert posterior.predict(table).hit_rate.mean() == pytest.approx(table.true_rate.mean(), rel=0.1)
    slope = hp.jackknife(posterior, library).slope("logp").iloc[0]
    # The simulator's log odds rise by 0.4 for each 1.2 of logP, and by 0.05 more through heavy atoms.
    assert slope.ratio == pytest.approx(np.exp(0.45 / 1.2), rel=0.1)
    assert slope.assay_lower <= slope.lower < slope.ratio < slope.upper <= slope.assay_upper
    assert hp.check(posterior).statistics.verdict["hits in all"] == "fits"
    assert np.isfinite(hp.kfold(hp.fit(library, posterior.model), library, 2, groups="heavy_atoms").elpd)


def test_a_saved_model_loads_the_same(library, posterior, tmp_path):
    posterior.save(tmp_path / "model.nc")
    loaded = hp.load(tmp_path / "model.nc")
    assert (loaded.model, loaded.spec, loaded.bic) == (posterior.model, posterior.spec, posterior.bic)
    xr.testing.assert_equal(loaded.idata, posterior.idata)
    rows = library.compounds[::10]
    pd.testing.assert_frame_equal(loaded.predict(rows), posterior.predict(rows), check_exact=True)
    assert hp.loo(loaded).elpd == hp.loo(posterior).elpd


def test_ranked_intervals_hold_the_true_rates(library, posterior):
    if not posterior.family.has_spread:
        ranking = hp.rank(posterior, library)
        np.testing.assert_allclose(
            ranking.hit_rate.sort_values(), ranking.prior_rate.sort_values(), rtol=0.02
        )
        assert any("binomial" in warning for warning in ranking.warnings)
        return
    # Rates drawn from the family itself, whose tails differ from another's.
    rng = np.random.default_rng(0)
    table = pd.concat([library.compounds[["logp", "fsp3"]]] * 2, ignore_index=True).assign(n_tested=30)
    values = Prediction.of(posterior, table).parameter_draws(1)[:, 0]
    rates = expit(posterior.family.logit_quantile(values, rng.standard_normal(len(table))))
    ranking = hp.rank(posterior, table.assign(true_rate=rates, n_active=rng.binomial(30, rates)))
    covered = ranking.true_rate.between(ranking.lower, ranking.upper)
    # An interval that starts at 0 leaves nothing out below.
    assert covered.mean() == pytest.approx(0.9 + 0.05 * (ranking.lower == 0).mean(), abs=0.03)
    shares = hp.explain(posterior, ranking.head(5)).drop(columns="compound_id")
    np.testing.assert_allclose(shares.sum(axis=1), logit(ranking.hit_rate.head(5)))
    chosen = hp.pick(posterior, ranking, 200)
    assert chosen.lower <= chosen.compounds.true_rate.sum() <= chosen.upper


def test_a_refit_is_the_fit_of_the_same_model(library, model):
    half = library.take(range(350))
    np.testing.assert_array_equal(hp.fit(library, model).refit(half).mode, hp.fit(half, model).mode)
