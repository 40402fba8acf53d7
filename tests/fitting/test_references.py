"""Fits against values computed apart from the project."""

import numpy as np
import pandas as pd
import pytest

import hitprior as hp
from benchmarks.reference_fits import reference_fits, refit, within_tolerance


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("toxcast", "degree >= 0"),
        ("clemons", "degree >= 0"),
        ("pubchem25", "degree == 0 or n_parameters in (20, 112)"),
    ],
)
def test_reference_fits_are_reached(data_dir, name, rows):
    table, expected = (
        pd.read_parquet(data_dir / "tables" / f"{name}.parquet"),
        reference_fits(data_dir).query(rows),
    )
    expected = expected[expected.table == name]
    assert len(expected) >= 4
    for row in expected.itertuples():
        fit = refit(table, row)
        assert within_tolerance(fit, row), (row, fit)
        assert fit.n_parameters == row.n_parameters
        assert fit.bic - row.bic == pytest.approx(-2 * (fit.log_likelihood - row.log_likelihood), abs=0.002)


def test_linear_coefficients_match_vgam(toxcast_table):
    # vglm(cbind(n_active, n_tested - n_active) ~ logp + fsp3 + heavy_atoms, betabinomialff(zero = NULL))
    fit = hp.fit(toxcast_table, ["logp", "fsp3", "heavy_atoms"], degree=1)
    expected = [-1.127943, 0.192023, -0.120221, -0.003034, 2.704581, -0.134803, 0.499207, -0.029258]
    np.testing.assert_allclose(fit.coefficients().estimate, expected, atol=1e-4)
    assert fit.aic == pytest.approx(2 * 22454.467 + 16, abs=0.01)


@pytest.mark.parametrize(
    ("name", "order"),
    [
        ("toxcast", ["logp", "fsp3", "heavy_atoms", "fmf"]),
        ("pubchem25", ["logp", "fsp3", "fmf"]),
        ("clemons", ["logp", "heavy_atoms"]),
    ],
)
def test_stepwise_orders_match_the_reference(data_dir, name, order):
    assert hp.stepwise(pd.read_parquet(data_dir / "tables" / f"{name}.parquet")).order == order


def test_table_1_holds_the_reference_bics_and_marks_ties(data_dir):
    result = hp.stepwise(pd.read_parquet(data_dir / "tables" / "clemons.parquet"))
    assert result.baseline == pytest.approx(22236.398, abs=0.01)
    np.testing.assert_allclose(
        result.table["cycle 1"], [22179.078, 22199.837, 22245.212, 22245.898], atol=0.01
    )
    np.testing.assert_allclose(result.table["cycle 3"], [np.nan, np.nan, 22172.132, 22174.444], atol=0.01)
    assert result.steps.tie.tolist() == [False, False]


def test_figure_3_finds_the_reference_winner(toxcast_table):
    scan = hp.scan_degrees(toxcast_table)
    assert len(scan) == 25
    assert scan.converged.all()
    assert scan.loc[scan.best, ["descriptors", "degree"]].to_numpy().tolist() == [
        ["logp+fsp3+heavy_atoms", 2]
    ]
    assert scan.bic.min() == pytest.approx(44843.181, abs=0.01)


def test_toxcast_from_raw_smiles_puts_logp_first_and_fmf_last(data_dir):
    order = hp.stepwise(hp.prepare(hp.read_screen(data_dir / "screens" / "toxcast_data.csv.gz"))).order
    assert (len(order), order[0], order[-1]) == (4, "logp", "fmf")


def test_the_bundled_sample_puts_logp_and_then_fsp3_first(bundled):
    assert hp.stepwise(bundled).order[:2] == ["logp", "fsp3"]


@pytest.mark.parametrize("peer", ["vgam", "optim"])
@pytest.mark.parametrize("degree", [1, 2])
def test_the_bundled_sample_matches_r(bundled, reference, peer, degree):
    # tests/reference/fit_bundled.R
    rows = pd.read_csv(reference / "fit_bundled.csv").query("peer == @peer and degree == @degree")
    first = rows.iloc[0]
    fit = hp.fit(bundled, first.descriptors.split("+"), degree, offset=False)
    ours = fit.coefficients()
    assert fit.n_compounds == first.n_compounds
    assert fit.log_likelihood == pytest.approx(first.log_likelihood, abs=1e-4)
    assert fit.bic == pytest.approx(first.bic, abs=2e-4)
    # Each optimiser stops somewhere within a thousandth of a standard error of the maximum.
    np.testing.assert_allclose(
        (ours.estimate.to_numpy() - rows.estimate) / ours.std_error.to_numpy(), 0, atol=2e-3
    )
    if peer == "optim":
        np.testing.assert_allclose(ours.std_error, rows.std_error, rtol=1e-3)
