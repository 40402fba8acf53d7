import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import hitprior as hp


def test_the_true_model_passes_and_its_residuals_are_uniform(mle, table):
    checks = hp.check(mle)
    assert not checks.misfits
    assert stats.kstest(checks.residuals.residual, "uniform").pvalue > 0.01
    assert checks.statistics.observed["share never active"] == (table.n_active == 0).mean()
    counts = table.n_active.value_counts().reindex(checks.rootogram.hits, fill_value=0)
    assert checks.rootogram.observed.tolist() == counts.tolist()


def test_the_rootogram_expects_what_scipy_does(table):
    fit = hp.fit(table, [], 0)
    a, b = np.exp(fit.coefficients().estimate)
    expected = [stats.betabinom.pmf(hits, table.n_tested, a, b).sum() for hits in range(4)]
    np.testing.assert_allclose(hp.check(fit).rootogram.expected[:4], expected, rtol=0.02)


def test_a_missed_curve_shows_in_the_residuals(table):
    checks = hp.check(hp.fit(table.assign(folded=table.logp.rank().rsub(2000) % 3000), ["folded", "noise"]))
    assert "The residuals drift along folded:" in " ".join(checks.misfits)


def test_pubchem_has_far_more_frequent_hitters_than_the_model_expects(data_dir):
    fit = hp.fit(pd.read_parquet(data_dir / "tables" / "pubchem25.parquet"), ["logp", "fsp3"], 2)
    assert any(
        "far fewer compounds with 7 or more hits" in sentence for sentence in hp.check(fit, tail=7).misfits
    )


def test_a_statistic_outside_its_interval_is_never_called_consistent(mle):
    checks = hp.check(mle, prob=0.02)
    outside = ~checks.statistics.observed.between(checks.statistics.lower, checks.statistics.upper)
    assert outside.all()
    assert "fits" not in checks.statistics.verdict.tolist()
    assert sum("consistent" in sentence for sentence in checks.findings) == (~outside).sum()


def test_the_prior_allows_far_more_than_the_posterior(posterior, mle):
    before, after = (
        hp.check(posterior, prior=prior).statistics.loc["share never active"] for prior in (True, False)
    )
    assert before.lower < after.lower < after.upper < before.upper
    assert before.upper - before.lower > 0.8
    with pytest.raises(hp.InputError, match="no prior"):
        hp.check(mle, prior=True)


def test_sensitivity_is_the_fit_under_the_other_prior(table, posterior):
    tight = hp.Prior(term_scale=0.01)
    result = hp.prior_sensitivity(hp.fit(table, "logp", prior=tight))
    wider = hp.fit(table, "logp", prior=hp.Prior(10, 0.02)).effect("logp")
    np.testing.assert_allclose(result.curves.query("prior == 'wider'").hit_rate, wider.hit_rate, rtol=1e-3)
    assert "depends on the prior" in result.findings[0]
    assert "depend little on the prior" in hp.prior_sensitivity(posterior).findings[0]


@pytest.fixture(scope="module")
def wide():
    """Ten assays that differ in how much logP matters."""
    rng = np.random.default_rng(1)
    logp = rng.uniform(-1, 5, 4000)
    outcomes = rng.random((4000, 10)) < special.expit(
        -3 + np.outer(logp - 2, rng.normal(0.3, 0.3, 10))
    ) * rng.gamma(3, 1 / 3, (4000, 1))
    frame = pd.DataFrame(np.where(rng.random(outcomes.shape) < 0.9, outcomes, np.nan)).add_prefix("assay_")
    return frame.assign(compound_id=[f"c{row}" for row in range(4000)], logp=logp)


