import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import hitprior as hp
from hitprior.ranking.history_scores import binomial_score

RATES = ["prior_rate", "hit_rate", "lower", "upper", "p_frequent"]
AMINE = "NCCc1ccccc1"


def test_a_compound_scores_the_same_alone_in_a_batch_as_a_salt_and_reloaded(
    fingerprint_model, toxcast, tmp_path
):
    fingerprint_model.save(tmp_path / "model.nc")
    alone = hp.rank(fingerprint_model, [AMINE])[RATES].to_numpy()
    for fit, batch in [
        (fingerprint_model, [AMINE, *toxcast.compounds.smiles[:100]]),
        (fingerprint_model, ["[Cl-].c1ccccc1CC[NH3+]"]),
        (hp.load(tmp_path / "model.nc"), [AMINE]),
    ]:
        np.testing.assert_allclose(hp.rank(fit, batch).loc[[0], RATES], alone, rtol=1e-10)


def test_every_row_comes_back_with_its_columns_and_its_reason(model):
    table = pd.DataFrame(
        {"ID": ["007", "007", "NA", "x"], "SMILES": [AMINE, AMINE, None, "CC O"], "rank": [4, 3, 2, 1]},
        index=list("dcba"),
    )
    ranking = hp.rank(model, table)
    assert ranking.index.tolist() == list("dcba")
    assert ranking.compound_id.tolist() == table.ID.tolist()
    assert ranking.input_rank.tolist() == [4, 3, 2, 1]
    assert ranking["rank"].tolist() == [1, 2, pd.NA, pd.NA]
    assert ranking.status.tolist()[:3] == ["ok", "ok", "no structure"]
    assert ranking.loc[["b", "a"], RATES].isna().all(axis=None)
    assert repr(ranking.head(1)).startswith("Warning: Not scored: 2 of 4 rows")
    assert "exceeds 5%" in ranking._repr_html_()


@pytest.mark.parametrize("smiles", [[], ["?"], [None]])
def test_a_list_with_nothing_to_score_gives_no_rank(model, smiles):
    ranking = hp.rank(model, smiles)
    assert len(ranking) == len(smiles)
    assert ranking["rank"].isna().all()


def test_selective_prefers_the_longest_clean_record(model):
    table = pd.DataFrame({"smiles": AMINE, "n_active": [0, 1, 0, 0], "n_tested": [0, 3, 3, 100]})
    quiet = hp.rank(model, table, prefer="selective")
    assert quiet.index.tolist() == [3, 2, 0, 1]
    assert quiet.dark.tolist() == [True, False, False, False]
    assert hp.rank(model, table).index.tolist() == [1, 0, 2, 3]


def test_candidates_inactive_in_every_assay_keep_their_history(model, simulated, tmp_path):
    wide = pd.DataFrame({"smiles": [AMINE, "CCO", "c1ccccc1O"]} | dict.fromkeys(simulated.assays[:7], 0))
    wide.to_csv(tmp_path / "quiet.csv", index=False)
    ranking = hp.rank(model, tmp_path / "quiet.csv")
    assert ranking.n_tested.tolist() == [7, 7, 7]
    assert (ranking.hit_rate < ranking.prior_rate).all()


def test_a_miss_counts_by_the_base_rate_of_its_assay(fingerprint_model):
    scale = fingerprint_model.assay_scale
    easy, hard = (scale.names[which] for which in (scale.base_rates.argmax(), scale.base_rates.argmin()))
    table = pd.DataFrame(
        {"smiles": AMINE, easy: [0, None, None], hard: [None, 0, None], "new": [None, None, 0]}
    )
    ranking = hp.rank(fingerprint_model, table)
    assert ranking.index.tolist() == [1, 2, 0]
    assert ranking.assay_offset[2] == pytest.approx(0, abs=1e-12)
    assert ranking.assay_offset[0] == pytest.approx(logit(scale.base_rates.max()) - scale.centre)
    assert 'counts as average: "new"' in repr(ranking)


def test_hits_of_an_assay_are_scored_as_if_it_had_not_been_run(fingerprint_model, toxcast):
    outcomes = toxcast.outcomes
    assay = outcomes[outcomes.outcome != 0].assay.mode()[0]
    hits = outcomes.compound_id[(outcomes.assay == assay) & (outcomes.outcome != 0)]
    others = toxcast.with_assays(set(toxcast.assays) - {assay}).take(toxcast.compounds.compound_id.isin(hits))
    columns = ["compound_id", "n_active", "n_tested", "assay_offset", *RATES]
    triage = hp.rank(fingerprint_model, toxcast, hits_of=assay)
    expected = hp.rank(fingerprint_model, others)
    pd.testing.assert_frame_equal(
        triage[columns].reset_index(drop=True), expected[columns].reset_index(drop=True)
    )


