"""Every sentence of a report is true of its numbers."""

import re

import numpy as np
import pandas as pd
import pytest

import hitprior as hp
from hitprior.cli import main
from hitprior.report.page.blocks import Table
from hitprior.report.screen.cause_sections import causes_section, shape_in_words
from hitprior.report.screen.check_sections import checks_section
from hitprior.report.screen.comparison_section import comparison_section
from hitprior.report.screen.data_sections import data_section
from hitprior.report.screen.effect_sections import effects_section
from hitprior.runtime.stopwatch import Stopwatch
from hitprior.workflows.curve_shapes import stretches_of
from hitprior.workflows.screen_study import run_study


def study_of(mean_rate, logp, n_assays=12, active_assays=12):
    rng = np.random.default_rng(0)
    outcomes = rng.random((len(logp), n_assays)) < rng.beta(2, 2 * (1 - mean_rate) / mean_rate)[:, None]
    outcomes[:, active_assays:] = False
    library = hp.prepare(hp.read_screen(pd.DataFrame(outcomes * 1).add_prefix("a").assign(logp=logp)))
    return run_study(library, hp.report.ReportOptions(), Stopwatch())


def effect_findings(study):
    return effects_section(study).findings


@pytest.fixture(scope="module")
def bent():
    """The rate is flat up to logP 2, and from there each unit multiplies it by 1.8."""
    logp = np.linspace(-1, 5, 5000)
    return study_of(0.02 * 1.8 ** np.maximum(logp - 2, 0), logp)


def test_an_average_slope_is_qualified_where_the_curve_bends(bent):
    sentence = effect_findings(bent)[0]
    assert sentence.startswith("On average, adding 1 to logP")
    low, high = (float(part.split()[-1]) for part in sentence.split(" at logP")[:2])
    assert low == pytest.approx(1, abs=0.2)
    assert high == pytest.approx(1.8, abs=0.2)


def test_part_one_describes_the_shape_of_the_curve(bent):
    found = re.match(
        r"The hit rate is flat from logP \S+ to (\S+), then rises (\S+)-fold by logP (\S+) ",
        causes_section(bent).findings[0],
    )
    bend, factor, end = map(float, found.groups())
    assert bend == pytest.approx(2, abs=0.5)
    assert factor == pytest.approx(1.8 ** (end - 2), rel=0.2)


@pytest.mark.parametrize(
    ("log_rate", "margin", "words"),
    [
        (lambda x: 0.3 * x, 0.05, "rises 3.3-fold from x 0.5 to 4.5"),
        (
            lambda x: -np.abs(x - 2.5),
            0.05,
            "rises 7.4-fold from x 0.5 to 2.5 .*, then falls 7.4-fold by x 4.5",
        ),
        (lambda x: 0.02 * x, 0.01, "is flat from x 0.5 to 4.5"),
        (lambda x: 0.3 * x, 1.0, "shows no clear change from x 0.5 to 4.5"),
    ],
)
def test_the_words_for_a_known_curve(log_rate, margin, words):
    x = np.linspace(0.2, 4.8, 461)
    rate = 0.01 * np.exp(log_rate(x))
    curve = pd.DataFrame(
        {"x": x, "hit_rate": rate, "lower": rate / np.exp(margin), "upper": rate * np.exp(margin)}
    )
    assert re.match(f"The hit rate {words}", shape_in_words("x", stretches_of(curve, x), None))


def test_a_straight_effect_is_not():
    logp = np.linspace(-1, 5, 5000)
    assert effect_findings(study_of(0.03 * 1.4 ** (logp - 2), logp))[0].startswith("Adding 1 to logP")


def test_the_table_of_checks_never_passes_a_value_outside_its_interval(bent):
    table = next(block for block in checks_section(bent).blocks if isinstance(block, Table))
    rows = table.frame[list(table.columns)]
    assert (rows.verdict == "fits").tolist() == rows.observed.between(rows.lower, rows.upper).tolist()


def test_the_bars_of_the_comparison_agree_with_its_verdict(bent):
    section = comparison_section(bent)
    (bars,) = hp.plot.comparison(bent.comparison).axes[1].containers[0].lines[2]
    (left, _), (right, _) = bars.get_segments()[1]
    is_tie = left <= 0 or (left + right) / 2 <= 4
    assert section.findings[0].startswith("LOO cannot choose") == is_tie
    assert right - left == pytest.approx(4 * bent.comparison.se_diff.iloc[1])