def test_the_second_band_is_the_jackknife_of_separate_fits(wide):
    library = hp.prepare(hp.read_screen(wide))
    result = hp.jackknife(hp.fit(library, "logp"), library)
    ratios = [
        hp.fit(hp.prepare(hp.read_screen(wide.drop(columns=assay))), "logp")
        .contrast("logp", 1, 3)
        .ratio.item()
        for assay in library.assays
    ]
    margin = stats.t.ppf(0.95, 9) * np.sqrt(9 * np.var(np.log(ratios)))
    found = result.contrast("logp", 1, 3).iloc[0]
    np.testing.assert_allclose(
        [found.assay_lower, found.assay_upper], found.ratio * np.exp([-margin, margin]), rtol=1e-3
    )
    assert found.assay_lower < found.lower < found.upper < found.assay_upper
    assert (result.order, result.order_survival) == (["logp"], 1)
    assert result.effect("logp").columns.tolist()[-2:] == ["assay_lower", "assay_upper"]


def test_named_groups_leave_together_and_the_rest_are_contiguous():
    library = hp.prepare(hp.datasets.simulate(600, 50, seed=1))
    groups = hp.jackknife(hp.fit(library, "logp"), library, {"kinases": ["assay_03", "assay_40"]}).groups
    assert len(groups) == 25
    assert groups["kinases"] == ["assay_03", "assay_40"]
    assert groups["assay_04 to assay_05"] == ["assay_04", "assay_05"]


def test_a_jackknife_says_what_it_lacks(wide, table, mle):
    library = hp.prepare(hp.read_screen(wide))
    fit = hp.fit(library, "logp")
    for arguments, message in [
        ((mle, table), "counts alone"),
        ((fit, library, {"most": library.assays[:7]}), "at least 5 groups of assays, and there are 4"),
        ((fit, library, {"typo": ["assay_77"]}), 'lacks: "assay_77"'),
        ((fit, library, {"one": ["assay_1"], "two": ["assay_1"]}), "one group only"),
        ((fit, hp.prepare(hp.read_screen(wide.iloc[1:]))), "same rows"),
    ]:
        with pytest.raises(hp.InputError, match=message):
            hp.jackknife(*arguments)


def test_the_band_for_assays_in_general_contains_the_credible_band():
    # With many alike assays, nearly all of the uncertainty is in which compounds were drawn.
    library = hp.prepare(hp.datasets.simulate(300, 400, seed=1))
    result = hp.jackknife(hp.fit(library, "logp"), library)
    for band in (result.slope("logp"), result.effect("logp"), result.cdf(rates=[0.01, 0.05])):
        assert (band.assay_lower <= band.lower).all()
        assert (band.assay_upper >= band.upper).all()


def test_a_difference_beyond_chance_is_no_misfit_if_it_is_slight():
    rng = np.random.default_rng(0)
    hits = rng.binomial(20, rng.beta(1, 19, 400_000))
    # Of the compounds with one hit, 5% lose it, which no beta can quite follow.
    hits[(hits == 1) & (rng.random(len(hits)) < 0.05)] = 0
    checks = hp.check(hp.fit(pd.DataFrame({"n_active": hits, "n_tested": 20}), [], 0))
    share = checks.statistics.loc["share never active"]
    assert share.observed == (hits == 0).mean() > share.upper
    assert (share.verdict, share.misfit) == ("slight", False)


def test_a_prior_that_moves_the_rates_much_is_not_said_to_matter_little():
    library = hp.prepare(hp.datasets.simulate(1500, 2, seed=1))
    result = hp.prior_sensitivity(hp.fit(library, ["logp", "fsp3"], 4, prior=hp.Prior()))
    assert result.table.largest_shift.max() < 1.5
    assert result.table.largest_change.max() > 0.2
    assert "owe little" not in result.findings[0]


def test_one_compound_with_a_million_tests_takes_little_memory(table):
    rows = table.head(300).copy()
    rows.loc[0, ["n_active", "n_tested"]] = 40_000, 1_000_000
    fit = hp.fit(rows, "logp")
    tracemalloc.start()
    checks = hp.check(fit)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100e6
    assert checks.rootogram.observed.sum() == 300
    assert checks.statistics.observed["hits in all"] == rows.n_active.sum()
    a, b = np.exp(fit.regression().design.values(fit.estimate)[:, 0])
    assert checks.residuals.residual[0] == pytest.approx(stats.beta.cdf(0.04, a, b), abs=0.005)
