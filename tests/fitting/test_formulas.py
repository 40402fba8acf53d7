"""Formulas: what they mean, by glmmTMB and by columns made by hand; and what they refuse."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from rdkit import Chem
from rdkit.Chem import Descriptors
from scipy import stats

import hitprior as hp

GLMMTMB = pd.read_csv(Path(__file__).parents[1] / "reference" / "fit_formulas.csv", dtype={"dispersion": str})
FITS = dict(list(GLMMTMB.groupby(["mean", "dispersion", "family"], sort=False)))
EVERY_TERM = "spline(logp, 3) * source + poly(fsp3, noise, degree=2) + sqrt(fsp3) + offset(noise / 10)"


@pytest.fixture(scope="module")
def toxcast(data_dir):
    table = pd.read_parquet(data_dir / "tables" / "toxcast.parquet")
    return table.assign(
        size=pd.cut(table.heavy_atoms, [0, 20, 30, np.inf], labels=["small", "medium", "large"]),
        atoms=table.heavy_atoms,
        framework=np.floor(10 * table.fmf),
    )


@pytest.mark.parametrize("arguments", FITS, ids=" | ".join)
def test_a_fit_matches_glmmtmb(toxcast, arguments):
    mean, dispersion, family = arguments
    fit, theirs = hp.fit(toxcast, hp.Model(mean, dispersion, family=family)), FITS[arguments]
    assert fit.log_likelihood == pytest.approx(theirs.log_likelihood.iloc[0], abs=1e-3)
    ours = fit.coefficients()
    assert len(ours) == len(theirs)
    # R has another basis for the same splines, so only the last coefficients are shared. The order of an
    # interaction's levels differs too.
    shared = slice(5 if "spline" in mean else 0, None)
    ours, theirs = (table[shared].sort_values("estimate") for table in (ours, theirs))
    assert (np.abs(ours.estimate.to_numpy() - theirs.estimate) < 0.01 * theirs.std_error).all()
    np.testing.assert_allclose(ours.std_error, theirs.std_error, rtol=2e-3)


def test_the_other_families_match_their_references(toxcast):
    # By glmmTMB with ziformula = ~1, and by integration on a grid of 701 points.
    inflated = hp.fit(toxcast, hp.Model("logp + fsp3", family="zero-inflated-beta-binomial"))
    assert (inflated.log_likelihood, inflated.n_parameters) == (pytest.approx(-22599.875, abs=0.01), 5)
    assert "plain beta fits as well" in inflated.warnings[0]
    heavy = hp.fit(toxcast, hp.Model("logp + fsp3", family="logit-normal"))
    assert heavy.log_likelihood == pytest.approx(-22220.400, abs=0.01)
    np.testing.assert_allclose(heavy.coefficients().estimate, [-4.7359, 0.4967, -0.7234, 0.4503], atol=1e-3)


@pytest.mark.parametrize(
    ("formula", "columns"),
    [
        ("I(-logp**2) + log1p(fsp3)", lambda t: [-(t.logp**2), np.log1p(t.fsp3)]),
        ("~ logp * fsp3 - logp", lambda t: [t.fsp3, t.logp * t.fsp3]),
        ("(logp + fsp3):noise", lambda t: [t.logp * t.noise, t.fsp3 * t.noise]),
        ("I(logp > 3) + `log D (7.4)`", lambda t: [1.0 * (t.logp > 3), t.noise]),
        ("poly(logp, 2):fsp3", lambda t: [t.logp * t.fsp3, t.logp**2 * t.fsp3]),
        ("source:logp", lambda t: [t.logp * (t.source == "bought"), t.logp * (t.source == "natural")]),
    ],
)
def test_a_formula_is_the_columns_that_it_stands_for(table, formula, columns):
    by_hand = table.assign(x=columns(table)[0], z=columns(table)[1])
    found = hp.fit(table.assign(**{"log D (7.4)": table.noise}), hp.Model(formula)).coefficients()
    np.testing.assert_allclose(
        found.estimate, hp.fit(by_hand, hp.Model("x + z")).coefficients().estimate, atol=1e-3
    )


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("logp fsp3", "»logp fsp3«.*Missing operator"),
        ("logp +", r"logp »\+«"),
        ("logp + cos(fsp3)", r"»cos\(fsp3\)«.*the functions log"),
        ("spline(logp)", r"written like spline\(logp, 4\)"),
        ("hits ~ logp", "only what follows the ~"),
        ("(logp | source)", r"\(1 \| vendor\)"),
        ("logp:(1 | source)", "cannot be part of an interaction"),
        ("0 + logp", "has an intercept"),
        ("lgop", 'Did you mean "logp"'),
        ("log(noise)", "not a finite number in 1,.* noise is -"),
        ("source + (1 | source)", "both a category and a group"),
        ("psa", 'no column "smiles"'),
        ("n_active", "what the model predicts"),
    ],
)
def test_a_mistake_is_pointed_out(table, formula, message):
    with pytest.raises(hp.InputError, match=message):
        hp.fit(table, hp.Model(formula))


@pytest.mark.parametrize(
    "call", ["open('{}', 'w')", "I(open('{}', 'w'))", "{{open('{}', 'w')}}", "logp.to_csv('{}')"]
)
def test_a_formula_runs_no_code(table, tmp_path, call):
    with pytest.raises(hp.InputError, match="In the formula"):
        hp.fit(table, hp.Model(call.format(tmp_path / "made")))
    assert not (tmp_path / "made").exists()


def test_a_model_file_names_no_other_function(table, tmp_path):
    hp.fit(table, hp.Model("sqrt(fsp3)")).save(tmp_path / "model.nc")
    tree = xr.load_datatree(tmp_path / "model.nc")
    tree.attrs["hitprior"] = tree.attrs["hitprior"].replace(json.dumps("sqrt"), json.dumps("eval"))
    tree.to_netcdf(tmp_path / "changed.nc")
    with pytest.raises(hp.InputError, match="'eval'"):
        hp.load(tmp_path / "changed.nc")


def test_every_kind_of_term_is_saved_and_does_not_extrapolate(table, tmp_path):
    fit = hp.fit(table, hp.Model(EVERY_TERM, "logp"))
    fit.save(tmp_path / "model.nc", data=False)
    loaded = hp.load(tmp_path / "model.nc")
    assert loaded.spec == fit.spec
    pd.testing.assert_frame_equal(loaded.predict(table), fit.predict(table))
    far = loaded.predict(
        pd.DataFrame({"logp": [table.logp.max(), 50], "fsp3": 0.3, "noise": 0, "source": "bought"})
    )
    assert far.hit_rate[0] == far.hit_rate[1]
    assert not far.in_domain[1]


def test_what_hitprior_computes_can_be_named_and_is_computed_for_candidates():
    smiles = ["C" * length + end for length in range(2, 9) for end in ("O", "N", "C(=O)O", "OC", "C(N)=O")]
    area = np.array([Descriptors.TPSA(Chem.MolFromSmiles(each)) for each in smiles])
    table = pd.DataFrame(
        {"smiles": smiles, "n_active": np.round(1e6 / (1 + np.exp(4 - area / 100))), "n_tested": 10**6}
    )
    fit = hp.fit(table, hp.Model("psa + ionisation", family="binomial"))
    assert fit.summary().table.log_odds["psa"] == pytest.approx(0.01, rel=1e-3)
    ranking = hp.rank(fit, ["CCCCCCO", "CC(=O)Oc1ccccc1C(=O)O"])
    assert ranking.psa.tolist() == pytest.approx([63.6, 20.23])


def test_an_effect_moves_a_variable_in_every_term_and_by_level(table):
    fit = hp.fit(table, hp.Model("logp * source + I(logp**2)"))
    b = fit.coefficients().estimate["logit"]
    curve = fit.effect("logp", by="source", grid=[1, 3])
    natural, x = curve.source == "natural", curve.logp
    log_odds = b["intercept"] + b["logp"] * x + b["I(logp**2)"] * x**2
    log_odds += natural * (b["source[natural]"] + b["logp:source[natural]"] * x)
    np.testing.assert_allclose(curve.hit_rate, 1 / (1 + np.exp(-log_odds)))
    ratios = fit.contrast("logp", 1, 3, by="source").set_index("source").ratio
    assert ratios["natural"] == pytest.approx(curve.hit_rate[3] / curve.hit_rate[2])
    assert fit.slope("logp", by="source").source.tolist() == ["bought", "natural"]


def test_the_summary_has_odds_ratios_in_the_variables_own_units(table):
    # The table's odds are a / b: log a has slopes of 0.4, -1 and 0.5, and log b has none.
    for model in (
        hp.Model("logp + fsp3 + source"),
        hp.Model.polynomial(["logp", "fsp3"], covariates="source"),
    ):
        summary = hp.fit(table, model).summary(prob=0.99)
        rows = summary.table.loc[["logp", "fsp3", "source[natural]"]]
        assert ((rows.lower < np.exp([0.4, -1, 0.5])) & (np.exp([0.4, -1, 0.5]) < rows.upper)).all()
        assert all(word in str(summary) for word in ("Odds ratios", "Dispersion", "converged: yes"))


def test_the_covariance_gives_the_error_of_a_shifted_intercept(table):
    covariance = hp.fit(table, hp.Model("logp")).covariance().loc["logit", "logit"]
    shifted = hp.fit(table, hp.Model("I(logp - 2)")).coefficients().std_error["logit", "intercept"]
    assert np.array([1, 2]) @ covariance @ np.array([1, 2]) == pytest.approx(shifted**2, rel=1e-3)


def test_nested_fits_get_a_likelihood_ratio_test(table):
    formulas = {"line": "logp", "curve": "spline(logp, 3)", "other": "fsp3 + noise"}
    fits = {name: hp.fit(table, hp.Model(formula)) for name, formula in formulas.items()}
    compared = hp.compare(fits)
    statistic = 2 * (fits["curve"].log_likelihood - fits["line"].log_likelihood)
    assert compared.lrt_against.dropna().to_dict() == {"curve": "line"}
    assert compared.lrt_p["curve"] == pytest.approx(stats.chi2.sf(statistic, 2))
    assert compared.aic["line"] == pytest.approx(6 - 2 * fits["line"].log_likelihood)
    assert compared.notna().any().all()


def test_a_prior_on_a_named_term_is_in_its_own_units(table):
    model = hp.Model("logp + fsp3")
    alone = hp.fit(table, model).summary().table.loc["fsp3"]
    # A prior as precise as the data moves the estimate half way.
    prior = hp.Prior(terms={"fsp3": (alone.log_odds + 0.2, alone.std_error)})
    for fit in (hp.fit(table, model, prior=prior), hp.sample(table, model, prior=prior, seed=1)):
        found = fit.summary().table.loc["fsp3"]
        assert found.log_odds == pytest.approx(alone.log_odds + 0.1, abs=0.01)
        assert found.std_error == pytest.approx(alone.std_error / np.sqrt(2), rel=0.05)
    with pytest.raises(hp.InputError, match='no term "fmf"'):
        hp.fit(table, model, prior=hp.Prior(terms={"fmf": (0, 1)}))


def test_a_slope_by_level_can_stand_beside_a_spline(table):
    by_hand = table.assign(more=table.logp * (table.source == "natural"))
    found, expected = (
        hp.fit(by_hand, hp.Model(f"spline(logp, 3) + {term}")) for term in ("logp:source", "more")
    )
    assert found.log_likelihood == pytest.approx(expected.log_likelihood, abs=1e-3)
