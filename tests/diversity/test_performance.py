import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import hitprior as hp
from hitprior.diversity import compare_performance, compound_sets, entropy_trend, hit_rates


def screen(**matrices):
    parts = [pd.DataFrame(matrix).add_prefix("assay").assign(set=name) for name, matrix in matrices.items()]
    table = pd.concat(parts, ignore_index=True)
    return table.assign(compound_id="c" + table.index.astype(str))


def random_hits(rows, seed):
    return (np.random.default_rng(seed).random((rows, 12)) < 0.2).astype(float)


def test_signed_and_binary_profiles_of_a_screen():
    table = screen(a=[[1, 0], [-1, 0], [0, np.nan], [0, 0], [np.nan, np.nan]])
    sets = compound_sets(hp.read_screen(table, hp.Layout(minus_one="hit")))
    signed, binary = (compare_performance(sets, signed=signed).table.iloc[0] for signed in (True, False))
    assert (signed.n_compounds, signed.entropy, signed.weighted_entropy) == (4, 1.5, 0.5)
    assert (binary.n_profiles, binary.entropy, binary.weighted_entropy) == (2, 1, 0)


def test_rarefaction_removes_the_advantage_of_size():
    result = compare_performance(compound_sets(screen(large=random_hits(2000, 1), small=random_hits(200, 2))))
    assert result.table.entropy[0] > result.table.entropy[1] + 1
    large, small = (row for _, row in result.equal_size.query("measure == 'entropy'").iterrows())
    assert large["size"] == small["size"] == 100
    assert large.lower < small.bits < large.upper
    whole = result.curves.query("measure == 'entropy'").groupby("set").bits.last()
    assert whole.tolist() == pytest.approx(result.table.entropy.tolist())


def test_rarefaction_matches_the_hypergeometric_distribution():
    sets = compound_sets(screen(a=[[1]] * 30 + [[0]] * 170))
    found = compare_performance(sets, size=50).equal_size.iloc[0]
    hits = stats.hypergeom(200, 30, 50)

    def entropy(count):
        return stats.entropy([count, 50 - count], base=2)

    assert found.bits == pytest.approx(sum(hits.pmf(k) * entropy(k) for k in range(31)), abs=0.025)
    assert entropy(hits.ppf(0.01)) <= found.lower <= entropy(hits.ppf(0.1))
    assert entropy(hits.ppf(0.9)) <= found.upper <= entropy(hits.ppf(0.99))


def test_added_entropy_rewards_new_profiles_and_punishes_dilution():
    one = np.eye(4)
    sets = compound_sets(screen(ours=one[:2], novel=one[2:], same=one[:2], inert=np.zeros((30, 4))))
    added = compare_performance(sets, collection="ours").added.query("measure == 'entropy'").set_index("set")
    expected = {"inert": stats.entropy([1, 1, 30], base=2) - 1, "novel": 1, "same": 0}
    assert added.whole_set.to_dict() == pytest.approx(expected)
    assert added.new_profiles.to_dict() == {"inert": 0, "novel": 2, "same": 0}
    assert added.bits["novel"] == pytest.approx(np.log2(3) - 1)


def test_sets_in_different_assays_are_warned_of_and_compared_on_the_shared_ones():
    hits = random_hits(100, 3)
    fewer = np.where(np.arange(12) < 5, hits, np.nan)
    result = compare_performance(compound_sets(screen(all=hits, some=fewer)))
    assert "7 of 12" in result.warnings[0]
    assert repr(result).startswith("Warning")
    assert result.table.entropy[0] > result.table.entropy[1]
    expected = stats.entropy(np.unique(hits[:, :5], axis=0, return_counts=True)[1], base=2)
    assert result.shared.table.entropy.tolist() == pytest.approx([expected] * 2)
    apart = compare_performance(compound_sets(screen(a=[[1, np.nan]], b=[[np.nan, 1]])))
    assert apart.shared is None
    assert "share none" in apart.warnings[0]


def test_entropy_at_its_ceiling_is_warned_of():
    assert "100% of the active" in compare_performance(compound_sets(screen(a=np.eye(6)))).warnings[0]
    assert not compare_performance(compound_sets(screen(a=np.tile(np.eye(6), (2, 1))))).warnings


def test_the_order_of_rows_changes_no_result():
    table = screen(a=random_hits(80, 4), b=random_hits(60, 5)).assign(price=np.arange(140) % 4 + 0.5)
    first, second = compound_sets(table), compound_sets(table.sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(compare_performance(first).added, compare_performance(second).added)
    pd.testing.assert_frame_equal(entropy_trend(first, "price"), entropy_trend(second, "price"))


def test_each_window_has_the_entropy_of_its_compounds_less_the_first():
    hits = random_hits(40, 6)
    price = np.append(np.random.default_rng(7).permutation(39) + 0.5, np.nan)
    trend = entropy_trend(compound_sets(screen(a=hits).assign(price=price)), "price", window=10)
    ranked = hits[np.argsort(price)[:39]]
    windows = [ranked[start : start + 10] for start in range(30)]
    plain = np.array(
        [stats.entropy(np.unique(rows, axis=0, return_counts=True)[1], base=2) for rows in windows]
    )
    weighted = np.array([hp.diversity.weighted_profile_entropy(rows) for rows in windows])
    np.testing.assert_allclose(trend.entropy_change, plain - plain[0], atol=1e-9)
    np.testing.assert_allclose(trend.weighted_entropy_change, weighted - weighted[0], atol=1e-9)
    np.testing.assert_allclose(trend.centre, np.arange(30) + 5)
    assert trend.attrs["n_left_out"] == 1


def test_adjustment_removes_a_difference_that_logp_explains_and_keeps_one_that_it_does_not():
    generator = np.random.default_rng(8)
    names = np.repeat(["base", "greasy", "special"], [2001, 2000, 2000])
    logp = generator.normal(2 + (names == "greasy"), 1)
    log_a = -1.5 + 0.5 * logp + np.log(2) * (names == "special")
    n_active = generator.binomial(60, generator.beta(np.exp(log_a), 60))
    table = pd.DataFrame({"set": names, "logp": logp, "n_active": n_active, "n_tested": 60})
    rates = hit_rates(compound_sets(table), prob=0.99).table.set_index(["adjusted", "set"])
    truth = pd.Series(expit(log_a - np.log(60))).groupby(names).mean()
    assert truth.between(rates.lower[False], rates.upper[False]).all()
    assert rates.ratio_lower[False, "greasy"] > 1.3
    assert rates.ratio_lower[True, "greasy"] < 1 < rates.ratio_upper[True, "greasy"]
    assert rates.ratio_lower[True, "special"] < 2 < rates.ratio_upper[True, "special"]
