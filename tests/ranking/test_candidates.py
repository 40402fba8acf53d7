"""A table gets the same score in every form, and its descriptors are on the model's scale."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hitprior as hp
from hitprior.cli import main

CASES = Path(__file__).parents[1] / "screens" / "files"
AMINE, AMINE_LOGP = "NCCc1ccccc1", 1.1878


def in_every_form(fit, table, folder):
    """Return the rankings of the table as a DataFrame, a file, a Screen and a stream, in order of id."""
    table.to_csv(folder / "table.csv", index=False)
    hp.rank_catalogue(fit, folder / "table.csv", folder / "streamed")
    rankings = [hp.rank(fit, source) for source in (table, folder / "table.csv", hp.read_screen(table))]
    return [each.sort_values("compound_id") for each in (*rankings, pd.read_parquet(folder / "streamed"))]


@pytest.mark.parametrize(
    "predictors", [{"descriptors": "logp"}, {"descriptors": "fsp3", "covariates": "logp"}]
)
def test_a_vendors_logp_never_replaces_hitpriors(toxcast, predictors, tmp_path):
    fit = hp.fit(toxcast, **predictors)
    table = pd.DataFrame({"smiles": [AMINE], "logp": [5.5], "n_active": 0, "n_tested": 0})
    prepared = hp.prepare(hp.read_screen(table.assign(n_tested=1)))
    alone = hp.rank(fit, [AMINE])
    for ranking in (*in_every_form(fit, table, tmp_path), hp.rank(fit, prepared), alone):
        assert ranking.logp.item() == pytest.approx(AMINE_LOGP)
        assert ranking.prior_rate.item() == pytest.approx(alone.prior_rate.item())


@pytest.mark.parametrize("columns", [["smiles"], []])
def test_a_model_of_the_users_logp_takes_no_other(toxcast, columns, tmp_path):
    training = toxcast.compounds[[*columns, "n_active", "n_tested"]].assign(logp=toxcast.compounds.logp + 1)
    hp.fit(training, "logp").save(tmp_path / "model.nc", data=False)
    fit = hp.load(tmp_path / "model.nc")
    for candidates in ([AMINE], toxcast):
        with pytest.raises(hp.InputError, match=r'fitted to your own values.*"logp"'):
            hp.rank(fit, candidates)
    for ranking in in_every_form(fit, pd.DataFrame({"smiles": [AMINE], "LogP": [2.5]}), tmp_path):
        assert ranking.logp.item() == 2.5


def test_descriptors_without_structures_are_said_to_be_unchecked(toxcast):
    ranking = hp.rank(hp.fit(toxcast, "logp"), pd.DataFrame({"logp": [2.0]}))
    assert "is taken to be hitprior's own" in repr(ranking)


def test_one_id_is_one_compound(model, tmp_path):
    table = pd.DataFrame(
        {"id": list("aba"), "smiles": AMINE, "n_active": [5, 5, 0], "n_tested": [5, 105, 100]}
    )
    for ranking in in_every_form(model, table, tmp_path):
        assert ranking[["n_active", "n_tested"]].to_numpy().tolist() == [[5, 105]] * 2
        assert ranking.hit_rate.nunique() == 1
    assert "rows merged into an earlier compound: 1" in repr(hp.rank(model, table))


def test_a_flag_of_the_model_is_never_read_as_an_assay(simulated, tmp_path):
    training = replace(simulated, compounds=simulated.compounds.assign(old=np.arange(4000) % 2))
    fit = hp.fit(training, "logp", covariates="old")
    table = pd.DataFrame({"id": ["a", "b"], "logp": 2.0, "old": [1, 0], "assay_01": [0, 0]})
    for ranking in in_every_form(fit, table, tmp_path):
        assert ranking[["old", "n_active", "n_tested"]].to_numpy().tolist() == [[1, 0, 1], [0, 0, 1]]
        np.testing.assert_allclose(ranking.prior_rate, fit.predict(table).hit_rate, rtol=0.01)


@pytest.mark.parametrize("stream", [[], ["--stream", "--top", "2"]])
def test_a_lone_flag_of_a_catalogue_is_not_taken_for_history_unasked(model, stream, tmp_path, capsys):
    table = pd.DataFrame({"smiles": [AMINE, "Oc1ccccc1"], "in_stock": [1, 0]})
    with pytest.raises(hp.InputError, match=r"(?s)no assay named .in_stock.*Layout.exclude="):
        hp.rank(model, table)
    table.to_csv(tmp_path / "vendor.csv", index=False)
    model.save(tmp_path / "model.nc")
    command = ["rank", *(str(tmp_path / name) for name in ("model.nc", "vendor.csv")), *stream]
    command += ["--out", str(tmp_path / "ranked.csv")]
    assert main(command) == 2
    answers = [line.split("add: ")[1].split() for line in capsys.readouterr().err.splitlines()[1:]]
    for options, n_tested in zip(answers, (0, 1), strict=True):
        assert main([*command, *options]) == 0
        assert pd.read_csv(tmp_path / "ranked.csv").n_tested.tolist() == [n_tested] * 2


def test_a_collections_logp_is_computed_again_if_it_was_changed(fingerprint_model, toxcast):
    library = toxcast.take(range(20))
    changed = replace(library, compounds=library.compounds.assign(logp=library.compounds.logp + 1.5))
    np.testing.assert_allclose(*(hp.rank(fingerprint_model, each).hit_rate for each in (changed, library)))


def test_a_numbered_category_with_a_gap_still_matches_its_levels(tmp_path):
    model, out = str(tmp_path / "model.nc"), tmp_path / "ranked.csv"
    options = ["--descriptors", "logp", "--covariates", "plate", "--categories", "plate", "--method", "map"]
    assert main(["fit", str(CASES / "plates_train.csv"), "--out", model, *options]) == 0
    assert main(["rank", model, str(CASES / "plates_candidates.csv"), "--out", str(out)]) == 0
    table = pd.read_csv(CASES / "plates_candidates.csv")
    for ranking in (
        pd.read_csv(out).sort_values("compound_id"),
        *in_every_form(hp.load(model), table, tmp_path),
    ):
        assert ranking.status.tolist() == ["ok", "ok", "plate is missing"]


def test_a_piece_of_a_stream_may_lack_every_value_of_a_covariate(simulated, tmp_path, monkeypatch):
    monkeypatch.setattr("hitprior.ranking.catalogue.streaming.PIECE_ROWS", 2)
    fit = hp.fit(simulated.compounds.assign(purity=np.linspace(80, 99, 4000)), "logp", covariates="purity")
    table = pd.DataFrame({"id": list("abcd"), "logp": 2.0, "purity": [90, 95, None, None]})
    for ranking in in_every_form(fit, table, tmp_path):
        assert ranking.status.tolist() == ["ok"] * 2 + ["purity is missing"] * 2


def test_ionisation_is_computed_for_training_and_for_candidates(toxcast):
    fit = hp.fit(toxcast, "logp", covariates="ionisation", prior=hp.Prior())
    ranking = hp.rank(fit, [AMINE, "OC(=O)c1ccccc1"]).sort_index()
    assert ranking.ionisation.tolist() == ["base", "acid"]
    assert ranking.status.tolist() == ["ok", "ok"]


@pytest.mark.parametrize("covariate", ["vendor", "ionisation"])
def test_a_backtest_takes_one_covariate_by_name(toxcast, covariate):

    library = replace(
        toxcast, compounds=toxcast.compounds.assign(vendor=np.resize(["A", "B"], len(toxcast.compounds)))
    )
    result = hp.backtest(library, "logp", 1, covariates=covariate, splits=1)
    assert result.table.set_index(["setting", "score"]).auc["new assays", "descriptors + history"] > 0.7


def test_whatever_is_left_out_is_counted(model, tmp_path):
    rows = [("A", 10, "active"), ("A", 10.2, "active"), ("A", 100, "active"), ("B", 10, "inconclusive")]
    table = pd.DataFrame(rows, columns=["assay", "concentration", "outcome"]).assign(
        id="a", smiles=AMINE, set="x"
    )
    shown = repr(hp.rank(model, table)), repr(hp.diversity.compound_sets(table))
    for reason in ("other concentrations", "neither active nor inactive", "merged with their replicates"):
        assert f"{reason}: 1" in shown[0]
        assert f"{reason}, and so not counted: 1" in shown[1]
    library = hp.prepare(hp.read_screen(pd.DataFrame({"smiles": [AMINE, "C"], "A": [1, 0]})))
    assert "compounds removed by cleaning: 1" in repr(hp.rank(model, library))
