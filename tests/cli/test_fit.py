import signal
import subprocess
import sys
import threading

import nutpie
import pytest

import hitprior as hp
from hitprior.cli import main


@pytest.fixture
def counts(tmp_path):
    path = tmp_path / "counts.csv"
    hp.prepare(hp.datasets.simulate(1500, 60, seed=1, counts_only=True)).compounds.to_csv(path, index=False)
    return path


def fit(screen, out, *options):
    return main(["fit", str(screen), "--out", str(out), *options])


def test_the_saved_mle_matches_vgam(data_dir, tmp_path):
    # vglm(cbind(n_active, n_tested - n_active) ~ logp + fsp3 + heavy_atoms, betabinomialff(zero = NULL))
    options = ["--descriptors", "logp,fsp3,heavy_atoms", "--degree", "1", "--method", "mle"]
    assert fit(data_dir / "tables" / "toxcast.parquet", tmp_path / "model.nc", *options) == 0
    assert hp.load(tmp_path / "model.nc").log_likelihood == pytest.approx(-22454.467, abs=1e-3)


@pytest.mark.parametrize("method", ["map", "laplace"])
def test_stepwise_chooses_the_descriptors_and_the_rows_can_be_left_out(counts, tmp_path, capsys, method):
    assert fit(counts, tmp_path / "model.nc", "--method", method, "--no-data") == 0
    model = hp.load(tmp_path / "model.nc")
    assert (model.method, model.spec.descriptors[0], model.spec.degree) == (method, "logp", 2)
    assert "observed_data" not in model.idata.children
    assert "Stepwise selection" in capsys.readouterr().out


@pytest.mark.parametrize("options", [["--degree", "40"], ["--descriptors", "logd"], ["--method", "guess"]])
def test_a_mistake_ends_with_status_2_and_leaves_the_old_model(counts, tmp_path, capsys, options):
    (tmp_path / "model.nc").write_text("earlier")
    assert fit(counts, tmp_path / "model.nc", *options) == 2
    assert options[1] in capsys.readouterr().err
    assert (tmp_path / "model.nc").read_text() == "earlier"


def test_the_input_is_never_overwritten(counts, tmp_path):
    before = counts.read_bytes()
    (tmp_path / "link.nc").symlink_to(counts)
    assert fit(counts, counts) == fit(counts, tmp_path / "link.nc") == 2
    assert counts.read_bytes() == before


def test_a_table_is_never_overwritten_with_a_model(counts, tmp_path, capsys):
    (tmp_path / "other.csv").write_text("mine")
    assert fit(counts, tmp_path / "other.csv") == 2
    assert "must end in .nc" in capsys.readouterr().err
    assert (tmp_path / "other.csv").read_text() == "mine"


def test_sigterm_stops_the_sampler_and_writes_nothing(counts, tmp_path, monkeypatch):
    sample = nutpie.sample

    def endless(model, **options):
        sampler = sample(model, **options | {"draws": 1_000_000})
        threading.Timer(0.2, signal.raise_signal, [signal.SIGTERM]).start()
        return sampler

    monkeypatch.setattr(nutpie, "sample", endless)
    assert fit(counts, tmp_path / "model.nc", "--descriptors", "logp") == 143
    assert list(tmp_path.iterdir()) == [counts]


def test_ctrl_c_ends_quietly_and_writes_nothing(counts, tmp_path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("hitprior.fitting.entry_points.sample", interrupt)
    assert fit(counts, tmp_path / "model.nc") == 130
    assert list(tmp_path.iterdir()) == [counts]


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from hitprior.cli import main; main(['report', '--help']);"
        "sys.exit(', '.join({'pandas', 'numba', 'matplotlib', 'rdkit'} & set(sys.modules)) or 0)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    assert "confirmatory" in result.stdout


def test_a_formula_gives_glmmtmbs_fit(data_dir, tmp_path, capsys):
    options = ["--formula", "spline(logp, 4) + fsp3", "--dispersion", "logp", "--method", "mle"]
    assert fit(data_dir / "tables" / "toxcast.parquet", tmp_path / "model.nc", *options) == 0
    assert hp.load(tmp_path / "model.nc").log_likelihood == pytest.approx(-22458.958, abs=1e-3)
    assert "Odds ratios" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--formula", "logp +"], "logp »+«"),
        (["--formula", "logp", "--degree", "2"], "leave out"),
        (["--dispersion", "logp"], "goes with --formula"),
        (["--family", "poisson"], "logit-normal"),
    ],
)
def test_a_mistake_in_the_model_is_named(counts, tmp_path, capsys, options, message):
    assert fit(counts, tmp_path / "model.nc", *options) == 2
    assert message in capsys.readouterr().err
