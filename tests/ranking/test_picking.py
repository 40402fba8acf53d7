import numpy as np
import pytest

import hitprior as hp


def test_the_cap_passes_over_a_scaffold_that_is_full(model, catalogue_table):
    ranking = hp.rank(model, catalogue_table)
    taken, expected = {}, []
    for row in ranking.dropna(subset="rank").itertuples():
        taken[row.scaffold] = taken.get(row.scaffold, 0) + 1
        expected += [row.compound_id] if taken[row.scaffold] <= 2 else []
    assert (
        hp.pick(model, ranking.sort_index(), 7, per_scaffold=2).compounds.compound_id.tolist() == expected[:7]
    )
    assert "Only 8 of the 20" in repr(hp.pick(model, ranking, 20, per_scaffold=2))


@pytest.mark.parametrize("budget", [1, 40, 2000])
def test_the_interval_is_that_of_simulated_assays(model, simulated, budget):
    chosen = hp.pick(model, hp.rank(model, simulated), budget)
    rows, rng = chosen.compounds, np.random.default_rng(0)
    a, b = np.exp(model.log_shape_draws(rows, 1000))
    hits, misses = (
        (rows.n_active * np.exp(-rows.assay_offset)).to_numpy(),
        (rows.n_tested - rows.n_active).to_numpy(),
    )
    totals = rng.binomial(1, rng.beta(a + hits, b + misses)).sum(axis=1)
    assert chosen.expected_hits == pytest.approx(totals.mean(), abs=4 * totals.std() / np.sqrt(len(totals)))
    assert (chosen.lower, chosen.upper) == pytest.approx(tuple(np.quantile(totals, [0.05, 0.95])), abs=1.5)


def test_unlike_assays_widen_the_interval(fingerprint_model, toxcast):
    chosen = hp.pick(fingerprint_model, hp.rank(fingerprint_model, toxcast.take(range(300))), 200)
    assert chosen.assay_lower < chosen.lower < chosen.upper < chosen.assay_upper


@pytest.mark.parametrize(
    ("budget", "cap", "message"), [(0, None, "1 or more"), (2.5, None, "whole"), (5, 1, "needs structures")]
)
def test_bad_budgets_are_named(model, simulated, budget, cap, message):
    with pytest.raises(hp.InputError, match=message):
        hp.pick(model, hp.rank(model, simulated.take(range(9))), budget, per_scaffold=cap)
