import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from scipy.special import expit, logit

import hitprior as hp
from hitprior.cli import main
from hitprior.datasets.public import BUNDLED

NITRO = Chem.MolFromSmarts("[N+](=O)[O-]")
GREASY = "CCCCCCCCCCCCCCCCCCCCc1ccccc1"


@pytest.fixture(scope="module")
def table():
    """Nitro compounds hit more in every assay, and sulfonamides in one alone. The last two are set aside."""
    smiles = pd.read_csv(BUNDLED, usecols=["smiles"]).smiles[::20].tolist()
    molecules, rng = list(map(Chem.MolFromSmiles, smiles)), np.random.default_rng(0)
    nitro, sulfonamide = (
        np.array([molecule.HasSubstructMatch(group) for molecule in molecules])
        for group in (NITRO, Chem.MolFromSmarts("S(=O)(=O)N"))
    )
    log_odds = np.tile(rng.normal(-4 + 2 * nitro, 0.8)[:, None], 15)
    log_odds[:, 0] += 5 * sulfonamide
    hits = np.vstack([rng.random(log_odds.shape) < expit(log_odds), np.tile(np.arange(15) % 3 > 0, (2, 1))])
    rows = pd.DataFrame(
        {"compound_id": [f"c{row}" for row in range(len(hits))], "smiles": [*smiles, GREASY, "C1CC"]}
    )
    return rows.join(pd.DataFrame(hits.astype(int), columns=[f"assay_{number:02}" for number in range(15)]))


@pytest.fixture(scope="module")
def library(table):
    return hp.prepare(hp.read_screen(table))


@pytest.fixture(scope="module")
def ranker(library):
    return hp.fit_ranker(library)


@pytest.fixture(scope="module")
def ranking(ranker, library):
    return hp.rank(ranker, library)


def test_every_compound_with_a_record_is_ranked(table, ranker, ranking):
    assert sorted(ranking.compound_id) == sorted(table.compound_id)
    top = ranking.head(6).set_index("smiles")
    assert top.status[GREASY] == "ok"
    assert not top.in_domain[GREASY]
    assert top.status["C1CC"].endswith("scored from its record alone")
    assert top.observed_rate["C1CC"] == pytest.approx(10 / 15)
    assert top.hit_assays["C1CC"] == "; ".join(f"assay_{number:02}" for number in range(15) if number % 3)
    from_file = hp.rank(ranker, table).set_index("compound_id").hit_rate
    np.testing.assert_allclose(from_file[ranking.compound_id], ranking.hit_rate, rtol=1e-9)
    assert hp.rank(ranker, ["C1CC"])["rank"].isna().all()


def test_explain_and_pick_take_compounds_without_a_structure(ranker, ranking):
    shares = hp.explain(ranker, ranking.head(20))
    np.testing.assert_allclose(shares.sum(axis=1, numeric_only=True), logit(ranking.hit_rate.head(20)))
    assert hp.pick(ranker, ranking, 20).expected_hits == pytest.approx(ranking.hit_rate.head(20).sum())


def test_the_atoms_behind_a_score_are_named_and_highlighted(ranker):
    smiles = "CCOC(=O)CCc1ccc([N+](=O)[O-])cc1"
    first = hp.explain(ranker, hp.rank(ranker, [smiles])).substructures.item().split("; ")[0]
    fragment, factor = first.split(" ×")
    assert "[N+]" in fragment
    assert "C" not in fragment
    assert float(factor) > 1.2
    assert "#FFC6" in hp.draw(ranker, smiles)


def test_similarity_falls_for_compounds_of_another_kind(ranker, ranking):
    sugar = hp.rank(ranker, ["OCC1OC(OC2(CO)OC(CO)C(O)C2O)C(O)C(O)C1O"]).similarity.item()
    assert sugar < ranking.similarity.quantile(0.1)


def test_what_one_assay_likes_is_not_taken_for_promiscuity(library):
    # Fitted to the counts, the score gets credit for the sulfonamides' hits in one assay.
    held_out, counts = (hp.fit_ranker(rows) for rows in (library, library.compounds))
    assert (
        held_out.coefficients().estimate["logit", "score"]
        < counts.coefficients().estimate["logit", "score"] - 0.2
    )
    assert "counts alone" in counts.warnings[0]


