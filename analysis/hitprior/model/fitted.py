"""What fitting yields: the terms as learned, their bases and domain, and draws of the coefficients."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import xarray as xr

from hitprior.model.diagnostics import Diagnostics
from hitprior.model.domain import Domain
from hitprior.model.encoded import Encoded
from hitprior.model.fingerprint_score import FingerprintScore
from hitprior.model.specification import Model
from hitprior.model.terms.group import AVERAGE_LEVEL
from hitprior.model.terms.structure_score import StructureScore
from hitprior.model.training import Training, require_same_rows
from hitprior.screens.assays.base_rates import AssayScale
from hitprior.screens.compounds import Data
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray
from hitprior_models.design.basis import Basis
from hitprior_models.design.matrices import Design
from hitprior_models.families.family import Family
from hitprior_models.inference.dimensions import GROUP_EFFECT, GROUP_SD
from hitprior_models.inference.optimise import Start
from hitprior_models.inference.predictive import thin
from hitprior_models.inference.regression import Regression

type Method = Literal["mle", "map", "nuts", "laplace", "ranker"]

METHOD_NAMES = {
    "mle": "maximum likelihood (BFGS), with intervals from the Hessian",
    "map": "posterior mode (BFGS), with intervals from the Hessian",
    "nuts": "NUTS",
    "laplace": "Laplace approximation with Pareto-smoothed importance resampling",
}


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """The state of a `Fit`, which documents it. Prediction, effects and storage need no more than this."""

    model: Model
    spec: Model
    method: Method
    idata: xr.DataTree
    diagnostics: Diagnostics
    log_likelihood: float
    n_compounds: int
    base_rate: float
    bases: tuple[Basis, ...]
    domain: Domain
    assay_scale: AssayScale | None
    assay_slope_sd: float | None
    from_structure: dict[str, bool]
    row_hashes: dict[str, str]
    seed: int
    rdkit_version: str | None
    backtested: bool = False
    caveats: tuple[str, ...] = ()
    record_prior: tuple[float, ...] = ()
    assay_folds: tuple[tuple[str, ...], ...] = ()

    @property
    def family(self) -> Family:
        """The distribution of the counts."""
        return self.spec.family

    @property
    def basis(self) -> Basis:
        """The orthonormal basis of the family's first parameter."""
        return self.bases[0]

    @property
    def fingerprint(self) -> FingerprintScore | None:
        """The fingerprint score, if the model has one."""
        return next(
            (term.score for term in self.spec.distinct_terms if isinstance(term, StructureScore)), None
        )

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
    def typical(self) -> dict[str, float | str]:
        """The value at which effects hold each predictor: its median, most common level or average group."""
        numbers = {name: limits.typical for name, limits in self.domain.ranges.items()}
        levels = {
            name: AVERAGE_LEVEL if name in self.spec.groups else labels[0]
            for name, labels in self.spec.levels.items()
        }
        return {name: levels[name] if name in levels else numbers[name] for name in self.spec.predictors}

    @cached_property
    def draws(self) -> FloatArray:
        """Draws × coefficients, one chain after another, with the assay offsets taken as known."""
        return self._coefficients("posterior").reshape(-1, len(self.mode))

    @cached_property
    def mode(self) -> FloatArray:
        """The coefficients at the BFGS optimum."""
        return self._coefficients("optimum")

    @property
    def estimate(self) -> FloatArray:
        """The posterior mean of the coefficients, or the optimum of a BFGS fit."""
        return self.draws.mean(axis=0) if self.is_posterior else self.mode

    @property
    def computed_predictors(self) -> list[str]:
        """The predictors that hitprior computed from the training structures."""
        return [name for name, is_computed in self.from_structure.items() if is_computed]

    @cached_property
    def offset_errors(self) -> FloatArray:
        """Draws × coefficients: how far the error of the assays' base rates may have moved the estimate."""
        if "offset_error" not in self.idata.children:
            return np.broadcast_to(0.0, self.draws.shape)
        return self._coefficients("offset_error").reshape(-1, len(self.mode))

    @cached_property
    def interval_draws(self) -> FloatArray:
        """The draws with `offset_errors` added, from which every interval comes."""
        return self.draws + self.offset_errors

    def thinned(self, n_draws: int) -> FloatArray:
        """Return at most this many of the `interval_draws`, evenly spaced."""
        return thin(self.interval_draws, n_draws)

    @property
    def optimum(self) -> Start:
        """The BFGS optimum with the information there, from which a fit to similar data can start."""
        return Start(self.mode, self.idata["optimum"]["information"].to_numpy())

    def training_rows(self) -> Encoded:
        """Return the training compounds' predictors and offsets."""
        if not self.has_data:
            raise InputError("This model was saved with data=False, and this step needs its training rows.")
        stored = self.idata["constant_data"]
        codes = {name: stored["predictors"].to_numpy()[row] for row, name in enumerate(self.spec.predictors)}
        return Encoded(
            codes, stored["assay_offset"].to_numpy() if self.spec.offset else np.zeros(self.n_compounds)
        )

    def require_training_rows(self, data: Data) -> None:
        """Raise `InputError` unless these are the rows that the model was fitted to."""
        checked = [name for name in self.spec.descriptors if f"order of {name}" in self.row_hashes]
        given = Training.read(data, Model.polynomial(checked, 0)).row_hashes()
        require_same_rows("The model", self.row_hashes, "these data", given)

    def design(self, rows: Encoded) -> Design:
        """Return the linear predictors of encoded rows."""
        return self.spec.design(rows, self.bases)

    def regression(self) -> Regression:
        """Return the training rows with the model, on arrays."""
        design = self.design(self.training_rows())
        y = self.idata["observed_data"]["n_active"].to_numpy().astype(float)
        n = self.idata["constant_data"]["n_tested"].to_numpy().astype(float)
        return Regression(self.family, design, y, n, self.spec.prior)

    def without_data(self) -> Self:
        """Return the model without its training rows, or anything else that has a value for each."""
        kept = ("posterior", "offset_error", "optimum", "sample_stats")
        groups = {name: group.to_dataset() for name, group in self.idata.children.items() if name in kept}
        return replace(self, idata=xr.DataTree.from_dict(groups))

    def _coefficients(self, group: str) -> FloatArray:
        parts = [self.idata[group][name].to_numpy() for name in self.family.coefficient_names]
        if self.spec.groups:
            parts += [
                np.log(self.idata[group][GROUP_SD].to_numpy()),
                self.idata[group][GROUP_EFFECT].to_numpy(),
            ]
        return np.concatenate(parts, axis=-1)


def require_fit(fit: object, *, or_ranker: bool = False) -> None:
    """Refuse anything but a fit of ours, and say what raw PyMC output lacks."""
    if isinstance(fit, FittedModel) and (or_ranker or fit.method != "ranker"):
        return
    wanted = "a ranker or a Fit" if or_ranker else "a Fit from hp.fit, hp.sample or hp.load"
    message = f"Expected {wanted}, not a {type(fit).__name__}."
    if isinstance(fit, Model):
        message += " Fit it first, with hp.fit(library, model)."
    elif isinstance(fit, xr.DataTree | xr.Dataset) or type(fit).__module__.startswith("pymc"):
        message += (
            " PyMC's output does not say which terms and compounds it belongs to. Pass the Fit itself, not "
            "its idata. For a PyMC model of your own, hp.compare takes az.loo(idata, pointwise=True)."
        )
    raise InputError(message)
