from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hitprior as hp
from hitprior.model.prediction import Prediction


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
def test_among_alike_assays_the_interval_is_that_of_one_more(model, simulated, budget):
    chosen = hp.pick(model, hp.rank(model, simulated), budget)
    rows, rng = chosen.compounds, np.random.default_rng(0)
    a, b = np.exp(Prediction.of(model, rows).parameter_draws(1000))
    misses = ((rows.n_tested - rows.n_active) * np.exp(rows.assay_offset)).to_numpy()
    totals = rng.binomial(1, rng.beta(a + rows.n_active.to_numpy(), b + misses)).sum(axis=1)
    assert chosen.expected_hits == pytest.approx(totals.mean(), abs=4 * totals.std() / np.sqrt(len(totals)))
    ends = tuple(np.quantile(totals, [0.05, 0.95]))
    assert (chosen.lower, chosen.upper) == pytest.approx(ends, abs=1.5, rel=0.1)


def test_the_interval_holds_the_hits_of_most_bundled_assays(bundled):
    library, held = replace(bundled, compounds=bundled.compounds.drop(columns="smiles")), []
    for assay in library.assays:
        history, new = (
            library.with_assays(set(library.assays) - {assay}),
            library.with_assays(assay).compounds,
        )
        fit = hp.fit(history, ["logp", "fsp3"])
        # Only the likeliest compounds can be picked, so the others need no intervals.
        likely = (new.n_tested > 0) & ((history.compounds.n_active > 0) | (history.compounds.logp > 5))
        chosen = hp.pick(fit, hp.rank(fit, history.take(likely)), 1000)
        hits = new.set_index("compound_id").n_active[chosen.compounds.compound_id].sum()
        held.append(chosen.lower <= hits <= chosen.upper)
    assert sum(held) >= 20
    assert repr(chosen).count("interval") == 1


def test_a_model_of_counts_allows_for_the_base_rates_of_public_screens():
    library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1, counts_only=True))
    fit = hp.fit(library, "logp")
    chosen = hp.pick(fit, hp.rank(fit, library), 1000)
    assert chosen.lower < chosen.expected_hits / 3 < chosen.expected_hits * 2 < chosen.upper
    assert "as in public screens" in repr(chosen)


def test_a_merged_or_rounded_ranking_keeps_the_models_warnings_and_its_numbers(model, catalogue_table):
    doubted = replace(model, backtested=True, caveats=("The top is overrated.",))
    ranking = hp.rank(doubted, catalogue_table)
    stock = pd.concat([ranking[["compound_id"]].assign(site=site) for site in "AB"])
    plain = hp.pick(doubted, ranking, 50)
    for table in (pd.DataFrame(ranking).merge(stock), ranking.round(2)):
        chosen = hp.pick(doubted, table, 50)
        assert "The top is overrated." in chosen.warnings
        assert chosen.compounds.compound_id.tolist() == plain.compounds.compound_id.tolist()
        assert chosen.expected_hits == pytest.approx(plain.expected_hits, rel=0.01)


def test_a_compound_listed_twice_is_picked_once_and_counted(model):
    ranking = hp.rank(model, pd.DataFrame({"id": list("aab"), "smiles": ["Clc1ccccc1"] * 2 + ["Oc1ccncc1"]}))
    chosen = hp.pick(model, ranking, 2)
    assert chosen.compounds.compound_id.tolist() == ["a", "b"]
    assert "Rows that repeat a compound, which is taken only once: 1." in chosen.warnings


def test_another_models_ranking_is_refused(model, simulated):
    other = hp.fit(simulated.take(range(2000)), ["logp", "fsp3"], prior=hp.Prior())
    with pytest.raises(hp.InputError, match="another model"):
        hp.pick(model, hp.rank(other, simulated.take(range(20))), 5)


@pytest.mark.parametrize(
    ("budget", "cap", "message"), [(0, None, "1 or more"), (2.5, None, "whole"), (5, 1, "needs structures")]
)
def test_bad_budgets_are_named(model, simulated, budget, cap, message):
    with pytest.raises(hp.InputError, match=message):
        hp.pick(model, hp.rank(model, simulated.take(range(9))), budget, per_scaffold=cap)