def test_a_saved_ranker_scores_the_same_from_a_folder_and_in_a_stream(
    table, ranker, ranking, library, tmp_path
):
    ranker.save(tmp_path / "ranking_model.nc")
    loaded = hp.load(tmp_path)
    assert (type(loaded), loaded.spec, loaded.assay_folds) == (hp.Ranker, ranker.spec, ranker.assay_folds)
    assert not loaded.has_data
    pd.testing.assert_frame_equal(hp.rank(loaded, library), ranking)
    table.to_csv(tmp_path / "rows.csv", index=False)
    streamed = hp.rank_catalogue(loaded, tmp_path / "rows.csv", tmp_path / "best.csv", top=5)
    assert (streamed.n_rows, streamed.top.compound_id.tolist()) == (
        len(table),
        ranking.compound_id[:5].tolist(),
    )
    command = [
        "rank",
        tmp_path,
        tmp_path / "rows.csv",
        "--fdr",
        "0.2",
        "--explain",
        "--out",
        tmp_path / "retire.csv",
    ]
    assert main(list(map(str, command))) == 0
    written = pd.read_csv(tmp_path / "retire.csv")
    assert (
        written.compound_id.tolist() == hp.frequent_hitters(ranker, library, 0.2).table.compound_id.tolist()
    )
    assert "substructures" in written


def test_intervals_and_the_false_discovery_rate_hold_with_a_heavy_tail():
    screen = hp.datasets.simulate(20_000, 60, seed=1, base_rate_sd=1, frequent_hitters=0.01)
    library = hp.prepare(screen)
    ranker = hp.fit_ranker(library)
    ranking, found = hp.rank(ranker, library), hp.frequent_hitters(ranker, library, fdr=0.1)
    assert 0.87 < ranking.true_rate.between(ranking.lower, ranking.upper).mean() < 0.93
    assert (found.table.true_rate <= 0.05).mean() == pytest.approx(0.1, abs=0.03)
    # One more compound would take the list over the rate.
    chances = ranking.p_frequent.nlargest(len(found.table) + 1)
    assert 1 - chances[:-1].mean() <= 0.1 < 1 - chances.mean()


@pytest.mark.parametrize("n_assays", [1, 2])
def test_with_few_assays_a_hit_still_counts(library, n_assays):
    few = library.with_assays(library.assays[1 : 1 + n_assays])
    ranker = hp.fit_ranker(few)
    rates = hp.rank(ranker, few).groupby("n_active").hit_rate.mean()
    assert ranker.converged
    assert rates[1] > rates[0]
    assert any("could not hold out" in warning for warning in ranker.warnings) == (n_assays == 1)


def test_counts_alone_are_enough():
    rng = np.random.default_rng(0)
    rates = expit(rng.normal(-3, 1, 3000))
    counts = pd.DataFrame({"n_active": rng.binomial(50, rates), "n_tested": 50})
    ranker = hp.fit_ranker(counts)
    assert "records alone" in ranker.name
    ranking = hp.rank(ranker, counts)
    assert ranking.n_active.is_monotonic_decreasing
    for rows in (ranking.head(100), ranking.tail(1500)):
        assert rows.hit_rate.mean() == pytest.approx(rates[rows.index].mean(), rel=0.1)


def test_what_a_ranker_cannot_do_is_named(ranker, library):
    with pytest.raises(hp.InputError, match="Expected a Fit"):
        hp.check(ranker)
    with pytest.raises(hp.InputError, match="ever active"):
        hp.fit_ranker(library.compounds.assign(n_active=0))
    with pytest.raises(hp.InputError, match="kinase"):
        hp.fit_ranker(library, assay_groups=[["kinase"]])


def test_the_bundled_screens_worst_hitters_lead_its_ranking(bundled):
    ranking = hp.rank(hp.fit_ranker(bundled), bundled)
    worst = ranking[ranking.n_active >= 7]
    assert (11, 23) in set(zip(worst.n_active, worst.n_tested, strict=True))
    assert worst["rank"].max() <= 50
