"""Predictive checks: screens simulated from a model, beside the real one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from hitprior.fitting.result import Fit
from hitprior.model.fitted import METHOD_NAMES, require_fit
from hitprior.runtime.display import Summarised, Summary
from hitprior.screens.compounds import output_name
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.inference.predictive import interval_ends, quantile_residuals, replicated_summaries, thin

MISFIT, DOUBTFUL, SLIGHT, FITS = "misfit", "doubtful", "slight", "fits"

_NEVER_ACTIVE = "share never active"
_SIMULATED_SCREENS = 200
# A statistic is a misfit if fewer than this share of simulated screens lie as far out on its side.
_MISFIT_TAIL = 0.01
# In a large screen any difference is beyond chance, so a misfit must also be at least this large.
_NOTABLE_RATIO = 1.05
_NOTABLE_RATIO_IN_A_BIN = 1.15
_MOST_HITS_SHOWN = 1_000
_TAIL_SHARE, _FEWEST_IN_TAIL = 2e-4, 10
_RESIDUAL_BINS, _TREND_LEVEL = 10, 0.001


@dataclass(frozen=True, eq=False, repr=False)
class Checks(Summarised):
    """The result of `check`.

    Attributes
    ----------
    rootogram
        For each number of ``hits``: the compounds ``observed``, and ``expected``, ``lower`` and ``upper``
        over the simulated screens. The row for 1,000 hits also holds the compounds with more.
    statistics
        The same for the share never active, the upper tail and the hits in all, with ``p``, the share of
        simulated screens as far out on that side, and a ``verdict``. That is ``fits`` inside the interval,
        ``slight`` if the difference is under 5%, ``misfit`` if ``p`` is under 0.01, and otherwise
        ``doubtful``. The column ``misfit`` is true for a misfit.
    residuals
        Each compound's descriptors and randomised quantile ``residual``, uniform if the model is right.
    trends
        For each descriptor, the ``p`` of a test that the mean residual is the same in ten bins of it, and the
        ``ratio`` of observed to expected hits in the bin where they differ most.
    findings, misfits, doubts
        What the checks show, in sentences; those of them that tell of a misfit; and those of a
        doubtful statistic.
    method
        What the simulated screens were drawn from.
    """

    name: str
    method: str
    rootogram: pd.DataFrame
    statistics: pd.DataFrame
    residuals: pd.DataFrame
    trends: pd.DataFrame
    findings: list[str]
    misfits: list[str]
    doubts: list[str]

    def _summary(self) -> Summary:
        return Summary(
            f"Predictive checks: {self.name}", {"drawn from": self.method}, self.misfits, self.statistics
        )


def check(
    fit: Fit, *, prior: bool = False, tail: int | None = None, prob: float = 0.9, seed: int | None = 0
) -> Checks:
    """Simulate 200 screens from the model, and set the real one beside them.

    Parameters
    ----------
    fit
        A fit with its training rows.
    prior
        Simulate from the prior, to see what it allows before the data. Residuals stay those of the fit.
    tail
        The upper tail is the compounds with at least this many hits. By default, the most that ten
        compounds reach, or one in 5,000 if that is more.
    prob
        The probability of the intervals.
    seed
        For the simulation and the residuals.

    Returns
    -------
    Checks
        ``rootogram``, ``statistics``, ``residuals``, and ``findings`` in words.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 40, seed=1))
    >>> bool(hp.check(hp.fit(library, "logp", family="binomial")).statistics.misfit["share never active"])
    True
    """
    require_fit(fit)
    if prior and fit.spec.prior is None:
        raise InputError(
            "A maximum-likelihood fit has no prior to check. Pass prior=hp.Prior() "
            "to hp.fit, or use hp.sample."
        )
    if tail is not None and tail < 1:
        raise InputError(f"tail must be 1 or more hits, not {tail}.")
    regression = fit.regression()
    ends = interval_ends(prob)
    rng = np.random.default_rng(seed)
    draws = thin(fit.draws, _SIMULATED_SCREENS)
    if prior:
        draws = regression.prior_draws(_SIMULATED_SCREENS, rng)
    hits = regression.y.astype(np.int64)
    least_in_tail = tail or _default_tail(hits)
    length = int(min(regression.n.max(), _MOST_HITS_SHOWN)) + 1

    def summarise(hits: IntArray) -> IntArray:
        histogram = np.bincount(np.minimum(hits, length - 1), minlength=length)
        return np.concatenate(
            [[histogram[0], np.count_nonzero(hits >= least_in_tail), hits.sum()], histogram]
        )

    observed = summarise(hits)
    simulated = replicated_summaries(regression, draws, seed, summarise)
    statistics = _statistics(observed[:3], simulated[:, :3], least_in_tail, len(hits), ends)
    rootogram = _summarise_simulations(observed[3:], simulated[:, 3:], ends).rename_axis("hits").reset_index()
    rootogram = rootogram.loc[: rootogram.query("observed > 0 or upper > 0").index[-1]]
    values = {name: fit.training_rows().codes[name] for name in fit.spec.descriptors}
    residual = quantile_residuals(regression, fit.estimate, rng)
    residuals = pd.DataFrame({output_name(name, ["residual"]): values[name] for name in values}).assign(
        residual=residual
    )
    expected = regression.n * regression.mean_rates(fit.estimate)
    rows = pd.DataFrame({"residual": residual - residual.mean(), "observed": hits, "expected": expected})
    trends = pd.DataFrame([_trend(rows, values[name]) for name in values], list(values), ["p", "ratio"])

    sentences: dict[str, list[str]] = {verdict: [] for verdict in (MISFIT, DOUBTFUL, SLIGHT, FITS)}
    for name, row in statistics.iterrows():
        sentences[row["verdict"]].append(_in_words(str(name), row, "prior" if prior else "model", prob))
    if not prior and len(trends):
        verdict, sentence = _trends_in_words(trends)
        sentences[verdict].append(sentence)
    return Checks(
        fit.name,
        "the prior" if prior else METHOD_NAMES[fit.method],
        rootogram,
        statistics,
        residuals,
        trends,
        [sentence for group in sentences.values() for sentence in group],
        sentences[MISFIT],
        sentences[DOUBTFUL],
    )


def _default_tail(hits: IntArray) -> int:
    size = int(np.ceil(max(_FEWEST_IN_TAIL, _TAIL_SHARE * len(hits))))
    return max(int(np.sort(hits)[-size]) if len(hits) >= size else 0, 2)


def _summarise_simulations(observed: np.ndarray, simulated: np.ndarray, ends: list[float]) -> pd.DataFrame:
    lower, upper = np.quantile(simulated, ends, axis=0)
    return pd.DataFrame(
        {"observed": observed, "expected": simulated.mean(axis=0), "lower": lower, "upper": upper}
    )


def _statistics(
    observed: IntArray, simulated: IntArray, tail: int, n_rows: int, ends: list[float]
) -> pd.DataFrame:
    names = pd.Index([_NEVER_ACTIVE, f"compounds with {tail} or more hits", "hits in all"], name="statistic")
    table = _summarise_simulations(observed / [n_rows, 1, 1], simulated / [n_rows, 1, 1], ends).set_axis(
        names
    )
    table["p"] = np.minimum((simulated >= observed).mean(axis=0), (simulated <= observed).mean(axis=0))
    # A share is judged by its odds: 98% against 99% never active is twice as many active compounds.
    sizes = table[["observed", "expected"]].copy()
    sizes.iloc[0] /= 1 - sizes.iloc[0]
    table["verdict"] = np.select(
        [
            table["observed"].between(table["lower"], table["upper"]),
            sizes.max(axis=1) < _NOTABLE_RATIO * sizes.min(axis=1),
            table["p"] < _MISFIT_TAIL,
        ],
        [FITS, SLIGHT, MISFIT],
        DOUBTFUL,
    )
    return table.assign(misfit=table["verdict"] == MISFIT)


def _trend(rows: pd.DataFrame, values: FloatArray) -> tuple[float, float]:
    bins = rows.groupby(np.floor(pd.Series(values).rank(pct=True) * _RESIDUAL_BINS - 1e-9))
    totals = bins.sum()
    # A uniform residual has variance 1/12.
    p = chdtrc(max(len(totals) - 1, 1), 12 * (totals["residual"] ** 2 / bins.size()).sum())
    ratios = (totals["observed"] + 0.5) / (totals["expected"] + 0.5)
    return float(p), float(ratios[np.log(ratios).abs().idxmax()])


def _trends_in_words(trends: pd.DataFrame) -> tuple[str, str]:
    drifting = trends[trends["p"] < _TREND_LEVEL]
    if drifting.empty:
        return FITS, "The residuals show no trend along any descriptor."
    sizes = np.log(drifting["ratio"]).abs()
    worst = sizes.idxmax()
    size = f"the hits in one bin of {worst} are {drifting['ratio'][worst]:.2f} times those expected"
    if notable := sizes.index[sizes >= np.log(_NOTABLE_RATIO_IN_A_BIN)].tolist():
        return (
            MISFIT,
            f"The residuals drift along {' and '.join(notable)}: the model misses part of the effect, and "
            f"{size}.",
        )
    return SLIGHT, f"The residuals drift slightly along {' and '.join(sizes.index)}: at worst, {size}."


def _in_words(name: str, row: pd.Series, source: str, prob: float) -> str:
    is_share = name == _NEVER_ACTIVE
    observed, expected, lower, upper = (
        f"{row[column]:.1%}" if is_share else f"{row[column]:,.0f}"
        for column in ("observed", "expected", "lower", "upper")
    )
    what = "compounds that are never active" if is_share else name
    amount = "share of" if is_share else "number of"
    numbers = f"{expected} ({prob:.0%} interval {lower} to {upper}), against {observed} observed"
    if row["verdict"] == FITS:
        return f"The {source} is consistent with the {amount} {what}: it expects {numbers}."
    side = "fewer" if row["expected"] < row["observed"] else "more"
    if row["verdict"] == SLIGHT:
        return f"The {source} expects slightly {side} {what} than there are: {numbers}."
    if row["verdict"] == DOUBTFUL:
        return f"The {source} expects {side} {what} than there are, though that may be chance: {numbers}."
    far = "far " if not 0.5 < row["expected"] / max(row["observed"], 1e-300) < 2 else ""
    return f"The {source} expects {far}{side} {what} than there are: {numbers}."
