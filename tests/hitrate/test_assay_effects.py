"""Screens in which sub-libraries meet different assays."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import PoissonRegressor

import hitprior as hp
from hitprior.hitrate import offset_error


def screen(rng, mean_rate, second, n_shared=10, n_own=20, log_odds=0.0):
    """The first assays meet every compound, the next only the first part, and the last only the second."""
    rates = rng.beta(0.8, 0.8 * (1 - mean_rate) / mean_rate)
    shape = len(rates), n_shared + 2 * n_own
    outcomes = (rng.random(shape) < expit(logit(rates)[:, None] + log_odds)).astype(float)
    outcomes[second, n_shared : n_shared + n_own] = np.nan
    outcomes[~second, n_shared + n_own :] = np.nan
    return pd.DataFrame(outcomes).rename(columns="a{:03}".format).assign(set=np.where(second, "b", "a"))


def greasy_screen(seed, size, **options):
    rng = np.random.default_rng(seed)
    logp = rng.uniform(1, 5, size)
    table = screen(rng, 0.015 * 1.39 ** (logp - 3), logp > 3, **options)
    return hp.prepare(hp.read_screen(table.assign(logp=logp)))


def two_sets(seed, size, **options):
    rng = np.random.default_rng(seed)
    second = np.arange(size) % 3 == 0
    return screen(rng, np.where(second, 0.045, 0.015), second, **options).assign(logp=rng.uniform(1, 5, size))


@pytest.mark.parametrize("last_assays", [0, 1, -1])
def test_a_greasy_sub_library_is_not_taken_for_easy_assays(last_assays):
    library = greasy_screen(0, 40_000, log_odds=last_assays * (np.arange(50) >= 30))
    assert hp.fit(library, "logp").slope("logp").ratio.item() == pytest.approx(1.39, abs=0.04)
    assert library.assay_scale.warnings == []


def test_base_rates_are_those_of_a_poisson_regression_on_compounds_and_assays():
    rng = np.random.default_rng(0)
    table = screen(rng, np.full(300, 0.06), np.arange(300) < 150, 4, 2, rng.normal(0, 0.3, 8))
    table = pd.concat([table] * 20, ignore_index=True)
    library = hp.prepare(hp.read_screen(table.assign(logp=2.0)))
    long = table.head(300).drop(columns="set").stack().dropna()
    long = long[long.groupby(level=0).transform("sum") > 0]
    design = pd.get_dummies(long.index.to_frame().astype(str)).astype(float)
    peer = PoissonRegressor(alpha=1e-9, solver="newton-cholesky", fit_intercept=False).fit(design, long)
    found, expected = np.log(library.assay_scale.base_rates), peer.coef_[-8:]
    np.testing.assert_allclose(found - found.mean(), expected - expected.mean(), atol=0.02)


@pytest.mark.parametrize("most_groups", [1000, 10])
def test_the_interval_allows_for_the_error_of_the_offsets(most_groups, monkeypatch):
    monkeypatch.setattr(offset_error, "_MOST_GROUPS", most_groups)
    contrasts, given_offsets = [], []
    for seed in range(60):
        library = hp.prepare(hp.read_screen(two_sets(seed, 2000, n_shared=4)))
        for found, data in ((contrasts, library), (given_offsets, library.compounds)):
            found.append(np.log(hp.fit(data, [], 0, covariates="set").contrast("set", "a", "b")))
    contrasts, given_offsets = pd.concat(contrasts), pd.concat(given_offsets)
    spread = contrasts.ratio.std()
    assert (contrasts.upper - contrasts.lower).mean() / 3.29 == pytest.approx(spread, rel=0.2)
    assert (given_offsets.upper - given_offsets.lower).mean() / 3.29 < 0.7 * spread
    assert contrasts.ratio.mean() == pytest.approx(np.log(3), abs=0.05)


def test_the_error_of_the_offsets_is_in_the_coefficients_and_in_a_shared_file(tmp_path):
    library = greasy_screen(1, 4000, n_shared=3)
    fit, given_offsets = hp.fit(library, "logp"), hp.fit(library.compounds, "logp")
    errors = [each.coefficients().std_error["log_b", "logp"] for each in (fit, given_offsets)]
    assert errors[0] > 1.1 * errors[1]
    fit.save(tmp_path / "model.nc", data=False)
    pd.testing.assert_frame_equal(hp.load(tmp_path / "model.nc").effect("logp"), fit.effect("logp"))


def test_the_ratio_between_sets_comes_from_the_assays_that_they_share():
    rates = hp.diversity.hit_rates(hp.diversity.compound_sets(two_sets(0, 30_000)))
    assert rates.table.query("set == 'b'").ratio.tolist() == pytest.approx([3, 3], rel=0.06)


def test_sets_that_share_no_assay_get_no_ratio(tmp_path):
    sets = hp.diversity.compound_sets(two_sets(0, 1500, n_shared=0, n_own=10))
    rates = hp.diversity.hit_rates(sets)
    assert rates.table.query("set == 'b'")[["ratio", "ratio_lower", "ratio_upper"]].isna().all(axis=None)
    assert 'The hit rate of "b" cannot be compared with that of "a"' in repr(rates)
    summary = hp.report.diversity_report(sets, tmp_path)
    assert not any("times that of" in finding for finding in summary["findings"])
    assert any("cannot be compared with" in warning for warning in summary["warnings"])


def test_unlinked_blocks_are_named_and_an_effect_across_them_is_uncertain():
    library = greasy_screen(0, 4000, n_shared=0, log_odds=1.0 * (np.arange(40) >= 20))
    fit = hp.fit(library, "logp")
    for result in (library, fit, hp.rank(fit, library.take(range(5)))):
        assert "2 blocks that share no compound" in repr(result)
    across = fit.slope("logp").iloc[0]
    assert across.lower < 1.39 < across.upper
    within = hp.fit(library, "logp", covariates="set").slope("logp").iloc[0]
    assert within.lower < 1.39 < within.upper < 1.2 * within.lower


def test_one_hit_in_a_hard_toxcast_assay_does_not_make_a_frequent_hitter(data_dir):
    library = hp.prepare(hp.read_screen(data_dir / "screens" / "toxcast_data.csv.gz"))
    fit, scale = hp.fit(library, ["logp", "fsp3"], 2), library.assay_scale
    hard = library.outcomes.query(
        "outcome == 1 and assay in @names",
        local_dict={
            "names": [
                name
                for name, rate in zip(scale.names, scale.base_rates, strict=True)
                if rate < scale.average_rate / 4
            ]
        },
    )
    hits = hard.drop_duplicates("compound_id").astype({"compound_id": str, "assay": str})
    own = library.compounds.set_index("compound_id").loc[hits.compound_id]
    ranking = hp.rank(fit, hits.assign(logp=own.logp.array, fsp3=own.fsp3.array))
    in_others = ((own.n_active - 1) / (own.n_tested - 1)).mean()
    assert ranking.hit_rate.mean() == pytest.approx(in_others, rel=0.35)
