import numpy as np
import pandas as pd
import pytest
from scipy import special

import hitprior as hp


def test_the_true_coefficients_lie_within_three_standard_errors(mle):
    found = mle.coefficients()
    assert found.loc["log_a"].index.tolist() == ["intercept", "logp", "fsp3", "source[natural]"]
    assert (abs(found.estimate - [-0.5, 0.4, -1, 0.5, 3.5, 0, 0, 0]) < 3 * found.std_error).all()
    np.testing.assert_allclose(found.upper - found.estimate, 1.644854 * found.std_error, rtol=1e-5)


def test_equal_counts_are_at_the_binomial_boundary_with_no_error_for_the_spread():
    table = pd.DataFrame({"n_active": [2] * 50, "n_tested": 100})
    fit = hp.fit(table, [], degree=0)
    rate = fit.predict(table).iloc[0]
    assert rate.hit_rate == pytest.approx(0.02, abs=1e-5)
    # The Wald interval of the logit of 100 in 5,000.
    expected = special.expit(special.logit(0.02) + np.array([-1.645, 1.645]) / np.sqrt(98))
    np.testing.assert_allclose([rate.lower, rate.upper], expected, rtol=0.02)
    assert fit.diagnostics.spread_limit == "binomial"
    assert fit.diagnostics.near_boundary
    assert fit.coefficients().std_error.isna().all()
    assert repr(fit).startswith("Warning: The counts vary no more than a binomial's")


def test_compounds_that_hit_always_or_never_are_at_the_other_boundary():
    fit = hp.fit(pd.DataFrame({"n_active": [10] * 20 + [0] * 80, "n_tested": 10}), [], degree=0)
    assert fit.diagnostics.spread_limit == "all or none"
    assert fit.predict(pd.DataFrame(index=[0])).hit_rate.item() == pytest.approx(0.2, abs=1e-3)


@pytest.mark.parametrize("path", [hp.fit, hp.sample])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n_active": 0}, "is ever active"),
        ({"n_active": lambda t: t.n_tested}, "active in every test"),
        ({"n_active": lambda t: t.n_active.clip(0, 1), "n_tested": 1}, "spread of hit rates"),
        ({"n_active": lambda t: t.n_tested + (t.index == 7)}, r"row 7: n_active is \d+ but n_tested is \d+"),
        ({"n_active": 0.5}, "but a count is a whole number"),
        ({"n_active": -1}, "but a count is a whole number"),
        ({"n_tested": lambda t: t.n_tested.where(t.index != 3, 0)}, '"n_tested" is 0'),
        ({"logp": lambda t: t.logp.where(t.index != 5)}, '"logp" has no usable value in 1 of'),
        ({"logp": np.inf}, '"logp" has no usable value'),
        ({"logp": "high"}, "goes in as a covariate"),
        ({"fsp3": 0.1}, '"fsp3" has the same value'),
        ({"fsp3": lambda t: 2 * t.logp + 1}, '"fsp3" is a copy or a combination of "logp"'),
        ({"fsp3": lambda t: (t.fsp3 > 0.3) * 1.0}, '"fsp3" takes only 2 values'),
    ],
)
def test_what_cannot_be_fitted_is_named(table, path, change, message):
    with pytest.raises(hp.InputError, match=message):
        path(table.assign(**change), ["logp", "fsp3"], degree=3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"descriptors": "clogp"}, 'no column "clogp"'),
        ({"descriptors": ["logp", "logp"]}, "named twice"),
        ({"descriptors": "n_active"}, "what the model predicts"),
        ({"descriptors": "logp", "degree": 11}, "from 0 to 10"),
        ({"descriptors": "logp", "degree": 1.5}, "whole number"),
        ({"descriptors": list("abcdefgh"), "degree": 6}, "limit is 2,000"),
        ({"descriptors": "logp", "family": "poisson"}, "family must be"),
        ({"descriptors": "logp", "seed": -1}, "seed must be"),
        ({"descriptors": "logp", "covariates": "fingerprint"}, 'no column "smiles"'),
    ],
)
def test_bad_options_are_named(table, options, message):
    with pytest.raises(hp.InputError, match=message):
        hp.fit(table, **options)


def test_an_unprepared_screen_is_told_what_to_do():
    with pytest.raises(hp.InputError, match=r"hp\.prepare"):
        hp.fit(hp.datasets.simulate(50, 5), "logp")


def test_units_change_neither_likelihood_nor_predictions(table):
    daltons = table.assign(weight=350 + 60 * table.logp)
    kilodaltons = daltons.assign(weight=daltons.weight / 1000)
    one, other = hp.fit(daltons, "weight", 4), hp.fit(kilodaltons, "weight", 4)
    assert one.log_likelihood == pytest.approx(other.log_likelihood, abs=1e-6)
    pd.testing.assert_frame_equal(one.predict(daltons), other.predict(kilodaltons), rtol=1e-6)