@pytest.mark.filterwarnings("ignore::hitprior.ConvergenceWarning")
def test_one_assay_with_every_hit_is_a_warning_and_no_error_is_quoted():
    logp = np.linspace(-1, 5, 600)
    study = study_of(0.1 * 1.5 ** (logp - 2), logp, n_assays=6, active_assays=1)
    assert 'One assay, "a0", holds every hit.' in " ".join(data_section(study.library).warnings)
    last = effect_findings(study)[-1]
    assert "There is none for assays in general" in last
    assert "ever active" not in last


def test_a_reports_models_say_that_they_were_backtested(report, summary):
    for path in report.glob("*model.nc"):
        fit = hp.load(path)
        shown = repr(hp.rank(fit, pd.DataFrame({"smiles": ["NCCc1ccccc1"], "is_new": [1]})))
        assert "backtest found no clear misfit" in shown or "In the backtest" in shown
    assert set(summary["ranking"]["misfits"]) <= set(summary["findings"])


@pytest.fixture
def deck_and_vendor(tmp_path):
    smiles = [f"{'C' * length}c1ccccc1" for length in range(1, 9)]
    pd.DataFrame({"smiles": smiles, "A": [1, 0] * 4, "B": [0, 0, 1, 0] * 2}).to_csv(
        tmp_path / "deck.csv", index=False
    )
    pd.DataFrame({"smiles": [f"O{each}" for each in smiles]}).to_csv(tmp_path / "vendor.csv", index=False)
    pd.DataFrame({"smiles": [f"N{each}" for each in smiles]}).to_csv(tmp_path / "other.csv", index=False)

    def run(first, *options):
        files = [str(tmp_path / name) for name in (first, "vendor.csv")]
        return main(
            [
                "diversity",
                *files,
                "--set-per-file",
                "--shape-sample",
                "0",
                "--out",
                str(tmp_path / "out"),
                *options,
            ]
        )

    return run


def test_a_vendors_file_is_not_described_by_an_error(deck_and_vendor, tmp_path, capsys):
    assert deck_and_vendor("deck.csv", "--collection", "deck.csv") == 0
    assert "A screen needs" not in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert 'what it would add to "deck.csv" is unknown' in capsys.readouterr().out


@pytest.mark.parametrize("first", ["deck.csv", "other.csv"])
def test_a_collection_that_names_no_set_is_refused(deck_and_vendor, capsys, first):
    assert deck_and_vendor(first, "--collection", "ours") == 2
    assert 'There is no set "ours"' in capsys.readouterr().err


def test_a_vendors_file_is_set_against_the_deck(tmp_path):
    owned = ["Oc1ccccc1", "NCc1ccncc1", "CCCO"]
    offered = {
        "a": ["[Na+].[O-]c1ccccc1", "CCc1ccccc1", "C1CC"],
        "b": ["Oc1ccc2ccccc2c1O", "CC1CCCCC1", "CCC1CCCCC1"],
    }
    sets = hp.diversity.compound_sets(
        pd.DataFrame(
            [(name, each) for name, rows in {"own": owned, **offered}.items() for each in rows],
            columns=["set", "smiles"],
        )
    )
    ranker = hp.fit_ranker(hp.prepare(hp.datasets.simulate(1000, 20, seed=1)))
    options = hp.report.DiversityOptions(shape_sample=0, collection="own", ranker=ranker)
    summary = hp.report.diversity_report(sets, tmp_path, options)
    table = pd.DataFrame(summary["purchase"]).set_index("set")
    assert table[["n_compounds", "n_owned", "n_new_scaffolds"]].to_numpy().tolist() == [[2, 1, 0], [3, 0, 2]]
    assert table.alerts.tolist() == pytest.approx([0, 1 / 3])
    assert table.nearest_similarity["a"] > 0.5 > table.nearest_similarity["b"]
    assert table.hit_rate["b"] == pytest.approx(hp.rank(ranker, offered["b"]).hit_rate.mean())
    assert '"b" adds the most new scaffolds for its size (67 per 100' in summary["findings"][0]


def test_the_tails_are_compared_and_a_beta_is_found_to_be_one(bent):
    assert bent.tails.gain < 0 or not bent.tails.is_clear
    assert "logit-normal" in comparison_section(bent).findings[-1]


def test_with_two_assays_the_logit_normal_is_not_left_to_nuts():
    logp = np.linspace(-1, 5, 1500)
    study = study_of(0.02 * 1.5 ** (logp - 2), logp, n_assays=2)
    assert [fit.method for fit in study.compared.values() if fit.family.name == "logit-normal"] == ["laplace"]
