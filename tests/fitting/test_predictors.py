"""Flags, categories, numeric covariates, and predictors with awkward names."""

import arviz as az
import numpy as np
import pandas as pd
import pytest

import hitprior as hp


@pytest.fixture(scope="module")
def flagged():
    """One compound in 250 has the flag, and a rate of 30% where the others have 2%."""
    rng, size = np.random.default_rng(0), 20_000
    flag = (np.arange(size) % 250 == 0).astype(int)
    mean = np.where(flag, 0.3, 0.02)
    hits = rng.binomial(50, rng.beta(60 * mean, 60 * (1 - mean)))
    return pd.DataFrame({"logp": rng.normal(3, 1, size), "flag": flag, "n_active": hits, "n_tested": 50})


@pytest.mark.parametrize("degree", [1, 3])
@pytest.mark.parametrize("kind", [int, float, bool])
def test_a_rare_flag_keeps_its_effect_as_a_descriptor(flagged, degree, kind):
    fit = hp.fit(flagged.astype({"flag": kind}), ["logp", "flag"], degree)
    found = fit.predict(pd.DataFrame({"logp": 3.0, "flag": [0, 1, 1.0, "1", True, "TRUE", 2]}))
    assert found.hit_rate[:6].tolist() == pytest.approx([0.02] + [0.3] * 5, rel=0.1)
    assert found.in_domain.tolist() == [True] * 6 + [False]
    assert fit.contrast("flag", 0, 1).ratio.item() == pytest.approx(15, rel=0.1)


@pytest.mark.parametrize("share_with_one", [0, 0.03])
def test_a_rare_count_is_not_clamped_away_either(flagged, share_with_one):
    has_one = np.random.default_rng(1).random(len(flagged)) < share_with_one
    table = flagged.assign(alerts=np.where(flagged.flag, 2, has_one))
    fit = hp.fit(table, ["logp", "alerts"], 2 if share_with_one else 1)
    found = fit.predict(pd.DataFrame({"logp": 3.0, "alerts": [2, 5]}))
    assert found.hit_rate.tolist() == pytest.approx([0.3, 0.3], rel=0.1)
    assert found.in_domain.tolist() == [True, False]


def test_true_and_false_are_numbers_to_a_numeric_predictor(mle):
    found = mle.predict(pd.DataFrame({"logp": ["True", "1", "false", "0"], "fsp3": 0.3, "source": "bought"}))
    assert found.hit_rate[0] == found.hit_rate[1] > found.hit_rate[2] == found.hit_rate[3]


def test_selection_chooses_a_flag_among_the_descriptors(flagged):
    assert hp.stepwise(flagged, ["logp", "flag"]).order == ["flag"]
    assert hp.scan_degrees(flagged, [["logp"], ["logp", "flag"]], [2]).n_parameters.tolist() == [6, 8]


def test_the_report_gives_a_flag_as_the_contrast_of_its_two_values(flagged, tmp_path):
    library = hp.prepare(hp.read_screen(flagged.head(3000)))
    options = hp.report.ReportOptions(descriptors=["flag", "logp"])
    summary = hp.report.screen_report(library, tmp_path, options)
    (effect,) = summary["effects"]
    assert not any("ties with flag" in finding for finding in summary["findings"])
    assert effect["change"] == "flag = 1 in place of 0"
    hits = flagged.head(3000).groupby("flag").n_active.mean()
    assert effect["ratio"] == pytest.approx(hits[1] / hits[0], rel=0.1)


def test_a_numeric_covariate_is_scored_at_the_edge_of_its_training_range(table):
    weight = 300 + 60 * table.logp
    fit = hp.fit(table.assign(weight=weight), "fsp3", covariates="weight")
    found = fit.predict(pd.DataFrame({"fsp3": 0.3, "weight": [1200, weight.max(), weight.min(), -500]}))
    assert found.hit_rate[[0, 3]].tolist() == found.hit_rate[[1, 2]].tolist()
    assert found.in_domain.tolist() == [False, True, True, False]


def test_levels_that_are_the_same_number_stay_apart(table):
    fit = hp.fit(table.assign(plate=np.resize(["01", "1", "2"], len(table))), "logp", covariates="plate")
    found = fit.predict(pd.DataFrame({"logp": 2.0, "plate": ["01", "1", "2.0", "1.0"]}))
    assert found.hit_rate[:3].nunique() == 3
    assert found.status.tolist() == ["ok"] * 3 + ["plate has a level that the model has not seen"]


def test_a_category_of_hundreds_of_levels_gives_each_its_own_rate():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"plate": (np.arange(2000) % 400).astype(str), "n_tested": 60})
    table["n_active"] = rng.binomial(60, 0.2, 2000)
    fit = hp.fit(table, [], 0, covariates="plate", family="binomial")
    expected = table.groupby("plate").n_active.transform("mean") / 60
    np.testing.assert_allclose(fit.predict(table).hit_rate, expected, rtol=1e-3)


@pytest.mark.parametrize(
    "name", ["lower", "hit_rate", "residual", "expected", "value", "rank", "history", "status", "scaffold"]
)
def test_a_descriptor_may_have_the_name_of_a_result(table, name):
    rows = table.head(600).drop(columns=["source", "noise"])

    def results(name):
        renamed = rows.rename(columns={"logp": name})
        fit = hp.fit(renamed, [name, "fsp3"])
        checks, ranking = hp.check(fit), hp.rank(fit, renamed.head(20))
        for figure in (hp.plot.effects(fit), hp.plot.residuals(checks), hp.plot.contour(fit, name, "fsp3")):
            assert figure.axes[0].get_xlabel() == name
        numbers = [
            fit.effect(name),
            fit.effect(name, grid=[1, 2]),
            fit.surface(name, "fsp3"),
            hp.observed_rates(fit, name),
            checks.residuals,
            checks.trends,
            ranking[["hit_rate", "lower", "rank"]],
            hp.explain(fit, ranking).iloc[:, 1:],
        ]
        return [*(each.to_numpy(float) for each in numbers), hp.pick(fit, ranking, 5).expected_hits]

    for found, expected in zip(results(name), results("x"), strict=True):
        np.testing.assert_allclose(found, expected)


def test_a_failed_laplace_fit_shows_no_convergence_in_arviz(table, tmp_path):
    with pytest.warns(hp.ConvergenceWarning):
        fit = hp.sample(
            table.head(60), ["logp", "fsp3"], 4, prior=hp.Prior(5, 5, 0), method="laplace", seed=1
        )
    fit.save(tmp_path / "model.nc")
    for each in (fit, hp.load(tmp_path / "model.nc")):
        summary = az.summary(each.idata, round_to="none")
        assert summary[["r_hat", "ess_bulk", "ess_tail"]].isna().all(axis=None)
        np.testing.assert_allclose(summary["mean"], fit.draws.mean(axis=0))