def test_shuffled_rows_give_the_same_fit(table, mle):
    shuffled = hp.fit(table.sample(frac=1, random_state=1), ["logp", "fsp3"], covariates="source")
    pd.testing.assert_frame_equal(shuffled.coefficients(), mle.coefficients(), atol=1e-6)


def test_more_coefficients_than_hits_is_an_error(table):
    with pytest.raises(hp.InputError, match="70 coefficients cannot be estimated"):
        hp.fit(table.head(60), ["logp", "fsp3", "noise"], degree=4)


def test_a_prior_carries_a_model_that_has_no_mle(table):
    fit = hp.fit(table.head(60), ["logp", "fsp3", "noise"], degree=4, prior=hp.Prior())
    assert fit.converged
    assert np.isnan(fit.bic)


def test_a_category_without_hits_is_marked_unconverged(table):
    with pytest.warns(hp.ConvergenceWarning, match="no hit"):
        fit = hp.fit(
            table.assign(n_active=table.n_active * (table.source == "bought")), "logp", covariates="source"
        )
    assert not fit.converged


def test_one_iteration_is_unconverged_and_never_wins(table):
    with pytest.warns(hp.ConvergenceWarning, match="stopped at iteration 1"):
        hasty = hp.fit(table, ["logp", "fsp3"], 2, max_iterations=1)
    constant = hp.fit(table, [], 0)
    assert not hasty.converged
    assert hasty.bic < constant.bic
    assert hp.compare({"hasty": hasty, "constant": constant}).index.tolist() == ["constant", "hasty"]
    with pytest.warns(hp.ConvergenceWarning):
        scan = hp.scan_degrees(table, [["logp", "fsp3"]], [2, 3], max_iterations=1)
    assert not scan.converged.any()
    assert not scan.best.any()


def test_a_map_fit_is_shrunk_but_keeps_the_bic_of_the_mle(table):
    free, shrunk = (hp.fit(table, "logp", 4, prior=prior) for prior in (None, hp.Prior(term_scale=0.02)))
    assert (shrunk.method, shrunk.bic) == ("map", pytest.approx(free.bic))
    sizes = [
        fit.coefficients().basis_estimate.drop("intercept", level="term").abs().sum()
        for fit in (shrunk, free)
    ]
    assert sizes[0] < sizes[1]


def test_an_offset_is_taken_from_log_b_and_predictions_are_at_offset_zero(table):
    shifted = table.assign(assay_offset=0.7)
    with_offset, without = hp.fit(shifted, "logp"), hp.fit(shifted, "logp", offset=False)
    difference = without.coefficients().estimate - with_offset.coefficients().estimate
    np.testing.assert_allclose(difference, [0, 0, -0.7, 0], atol=1e-3)
    logits = [special.logit(fit.predict(shifted).hit_rate) for fit in (without, with_offset)]
    np.testing.assert_allclose(logits[0] - logits[1], 0.7, atol=1e-3)
    assert "multiplies the odds" in repr(with_offset)


def test_stepwise_keeps_the_true_descriptors_and_stops(table):
    for criterion in ("bic", "loo"):
        result = hp.stepwise(
            table.head(1500), ["noise", "fsp3", "logp"], covariates="source", criterion=criterion
        )
        assert result.order == ["logp", "fsp3"]
        assert set(result.steps.method) == {"mle" if criterion == "bic" else "laplace"}


def test_a_near_copy_of_the_best_descriptor_is_a_tie(table):
    result = hp.stepwise(table.assign(twin=table.logp + 0.01 * table.noise), ["logp", "twin"])
    assert result.steps.tie.tolist() == [True]


def test_a_scan_keeps_a_row_for_a_model_that_the_data_cannot_carry(table):
    with pytest.warns(hp.ConvergenceWarning, match="takes only 2 values"):
        scan = hp.scan_degrees(table.assign(greasy=(table.logp > 2) * 5), ["greasy"], [1, 2])
    assert scan.converged.tolist() == scan.best.tolist() == [True, False]
    assert scan.bic.isna().tolist() == [False, True]


def test_a_scan_by_loo_gives_the_loo_of_each_posterior(table):
    scan = hp.scan_degrees(table.head(800), [["logp"]], [0, 1], criterion="loo", seed=3)
    assert scan.best.tolist() == [False, True]
    assert scan.elpd_loo[1] == pytest.approx(
        hp.loo(hp.sample(table.head(800), "logp", method="auto", seed=3)).elpd
    )
