from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import hitprior as hp
from hitprior.chemistry.features import FLAG_FEATURES
from hitprior.model.terms.offset import AssayOffset
from hitprior.ranking.backtesting.baselines import scaffold_score
from hitprior.ranking.backtesting.calibration import describe_misfits
from hitprior.ranking.backtesting.holdout import held_out_assays, held_out_scaffolds
from hitprior.ranking.backtesting.metrics import at_base_rates, discrimination, shares_of_hits
from hitprior.ranking.backtesting.split import FINGERPRINT_MODEL, Split

MODEL = hp.Model.polynomial("logp", covariates="fingerprint", prior=hp.Prior())


@pytest.fixture(scope="module")
def described(toxcast):
    return toxcast.with_features([*MODEL.features, *FLAG_FEATURES])


def flipped(library, which):
    outcomes = library.outcomes
    return replace(
        library, outcomes=outcomes.assign(outcome=outcomes.outcome.mask(which, 1 - outcomes.outcome))
    )


def test_auc_is_that_of_the_single_outcomes():
    rng = np.random.default_rng(0)
    score, tests = rng.integers(0, 6, 300), rng.integers(1, 9, 300)
    hits = rng.binomial(tests, 0.05 + score / 20)
    outcomes = np.concatenate([np.arange(n) < y for y, n in zip(hits, tests, strict=True)])
    assert discrimination(score, hits, tests)["auc"] == pytest.approx(
        roc_auc_score(outcomes, np.repeat(score, tests))
    )


def test_enrichment_shares_out_ties():
    # The top 10% is 20 compounds: 10 that always hit, and 10 of the 190 tied at a rate of 19 in 190.
    score, hits = np.repeat([1.0, 0.0], [10, 190]), np.repeat([1.0, 0.0], [29, 171])
    found = discrimination(score, hits, np.ones(200))
    assert (found["enrichment_1"], found["enrichment_10"]) == pytest.approx(
        (200 / 29, (11 / 20) / (29 / 200))
    )


def test_predictions_given_base_rates_sum_to_each_assays_hits():
    hit = np.array([1, 0, 0, 0, 1, 1, 1, 0], dtype=bool)
    chance = at_base_rates(np.tile([0.01, 0.02, 0.001, 0.1], 2), np.repeat([0, 2], 4), hit)
    assert chance.reshape(2, 4).sum(axis=1) == pytest.approx([1, 3], abs=1e-5)


def test_the_scaffold_score_is_badapples_product():
    # Scaffold 0: 2 of 2 compounds, 1 of 2 assays, 2 of 4 outcomes. The medians tested are 1.5, 1.5 and 2.5.
    hit = np.array([1, 0, 1, 0, 0], dtype=bool)
    compound, assay = np.array([0, 0, 1, 1, 2]), np.array([0, 1, 0, 1, 0])
    batches = [(compound[assay == one], assay[assay == one], hit[assay == one]) for one in (0, 1)]
    found = scaffold_score(np.array([0, 0, 1, 2]), batches)
    assert found == pytest.approx([2 / 3.5 * 1 / 3.5 * 2 / 6.5] * 2 + [0, 0])


def test_no_score_depends_on_the_held_out_outcomes(described):
    (held_out,) = held_out_assays(described, 1, seed=0)

    def scores(library):
        split = Split.of(library, held_out, None)
        return (
            split.model_rates(
                {"ranker": hp.fit_ranker, FINGERPRINT_MODEL: partial(hp.fit, descriptors=MODEL)}
            )[0]
            | split.baseline_scores()
        )

    np.testing.assert_equal(
        scores(flipped(described, described.outcomes.assay.isin(held_out))), scores(described)
    )


def test_unseen_scaffolds_are_not_trained_on(described):
    split = Split.of(described, described.assays[::2], held_out_scaffolds(described, 0, 1))
    scaffold = described.features.scaffold
    assert split.evaluated.sum() > 100
    assert not set(scaffold[split.training]) & set(scaffold[split.evaluated])


def test_on_toxcast_the_model_beats_the_usual_scores(toxcast):
    result = hp.backtest(toxcast, ["logp", "fsp3"], 1, splits=2)
    table = result.table.set_index(["setting", "score"])
    auc, log_score = table.auc["new assays"], table.log_score["new assays"]
    assert (
        auc["descriptors + history"] > auc[["descriptors", "hit fraction", "scaffold score", "PAINS"]].max()
    )
    assert log_score["descriptors + history"] > log_score["descriptors"] > log_score["base rate"]
    assert table.auc["new assays and scaffolds", "scaffold score"] == pytest.approx(0.5)
    assert (table.auc_sd["new assays"].drop("base rate") > 0).all()


def test_a_true_model_is_calibrated(simulated):
    result = hp.backtest(simulated, ["logp", "fsp3"], 2, splits=3)
    ratio = result.calibration.set_index("group").ratio
    assert ratio[["top 10%", "0 past hits", "1 past hit"]].to_numpy() == pytest.approx(1, abs=0.15)
    assert "top 0.1%" in ratio
    assert "Warning" not in repr(result)


