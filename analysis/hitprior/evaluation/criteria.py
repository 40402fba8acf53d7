"""WAIC and PSIS-LOO of a posterior."""

from dataclasses import dataclass
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats.utils import ELPDData, ELPDDataLOO

from hitprior.fitting.result import Fit
from hitprior.model.fitted import METHOD_NAMES, require_fit
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.progress import progress
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray
from hitprior_models.inference.loo import Pointwise, largest_good_k, pointwise_criteria, standard_error_of_sum

# Past this posterior variance of a row's log-likelihood, WAIC's expansion fails (Vehtari et al., 2017).
_LARGEST_GOOD_VARIANCE = 0.4

# One pass gives both criteria, and a comparison asks for both.
_computed: WeakKeyDictionary[Fit, Pointwise] = WeakKeyDictionary()


@dataclass(kw_only=True, repr=False)
class Criterion(Summarised, ELPDData):
    """What our estimates of predictive density add to ArviZ's.

    Attributes
    ----------
    name, method, converged
        The model, the method that made its draws, and whether that converged.
    warnings
        Why the estimate may be unreliable, in sentences.
    row_hashes
        Digests of the rows, which `compare` checks.
    """

    name: str
    method: str
    converged: bool
    warnings: list[str]
    row_hashes: dict[str, str]

    def __str__(self) -> str:
        return repr(self)

    def _summary(self) -> Summary:
        facts = {
            "elpd": f"{self.elpd:,.1f} ± {self.se:,.1f} (log scale; higher is better)",
            "effective parameters": f"{self.p:.1f}",
            "compounds": f"{self.n_data_points:,}",
            "method": METHOD_NAMES.get(self.method, self.method),
        }
        if self.pareto_k is not None:
            facts["largest Pareto k"] = f"{float(self.pareto_k.max()):.2f} (reliable up to {self.good_k:.2f})"
        return Summary(f"{(self._display_kind or self.kind).upper()}: {self.name}", facts, self.warnings)


@dataclass(kw_only=True, repr=False)
class Loo(Criterion, ELPDDataLOO):
    """PSIS-LOO: ``elpd``, ``se``, ``p``, and ``elpd_i`` and ``pareto_k`` for each compound."""

    @property
    def high_k(self) -> pd.Series:
        """The Pareto k of each unreliable row, by its position in the training table, worst first."""
        values = self.pareto_k.to_series()
        return values[~(values <= self.good_k)].sort_values(ascending=False)


@dataclass(kw_only=True, repr=False)
class Waic(Criterion):
    """WAIC on the log scale: ``elpd``, ``se``, ``p``, and ``elpd_i`` for each compound."""

    _kind: ClassVar[str] = "waic"


def loo(fit: Fit) -> Loo:
    """Estimate how well a posterior predicts a compound left out, by Pareto-smoothed importance sampling.

    Memory does not grow with draws × compounds. ArviZ's ``compare`` and ``plot_khat`` take the result.

    Parameters
    ----------
    fit
        From `sample`, with its training rows.

    Returns
    -------
    Loo
        ``elpd``, its standard error ``se``, the effective parameters ``p``, the pointwise ``elpd_i`` and
        ``pareto_k``, and ``high_k``, the rows for which the estimate is unreliable.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
    >>> result = hp.loo(hp.sample(library, "logp", method="laplace", seed=1))
    >>> round(result.p), len(result.high_k)
    (4, 0)
    """
    pointwise = _pointwise(fit)
    good_k = largest_good_k(len(fit.draws))
    warnings = unreliable_rows(pointwise.pareto_k, good_k)
    fields = criterion_fields(fit, pointwise.loo, pointwise.lpd, warnings)
    fields["good_k"] = good_k
    return Loo(**fields, pareto_k=_by_compound(pointwise.pareto_k, "pareto_k"))


def waic(fit: Fit) -> Waic:
    """Return the widely applicable information criterion of a posterior, on the log scale of `loo`.

    Parameters
    ----------
    fit
        From `sample`, with its training rows.

    Returns
    -------
    Waic
        ``elpd``, ``se``, ``p`` and the pointwise ``elpd_i``. Watanabe's deviance form is ``-2 * elpd``.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
    >>> posterior = hp.sample(library, "logp", method="laplace", seed=1)
    >>> abs(hp.waic(posterior).elpd - hp.loo(posterior).elpd) < 0.1
    True
    """
    pointwise = _pointwise(fit)
    unsteady = np.count_nonzero(pointwise.variance > _LARGEST_GOOD_VARIANCE)
    warnings = (
        [f"The log-likelihood varies too much for WAIC in {unsteady:,} of the rows. Prefer LOO."]
        if unsteady
        else []
    )
    return Waic(**criterion_fields(fit, pointwise.lpd - pointwise.variance, pointwise.lpd, warnings))


def unreliable_rows(pareto_k: FloatArray, good_k: float) -> list[str]:
    """Return a sentence that names the rows of high Pareto k, if there are any."""
    high = np.flatnonzero(~(pareto_k <= good_k))
    if not len(high):
        return []
    worst = ", ".join(map(str, high[np.argsort(-pareto_k[high])[:5]]))
    return [
        f"Pareto k is above {good_k:.2f} in {len(high):,} of the rows (the worst, by position: "
        f"{worst}), so LOO is unreliable there."
    ]


def criterion_fields(fit: Fit, elpd: FloatArray, lpd: FloatArray, warnings: list[str]) -> dict[str, Any]:
    """Return what every `Criterion` holds, given pointwise densities out of sample and in it."""
    warnings = ([] if fit.converged else fit.diagnostics.warnings[:1]) + warnings
    return {
        "elpd": float(elpd.sum()),
        "se": standard_error_of_sum(elpd),
        "p": float(np.sum(lpd - elpd)),
        "elpd_i": _by_compound(elpd, "elpd_i"),
        "n_samples": len(fit.draws),
        "n_data_points": len(elpd),
        "scale": "log",
        "good_k": None,
        "warning": bool(warnings),
        "warnings": warnings,
        "name": fit.name,
        "method": fit.method,
        "converged": fit.converged,
        "row_hashes": fit.row_hashes,
    }


def _pointwise(fit: Fit) -> Pointwise:
    require_fit(fit)
    if not fit.is_posterior:
        raise InputError(
            f"LOO and WAIC need a posterior, and this is a BFGS fit ({fit.method}). "
            "Use hp.sample, or its BIC."
        )
    if fit not in _computed:
        with progress(f"LOO and WAIC: {fit.name}", fit.n_compounds) as advance:
            _computed[fit] = pointwise_criteria(
                fit.regression(), fit.draws, fit.diagnostics.r_eff or 1.0, advance
            )
    return _computed[fit]


def _by_compound(values: FloatArray, name: str) -> xr.DataArray:
    return xr.DataArray(values.copy(), {"compound": np.arange(len(values))}, name=name)
