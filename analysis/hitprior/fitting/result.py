"""A fitted model, and all that a user can ask of it."""

import warnings
from dataclasses import dataclass, replace
from math import log, nan

import numpy as np
import pandas as pd
import rdkit

from hitprior.effects.coefficients import FitSummary, coefficient_table, covariance_table, summarise_fit
from hitprior.effects.curves import Effects
from hitprior.fitting.inference_data import inference_data
from hitprior.fitting.methods import Algorithm
from hitprior.fitting.storage import write_model
from hitprior.model.fitted import METHOD_NAMES, FittedModel
from hitprior.model.prediction import Prediction
from hitprior.model.training import Training
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.outputs import PathLike
from hitprior.screens.assays.slopes import assay_slope_sd
from hitprior.screens.compounds import Data
from hitprior_models import ConvergenceWarning, InputError
from hitprior_models.inference.optimise import Optimum, maximise
from hitprior_models.inference.regression import Regression


@dataclass(frozen=True, eq=False, repr=False)
class Fit(FittedModel, Effects, Summarised):
    """A fitted model, from `fit`, `sample` or `load`.

    Attributes
    ----------
    model, spec
        The `Model` that was fitted; and the same once its terms have learned from the data, with their
        levels.
    method
        ``"mle"``, ``"map"``, ``"nuts"`` or ``"laplace"``.
    idata
        ArviZ's InferenceData. ``posterior`` holds draws of each parameter's basis coefficients, given the
        assay offsets. ``offset_error`` holds what the offsets' own error adds to each draw.
    diagnostics
        The convergence verdict and its numbers.
    log_likelihood
        That of the maximum-likelihood fit, whatever the method; NaN if another method's has none.
    n_compounds, base_rate
        The training compounds, and their hits over their tests.
    bases, domain
        The frozen orthonormal basis of each of the family's parameters, and where the training compounds lie.
    assay_scale, fingerprint
        The assays' base rates behind the offset, and the fingerprint score, where the model has them.
    assay_slope_sd
        How much the slope of an assay's log odds on the model's varies between assays, where outcomes show
        it.
    from_structure
        For each predictor that hitprior can compute, whether the training values were its own or yours.
    row_hashes
        Digests of the training rows, which `compare` checks.
    seed, rdkit_version
        The seed of the draws, and the RDKit that described the training compounds.
    backtested, caveats
        Whether a backtest is on record, and the misfits that it found, which `rank` repeats.
    """

    @classmethod
    def from_training(cls, training: Training, algorithm: Algorithm, *, for_criteria: bool = True) -> "Fit":
        """Fit checked rows, with a `ConvergenceWarning` if the diagnostics fail.

        Without ``for_criteria`` the fit only predicts: it has neither the MLE nor the training rows.
        """
        spec = training.spec
        regression = training.regression()
        estimate = algorithm.run(regression, spec.name)
        slope_sd = None
        if (outcomes := training.outcomes) is not None:
            locations = np.dot(
                spec.family.location_weights, regression.design.values(estimate.optimum.coefficients)
            )
            slope_sd = assay_slope_sd(outcomes, locations - training.encoded.assay_offset)
        if not estimate.diagnostics.converged:
            warnings.warn(
                f"{spec.name}: {estimate.diagnostics.warnings[0]}", ConvergenceWarning, stacklevel=3
            )
        return cls(
            model=training.model,
            spec=spec,
            method=estimate.method,
            idata=inference_data(training, regression, estimate, algorithm.seed, for_criteria),
            diagnostics=estimate.diagnostics,
            log_likelihood=_maximum_likelihood(regression, estimate.optimum) if for_criteria else nan,
            n_compounds=regression.n_rows,
            base_rate=float(training.y.sum() / training.n.sum()),
            bases=regression.design.bases,
            domain=spec.domain(training.encoded, regression.design.bases),
            assay_scale=training.assay_scale,
            assay_slope_sd=slope_sd,
            from_structure=training.rows.origins(spec.predictors),
            row_hashes=training.row_hashes(),
            seed=algorithm.seed,
            rdkit_version=rdkit.__version__,
        )

    @property
    def algorithm(self) -> Algorithm:
        """The method, seed and number of draws that made this fit."""
        sampler = self.method if self.method in ("nuts", "laplace") else None
        n_chains, n_draws = (self.idata["posterior"].sizes[dim] for dim in ("chain", "draw"))
        # A fit that has not converged may keep each draw as a chain.
        return (
            Algorithm(sampler, self.seed, n_draws, n_chains) if n_draws > 1 else Algorithm(sampler, self.seed)
        )

    @property
    def bic(self) -> float:
        """``-2 log L + k log n`` at the MLE. NaN with a fingerprint score, whose weights have no count."""
        return (
            nan if self.spec.uses_outcomes else bic(self.log_likelihood, self.n_parameters, self.n_compounds)
        )

    @property
    def aic(self) -> float:
        """``-2 log L + 2 k`` at the MLE. NaN with a fingerprint score."""
        return nan if self.spec.uses_outcomes else 2 * (self.n_parameters - self.log_likelihood)

    def refit(self, data: Data) -> "Fit":
        """Fit the same `Model` to other rows, by the same method. Its terms learn afresh.

        Examples
        --------
        >>> import hitprior as hp
        >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
        >>> hp.fit(library, "logp").refit(library.take(range(500))).n_compounds
        500
        """
        return Fit.from_training(Training.read(data, self.model), self.algorithm)

    def summary(self, *, prob: float = 0.9) -> FitSummary:
        """Return odds ratios in the variables' own units, with the dispersion, groups and diagnostics.

        An odds ratio is for one unit more, or for a level against the most common one, with the other terms
        fixed. A spline's is for a knot against the first. For a predictor that is in several terms, `slope`
        and `contrast` give its whole effect.

        Examples
        --------
        >>> import hitprior as hp
        >>> mle = hp.fit(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)), hp.Model("logp + fsp3"))
        >>> (mle.summary().table.odds_ratio > 1).to_dict()
        {'intercept': False, 'logp': True, 'fsp3': False}
        """
        return summarise_fit(self, self._summary(), prob)

    def covariance(self) -> pd.DataFrame:
        """Return the covariance matrix of the `coefficients`, in the variables' own units."""
        return covariance_table(self)

    def coefficients(self, *, prob: float = 0.9) -> pd.DataFrame:
        """Return the coefficients of the family's parameters, in the descriptors' own units.

        Parameters
        ----------
        prob
            The probability of the interval.

        Returns
        -------
        DataFrame
            Indexed by parameter (``shape``) and term: ``estimate``, ``std_error``, ``lower``, ``upper``, and
            the same term's ``basis_estimate`` and ``basis_std_error`` in the orthonormal basis. An error that
            the data do not determine is NaN.

        Examples
        --------
        >>> import hitprior as hp
        >>> mle = hp.fit(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)), "logp", degree=2)
        >>> mle.coefficients().index.unique("term").tolist()
        ['intercept', 'logp', 'logp^2']
        """
        return coefficient_table(self, prob)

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
        return Prediction.of(self, table).mean_rates(prob)

    def save(self, path: PathLike, *, data: bool = True) -> None:
        """Write the model to one netCDF file. If the write fails, an older file stays whole.

        Parameters
        ----------
        path
            Where to write.
        data
            Keep the training counts and descriptors, which criteria and checks need. The file holds no
            structures or ids unless they are a category's levels, but descriptors can identify a compound:
            pass ``False`` to share a model. That also averages the folds of a fingerprint score.

        Examples
        --------
        >>> import hitprior as hp
        >>> mle = hp.fit(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)), "logp")
        >>> mle.save("model.nc", data=False)
        >>> hp.load("model.nc").bic == mle.bic
        True
        """
        write_model(self, path, data)

    @property
    def _fit(self) -> "Fit":
        return self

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


def _maximum_likelihood(regression: Regression, mode: Optimum) -> float:
    if regression.prior is None:
        return mode.log_density
    try:
        optimum = maximise(replace(regression, prior=None))
    except InputError:
        # With a prior, a model that has no MLE can still be fitted.
        return nan
    return optimum.log_density if optimum.converged else nan
