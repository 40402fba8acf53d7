import numpy as np
import pandas as pd
import pytest

import hitprior as hp
from hitprior.datasets.public import BUNDLED
from hitprior.evaluation.followup import read_follow_up


@pytest.fixture(scope="module")
def library():
    return hp.prepare(hp.datasets.simulate(20_000, 20, seed=1))


@pytest.fixture(scope="module")
def hits(library):
    table = library.outcomes.query("outcome == 1")[["compound_id", "assay"]].astype(str)
    return table.merge(library.compounds[["compound_id", "logp"]])


@pytest.fixture
def by_hand():
    """Ten compounds of each of two values of x, in three assays."""
    wide = pd.DataFrame({"compound_id": list("abcdefghijklmnopqrst"), "x": [0.5] * 10 + [1.5] * 10})
    active = {"AID1": "abklmn", "AID2": "cko", "AID3": "abcdef"}
    wide = wide.assign(
        **{assay: wide.compound_id.isin(list(ids)).astype(int) for assay, ids in active.items()}
    )
    return hp.prepare(hp.read_screen(wide, hp.Layout(exclude="x")))


def test_rates_and_accounting_match_a_case_worked_by_hand(by_hand):
    rows = [
        ("a", 1, 1),
        ("b", 1, 0),
        ("k", 1, 1),
        ("k", 2, 0),
        ("o", 2, 1),
        ("t", 1, 1),
        ("z", 1, 1),
        ("a", 9, 1),
    ]
    result = hp.confirmation(
        by_hand, pd.DataFrame(rows, columns=["compound_id", "assay", "confirmatory"]), "x"
    )
    # AID3 had no follow-up, so each bin has 20 tests. Low x: half of the hits followed up confirm. High x:
    # AID2's two hits stand for its three, and AID1's one for the three that are left, so 4.5 of 6 confirm.
    assert result.rates.primary.tolist() == pytest.approx([3 / 20, 6 / 20])
    assert result.rates.confirmed.tolist() == pytest.approx([1.5 / 20, 4.5 / 20], rel=0.01)
    assert (result.n_hits, result.n_followed, result.n_confirmed) == (9, 5, 3)
    assert list(result.accounting.values()) == [0, 1, 1, 1, 5]
    assert result.trends.verdict.tolist() == ["too few hits"]


def test_choosing_which_hits_to_follow_up_does_not_bend_the_trend(library, hits):
    random = np.random.default_rng(2)
    # Greasy hits are seldom followed up, and half of any hits confirm.
    chosen = hits[random.random(len(hits)) < np.where(hits.logp > 3, 0.15, 0.95)]
    follow_up = chosen.assign(confirmatory=random.integers(0, 2, len(chosen)))
    result = hp.confirmation(library, follow_up, "logp", prob=0.99)
    trend = result.trends.loc["logp"]
    assert trend.verdict == "holds"
    assert trend.confirmed_lower < trend.primary < trend.confirmed_upper
    assert (result.rates.confirmed / result.rates.primary).tolist() == pytest.approx([0.5] * 5, abs=0.08)


def test_a_flat_confirmed_rate_is_covered_when_a_tenth_of_the_hits_are_followed_up():
    x, trends = np.linspace(0, 1, 1500), []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        real = rng.random((1500, 200)) < 0.005
        # False hits raise the primary rate fourfold from the lowest fifth to the highest.
        primary = real | (rng.random(real.shape) < 0.015 * np.clip((x[:, None] - 0.2) / 0.6, 0, 1))
        compound, assay = np.indices(real.shape).reshape(2, -1)
        long = pd.DataFrame({"id": compound, "assay": assay, "outcome": primary.ravel(), "logp": x[compound]})
        chosen = primary.ravel() & (rng.random(real.size) < 0.1)
        follow_up = long[["id", "assay"]].assign(confirmatory=real.ravel())[chosen]
        trends.append(hp.confirmation(hp.prepare(hp.read_screen(long)), follow_up, "logp").trends)
    trends = pd.concat(trends)
    assert trends.primary.mean() == pytest.approx(4, rel=0.1)
    assert trends.confirmed.median() == pytest.approx(1, rel=0.15)
    assert ((trends.confirmed_lower < 1) & (trends.confirmed_upper > 1)).sum() >= 16


def test_a_trend_made_of_false_positives_reverses(library, hits):
    confirmed = np.random.default_rng(3).random(len(hits)) < np.where(hits.logp > 3, 0.05, 0.9)
    result = hp.confirmation(library, hits.assign(confirmatory=confirmed), "logp")
    assert result.trends.verdict.tolist() == ["reverses"]


def test_pubchems_file_is_read_as_it_is_and_agrees_with_its_own_primary_column(data_dir):
    library = hp.prepare(hp.read_screen(pd.read_csv(BUNDLED, nrows=1500)))
    path = data_dir / "screens" / "pubchem25_confirmatory.csv.gz"
    table = pd.read_csv(path).query("primary == 1")
    expected = table[table.smiles.isin(library.compounds.smiles)].confirmatory
    result = hp.confirmation(library, path)
    assert (result.n_followed, result.n_confirmed) == (len(expected), expected.sum())
    assert sum(result.accounting.values()) == 37_906


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"compound_id": ["a"], "assay": ["other"]}, "Name each follow-up by its primary assay"),
        ({"compound_id": ["t"], "assay": ["AID1"]}, "None of the 1 follow-up outcomes"),
        ({"smiles": ["CCO"], "assay": ["AID1"]}, "must both have compound ids, or both have SMILES"),
    ],
)
def test_follow_up_that_cannot_be_matched_is_refused(by_hand, columns, message):
    with pytest.raises(hp.InputError, match=message):
        hp.confirmation(by_hand, pd.DataFrame({**columns, "confirmatory": [1]}), "x")


def test_the_answer_to_a_question_applies_to_the_follow_up_file_too():
    table = pd.DataFrame({"id": list("abc"), "assay": "A", "confirmatory": [1, 0, -1]})
    with pytest.raises(hp.InputError, match="minus_one='inactive'"):
        read_follow_up(table)
    assert read_follow_up(table, hp.Layout(minus_one="inactive", assays="other")).n_hits == 1


def test_counts_alone_are_refused(hits):
    counts = hp.prepare(hp.datasets.simulate(50, 5, counts_only=True))
    with pytest.raises(hp.InputError, match="assay by assay"):
        hp.confirmation(counts, hits.head().assign(confirmatory=1))
