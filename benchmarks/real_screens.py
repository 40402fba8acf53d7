"""How often 90% intervals hold the truth, on screens like those that laboratories run."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.linear_model import PoissonRegressor
from sklearn.preprocessing import PolynomialFeatures

import hitprior as hp
from benchmarks.harness import quick, show
from benchmarks.screens import KINDS
from hitprior.runtime.workers import map_tasks

_DESCRIPTORS = ["logp", "fsp3", "heavy_atoms"]
_COMPOUNDS, _ASSAYS = 5_000, 50
_SCREENS = 2 if quick() else 100


def over_screens(measure: Callable[[int], dict[str, float]], n_screens: int = _SCREENS) -> pd.Series:
    return pd.DataFrame(map_tasks(partial(_quietly, measure), range(n_screens))).astype(float).mean()


def _quietly(measure: Callable[[int], dict[str, float]], seed: int) -> dict[str, float]:
    with hp.limit_jobs(1), warnings.catch_warnings(action="ignore", category=hp.ConvergenceWarning):
        return measure(seed)


def true_slope(population: pd.DataFrame) -> float:
    """Return the mean factor for one unit of logP, from a quadratic regression of the true rates."""
    values = ((population[_DESCRIPTORS] - [3, 0.3, 25]) / [1, 0.2, 5]).to_numpy()
    expand = PolynomialFeatures(2, include_bias=False).fit_transform
    model = PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-10).fit(
        expand(values), population.true_rate
    )
    ends = [np.log(model.predict(expand(values + np.array([step, 0, 0])))) for step in (-0.5, 0.5)]
    return float(np.exp(np.mean(ends[1] - ends[0])))


def effects(options: dict[str, float], seed: int) -> dict[str, float]:
    """The truth comes from 100,000 other compounds in the same assays, which the seed fixes."""
    screen = hp.datasets.simulate(_COMPOUNDS, _ASSAYS, seed=seed, **options)
    population = hp.datasets.simulate(100_000, _ASSAYS, seed=seed, counts_only=True, **options).compounds
    slope = hp.fit(hp.prepare(screen), _DESCRIPTORS, 2).slope("logp").iloc[0]
    sets = hp.diversity.compound_sets(screen, "logp", parts=2)
    rates = hp.diversity.hit_rates(sets, [], seed=seed)
    means = population.true_rate.groupby(pd.qcut(population.logp, 2, labels=sets.names)).mean()
    other = rates.table[rates.table["set"] != rates.reference].iloc[0]
    return {
        "slope": slope.lower < true_slope(population) < slope.upper,
        "ratio between sets": other.ratio_lower
        < means[other["set"]] / means[rates.reference]
        < other.ratio_upper,
    }


def assays_in_general(truth: float, seed: int) -> dict[str, float]:
    library = hp.prepare(
        hp.datasets.simulate(_COMPOUNDS, _ASSAYS, seed=seed, **KINDS["the same, with tastes"])
    )
    slope = hp.jackknife(hp.fit(library, _DESCRIPTORS, 2), library).slope("logp").iloc[0]
    return {
        "credible interval": slope.lower < truth < slope.upper,
        "jackknife's interval": slope.assay_lower < truth < slope.assay_upper,
    }


def records(seed: int) -> dict[str, float]:
    """Rank new compounds by 60 tests in hard, average or easy assays, of a model that saw them all."""
    rng, factors = np.random.default_rng(seed), {"7 times harder": 1 / 7, "average": 1, "3 times easier": 3}
    # With these numbers of assays, the mean factor is 1.
    sizes = [140, 60, 60]
    log_odds = np.repeat(np.log(list(factors.values())), sizes)
    groups = np.repeat(list(factors), sizes)

    def screen(size: int) -> tuple[pd.DataFrame, np.ndarray, pd.DataFrame]:
        logp = rng.uniform(1, 5, size)
        rates = rng.beta(0.7 * np.exp(0.2 * (logp - 3)), 14)
        chances = expit(logit(rates)[:, None] + log_odds)
        outcomes = pd.DataFrame(rng.random(chances.shape) < chances).astype(int).add_prefix("a")
        return outcomes.assign(logp=logp), chances.mean(axis=1), outcomes

    fit = hp.fit(hp.prepare(hp.read_screen(screen(4000)[0])), "logp", 2)
    table, truth, outcomes = screen(4000)
    covered = {}
    for group in factors:
        ranking = hp.rank(fit, table[["logp", *outcomes.columns[groups == group][:60]]]).sort_index()
        covered[group] = ((ranking.lower < truth) & (truth < ranking.upper)).mean()
    return covered


def follow_up(seed: int) -> dict[str, float]:
    """In 200 unlike assays, false hits make a primary trend of 4, while real hits have none."""
    rng, x = np.random.default_rng(seed), np.linspace(0, 1, 3000)
    base_rates = 0.004 * np.exp(rng.normal(0, 0.5, 200))
    real = rng.random((3000, 200)) < base_rates
    primary = real | (rng.random(real.shape) < 3 * base_rates * np.clip((x[:, None] - 0.2) / 0.6, 0, 1))
    library = hp.prepare(hp.read_screen(pd.DataFrame(primary * 1).assign(logp=x, id=range(3000))))
    compound, assay = np.nonzero(primary)
    hits, covered = pd.DataFrame({"id": compound, "assay": assay, "confirmatory": real[primary]}), {}
    for share in (0.1, 0.25, 1):
        trend = hp.confirmation(library, hits[rng.random(len(hits)) < share], "logp").trends.iloc[0]
        covered[f"{share:.0%} followed up"] = trend.confirmed_lower < 1 < trend.confirmed_upper
    return covered


def picks(options: dict[str, float], seed: int) -> dict[str, float]:
    """Pick 500 for one of the assays that met every compound, by the others."""
    library = hp.prepare(hp.datasets.simulate(_COMPOUNDS, _ASSAYS, seed=seed, **options))
    history, new = library.with_assays(library.assays[1:]), library.with_assays(library.assays[0]).compounds
    fit = hp.fit(history, _DESCRIPTORS)
    chosen = hp.pick(fit, hp.rank(fit, history.take(new.n_tested > 0)), 500)
    hits = new.set_index("compound_id").n_active[chosen.compounds.compound_id].sum()
    return {"hits of a pick": chosen.lower <= hits <= chosen.upper}


if __name__ == "__main__":
    rows = [
        {"screen": kind, **over_screens(partial(effects, options)), **over_screens(partial(picks, options))}
        for kind, options in KINDS.items()
    ]
    show(f"Coverage over {_SCREENS} screens of {_COMPOUNDS:,} compounds (target: 0.85 to 0.95)", rows)
    options = KINDS["the same, with tastes"] | {"sub_libraries": 1}
    many = [hp.datasets.simulate(10_000, 1000, seed=seed, counts_only=True, **options) for seed in range(10)]
    truth = true_slope(pd.concat([screen.compounds for screen in many]))
    show(
        "The slope in assays in general, with tastes",
        [over_screens(partial(assays_in_general, truth)).to_dict()],
    )
    show(
        "Ranking, by a record's assays (target: 0.87 to 0.93)",
        [over_screens(records, _SCREENS // 10 + 1).to_dict()],
    )
    show("A flat confirmed trend (target: at least 0.85)", [over_screens(follow_up).to_dict()])
