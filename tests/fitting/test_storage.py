import json
import subprocess
import sys
from pathlib import Path

import h5netcdf
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import hitprior as hp


@pytest.fixture
def path(tmp_path, mle):
    mle.save(tmp_path / "model.nc")
    return tmp_path / "model.nc"


@pytest.mark.parametrize("name", ["posterior", "fingerprint"])
def test_a_format_1_model_loads_and_predicts_what_it_did(reference, name):
    fit = hp.load(reference / "format-1" / f"{name}.nc")
    recorded = pd.read_csv(reference / "format-1" / "predictions.csv").query("model == @name")
    columns = ["hit_rate", "lower", "upper", "in_domain"]
    pd.testing.assert_frame_equal(fit.predict(recorded)[columns], recorded[columns], rtol=1e-7)
    assert len(fit.assay_scale.names) == 25


@pytest.mark.parametrize("name", ["formula", "paper", "ranker"])
def test_a_format_2_model_loads_and_ranks_as_it_did(reference, name):
    model = hp.load(reference / "format-2" / f"{name}.nc")
    recorded = pd.read_csv(reference / "format-2" / "rankings.csv").query("model == @name")
    ranking = hp.rank(model, recorded[["smiles", "vendor", "n_active", "n_tested"]]).sort_index()
    for column in ("prior_rate", "hit_rate", "lower", "upper"):
        np.testing.assert_allclose(ranking[column], recorded[column], rtol=1e-6)
    if model.has_data:
        assert [model.bic, hp.loo(model).elpd] == pytest.approx(
            recorded[["bic", "elpd_loo"]].iloc[0].tolist()
        )


def test_a_format_1_model_keeps_its_criteria_through_a_new_save(reference, tmp_path):
    old = reference / "format-1" / "posterior.nc"
    recorded = json.loads(xr.load_datatree(old).attrs["hitprior"])
    hp.load(old).save(tmp_path / "again.nc")
    fit = hp.load(tmp_path / "again.nc")
    assert fit.log_likelihood == recorded["log_likelihood"]
    by_r = pd.read_csv(reference / "loo.csv", index_col="row")
    assert hp.loo(fit).elpd == pytest.approx(by_r.elpd_loo["Estimate"], abs=1e-6)


def test_a_format_1_fingerprint_is_not_saved_as_if_it_were_safe_to_share(reference, tmp_path):
    with pytest.raises(hp.InputError, match="Fit the model again"):
        hp.load(reference / "format-1" / "fingerprint.nc").save(tmp_path / "shared.nc", data=False)


def test_a_full_disk_is_an_error_that_leaves_the_old_file(path):
    script = """if True:
        import resource, sys, hitprior as hp
        fit = hp.load(sys.argv[1])
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
        try:
            fit.save(sys.argv[1])
        except hp.InputError as error:
            print(error)
    """
    before = path.read_bytes()
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "cannot be written (File too large)" in done.stdout
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


def test_a_loaded_posterior_is_the_saved_one(tmp_path, table):
    indexed = table.set_index(["source", "noise"], drop=False).rename(columns={"logp": "log P/D é"})
    fit = hp.sample(
        indexed, "log P/D é", 2, covariates="source", prior=hp.Prior(3, 0.4, 1), method="laplace", seed=None
    )
    fit.save(tmp_path / "model.nc")
    loaded = hp.load(tmp_path / "model.nc")
    pd.testing.assert_frame_equal(loaded.predict(indexed), fit.predict(indexed))
    xr.testing.assert_equal(loaded.idata, fit.idata)
    assert (loaded.spec, loaded.diagnostics, loaded.domain, loaded.seed) == (
        fit.spec,
        fit.diagnostics,
        fit.domain,
        fit.seed,
    )
    assert (loaded.bic, hp.loo(loaded).elpd) == (fit.bic, pytest.approx(hp.loo(fit).elpd))


def test_a_model_with_no_descriptor_is_saved(tmp_path, table):
    fit = hp.fit(table, [], 0, family="binomial")
    fit.save(tmp_path / "model.nc")
    rate = hp.load(tmp_path / "model.nc").predict(table).hit_rate
    np.testing.assert_allclose(rate, table.n_active.sum() / table.n_tested.sum(), rtol=1e-4)


def test_the_file_holds_no_structure_or_id_and_can_leave_out_the_rows(tmp_path, table):
    named = table.assign(compound_id=[f"SECRET{row}" for row in table.index], smiles="c1ccccc1CCN").set_index(
        "compound_id", drop=False
    )
    fit = hp.with_pointwise(hp.sample(named.head(301), "logp", method="laplace", draws=200, seed=1))
    for data in (True, False):
        fit.save(tmp_path / "model.nc", data=data)
        tree = xr.load_datatree(tmp_path / "model.nc")
        contents = str([node.to_dataset().to_dict() for node in tree.subtree])
        assert "SECRET" not in contents
        assert "c1ccccc1" not in contents
        assert any(301 in node.sizes.values() for node in tree.subtree) == data
    shared = hp.load(tmp_path / "model.nc")
    pd.testing.assert_frame_equal(shared.effect("logp"), fit.effect("logp"))
    with pytest.raises(hp.InputError, match="data=False"):
        hp.loo(shared)


def test_a_model_can_be_saved_over_its_own_file(path, mle):
    hp.load(path).save(path)
    assert hp.load(path).bic == mle.bic


def test_an_interrupted_save_leaves_the_old_file_whole(path, posterior, monkeypatch):
    def write_half(target, contents):
        target.write_text("half")
        raise KeyboardInterrupt

    before = path.read_bytes()
    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(KeyboardInterrupt):
        posterior.save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"smiles,n_active\n",
        lambda data: data[: len(data) // 2],
        lambda data: data[: len(data) // 3] + bytes(64) + data[len(data) // 3 + 64 :],
    ],
)
def test_a_damaged_file_gets_a_clear_error(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(hp.InputError, match=r"model\.nc: not a hitprior model, or cut short or damaged"):
        hp.load(path)


def test_a_foreign_or_missing_file_gets_a_clear_error(tmp_path, mle):
    mle.idata.to_netcdf(tmp_path / "trace.nc")
    with pytest.raises(hp.InputError, match="a netCDF file, but not a hitprior model"):
        hp.load(tmp_path / "trace.nc")
    with pytest.raises(hp.InputError, match="no such file"):
        hp.load(tmp_path / "absent.nc")


def test_a_newer_format_asks_for_an_upgrade(path):
    with h5netcdf.File(path, "a") as file:
        file.attrs["hitprior"] = json.dumps({"format_version": 99})
    with pytest.raises(hp.InputError, match="format 99 by a newer hitprior"):
        hp.load(path)
