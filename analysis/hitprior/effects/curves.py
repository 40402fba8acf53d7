"""Effects of the predictors on the hit rate: curves, surfaces, contrasts, slopes and distributions."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from hitprior.effects.scenarios import FixedValues, Scenario, Statistic
from hitprior.model.fitted import FittedModel
from hitprior.runtime.text import quoted
from hitprior.screens.compounds import output_name
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray
from hitprior_models.inference.predictive import Quantity, interval_ends

_CURVE_POINTS = 50
_SURFACE_POINTS = 25
_NUDGE = 2e-4  # of a predictor's range


class Effects:
    """The methods that a `Fit` and a `Jackknife` share.

    ``lower`` and ``upper`` always bound the uncertainty of the column before them. The spread between
    compounds is asked for by name: ``quantile=``, ``exceeds=`` or `cdf`.
    """

    @property
    def _fit(self) -> FittedModel:
        raise NotImplementedError

    def _margin_over_assays(self, statistic: Statistic, prob: float) -> FloatArray | None:
        return None

    def effect(
        self,
        predictor: str,
        *,
        by: str | None = None,
        at: FixedValues = None,
        average: bool = False,
        quantile: float | None = None,
        exceeds: float | None = None,
        grid: Sequence[Any] | None = None,
        prob: float = 0.9,
    ) -> pd.DataFrame:
        """Return the mean hit rate along one predictor, in an average assay, as far as the data reach.

        Parameters
        ----------
        predictor
            A descriptor or a covariate. A category gives a row for each level. It moves in every term that
            has it.
        by
            A category, for each of whose levels the result is given. Its column follows the predictor's.
        at
            Values for other predictors. Those not named stay at their medians.
        average
            Average over the training compounds' other predictors, in place of their medians.
        quantile
            Give this quantile of the compounds' rates, as ``rate_quantile``, in place of their mean.
        exceeds
            Give the share of compounds whose rate exceeds this, as ``p_exceeds``.
        grid
            The predictor's values. Those that the data do not reach give NaN.
        prob
            The probability of the band.

        Returns
        -------
        DataFrame
            The predictor, ``hit_rate``, ``lower`` and ``upper``. A jackknife adds ``assay_lower`` and
            ``assay_upper``. A predictor with one of those names is given as ``input_<name>``.

        Examples
        --------
        >>> import hitprior as hp
        >>> mle = hp.fit(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)), ["logp", "fsp3"])
        >>> mle.effect("logp", at={"fsp3": 0.3}).columns.tolist()
        ['logp', 'hit_rate', 'lower', 'upper']
        """
        quantity = Quantity(quantile, exceeds)
        given = None if grid is None else list(grid)

        def curve(fixed: Mapping[str, Any]) -> pd.DataFrame:
            scenario = Scenario(self._fit, fixed, average, quantity)
            values = scenario.supported_grid(predictor, _CURVE_POINTS) if given is None else given
            points = pd.DataFrame({predictor: values})
            bands = self._bands_at(scenario, points, prob)
            return _join_points(points, bands if given is None else bands.reindex(points.index))

        return self._by_level(curve, by, at, 1).reset_index(drop=True)

    def surface(
        self,
        first: str,
        second: str,
        *,
        at: FixedValues = None,
        average: bool = False,
        quantile: float | None = None,
        exceeds: float | None = None,
        prob: float = 0.9,
    ) -> pd.DataFrame:
        """Return `effect` on a 25 × 25 grid of two predictors, a row for each point that the data reach."""
        if first == second:
            raise InputError(f'A surface needs two different predictors, not "{first}" twice.')
        scenario = Scenario(self._fit, at or {}, average, Quantity(quantile, exceeds))
        pairs = product(scenario.grid(first, _SURFACE_POINTS), scenario.grid(second, _SURFACE_POINTS))
        points = pd.DataFrame(pairs, columns=[first, second])
        return _join_points(points, self._bands_at(scenario, points, prob))

    def contrast(
        self,
        predictor: str,
        start: float | str,
        end: float | str,
        *,
        by: str | None = None,
        at: FixedValues = None,
        average: bool = False,
        quantile: float | None = None,
        exceeds: float | None = None,
        prob: float = 0.9,
    ) -> pd.DataFrame:
        """Return the hit rate at ``end`` over that at ``start``: ``ratio``, ``lower`` and ``upper``.

        The options are those of `effect`.

        Examples
        --------
        >>> import hitprior as hp
        >>> mle = hp.fit(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)), ["logp", "fsp3"])
        >>> bool(mle.contrast("logp", 2, 4).ratio.item() > 1)
        True
        """

        def row(fixed: Mapping[str, Any]) -> pd.DataFrame:
            scenario = Scenario(self._fit, fixed, average, Quantity(quantile, exceeds))
            points = pd.DataFrame({predictor: [start, end]})
            if not scenario.inside(points).all():
                reach = scenario.supported_grid(predictor, 2)
                hint = (
                    f"they reach from {reach[0]:.3g} to {reach[-1]:.3g}"
                    if reach and not isinstance(reach[0], str)
                    else "change at="
                )
                raise InputError(f"The data do not reach both {predictor} = {start} and {end}; {hint}.")
            rates = scenario.statistic(scenario.rows(points, least_points=10), 2)

            def ratio(draws: FloatArray) -> FloatArray:
                values = np.maximum(rates(draws), 1e-300)
                return values[:, 1:] / values[:, :1]

            return self._bands(ratio, scenario.draws, prob).set_axis([f"{predictor}: {start} to {end}"])

        return self._by_level(row, by, at, 0)

    def slope(
        self,
        predictor: str,
        *,
        step: float = 1.0,
        by: str | None = None,
        at: FixedValues = None,
        average: bool = True,
        quantile: float | None = None,
        exceeds: float | None = None,
        prob: float = 0.9,
    ) -> pd.DataFrame:
        """Return the ``ratio`` by which ``step`` more of a predictor multiplies the hit rate.

        It is ``exp(step × d log(rate) / d predictor)``, with the derivative averaged over the training
        compounds, or taken at the medians if ``average=False``. The other options are those of `effect`.

        Examples
        --------
        >>> import hitprior as hp
        >>> mle = hp.fit(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)), ["logp", "fsp3"])
        >>> mle.slope("fsp3", step=0.1).index.tolist()
        ['fsp3 +0.1']
        """

        def row(fixed: Mapping[str, Any]) -> pd.DataFrame:
            scenario = Scenario(self._fit, fixed, average, Quantity(quantile, exceeds))
            if predictor in self._fit.spec.levels:
                raise InputError(f'"{predictor}" is a category and has no slope. Use contrast.')
            if not scenario.inside(pd.DataFrame(index=[0])).all():
                raise InputError(f"The data do not reach {dict(scenario.at)}.")
            lower, upper = scenario.grid(predictor, 2)
            rows = scenario.rows(pd.DataFrame(index=[0]), least_points=10)
            nudge = _NUDGE * (upper - lower)
            both = rows.take(np.tile(np.arange(len(rows)), 2))
            nudged = both.assign({predictor: both.codes[predictor] + np.repeat([-nudge, nudge], len(rows))})
            log_rates = scenario.statistic(nudged, 2, logarithm=True)

            def ratio(draws: FloatArray) -> FloatArray:
                return np.exp(step / (2 * nudge) * np.diff(log_rates(draws), axis=1))

            return self._bands(ratio, scenario.draws, prob).set_axis([f"{predictor} {step:+g}"])

        return self._by_level(row, by, at, 0)

    def cdf(
        self, at: FixedValues = None, *, rates: Sequence[float] | None = None, prob: float = 0.9
    ) -> pd.DataFrame:
        """Return the spread between compounds at one point: the share whose rate is at most ``rate``.

        Parameters
        ----------
        at
            The point. Predictors not named stay at their medians.
        rates
            By default, 100 rates up to the 99.5th percentile.
        prob
            The probability of the band.

        Returns
        -------
        DataFrame
            ``rate``, ``cdf``, ``lower``, ``upper``, and ``in_domain``, false if the point had to be moved.

        Examples
        --------
        >>> import hitprior as hp
        >>> mle = hp.fit(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)), "logp")
        >>> mle.cdf({"logp": 3}, rates=[0, 1]).cdf.tolist()
        [0.0, 1.0]
        """
        fit = self._fit
        point = pd.DataFrame(index=[0])
        scenario = Scenario(fit, at or {}, False, Quantity(quantile=0.995))
        row = scenario.rows(point)
        if rates is None:
            rates = np.linspace(0, scenario.statistic(row, 1)(fit.estimate[None]).item(), 100).tolist()
        limits = np.asarray(rates, dtype=float)
        design = fit.design(row)
        if not ((limits >= 0) & (limits <= 1)).all():
            raise InputError("rates must lie between 0 and 1.")

        def shares(draws: FloatArray) -> FloatArray:
            values = design.values_by_draw(design.monomial_weights(draws), slice(1))
            return 1 - fit.family.share_above(values.swapaxes(1, 2), limits)

        bands = self._bands(shares, scenario.draws, prob, "cdf")
        return pd.DataFrame({"rate": limits}).join(bands).assign(in_domain=scenario.inside(point).item())

    def _by_level(
        self,
        compute: Callable[[Mapping[str, Any]], pd.DataFrame],
        by: str | None,
        at: FixedValues,
        position: int,
    ) -> pd.DataFrame:
        levels = self._fit.spec.levels
        fixed = at or {}
        if by is None:
            return compute(fixed)
        if by not in levels or by in fixed:
            raise InputError(
                f"by= takes a category that at= does not hold. The model has {quoted(levels) or 'none'}."
            )
        tables = [compute({**fixed, by: level}) for level in levels[by]]
        for level, table in zip(levels[by], tables, strict=True):
            table.insert(position, output_name(by, table.columns), level)
        return pd.concat(tables)

    def _bands_at(self, scenario: Scenario, points: pd.DataFrame, prob: float) -> pd.DataFrame:
        reached = points[scenario.inside(points)]
        if reached.empty:
            held = f" with {dict(scenario.at)}" if scenario.at else ""
            raise InputError(f"The data reach none of these values of {' and '.join(points.columns)}{held}.")
        statistic = scenario.statistic(scenario.rows(reached), len(reached))
        return self._bands(statistic, scenario.draws, prob, scenario.quantity.name).set_axis(reached.index)

    def _bands(
        self, statistic: Statistic, draws: FloatArray, prob: float, share: str | None = None
    ) -> pd.DataFrame:
        """Summarise a ratio or, if ``share`` names its column, a number between 0 and 1."""
        ends = interval_ends(prob)
        values = statistic(draws)
        is_ratio = share is None
        if self._fit.is_posterior:
            estimate = np.median(values, axis=0) if is_ratio else values.mean(axis=0)
        else:
            estimate = statistic(self._fit.mode[None])[0]
        lower, upper = np.quantile(values, ends, axis=0)
        bands = pd.DataFrame({share or "ratio": estimate, "lower": lower, "upper": upper})
        link, inverse = (np.log, np.exp) if is_ratio else (_bounded_logit, expit)
        margin = self._margin_over_assays(lambda replicates: link(statistic(replicates)), prob)
        if margin is None:
            return bands
        # Every replicate has the same compounds, so the jackknife alone misses the variation between those.
        return bands.assign(
            assay_lower=np.minimum(inverse(link(estimate) - margin), lower),
            assay_upper=np.maximum(inverse(link(estimate) + margin), upper),
        )


def _join_points(points: pd.DataFrame, bands: pd.DataFrame) -> pd.DataFrame:
    named = points.rename(columns=lambda name: output_name(name, bands.columns))
    return named.loc[bands.index].join(bands).reset_index(drop=True)


def _bounded_logit(share: FloatArray) -> FloatArray:
    return logit(np.clip(share, 1e-300, 1 - 1e-15))
