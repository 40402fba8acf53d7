"""Screens in which sub-libraries meet different assays."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import hitprior as hp
from hitprior.cli import main
from hitprior.screens.assays import offset_error
from hitprior.screens.describing import reusing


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


def without_errors(library):
    return library.compounds.drop(columns=library.compounds.filter(like="error").columns)


@pytest.mark.parametrize("last_assays", [0, 1, -1])
def test_a_greasy_sub_library_is_not_taken_for_easy_assays(last_assays):
    library = greasy_screen(0, 40_000, log_odds=last_assays * (np.arange(50) >= 30))
    assert hp.fit(library, "logp").slope("logp").ratio.item() == pytest.approx(1.39, abs=0.04)
    assert library.assay_scale.warnings == []


def test_two_assays_differ_by_the_ratio_of_their_discordant_pairs():
    # McNemar's odds ratio. Compounds that hit in both, in neither, or met one assay say nothing of it.
    pairs = [(1, 0)] * 600 + [(0, 1)] * 200 + [(1, 1)] * 900 + [(0, 0)] * 5000 + [(None, 1)] * 700
    library = hp.prepare(hp.read_screen(pd.DataFrame(pairs, columns=["A", "B"]).assign(logp=2.0)))
    assert np.exp(-np.diff(logit(library.assay_scale.base_rates))) == pytest.approx(3, rel=0.005)


def test_controls_that_nearly_always_hit_do_not_hide_a_difference_between_assays():
    rng, log_odds = np.random.default_rng(0), 1.1 * (np.arange(50) >= 30)
    table = screen(rng, np.full(10_000, 0.01), np.arange(10_000) % 2 == 0, log_odds=log_odds)
    controls = pd.DataFrame(rng.random((200, 50)) < expit(2.2 + log_odds), columns=table.columns[:50]) * 1.0
    table = pd.concat([table, controls.assign(set=["a", "b"] * 100)], ignore_index=True)
    found = logit(hp.prepare(hp.read_screen(table.assign(logp=2.0))).assay_scale.base_rates)
    assert found[30:].mean() - found[10:30].mean() == pytest.approx(1.1, abs=0.15)


def test_a_screen_of_assays_met_at_random_gets_no_columns_of_error():
    library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1, base_rate_sd=0.5))
    assert library.compounds.filter(like="offset").columns.tolist() == ["assay_offset"]


@pytest.mark.parametrize("most_groups", [1000, 10])
def test_the_interval_allows_for_the_error_of_the_offsets(most_groups, monkeypatch):
    monkeypatch.setattr(offset_error, "_MOST_GROUPS", most_groups)
    contrasts, given_offsets = [], []
    for seed in range(60):
        library = hp.prepare(hp.read_screen(two_sets(seed, 2000, n_shared=4)))
        for found, data in ((contrasts, library), (given_offsets, without_errors(library))):
            found.append(np.log(hp.fit(data, [], 0, covariates="set").contrast("set", "a", "b")))
    contrasts, given_offsets = pd.concat(contrasts), pd.concat(given_offsets)
    spread = contrasts.ratio.std()
    assert (contrasts.upper - contrasts.lower).mean() / 3.29 == pytest.approx(spread, rel=0.2)
    assert (given_offsets.upper - given_offsets.lower).mean() / 3.29 < 0.7 * spread
    assert contrasts.ratio.mean() == pytest.approx(np.log(3), abs=0.05)


def test_the_error_of_the_offsets_is_in_the_coefficients_and_in_a_shared_file(tmp_path):
    library = greasy_screen(1, 4000, n_shared=3)
    fit, given_offsets = hp.fit(library, "logp"), hp.fit(without_errors(library), "logp")
    errors = [each.coefficients().std_error["log_b", "logp"] for each in (fit, given_offsets)]
    assert errors[0] > 1.1 * errors[1]
    fit.save(tmp_path / "model.nc", data=False)
    pd.testing.assert_frame_equal(hp.load(tmp_path / "model.nc").effect("logp"), fit.effect("logp"))


def test_a_prepared_file_or_reordered_rows_give_the_same_interval(tmp_path):
    two_sets(0, 2000, n_shared=4).to_csv(tmp_path / "screen.csv", index=False)
    assert main(["prepare", str(tmp_path / "screen.csv"), "--out", str(tmp_path / "counts.csv")]) == 0
    library, counted = (hp.prepare(hp.read_screen(tmp_path / name)) for name in ("screen.csv", "counts.csv"))
    reordered = replace(library, compounds=library.compounds.sort_values("logp"))
    first, *others = (
        hp.fit(data, [], 0, covariates="set").contrast("set", "a", "b")
        for data in (library, counted, reordered)
    )
    for other in others:
        pd.testing.assert_frame_equal(other, first, rtol=1e-3)


def test_the_ratio_between_sets_comes_from_the_assays_that_they_share():
    rates = hp.diversity.hit_rates(hp.diversity.compound_sets(two_sets(0, 30_000)))
    assert rates.table.query("set == 'b'").ratio.tolist() == pytest.approx([3, 3], rel=0.06)


@pytest.mark.parametrize("form", ["outcomes", "counts", "one compound in every assay"])
def test_sets_that_share_no_assay_get_no_ratio(form, tmp_path):
    table = two_sets(0, 1500, n_shared=0, n_own=10)
    if form == "counts":
        table = hp.prepare(hp.read_screen(table)).compounds
    elif form != "outcomes":
        table.iloc[0, :20] = 0
    sets = hp.diversity.compound_sets(table)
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


def test_the_report_gives_words_for_a_category_that_follows_unlinked_assays(tmp_path):
    library = greasy_screen(0, 1000, n_shared=0, n_own=2)
    summary = hp.report.screen_report(library, tmp_path, hp.report.ReportOptions(covariates="set"))
    assert any(
        "cannot be separated from a difference between their assays" in text for text in summary["findings"]
    )
    assert summary["effects"][-1]["ratio"] is None


def test_one_hit_in_a_hard_toxcast_assay_does_not_make_a_frequent_hitter(data_dir, toxcast_structures):
    with reusing(pd.read_pickle(toxcast_structures)):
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
