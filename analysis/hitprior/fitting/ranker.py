"""The model for predicting assays that have not been run."""

from dataclasses import dataclass

import pandas as pd

from hitprior.effects.coefficients import coefficient_table
from hitprior.fitting.storage import write_model
from hitprior.model.fitted import FittedModel
from hitprior.model.prediction import Prediction
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.outputs import PathLike
from hitprior.screens.compounds import Data
from hitprior_models import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Ranker(FittedModel, Summarised):
    """The result of `fit_ranker`, for `rank`, `explain`, `pick`, `frequent_hitters` and `backtest`.

    It holds no training rows.

    Attributes
    ----------
    model, spec
        Its `Model`; and the same with the weights of the structure score.
    assay_folds
        The assays that were held out together to calibrate it. Empty if none could be.
    record_prior
        The family's parameters for a compound of unknown structure.
    warnings
        What it had to do without, and any misfit that a backtest found.
    """

    @property
    def name(self) -> str:
        """A short label."""
        return f"ranker on {', '.join(self.spec.predictors) or 'records alone'}"

    @property
    def limits(self) -> list[str]:
        """A sentence on each thing that the data could not support."""
        sentences = []
        if not self.assay_folds:
            why = "the input has counts alone" if self.assay_scale is None else "too few of them have hits"
            sentences.append(
                f"The ranker could not hold out assays, since {why}. It is fitted to the assays as they "
                "were run, and may overrate the top of a ranking in other ones."
            )
        if self.fingerprint is None:
            used = ", ".join([*self.spec.predictors, "the records"])
            sentences.append(
                f"With too few structures or hits for a fingerprint score, the ranker uses {used}."
            )
        return sentences

    @property
    def warnings(self) -> list[str]:
        """What a reader should know."""
        return [*super().warnings, *self.limits]

    def predict(self, table: Data, *, prob: float = 0.9) -> pd.DataFrame:
        """Return the mean hit rate of compounds like each row, as `Fit.predict` does."""
        return Prediction.of(self, table).mean_rates(prob)

    def coefficients(self, *, prob: float = 0.9) -> pd.DataFrame:
        """Return how the family's parameters depend on the structure score, as `Fit.coefficients` does."""
        return coefficient_table(self, prob)

    def save(self, path: PathLike, *, data: bool = True) -> None:
        """Write the ranker to one netCDF file. Pass ``data=False`` to share it, as for `Fit.save`."""
        write_model(self, path, data)

    def _summary(self) -> Summary:
        n_assays = sum(map(len, self.assay_folds))
        facts = {
            "learned from": f"{self.n_compounds:,} compounds",
            "structure score": ", ".join(self.spec.predictors) or "none",
            "calibrated on": f"{n_assays:,} assays, held out in {len(self.assay_folds)} folds"
            if n_assays
            else "the training counts",
            "converged": "yes" if self.converged else "no",
        }
        return Summary("Ranker", facts, self.warnings)


def require_ranker(ranker: object) -> None:
    """Refuse anything but a ranker."""
    if not isinstance(ranker, Ranker):
        raise InputError(
            f"Expected a ranker, not a {type(ranker).__name__}. hp.fit_ranker(library) makes one, and a "
            "report's folder holds one."
        )
