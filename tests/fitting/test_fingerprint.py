import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import hitprior as hp
from hitprior.chemistry.features import BITS, structure_features
from hitprior.model.fingerprint_rows import Fingerprints
from hitprior.model.fingerprint_score import WEIGHT_SCALE, FingerprintScore
from hitprior.model.terms.structure_score import StructureScore
from hitprior.model.terms.term import term_from_record

HEADS = ["O", "N", "Cl", "CO", "CN(C)", "FC(F)(F)", "N#C", "C=CC(=O)N"]
RINGS = ["c1ccccc1", "c1ccncc1", "C1CCCCC1", "c1ccsc1", "N1CCOCC1", "C1CC1"]


@pytest.fixture(scope="module")
def compounds():
    """Acrylamides hit, and little else does."""
    smiles = pd.Series([f"{head}{'C' * n}{ring}" for head in HEADS for n in range(1, 9) for ring in RINGS])
    rate = np.where(smiles.str.startswith("C=C"), 0.7, 0.05)
    return pd.DataFrame(
        {"smiles": smiles, "n_active": np.random.default_rng(0).binomial(1, rate), "n_tested": 1}
    )


def of_smiles(smiles):
    return Fingerprints.of_bits(structure_features(smiles, [BITS])[BITS].tolist())


def train(compounds):
    fingerprints = of_smiles(compounds.smiles)
    score = FingerprintScore.train(compounds, fingerprints)
    return score, score.apply(fingerprints)


def test_the_score_finds_a_reactive_group(compounds):
    _, scores = train(compounds)
    assert roc_auc_score(compounds.smiles.str.startswith("C=C"), scores) > 0.95


def test_no_score_has_seen_the_outcomes_of_its_fold(compounds):
    own = of_smiles(compounds.smiles).folds == 2
    _, before = train(compounds)
    _, after = train(
        compounds.assign(n_active=np.where(own, 9, compounds.n_active), n_tested=np.where(own, 9, 1))
    )
    np.testing.assert_array_equal(after[own], before[own])
    assert (after[~own] != before[~own]).all()


def test_a_fold_is_scikit_learns_ridge_regression_on_the_others(compounds):
    fingerprints = of_smiles(compounds.smiles)
    present = fingerprints.design.toarray() > 0
    design, folds = fingerprints.design[:, present.sum(axis=0) >= 5], fingerprints.folds
    peer = LogisticRegression(alpha=WEIGHT_SCALE**-2, tol=1e-8).fit(
        design[folds != 0], compounds.n_active[folds != 0]
    )
    _, scores = train(compounds)
    np.testing.assert_allclose(scores[folds == 0], peer.decision_function(design[folds == 0]), atol=0.01)


def test_a_stored_score_gives_training_compounds_their_cross_fitted_values(compounds):
    score, cross_fitted = train(compounds)
    reloaded = term_from_record(StructureScore(score).to_record()).score
    np.testing.assert_array_equal(reloaded.apply(of_smiles(compounds.smiles + ".O")), cross_fitted)
    assert np.isnan(reloaded.apply(of_smiles(["?"]))).all()


def test_salts_and_stereoisomers_share_a_fold():
    forms = ["C[C@H](N)Cc1ccccc1", "C[C@@H](N)Cc1ccccc1", "c1ccccc1CC(C)[NH3+].[Cl-]"]
    assert len(set(of_smiles(forms).folds)) == 1


def test_too_few_hits_are_refused(compounds):
    with pytest.raises(hp.InputError, match="both hits and misses"):
        train(compounds.assign(n_active=(compounds.index == 0).astype(int)))


def test_the_weights_of_a_shared_model_do_not_tell_its_compounds_from_others(bundled, tmp_path):
    members, others = bundled.take(range(0, 40_000, 20)), bundled.compounds.smiles[1:40_000:20]
    fit = hp.fit(members, "logp", covariates="fingerprint", prior=hp.Prior())
    fit.save(tmp_path / "shared.nc", data=False)
    has_weight = hp.load(tmp_path / "shared.nc").fingerprint.weights.any(axis=0)
    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2**15)
    shares = [
        has_weight[list(morgan.GetFingerprint(Chem.MolFromSmiles(smiles)).GetOnBits())].mean()
        for smiles in [*members.compounds.smiles, *others]
    ]
    assert roc_auc_score(np.arange(4000) < 2000, shares) < 0.6


def test_a_shared_ranker_ranks_alike_and_its_folds_do_not_show_its_hits(bundled, tmp_path):
    is_member = np.arange(len(bundled.compounds)) % 10 == 0
    ranker = hp.fit_ranker(bundled.take(is_member))
    ranker.save(tmp_path / "shared.nc", data=False)
    shared = hp.load(tmp_path / "shared.nc")
    is_hitter = bundled.compounds.n_active.to_numpy() > 0
    hitters = Fingerprints.of_bits(bundled.features[BITS][is_hitter])

    def best_guess(score):
        by_fold = hitters.design @ score.weights.T + score.intercepts
        guesses = by_fold.mean(axis=1), (by_fold.mean(axis=1) - score.apply(hitters)).round(6)
        return max(roc_auc_score(is_member[is_hitter], guess) for guess in guesses)

    assert best_guess(shared.fingerprint) < 0.65 < 0.75 < best_guess(ranker.fingerprint)
    others = bundled.take(range(1, 20_000, 10))
    own, theirs = (model.predict(others).hit_rate for model in (ranker, shared))
    assert theirs.mean() == pytest.approx(own.mean(), rel=0.03)
    assert theirs.corr(own) > 0.95


def test_k_fold_trains_the_score_again_without_each_fold(compounds):
    rows = compounds.assign(series=compounds.smiles.str.startswith("C=C") * 1, n_tested=2)
    fit = hp.fit(rows, [], 0, covariates="fingerprint", family="binomial", prior=hp.Prior())
    mixed, apart = (hp.kfold(fit, rows, 2, groups=groups) for groups in (rows.index % 2, "series"))
    acrylamides = rows.series.to_numpy() == 1
    # With every acrylamide held out at once, nothing can have taught the score that they hit.
    assert apart.elpd_i[acrylamides].sum() < mixed.elpd_i[acrylamides].sum() - 20
