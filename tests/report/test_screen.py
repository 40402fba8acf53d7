import hashlib
import json
import math

import numpy as np
import pandas as pd
import pytest

import hitprior as hp
from hitprior.cli import main
from hitprior.runtime.stopwatch import Stopwatch
from hitprior.workflows.screen_study import run_study


def test_the_folder_has_every_file_and_figure(report, summary):
    assert {"report.html", "model.nc", "ranked.csv", "tables/stepwise.csv"} <= set(summary["hitprior_files"])
    assert all((report / name).is_file() for name in summary["hitprior_files"])
    expected = (
        "hit_rate_boxes bic_by_degree effects spread confirmation comparison rootogram residuals sensitivity"
    )
    assert set(expected.split()) <= {path.stem for path in (report / "figures").iterdir()}
    # Only logP was chosen, so no figure has a second descriptor.
    assert not [*(report / "figures").glob("surface*"), *(report / "figures").glob("descriptor_boxes*")]
    assert {"stepwise", "posterior", "page"} <= json.loads((report / "timings.json").read_text()).keys()


def test_the_report_finds_the_effects_that_were_put_in(summary):
    effects = {effect["predictor"]: effect for effect in summary["effects"]}
    assert summary["stepwise_order"] == ["logp"]
    # The mean is a / (a + 14), so it grows about a tenth more slowly than a does.
    assert effects["logp"]["ratio"] == pytest.approx(math.exp(0.9 * 0.5), rel=0.1)
    assert effects["is_new"]["ratio"] == pytest.approx(2**0.9, rel=0.15)
    assert effects["logp"]["assay_lower"] < effects["logp"]["ratio"] < effects["logp"]["assay_upper"]
    assert effects["is_new"]["change"] == "is_new = 1 in place of 0"
    assert summary["confirmation"][0]["verdict"] == "holds"
    assert "binomial" in summary["comparison"][-1]["model"]
    assert any(
        f"logP multiplies the hit rate by {effects['logp']['ratio']:.2f}" in text
        for text in summary["findings"]
    )


def test_the_summary_describes_the_saved_model_and_the_best_of_the_scan(report, summary):
    model, scan = hp.load(report / "model.nc"), pd.read_csv(report / "tables" / "degrees.csv")
    described = [summary["model"][key] for key in ("descriptors", "degree", "bic", "converged")]
    assert described == [["logp"], 4, model.bic, True]
    assert model.is_posterior
    assert len(scan) == 25
    assert summary["lowest_bic"]["bic"] == pytest.approx(scan.bic[scan.converged].min())


def test_every_compound_is_ranked_or_rejected(inputs, report, summary):
    ranked, rejected = pd.read_csv(report / "ranked.csv"), pd.read_csv(report / "tables" / "rejected.csv")
    assert sorted(ranked.compound_id.str.lstrip("'")) == sorted(
        pd.read_csv(inputs / "screen.csv").compound_id
    )
    assert len(ranked) - len(rejected) == summary["n_compounds"]
    assert ranked.hit_rate.is_monotonic_decreasing
    assert "'=1+1" in ranked.compound_id.tolist()


def test_the_report_records_how_it_was_made(inputs, report, summary):
    page = (report / "report.html").read_text(encoding="utf-8")
    for name in ("screen.csv", "later.csv"):
        checksum = hashlib.sha256((inputs / name).read_bytes()).hexdigest()
        assert checksum in page
        assert checksum in summary["inputs"].values()
    assert (summary["settings"]["seed"], summary["versions"]["hitprior"]) == (7, hp.__version__)
    assert len(summary["settings"]["assay_groups"]["assay_1*"]) == 11


def counts(shape_a, **columns):
    random = np.random.default_rng(5)
    table = pd.DataFrame({**columns, "n_tested": 80})
    return hp.prepare(
        hp.read_screen(table.assign(n_active=random.binomial(80, random.beta(shape_a, 30, len(table)))))
    )


def test_a_screen_where_no_descriptor_helps_says_so(tmp_path):
    library = counts(1, logp=np.linspace(0, 5, 600))
    summary = hp.report.screen_report(library, tmp_path)
    assert (summary["stepwise_order"], summary["model"]["degree"], summary["effects"]) == ([], 0, [])
    assert summary["lowest_bic"]["descriptors"] == []
    assert any("No descriptor helps" in finding for finding in summary["findings"])


def test_counts_alone_get_one_band_and_a_users_descriptor_stays_text(tmp_path):
    name, x = "<b>$x^$</b>", np.linspace(-1, 1, 1500)
    summary = hp.report.screen_report(
        counts(np.exp(x), **{name: x}), tmp_path, hp.report.ReportOptions(descriptors=name)
    )
    assert summary["stepwise_order"] == [name]
    assert "assay_lower" not in summary["effects"][0]
    assert any(
        "these assays only" in finding and "counts alone" in finding for finding in summary["findings"]
    )
    assert "<b>" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_u_shaped_effect_is_not_reported_as_none():
    x = np.linspace(-1, 1, 1500)
    study = run_study(counts(0.5 + 3 * x**2, x=x), hp.report.ReportOptions(descriptors="x"), Stopwatch())
    assert study.stepwise.order == []
    assert study.posterior.spec.descriptors == ("x",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--descriptors", "lopg"], '"lopg" is not among'),
        (["--covariates", "fingerprint"], "chooses models by BIC"),
        (["--assay-group", "kinase*"], 'no assay is named "kinase*"'),
        (["--confirmatory", "absent.csv"], "absent.csv"),
    ],
)
def test_a_mistake_gives_one_message_and_leaves_the_earlier_report(inputs, report, capsys, options, message):
    before = {path: path.stat().st_mtime_ns for path in report.rglob("*")}
    assert main(["report", str(inputs / "screen.csv"), "--out", str(report), "--jobs", "1", *options]) == 2
    error = capsys.readouterr().err
    assert message in error
    assert error.count("\n") == 1
    assert {path: path.stat().st_mtime_ns for path in report.rglob("*")} == before


def test_with_three_descriptors_the_papers_figures_are_there(tmp_path):
    random = np.random.default_rng(0)
    x = dict(zip("abc", random.uniform(-1, 1, (3, 1500)), strict=True))
    hp.report.screen_report(
        counts(np.exp(sum(x.values()) / 2), **x), tmp_path, hp.report.ReportOptions(descriptors=list(x))
    )
    expected = "descriptor_boxes distributions distributions_by_third surface contour surface_by_third"
    assert set(expected.split()) <= {path.stem for path in (tmp_path / "figures").iterdir()}


def test_the_folder_is_all_that_later_commands_need(report, tmp_path, capsys):
    assert main(["triage", str(report), "assay_3", "--out", str(tmp_path / "triage.csv")]) == 0
    assert "followed up in your screen" in capsys.readouterr().out
    assert main(["next", str(report), "--size", "30", "--out", str(tmp_path / "next.csv")]) == 0
    assert (
        pd.read_csv(tmp_path / "next.csv").compound_id[:27].tolist()
        == pd.read_csv(report / "ranked.csv").compound_id[:27].tolist()
    )