def test_a_vendors_logp_does_not_replace_the_one_the_model_was_fitted_to(fingerprint_model):
    ranking = hp.rank(
        fingerprint_model, pd.DataFrame({"smiles": [AMINE], "LogP": [5.5], "fingerprint": [9.5]})
    )
    assert ranking.logp[0] == pytest.approx(1.1878)
    assert ranking.input_logp[0] == 5.5
    assert ranking.hit_rate[0] == hp.rank(fingerprint_model, [AMINE]).hit_rate[0]


def test_a_model_of_the_users_logp_asks_for_it(toxcast):
    own = hp.fit(toxcast.compounds.assign(logp=toxcast.compounds.logp + 1), ["logp"])
    with pytest.raises(hp.InputError, match=r'your own values.*"logp"'):
        hp.rank(own, [AMINE])
    assert hp.rank(own, pd.DataFrame({"smiles": [AMINE], "logp": [2.5]})).logp[0] == 2.5


def test_intervals_hold_the_true_rate_nine_times_in_ten():
    library = hp.prepare(hp.datasets.simulate(10_000, 40, seed=3))
    fit = hp.fit(library, ["logp", "fsp3", "heavy_atoms"], degree=2, prior=hp.Prior())
    ranking = hp.rank(fit, library)
    assert 0.88 <= ranking.true_rate.between(ranking.lower, ranking.upper).mean() <= 0.92
    assert ranking.p_frequent.mean() == pytest.approx((ranking.true_rate > 0.05).mean(), abs=0.01)


def test_a_fit_at_the_binomial_boundary_still_ranks():
    table = pd.DataFrame({"logp": np.linspace(0, 4, 50), "n_active": 2, "n_tested": 100})
    ranking = hp.rank(hp.fit(table, [], degree=0), table)
    assert ranking.hit_rate.to_numpy() == pytest.approx(0.02, rel=0.02)
    assert ranking.lower.between(0.015, 0.02).all()


@pytest.mark.parametrize(("hits", "tests"), [(0, 0), (0, 30), (3, 20), (60, 100), (290, 300), (617, 617)])
def test_the_binomial_score_is_the_exact_tail(hits, tests):
    rate = mpmath.mpf("0.01")
    tail = sum(
        mpmath.binomial(tests, k) * rate**k * (1 - rate) ** (tests - k) for k in range(hits, tests + 1)
    )
    found = binomial_score(np.array([float(hits)]), np.array([float(tests)]), 0.01)
    assert found[0] == pytest.approx(-float(mpmath.log10(tail)), rel=1e-8, abs=1e-12)


@pytest.mark.parametrize(
    ("candidates", "options", "message"),
    [
        ([AMINE], {"prefer": "best"}, "active"),
        ([AMINE], {"threshold": 5}, "0.05 for 5%"),
        ([AMINE], {"hits_of": "kinase"}, "no outcomes"),
        (pd.DataFrame({"smiles": [AMINE], "a": [1], "b": [0]}), {"hits_of": "c"}, 'There are "a"'),
        (pd.DataFrame({"smiles": [AMINE], "a": [1], "b": [0]}), {"hits_of": "b"}, "no hits"),
        (pd.DataFrame({"smiles": [AMINE], "n_active": [31], "n_tested": [30]}), {}, "n_active is 31"),
        (pd.DataFrame({"logp": [1.5]}), {}, 'no column smiles, so they need "fsp3"'),
    ],
)
def test_bad_input_is_named(model, candidates, options, message):
    with pytest.raises(hp.InputError, match=message):
        hp.rank(model, candidates, **options)


def test_shares_add_up_to_the_score(fingerprint_model, toxcast):
    ranking = hp.rank(fingerprint_model, toxcast.take(range(50)))
    shares = hp.explain(fingerprint_model, ranking).drop(columns="compound_id")
    np.testing.assert_allclose(expit(shares.sum(axis=1)), ranking.hit_rate, rtol=1e-8)


def test_in_a_linear_model_a_share_is_the_slope_times_the_distance_from_the_median(model):
    ranking = hp.rank(model, pd.DataFrame({"logp": [4.0], "fsp3": [model.typical["fsp3"]]}))
    slopes = model.coefficients().estimate
    shares = hp.explain(model, ranking).iloc[0]
    assert shares.logp == pytest.approx(
        (slopes["log_a", "logp"] - slopes["log_b", "logp"]) * (4 - model.typical["logp"]), rel=0.01
    )
    assert (shares.fsp3, shares.history) == pytest.approx((0, 0), abs=1e-9)


def test_shares_refuse_another_models_ranking(model, fingerprint_model):
    with pytest.raises(hp.InputError, match="another model"):
        hp.explain(model, hp.rank(fingerprint_model, [AMINE]))
