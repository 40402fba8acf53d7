"""Does the model make screens that look like this one?"""

from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from hitprior.hitrate.fitted import METHOD_NAMES, Fit
from hitprior.runtime.display import Summarised, Summary
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.predictive import interval_ends, quantile_residuals, replicated_histograms

type _Verdict = Literal["misfit", "doubt", "fit"]

_SIMULATED_SCREENS = 200
# A statistic is a misfit if fewer than this share of simulated screens lie as far out on its side.
_MISFIT_TAIL = 0.01
_TAIL_SHARE, _FEWEST_IN_TAIL = 2e-4, 10
_RESIDUAL_BINS, _TREND_LEVEL = 10, 0.001


@dataclass(frozen=True, eq=False, repr=False)
class Checks(Summarised):
    """The result of `check`.

    Attributes
    ----------
    rootogram
        For each number of ``hits``: the compounds ``observed``, and ``expected``, ``lower`` and ``upper``
        over the simulated screens.
    statistics
        The same for the share never active, the upper tail and the hits in all, with ``p``, the share of
        simulated screens as far out on that side, and ``misfit``.
    residuals
        Each compound's descriptors and randomised quantile ``residual``, uniform if the model is right.
    trends
        For each descriptor, the ``p`` of a test that the mean residual is the same in ten bins of it.
    findings, misfits, doubts
        What the checks show, in sentences; those of them that tell of a misfit; and those of a statistic
        outside its interval, but not so far as to be a misfit.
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
    if prior and fit.spec.prior is None:
        raise InputError(
            "A maximum-likelihood fit has no prior to check. Pass prior=hp.Prior() "
            "to hp.fit, or use hp.sample."
        )
    if tail is not None and tail < 1:
        raise InputError(f"tail must be 1 or more hits, not {tail}.")
    regression, ends, rng = fit.regression(), interval_ends(prob), np.random.default_rng(seed)
    draws = fit.thinned(_SIMULATED_SCREENS)
    if prior:
        draws = rng.normal(0, regression.prior_scales, (_SIMULATED_SCREENS, fit.n_parameters))
    simulated = replicated_histograms(regression, draws, seed)
    observed = np.bincount(regression.y.astype(np.int64), minlength=simulated.shape[1])
    tail = tail or _default_tail(observed)

    shown = 1 + max(np.flatnonzero(observed)[-1], np.flatnonzero(np.quantile(simulated, ends[1], axis=0))[-1])
    rootogram = _beside(observed[:shown], simulated[:, :shown], ends).rename_axis("hits").reset_index()
    statistics = _statistics(observed, simulated, tail, ends)
    residuals = pd.DataFrame(dict(zip(fit.spec.descriptors, fit.training_codes(), strict=False)))
    residuals["residual"] = quantile_residuals(regression, fit.estimate, rng)
    trends = pd.DataFrame(
        {"p": [_trend(residuals[name], residuals["residual"]) for name in fit.spec.descriptors]},
        list(fit.spec.descriptors),
    )

    source = "prior" if prior else "model"
    sentences: dict[_Verdict, list[str]] = {"misfit": [], "doubt": [], "fit": []}
    for name, row in statistics.iterrows():
        sentences[_verdict(row)].append(_in_words(str(name), row, source, prob))
    if not prior and len(trends):
        drifting = trends.index[trends["p"] < _TREND_LEVEL].tolist()
        verdict = (
            f"drift along {' and '.join(drifting)}: the polynomial misses part of the effect"
            if drifting
            else "show no trend along any descriptor"
        )
        sentences["misfit" if drifting else "fit"].append(f"The residuals {verdict}.")
    return Checks(
        fit.name,
        "the prior" if prior else METHOD_NAMES[fit.method],
        rootogram,
        statistics,
        residuals,
        trends,
        list(chain(*sentences.values())),
        sentences["misfit"],
        sentences["doubt"],
    )


def _default_tail(observed: IntArray) -> int:
    at_least = np.cumsum(observed[::-1])[::-1]
    return max(int(np.count_nonzero(at_least >= max(_FEWEST_IN_TAIL, _TAIL_SHARE * observed.sum()))) - 1, 2)


def _beside(observed: np.ndarray, simulated: np.ndarray, ends: list[float]) -> pd.DataFrame:
    lower, upper = np.quantile(simulated, ends, axis=0)
    return pd.DataFrame(
        {"observed": observed, "expected": simulated.mean(axis=0), "lower": lower, "upper": upper}
    )


def _statistics(observed: IntArray, simulated: IntArray, tail: int, ends: list[float]) -> pd.DataFrame:
    def summarise(histograms: IntArray) -> FloatArray:
        hits = histograms @ np.arange(histograms.shape[-1])
        return np.stack(
            [histograms[..., 0] / observed.sum(), histograms[..., tail:].sum(axis=-1), hits], axis=-1
        )

    real, others = summarise(observed), summarise(simulated)
    p = np.minimum((others >= real).mean(axis=0), (others <= real).mean(axis=0))
    names = pd.Index(
        ["share never active", f"compounds with {tail} or more hits", "hits in all"], name="statistic"
    )
    return _beside(real, others, ends).assign(p=p, misfit=p < _MISFIT_TAIL).set_axis(names)


def _trend(values: pd.Series, residuals: pd.Series) -> float:
    by_bin = (
        (residuals - residuals.mean())
        .groupby(np.floor(values.rank(pct=True) * _RESIDUAL_BINS - 1e-9))
        .agg(["mean", "size"])
    )
    # A uniform residual has variance 1/12.
    return float(chdtrc(max(len(by_bin) - 1, 1), 12 * (by_bin["size"] * by_bin["mean"] ** 2).sum()))


def _verdict(row: pd.Series) -> _Verdict:
    if row["misfit"]:
        return "misfit"
    return "fit" if row["lower"] <= row["observed"] <= row["upper"] else "doubt"


def _in_words(name: str, row: pd.Series, source: str, prob: float) -> str:
    is_share = name.startswith("share")
    observed, expected, lower, upper = (
        f"{row[column]:.1%}" if is_share else f"{row[column]:,.0f}"
        for column in ("observed", "expected", "lower", "upper")
    )
    what = "compounds that are never active" if is_share else name
    amount = "share of" if is_share else "number of"
    numbers = f"{expected} ({prob:.0%} interval {lower} to {upper}), against {observed} observed"
    if _verdict(row) == "fit":
        return f"The {source} is consistent with the {amount} {what}: it expects {numbers}."
    side = "fewer" if row["expected"] < row["observed"] else "more"
    if _verdict(row) == "doubt":
        return f"The {source} expects {side} {what} than there are, though that may be chance: {numbers}."
    far = "far " if not 0.5 < row["expected"] / max(row["observed"], 1e-300) < 2 else ""
    return f"The {source} expects {far}{side} {what} than there are: {numbers}."