def test_a_misfit_reaches_the_ranking_of_a_reloaded_model(tmp_path):
    # One compound in fifty hits almost always and the rest hardly ever, which no beta can describe.
    rng = np.random.default_rng(0)
    rate = np.where(rng.random(5000) < 0.02, 0.9, 0.03)
    table = pd.DataFrame({f"assay {number}": (rng.random(5000) < rate).astype(int) for number in range(10)})
    library = hp.prepare(hp.read_screen(table.assign(logp=rng.uniform(0, 5, 5000))))
    hp.backtest(library, ["logp"], 1, splits=2).annotate(hp.fit(library, ["logp"])).save(
        tmp_path / "model.nc"
    )
    assert "hit more often than predicted" in repr(hp.rank(hp.load(tmp_path / "model.nc"), library.take([0])))


def test_what_cannot_be_backtested_is_named(simulated):
    with pytest.raises(hp.InputError, match="not only counts"):
        hp.backtest(simulated.compounds)
    with pytest.raises(hp.InputError, match="4 assays or more"):
        hp.backtest(simulated.with_assays(simulated.assays[:3]))
    with pytest.raises(hp.InputError, match="No assay is named"):
        hp.backtest(simulated, splits=[["kinase"]])
    with pytest.raises(hp.InputError, match='no column "weight"'):
        hp.backtest(simulated, ["weight"], splits=1)


def test_no_model_learns_from_the_history_of_unseen_scaffolds(described):
    unseen = held_out_scaffolds(described, 0, 1)
    model = MODEL.without(AssayOffset)

    def priors(library):
        split = Split.of(library, described.assays[::2], unseen)
        return split.model_rates({FINGERPRINT_MODEL: partial(hp.fit, descriptors=model)})[0][
            "descriptors + fingerprint"
        ]

    changed = flipped(described, unseen[described.outcomes.compound_id.cat.codes])
    # A row's own history chooses its quadrature rule, which moves the seventh digit.
    np.testing.assert_allclose(priors(changed), priors(described), rtol=1e-6)


def test_the_backtest_fits_the_model_that_it_is_given(simulated):
    short = hp.backtest(simulated, ["logp"], 2, splits=1).table
    same, other = (
        hp.backtest(simulated, hp.Model.polynomial("logp", 2, family=family), splits=1).table
        for family in ("beta-binomial", "binomial")
    )
    pd.testing.assert_frame_equal(same, short)
    # History cannot move a binomial's rate.
    assert other.log_score[0] == pytest.approx(other.log_score[1], rel=1e-6)
    assert same.log_score[0] > same.log_score[1]


def test_the_share_of_hits_is_by_assay_with_ties_shared_out():
    # The first assay's top 2 of 20 hold one of its 2 hits. The second's scores all tie.
    score, hit = np.append(np.arange(20.0), np.zeros(10)), np.isin(np.arange(30), [0, 19, 25])
    assert shares_of_hits(score, np.repeat([0, 3], [20, 10]), hit) == pytest.approx([0.5, 0.1])


def test_like_assays_stay_on_one_side(simulated):
    table = simulated.outcomes.pivot(index="compound_id", columns="assay", values="outcome").reset_index(
        drop=True
    )
    table.columns = table.columns.astype(str)
    table["repeat"] = table.assay_01.mask(np.arange(len(table)) % 5 == 0, 0)
    library = hp.prepare(hp.read_screen(table.assign(logp=simulated.compounds.logp)))
    splits = held_out_assays(library, 30, 0, [["assay_03", "assay_17"]])
    for pair in ({"assay_01", "repeat"}, {"assay_03", "assay_17"}):
        assert {len(pair & set(split)) for split in splits} == {0, 2}


def test_the_ranker_is_tested_by_default_and_by_similarity(toxcast):
    result = hp.backtest(toxcast, splits=2)
    table = result.table.set_index(["setting", "score"]).loc["new assays"]
    assert table.auc["ranker"] > table.auc[["ranker without history", "hit fraction", "PAINS"]].max()
    assert table.hits_in_top_10["base rate"] == pytest.approx(0.1)
    bands = result.by_similarity.query("setting == 'new assays'")
    assert bands.compounds.sum() == pytest.approx(len(toxcast.compounds), rel=0.02)
    assert result.annotate(hp.fit_ranker(toxcast)).backtested


def test_a_misfit_within_the_variation_between_splits_is_not_stated():
    row = {"score": "ranker", "setting": "new assays", "by": "rank", "group": "top 1%", "outcomes": 10_000}
    row |= {"predicted": 0.1, "observed": 0.14, "ratio": 1.4, "ratio_min": 1.05, "ratio_max": 2.5}
    stated = [describe_misfits(pd.DataFrame([row | {"ratio_sd": sd}]), "ranker") for sd in (0.2, 0.6, np.nan)]
    assert list(map(len, stated)) == [1, 0, 0]
