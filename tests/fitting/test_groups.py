"""Varying intercepts. test_formulas.py holds their MLE to glmmTMB's."""

import arviz as az
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import hitprior as hp
from hitprior.model.training import Training
from hitprior_models.inference.marginal import Marginal

MODEL = hp.Model("x + (1 | vendor)")
EFFECTS = np.random.default_rng(1).normal(0, 0.6, 40)


@pytest.fixture(scope="module")
def rows():
    rng, size = np.random.default_rng(2), 1200
    x, vendor = rng.normal(size=size), rng.integers(0, 40, size)
    mean = expit(-3 + 0.5 * x + EFFECTS[vendor])
    hits = rng.binomial(40, rng.beta(20 * mean, 20 * (1 - mean)))
    labels = {"vendor": [f"v{each}" for each in vendor], "plate": rng.integers(0, 7, size)}
    return pd.DataFrame({"x": x, "n_active": hits, "n_tested": 40, **labels})


@pytest.fixture(scope="module")
def mle(rows):
    return hp.fit(rows, MODEL)


@pytest.fixture(scope="module")
def posterior(rows):
    return hp.sample(rows, MODEL, draws=600, chains=3, target_accept=0.9, seed=1)


@pytest.mark.parametrize("family", ["beta-binomial", "logit-normal", "zero-inflated-beta-binomial"])
def test_the_marginal_gradient_matches_differences(rows, family):
    model = hp.Model("x + (1 | vendor) + (1 | plate)", "x", family=family, prior=hp.Prior())
    regression = Training.read(rows, model).regression()
    marginal, point = Marginal(regression), np.array([-3, *[-0.3] * (regression.n_parameters - 1)])
    differences = [
        (marginal.log_density(point + step)[0] - marginal.log_density(point - step)[0]) / 2e-3
        for step in 1e-3 * np.eye(len(point))
    ]
    np.testing.assert_allclose(marginal.log_density(point)[1], differences, rtol=1e-3, atol=0.01)


def test_both_methods_find_the_spread_and_the_levels(mle, posterior):
    assert posterior.converged
    assert posterior.idata["posterior"].sizes["chain"] == 3
    for fit in (mle, posterior):
        summary = fit.summary()
        assert summary.groups.lower["vendor"] < EFFECTS.std() < summary.groups.upper["vendor"]
        levels = summary.levels.loc["vendor"].loc[[f"v{each}" for each in range(40)]]
        assert ((levels.lower < np.exp(EFFECTS)) & (np.exp(EFFECTS) < levels.upper)).mean() >= 0.8


def test_a_new_level_is_integrated_out(mle, posterior):
    points = pd.DataFrame({"x": 0.0, "vendor": ["v3", "unheard of"]})
    ends = expit(-3 + EFFECTS.mean() + 1.645 * EFFECTS.std() * np.array([-1, 1]))
    for fit in (mle, posterior):
        seen, new = fit.predict(points).itertuples()
        np.testing.assert_allclose([new.lower, new.upper], ends, rtol=0.2)
        assert new.hit_rate == pytest.approx(expit(-3 + EFFECTS).mean(), rel=0.1)
        assert new.upper / new.lower > 2 * seen.upper / seen.lower
        assert (new.status, new.in_domain) == ("ok", False)


def test_the_criteria_prefer_the_group(rows, mle, posterior):
    plain = hp.fit(rows, hp.Model("x"))
    assert hp.compare({"group": mle, "plain": plain}).lrt_p["group"] < 1e-20
    assert hp.loo(posterior).elpd == pytest.approx(az.loo(hp.with_pointwise(posterior).idata).elpd, abs=0.1)
    assert hp.waic(posterior).elpd > plain.log_likelihood + 50
    known, new = (hp.kfold(mle, rows, 3, groups=name).elpd for name in ("plate", "vendor"))
    assert known > new + 50
    assert new == pytest.approx(hp.kfold(plain, rows, 3, groups="vendor").elpd, abs=20)
    assert hp.check(posterior).statistics.verdict["hits in all"] == "fits"
    assert hp.prior_sensitivity(posterior).findings


def test_it_is_saved_and_ranks(rows, posterior, tmp_path):
    posterior.save(tmp_path / "model.nc", data=False)
    candidates = pd.DataFrame({"id": list("abc"), "x": 0.0, "n_active": 0, "n_tested": 0})
    candidates["vendor"] = [f"v{EFFECTS.argmin()}", "new", f"v{EFFECTS.argmax()}"]
    ranking = hp.rank(hp.load(tmp_path / "model.nc"), candidates)
    assert ranking.compound_id.tolist() == ["c", "b", "a"]
    pd.testing.assert_frame_equal(ranking, hp.rank(posterior, candidates))
    assert hp.explain(posterior, ranking).notna().all().all()


def test_the_jackknife_and_the_backtest_take_a_group():
    screen = hp.datasets.simulate(1500, 20, seed=1, base_rate_sd=0.5)
    library, model = hp.prepare(screen), hp.Model("logp + (1 | heavy_atoms)")
    slope = hp.jackknife(hp.fit(library, model), library).slope("logp").iloc[0]
    assert slope.assay_lower < np.exp(0.4 / 1.2) < slope.assay_upper
    assert len(hp.backtest(library, model, splits=1).table)


def test_a_group_without_differences_has_no_spread(rows):
    fit = hp.fit(rows, hp.Model("x + C(vendor) + (1 | plate)"))
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(
        hp.fit(rows, hp.Model("x + C(vendor)")).log_likelihood, abs=0.5
    )
    assert fit.predict(rows).upper.max() < 0.7


def test_levels_that_are_structures_are_not_shared(tmp_path):
    table = (
        hp.datasets.pubchem().compounds.head(300)[["smiles"]].assign(n_tested=20, n_active=np.arange(300) % 4)
    )
    with pytest.raises(hp.InputError, match="scaffold"):
        hp.fit(table, hp.Model("(1 | scaffold)", family="binomial")).save(tmp_path / "model.nc", data=False)
