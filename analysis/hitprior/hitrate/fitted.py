"""A fitted model."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import log, nan
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from hitprior.hitrate import coefficients, prediction
from hitprior.hitrate.diagnostics import Diagnostics
from hitprior.hitrate.domain import Domain
from hitprior.hitrate.effects import Effects
from hitprior.hitrate.fingerprint import FingerprintScore
from hitprior.hitrate.terms import Specification
from hitprior.hitrate.training import Data, Training, require_same_rows
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.files import PathLike
from hitprior.screens import AssayScale
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray
from hitprior_models.basis import Basis
from hitprior_models.predictive import thinned
from hitprior_models.regression import Regression, coefficient_names

type Method = Literal["mle", "map", "nuts", "laplace"]

METHOD_NAMES = {
    "mle": "maximum likelihood (BFGS), with intervals from the Hessian",
    "map": "posterior mode (BFGS), with intervals from the Hessian",
    "nuts": "NUTS, four chains",
    "laplace": "Laplace approximation with Pareto-smoothed importance resampling",
}


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Effects, Summarised):
    """A fitted model, from `fit`, `sample` or `load`.

    Attributes
    ----------
    spec
        Descriptors, degree, covariates, offset, prior and family.
    method
        ``"mle"``, ``"map"``, ``"nuts"`` or ``"laplace"``.
    idata
        ArviZ's InferenceData. ``posterior`` holds draws of the basis coefficients, ``coef_a`` and ``coef_b``,
        given the assay offsets. ``offset_error`` holds what the offsets' own error adds to each draw.
    diagnostics
        The convergence verdict and its numbers.
    log_likelihood
        That of the maximum-likelihood fit, whatever the method; NaN if another method's has none.
    n_compounds, base_rate
        The training compounds, and their hits over their tests.
    basis, domain
        The frozen polynomial basis, and where the training compounds lie.
    assay_scale, fingerprint
        The assays' base rates behind the offset, and the fingerprint score, where the model has them.
    assay_slope_sd
        How much the slope of an assay's log odds on the model's varies between assays, where outcomes show
        it.
    from_structure
        For each predictor that hitprior can compute, whether the training values were its own or yours.
    row_hashes
        Digests of the training rows, which `compare` checks.
    seed
        The seed of the draws.
    backtested, caveats
        Whether a backtest is on record, and the misfits that it found, which `rank` repeats.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
    >>> mle = hp.fit(library, ["logp", "fsp3"], degree=1)
    >>> mle.converged, mle.n_parameters
    (True, 6)
    """

    spec: Specification
    method: Method
    idata: xr.DataTree
    diagnostics: Diagnostics
    log_likelihood: float
    n_compounds: int
    base_rate: float
    basis: Basis
    domain: Domain
    assay_scale: AssayScale | None
    assay_slope_sd: float | None
    fingerprint: FingerprintScore | None
    from_structure: dict[str, bool]
    row_hashes: dict[str, str]
    seed: int
    backtested: bool = False
    caveats: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """A short label, such as ``logp+fsp3, degree 2``."""
        return self.spec.name

    @property
    def converged(self) -> bool:
        """Whether the diagnostics pass."""
        return self.diagnostics.converged

    @property
    def warnings(self) -> list[str]:
        """What a reader should know: of the diagnostics, of the assays, and of any backtest."""
        of_assays = self.assay_scale.warnings if self.assay_scale else []
        return [*self.diagnostics.warnings, *of_assays, *self.caveats]

    @property
    def is_posterior(self) -> bool:
        """Whether the draws come from the posterior, and not from the curvature at an optimum."""
        return self.method in ("nuts", "laplace")

    @property
    def has_data(self) -> bool:
        """Whether it holds its training rows; not after ``save(..., data=False)``."""
        return "constant_data" in self.idata.children

    @property
    def n_parameters(self) -> int:
        """The number of coefficients."""
        return self.spec.n_parameters

    @property
    def bic(self) -> float:
        """``-2 log L + k log n`` at the MLE. NaN with a fingerprint score, whose weights have no count."""
        return nan if self.fingerprint else bic(self.log_likelihood, self.n_parameters, self.n_compounds)

    @property
    def aic(self) -> float:
        """``-2 log L + 2 k`` at the MLE. NaN with a fingerprint score."""
        return nan if self.fingerprint else 2 * (self.n_parameters - self.log_likelihood)

    @property
    def typical(self) -> dict[str, float | str]:
        """The value at which effects hold each predictor: its median, or its most common level."""
        numbers, levels = self.domain.median | self.domain.centre, self.spec.levels
        return {name: levels[name][0] if name in levels else numbers[name] for name in self.spec.predictors}

    @cached_property
    def draws(self) -> FloatArray:
        """Draws × parameters, one chain after another, with the assay offsets taken as known."""
        return self._parameters("posterior").reshape(-1, self.n_parameters)

    @cached_property
    def mode(self) -> FloatArray:
        """The parameters at the BFGS optimum."""
        return self._parameters("optimum")

    @property
    def estimate(self) -> FloatArray:
        """The posterior mean of the parameters, or the optimum of a BFGS fit."""
        return self.draws.mean(axis=0) if self.is_posterior else self.mode

    @property
    def computed_predictors(self) -> list[str]:
        """The predictors that hitprior computed from the training structures."""
        return [name for name, is_computed in self.from_structure.items() if is_computed]

    @cached_property
    def offset_errors(self) -> FloatArray:
        """Draws × parameters: how far the error of the assays' base rates may have moved the estimate."""
        if "offset_error" not in self.idata.children:
            return np.zeros_like(self.draws)
        return self._parameters("offset_error").reshape(-1, self.n_parameters)

    @cached_property
    def interval_draws(self) -> FloatArray:
        """The draws with `offset_errors` added, from which every interval comes."""
        return self.draws + self.offset_errors

    def thinned(self, n_draws: int) -> FloatArray:
        """Return at most this many of the `interval_draws`, evenly spaced."""
        return thinned(self.interval_draws, n_draws)

    def training_codes(self) -> FloatArray:
        """Return the training compounds' predictors × rows, with a category as its level's number."""
        if not self.has_data:
            raise InputError("This model was saved with data=False, and this step needs its training rows.")
        stored = self.idata["constant_data"]
        return stored["predictors"].to_numpy() if self.spec.predictors else np.empty((0, self.n_compounds))

    def require_training_rows(self, data: Data) -> None:
        """Raise `InputError` unless these are the rows that the model was fitted to."""
        given = Training.read(data, self.spec.descriptors, 0).row_hashes()
        require_same_rows("The model", self.row_hashes, "these data", given)

    def regression(self) -> Regression:
        """Return the training rows with the model, on arrays."""
        variables = self.basis.standardise(self.spec.expand(self.training_codes()))
        stored = self.idata["constant_data"]
        y, n = (
            counts.to_numpy().astype(float)
            for counts in (self.idata["observed_data"]["n_active"], stored["n_tested"])
        )
        offset = stored["assay_offset"].to_numpy() if self.spec.offset else np.zeros(len(y))
        offsets = self.spec.shape_offsets(offset)
        return Regression(self.basis, variables, y, n, offsets, self.spec.binomial, self.spec.prior)

    def coefficients(self, *, prob: float = 0.9) -> pd.DataFrame:
        """Return the coefficients of ``log a`` and ``log b``, in the descriptors' own units.

        Parameters
        ----------
        prob
            The probability of the interval.

        Returns
        -------
        DataFrame
            Indexed by shape and term: ``estimate``, ``std_error``, ``lower``, ``upper``, and the same
            term's ``basis_estimate`` and ``basis_std_error`` in the orthonormal basis. An error that the
            data do not determine is NaN.

        Examples
        --------
        >>> import hitprior as hp
        >>> mle = hp.fit(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)), "logp", degree=2)
        >>> mle.coefficients().loc["log_a"].index.tolist()
        ['intercept', 'logp', 'logp^2']
        """
        return coefficients.table(self, prob)

    def predict(self, table: Data, *, prob: float = 0.9) -> pd.DataFrame:
        """Return the mean hit rate of compounds like each row, in an average assay.

        A row outside the training data is first moved to its edge, because polynomials do not extrapolate.
        The interval is the uncertainty of the mean; `rank` gives that of one compound's own rate.

        Parameters
        ----------
        table
            A DataFrame or a Collection with the model's descriptors and covariates.
        prob
            The probability of the interval.

        Returns
        -------
        DataFrame
            With the table's index and order: ``hit_rate``, ``lower``, ``upper``, ``in_domain`` (false for a
            row that was moved) and ``status`` (``"ok"``, or why the row has no prediction).

        Examples
        --------
        >>> import hitprior as hp
        >>> import pandas as pd
        >>> mle = hp.fit(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)), "logp", degree=2)
        >>> mle.predict(pd.DataFrame({"logp": [3.0, 12.0, None]}))[["in_domain", "status"]]
           in_domain           status
        0       True               ok
        1      False               ok
        2      False  logp is missing
        """
        return prediction.predict(self, table, prob)

    def log_shapes(self, table: Data) -> pd.DataFrame:
        """Return the mean and covariance of each row's log shapes, placed as `predict` places it."""
        return prediction.log_shape_moments(self, table)

    def log_shape_draws(self, table: Data, n_draws: int) -> tuple[FloatArray, FloatArray]:
        """Return draws × rows of ``log a`` and of ``log b``, for a small table."""
        return prediction.log_shape_draws(self, table, n_draws)

    def without_data(self) -> "Fit":
        """Return the model without its training rows, or anything else that has a value for each."""
        kept = ("posterior", "offset_error", "optimum", "sample_stats")
        groups = {name: group.to_dataset() for name, group in self.idata.children.items() if name in kept}
        return replace(self, idata=xr.DataTree.from_dict(groups))

    def save(self, path: PathLike, *, data: bool = True) -> None:
        """Write the model to one netCDF file. If the write fails, an older file stays whole.

        Parameters
        ----------
        path
            Where to write.
        data
            Keep the training counts and descriptors, which criteria and checks need. The file never holds
            structures or ids, but descriptors can identify a compound: pass ``False`` to share a model.

        Examples
        --------
        >>> import hitprior as hp
        >>> mle = hp.fit(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)), "logp")
        >>> mle.save("model.nc", data=False)
        >>> hp.load("model.nc").bic == mle.bic
        True
        """
        from hitprior.hitrate.storage import save

        save(self, path, data)

    @property
    def _fit(self) -> "Fit":
        return self

    def _parameters(self, group: str) -> FloatArray:
        parts = [self.idata[group][name].to_numpy() for name in coefficient_names(self.spec.binomial)]
        return np.concatenate(parts, axis=-1)

    def _summary(self) -> Summary:
        checks = self.diagnostics
        facts = {
            "method": METHOD_NAMES[self.method],
            "size": f"{self.n_compounds:,} compounds, {self.n_parameters} coefficients",
            "assay offset": "multiplies the odds; predictions are for an average assay"
            if self.spec.offset
            else "none",
            "converged": "yes" if self.converged else "no",
        }
        if self.method == "nuts":
            facts["converged"] += (
                f" (R-hat {checks.r_hat:.3f}, ESS {checks.ess_bulk:,.0f}, {checks.divergences} divergences)"
            )
        if self.method == "laplace":
            facts["converged"] += (
                f" (Pareto k {checks.pareto_k:.2f}, effective size {checks.effective_size:,.0f})"
            )
        if np.isfinite(self.bic):
            facts["at the MLE"] = (
                f"log-likelihood {self.log_likelihood:,.1f}, BIC {self.bic:,.1f}, AIC {self.aic:,.1f}"
            )
        return Summary(f"Hit-rate model: {self.name}", facts, self.warnings)


def bic(log_likelihood: float, n_parameters: int, n_compounds: int) -> float:
    """Return the Bayesian information criterion, equation 10 of Hansson et al."""
    return -2 * log_likelihood + n_parameters * log(n_compounds)
