from dataclasses import replace
from types import SimpleNamespace

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import psutil
import pytest
from scipy import stats

import hitprior as hp


@pytest.fixture(scope="module")
def saved(reference):
    return hp.load(reference / "format-1" / "posterior.nc")


@pytest.fixture(scope="module")
def rivals(table):
    rows, options = table.head(600), {"method": "laplace", "seed": 1}
    return {
        "binomial": hp.sample(rows, "logp", family="binomial", **options),
        "constant": hp.sample(rows, [], 0, **options),
        "linear": hp.sample(rows, "logp", **options),
    }


def test_loo_and_waic_equal_r(saved, reference):
    # tests/reference/loo.R. The algorithm is the same, so only R's lbeta and 12 printed digits differ.
    expected = pd.read_csv(reference / "loo.csv", index_col="row")
    rows = expected.drop(["Estimate", "SE"])
    for name, result in (("loo", hp.loo(saved)), ("waic", hp.waic(saved))):
        np.testing.assert_allclose(result.elpd_i, rows[f"elpd_{name}"], atol=1e-8)
        totals = [
            expected.loc[row, f"{column}_{name}"]
            for row, column in (("Estimate", "elpd"), ("SE", "elpd"), ("Estimate", "p"))
        ]
        np.testing.assert_allclose([result.elpd, result.se, result.p], totals, atol=1e-7)
    np.testing.assert_allclose(hp.loo(saved).pareto_k, rows.pareto_k, atol=1e-7)


def test_loo_equals_arviz(saved):
    ours, idata, n_draws = hp.loo(saved), hp.with_pointwise(saved).idata, len(saved.draws)
    # ArviZ rounds the length of the smoothed tail down, and R and we round it up. One draw more or less
    # moves a row by about 1e-4; given our length, it agrees to rounding.
    np.testing.assert_allclose(ours.elpd_i, az.loo(idata, pointwise=True).elpd_i, atol=1e-3)
    our_tail = np.ceil(3 * np.sqrt(n_draws / saved.diagnostics.r_eff))
    theirs = az.loo(idata, pointwise=True, reff=9 * n_draws / (our_tail + 0.5) ** 2)
    np.testing.assert_allclose(ours.elpd_i, theirs.elpd_i, atol=1e-8)
    np.testing.assert_allclose(ours.pareto_k, theirs.pareto_k, atol=1e-7)
    assert (ours.se, ours.p) == pytest.approx((theirs.se, theirs.p))


def test_an_influential_row_is_identified_and_the_comparison_says_so(table):
    rows = table.head(200).copy()
    rows.loc[17, ["logp", "n_active"]] = [14.0, 0]
    # The estimate of k is noisy, and many draws steady it.
    fit = hp.sample(rows, "logp", 2, draws=5000, seed=1)
    assert hp.loo(fit).high_k.index[0] == 17
    comparison = hp.compare({"<b>": fit})
    assert repr(comparison).startswith("Warning: <b>: Pareto k is above")
    assert "&lt;b&gt;: Pareto k" in comparison._repr_html_()


def test_criteria_refuse_a_bfgs_fit(mle):
    for criterion in (hp.loo, hp.waic, hp.with_pointwise):
        with pytest.raises(hp.InputError, match="BFGS fit"):
            criterion(mle)


def test_pointwise_groups_are_refused_with_their_size_when_memory_is_short(posterior, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=3e8))
    with pytest.raises(hp.InputError, match=r"4,000 draws × 3,000 compounds would take 0\.2 GB"):
        hp.with_pointwise(posterior)


def test_the_table_agrees_with_arviz_compare(rivals):
    ours = hp.compare(rivals)
    theirs = az.compare({name: hp.loo(fit) for name, fit in rivals.items()}, round_to="none")
    assert ours.index.tolist() == theirs.index.tolist()
    assert ours.index[0] == "linear"
    np.testing.assert_allclose(ours.elpd_diff, theirs.elpd_diff)
    np.testing.assert_allclose(ours.se_diff, theirs.dse, rtol=1e-3)
    np.testing.assert_allclose(ours.weight, theirs.weight, atol=2e-3)
    assert ours.delta_bic["constant"] == rivals["constant"].bic - rivals["linear"].bic
    assert set(ours.method) == {"laplace"}


def test_arviz_plots_our_results(rivals):
    results = {name: hp.loo(fit) for name, fit in rivals.items()}
    filled = hp.with_pointwise(rivals["linear"]).idata.isel(draw=slice(20), missing_dims="ignore")
    for plot in (
        az.plot_compare(az.compare(results)),
        az.plot_khat(results["linear"]),
        az.plot_ppc_rootogram(filled),
    ):
        assert plot.viz["figure"].item().axes
    plt.close("all")


def test_an_arviz_result_joins_the_table_unless_its_rows_are_in_another_order(rivals):
    theirs = az.loo(hp.with_pointwise(rivals["linear"], posterior_predictive=False).idata, pointwise=True)
    table = hp.compare({"ours": rivals["constant"], "theirs": theirs})
    assert table.index[0] == "theirs"
    assert table.elpd_loo["theirs"] == pytest.approx(theirs.elpd)
    with pytest.raises(hp.InputError, match="another order"):
        hp.compare({"ours": rivals["constant"], "theirs": replace(theirs, elpd_i=theirs.elpd_i[::-1])})


def test_mles_and_posteriors_share_a_table_sorted_by_bic(rivals, table):
    comparison = hp.compare({"posterior": rivals["constant"], "mle": hp.fit(table.head(600), "logp")})
    assert comparison.index.tolist() == ["mle", "posterior"]
    assert comparison.elpd_loo.isna().tolist() == [True, False]


def test_fits_of_other_rows_or_another_order_are_refused(table):
    fit = hp.fit(table, "logp")
    same_counts = table.groupby(["n_active", "n_tested"]).logp.transform(
        lambda values: values.to_numpy()[::-1]
    )
    for other in (table.iloc[1:], table.iloc[::-1], table.assign(logp=same_counts)):
        with pytest.raises(hp.InputError, match="same rows in the same order"):
            hp.compare({"one": fit, "other": hp.fit(other, "logp")})


def test_kfold_scores_each_group_with_a_fit_that_never_saw_it(table):
    rows = table.head(900).assign(series=np.arange(900) % 3)
    result = hp.kfold(hp.fit(rows, "logp"), rows, 3, groups="series")
    held_out = rows[rows.series == 1]
    found = hp.fit(rows[rows.series != 1], "logp").coefficients().estimate
    a, b = (
        np.exp(found[shape, "intercept"] + found[shape, "logp"] * held_out.logp)
        for shape in ("log_a", "log_b")
    )
    expected = stats.betabinom.logpmf(held_out.n_active, held_out.n_tested, a, b)
    np.testing.assert_allclose(result.elpd_i[held_out.index.to_numpy()], expected, atol=1e-3)


def test_kfold_keeps_analogues_together_and_joins_a_table(rivals, table):
    rings = ["c1ccccc1", "c1ccncc1", "C1CCCCC1", "c1ccsc1"]
    rows = table.head(600).assign(smiles=["C" * (1 + row % 7) + rings[row % 4] for row in range(600)])
    results = {name: hp.kfold(rivals[name], rows, 2) for name in ("constant", "linear")}
    assert (pd.Series(results["linear"].fold).groupby(np.arange(600) % 4).nunique() == 1).all()
    assert hp.compare(results).elpd_kfold.idxmax() == "linear"
    with pytest.raises(hp.InputError, match="cannot share a table"):
        hp.compare({"kfold": results["linear"], "loo": rivals["linear"]})
