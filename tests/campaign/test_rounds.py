import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

import hitprior as hp
from hitprior.cli import main


def outcomes_of(chosen, new_assay):
    return new_assay[new_assay.compound_id.isin(chosen.table.compound_id)]


@pytest.fixture(scope="module")
def first(ranker, folder):
    return hp.next_round(ranker, folder, size=200)


@pytest.fixture(scope="module")
def second(ranker, folder, first, new_assay):
    return hp.next_round(ranker, folder, outcomes_of(first, new_assay), size=200)


def test_the_first_round_is_the_top_of_the_ranking_and_a_tenth_at_random(ranker, library, first):
    ranking, table = hp.rank(ranker, library), first.table
    assert table.reason.tolist() == ["likely"] * 180 + ["exploring"] * 20
    assert set(table.compound_id[:180]) == set(ranking.compound_id[:180])
    np.testing.assert_allclose(table.chance[:180], ranking.hit_rate[:180], rtol=1e-4)
    assert len(first.chances) == 2000


def test_an_assay_unlike_the_past_ones_is_learned(first, second, new_assay):
    before, found = (outcomes_of(each, new_assay).outcome.sum() for each in (first, second))
    assert found > 3 * before
    assert not set(first.table.compound_id) & set(second.table.compound_id)
    assert second.table.chance.between(second.table.chance_lower, second.table.chance_upper).all()


def test_the_same_results_give_the_same_round_however_they_come(
    ranker, library, folder, first, second, new_assay, tmp_path
):
    results = first.table.merge(new_assay)
    results[:120].to_csv(tmp_path / "monday.csv", index=False)
    rest = results[120:][::-1]
    # By structure alone, written in another way, and with words for outcomes.
    smiles = [Chem.MolToSmiles(Chem.MolFromSmiles(each), rootedAtAtom=3) for each in rest.smiles]
    pd.DataFrame({"SMILES": smiles, "Result": rest.outcome.map({1: "Active", 0: "Inactive"})}).to_csv(
        tmp_path / "tuesday.csv", index=False
    )
    files = [tmp_path / "tuesday.csv", tmp_path / "monday.csv"]
    assert (
        main(["next", str(folder), *map(str, files), "--size", "200", "--out", str(tmp_path / "next.csv")])
        == 0
    )
    assert pd.read_csv(tmp_path / "next.csv").compound_id.tolist() == second.table.compound_id.tolist()
    pd.testing.assert_frame_equal(hp.next_round(ranker, library, results, 200).table, second.table)


def test_what_is_odd_in_the_results_is_counted(ranker, folder, first):
    ids = [*first.table.compound_id[:100], "stranger", first.table.compound_id[0]]
    outcomes = ["inconclusive", *["inactive"] * 100, "inconclusive"]
    chosen = hp.next_round(ranker, folder, pd.DataFrame({"compound_id": ids, "outcome": outcomes}), 1900)
    assert chosen.facts["Screened so far"] == "100 of 2,000, with 0 hits"
    assert chosen.facts["Chosen without a history"] == "10"
    assert "not in the library: 1" in chosen.facts["Left out or merged"]
    assert "no hit so far" in " ".join(chosen.warnings)
    assert ids[0] not in set(chosen.table.compound_id)
    assert chosen.hits_left.expected == 0
    assert chosen.hits.expected < (first.hits.expected + first.hits_left.expected) / 3


def test_whole_plates_and_a_cap_for_each_scaffold(ranker, folder):
    plates = hp.next_round(ranker, folder, size=520, plates="plate").table
    assert plates.plate.value_counts().tolist() == [50] * 10
    capped = hp.next_round(ranker, folder, size=300, per_scaffold=1).table
    assert len({MurckoScaffoldSmiles(smiles) for smiles in capped.smiles}) == 300


def test_specific_hits_can_be_preferred(ranker, folder, first, second, new_assay):
    quiet = hp.next_round(ranker, folder, outcomes_of(first, new_assay), 200, prefer="selective")
    assert quiet.table.rate_elsewhere.mean() < second.table.rate_elsewhere.mean()
    assert any("confirm less often" in warning for warning in quiet.warnings)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"results": pd.DataFrame({"id": ["x", "y"], "outcome": [1, 0]})}, "None of the 2 compounds"),
        ({"results": pd.DataFrame({"id": ["c0001"], "a": [1], "b": [0]})}, "Name the new one"),
        ({"size": 0}, "1 or more"),
        ({"explore": 2}, "from 0 to 1"),
        ({"plates": "rack"}, 'no column "rack"'),
        ({"plates": "plate", "size": 10}, "larger round"),
    ],
)
def test_a_mistake_is_named(ranker, folder, arguments, message):
    with pytest.raises(hp.InputError, match=message):
        hp.next_round(ranker, folder, **arguments)


def test_a_replay_learns_nothing_from_the_assay_that_it_plays(deck, new_assay):
    library = hp.prepare(hp.read_screen(deck.assign(new=new_assay.outcome, repeat=new_assay.outcome)))
    result = hp.replay(hp.fit_ranker(library), library, ["new"], shares=[0.1, 0.1])
    found = result.means.loc[0.2]
    assert found["in rounds"] > 0.45 > 0.25 > found["fixed ranking"]
    assert found["at random"] == 0.2
    assert [line.get_ydata()[-1] for line in hp.plot.replay(result).axes[0].lines[1:]] == found.tolist()


def test_the_replay_is_a_figure_on_the_command_line(folder, tmp_path):
    assert (
        main(["next", str(folder), "--out", str(tmp_path / "a.xlsx"), "--replay", str(tmp_path / "past.png")])
        == 0
    )
    assert (tmp_path / "past.png").read_bytes().startswith(b"\x89PNG")
