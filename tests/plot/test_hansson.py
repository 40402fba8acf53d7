import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import hitprior as hp
from hitprior.plot import style


@pytest.fixture(scope="module")
def library():
    return hp.prepare(hp.datasets.simulate(3000, 30, seed=1))


@pytest.fixture(scope="module")
def mle(library):
    return hp.fit(library, ["logp", "fsp3"])


def legend(figure):
    return [text.get_text() for text in figure.legends[0].texts]


def line(ax, label):
    return next(line for line in ax.lines if line.get_label() == label)


def test_figure_1_draws_the_mean_rate_of_each_bin(library):
    compounds = library.compounds
    x, y = line(hp.plot.hit_rate_boxes(library, ["logp"]).axes[0], "Mean").get_data()
    rates = compounds.n_active / compounds.n_tested
    assert list(y) == pytest.approx([rates[(compounds.logp - centre).abs() < 0.5].mean() for centre in x])


def test_figure_4_draws_the_beta_distribution_and_omits_what_the_data_do_not_reach(mle):
    ax = hp.plot.distributions(mle, "fsp3", [0.3, 5], {"logp": [3]}).axes[0]
    a, b = np.exp(mle.coefficients().estimate.to_numpy().reshape(2, 3) @ [1, 3, 0.3])
    (curve,) = ax.lines
    assert list(curve.get_ydata()) == pytest.approx(stats.beta.cdf(curve.get_xdata(), a, b))


def test_each_band_is_named_for_what_it_means(library, mle):
    both = legend(hp.plot.effects(mle, jackknife=hp.jackknife(mle, library)))
    assert {"90% band of the mean, over assays in general", "90% band of the mean, in these assays"} <= set(
        both
    )
    assert not any("other assays" in text or "Spread" in text for text in legend(hp.plot.effects(mle)))
    assert "Spread: the middle 90% of compounds" in legend(hp.plot.spread(mle, ["logp"]))


def test_a_model_saved_without_its_data_is_drawn_without_them(mle, tmp_path):
    mle.save(tmp_path / "model.nc", data=False)
    assert "Observed" not in legend(hp.plot.effects(hp.load(tmp_path / "model.nc")))


def test_an_unconverged_fit_is_hollow_and_not_the_zero_of_figure_3(library):
    scan = hp.scan_degrees(library, [["logp"]], [1, 2, 3]).assign(
        bic=[130, 100, 90], converged=[True, True, False]
    )
    ax = Figure().subplots()
    assert hp.plot.bic_by_degree(scan, ax=ax) is ax.figure
    joined, hollow = ax.lines
    np.testing.assert_array_equal(joined.get_ydata(), [30, 0, np.nan])
    assert (hollow.get_xydata().tolist(), hollow.get_markerfacecolor()) == ([[3, -10]], "white")


def test_a_users_name_is_drawn_as_typed_and_no_setting_changes(library):
    name, settings = r"_$\nonsense{$", mpl.rcParams.copy()
    fit = hp.fit(library.compounds.rename(columns={"logp": name}), [name, "fsp3"])
    figures = [hp.plot.contour(fit, name), hp.plot.distributions(fit, name, [3], {"fsp3": [0.3]})]
    # Parsed as mathematics, the name would raise here.
    assert all(style.png(figure, dpi=30).startswith(b"\x89PNG") for figure in figures)
    assert "nonsense" in legend(figures[1])[0]
    assert mpl.rcParams.copy() == settings


def test_effects_are_drawn_by_level_on_given_axes(library):
    table = library.compounds.assign(size=np.where(library.compounds.heavy_atoms > 25, "large", "$small$"))
    fit, (left, right) = hp.fit(table, hp.Model("logp * size")), Figure().subplots(1, 2)
    assert hp.plot.effects(fit, "logp", by="size", ax=left) is left.figure
    curves = fit.effect("logp", by="size", average=True).groupby("size", sort=False).hit_rate
    for line, (_, curve) in zip(left.lines[::2], curves, strict=True):
        np.testing.assert_allclose(line.get_ydata(), curve)
    hp.plot.effects(fit, "size", average=False, ax=right)
    np.testing.assert_allclose(right.lines[0].get_ydata(), fit.effect("size").hit_rate)
