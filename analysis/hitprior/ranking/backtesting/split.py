"""One split of a backtest: fit to the history, and evaluate on the held-out outcomes."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hitprior.fitting.entry_points import fit
from hitprior.model.prediction import Prediction
from hitprior.model.specification import Model
from hitprior.model.terms.structure_score import StructureScore
from hitprior.ranking.backtesting.baselines import history_scores, scaffold_score
from hitprior.ranking.backtesting.calibration import sum_by_group
from hitprior.ranking.backtesting.holdout import scaffold_codes
from hitprior.ranking.backtesting.metrics import at_base_rates, discrimination, log_score
from hitprior.screens.collection import Collection
from hitprior.screens.compounds import Compounds
from hitprior.screens.outcomes import codes
from hitprior_models import ConvergenceWarning, InputError
from hitprior_models.arrays import BoolArray, FloatArray, IntArray
from hitprior_models.inference.updating import mean_rates

DESCRIPTOR_MODEL, FINGERPRINT_MODEL = "descriptors + history", "descriptors + fingerprint + history"
BASE_RATE = "base rate"
# What each model is called when it is not given the compound's own history.
WITHOUT_HISTORY = {DESCRIPTOR_MODEL: "descriptors", FINGERPRINT_MODEL: "descriptors + fingerprint"}


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Each score's measures, the calibration of the model's, and what went wrong."""

    measures: pd.DataFrame
    groups: pd.DataFrame
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class Split:
    """The same compounds in the history and in the future, with those to learn from and to evaluate on."""

    history: Collection
    future: Collection
    training: BoolArray
    evaluated: BoolArray

    @classmethod
    def of(cls, library: Collection, held_out: Sequence[str], unseen: BoolArray | None) -> "Split":
        """Split the assays. If compounds are marked ``unseen``, learn from the rest and evaluate on those."""
        history = library.with_assays(set(library.assays) - set(held_out))
        future = library.with_assays(held_out)
        training, evaluated = (part.compounds["n_tested"].to_numpy() > 0 for part in (history, future))
        if library.has_structures:
            usable = library.features["scaffold"].notna().to_numpy()
            training, evaluated = training & usable, evaluated & usable
        if unseen is not None:
            training, evaluated = training & ~unseen, evaluated & unseen
        return cls(history, future, training, evaluated)

    def evaluate(self, model: Model) -> Evaluation:
        """Fit the models, and measure them and their baselines on the same compounds."""
        rates, problems = self.model_rates(model)
        evaluated = self.evaluated & np.isfinite(list(rates.values())).all(axis=0)
        if left_out := int(self.evaluated.sum() - evaluated.sum()):
            problems.append(f"{left_out:,} compounds could not be scored, and are not evaluated.")
        hits, tests = (
            self.future.compounds[name].to_numpy(float)[evaluated] for name in ("n_active", "n_tested")
        )
        if not 0 < hits.sum() < tests.sum():
            raise InputError("The held-out outcomes need both hits and misses.")
        rates[BASE_RATE] = np.full(len(evaluated), hits.sum() / tests.sum())
        scores = (
            {name: rate for name, rate in rates.items() if name != BASE_RATE} | self.baseline_scores() | rates
        )
        compound, assay, hit = _outcomes(self.future, evaluated)
        past_hits = self.history.compounds["n_active"].to_numpy()[evaluated]
        measures, groups = [], []
        for name, score in scores.items():
            row = {"score": name, **discrimination(score[evaluated], hits, tests), "log_score": np.nan}
            if name in rates:
                chance = at_base_rates(score[compound], assay, hit)
                row["log_score"] = log_score(chance, hit)
                if name in (DESCRIPTOR_MODEL, FINGERPRINT_MODEL):
                    predicted = np.bincount(compound, chance, minlength=len(evaluated))[evaluated]
                    sums = {
                        "outcomes": tests,
                        "stated": score[evaluated] * tests,
                        "predicted": predicted,
                        "observed": hits,
                    }
                    groups.append(
                        sum_by_group(pd.DataFrame(sums), score[evaluated], past_hits).assign(score=name)
                    )
            measures.append(row)
        return Evaluation(pd.DataFrame(measures), pd.concat(groups), problems)

    def model_rates(self, model: Model) -> tuple[dict[str, FloatArray], list[str]]:
        """Return every compound's rate under each model, with its history and without, and any problems."""
        # Without the outcomes, which a fit would spend time on.
        rows = Compounds(compounds=self.history.compounds, features=self.history.features)
        models = {FINGERPRINT_MODEL: model} if model.uses_outcomes and rows.has_structures else {}
        models[DESCRIPTOR_MODEL] = model.without(StructureScore)
        rates: dict[str, FloatArray] = {}
        problems = []
        for name, each in models.items():
            try:
                with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                    fitted = fit(rows.take(self.training), each)
            except InputError as error:
                if name == DESCRIPTOR_MODEL:
                    raise
                problems.append(str(error))
                continue
            if not fitted.converged:
                problems.append(f"the fit of {name} did not converge.")
            before, after = mean_rates(Prediction.of(fitted, rows).with_history(rows.compounds))
            rates |= {name: after, WITHOUT_HISTORY[name]: before}
        return rates, problems

    def baseline_scores(self) -> dict[str, FloatArray]:
        """Return the scores in common use, from the same history."""
        scores = history_scores(self.history.compounds)
        if self.history.has_structures:
            outcomes = _outcomes(self.history, self.training)
            scores["scaffold score"] = scaffold_score(scaffold_codes(self.history), *outcomes)
            scores["PAINS"] = (self.history.features["pains_filter"].fillna("") != "").to_numpy(float)
        return scores


def _outcomes(part: Collection, rows: BoolArray) -> tuple[IntArray, IntArray, BoolArray]:
    """Return the compound, the assay and whether it was a hit, for each outcome of these rows."""
    assert part.outcomes is not None
    compound = codes(part.outcomes, "compound_id")
    kept = rows[compound]
    assay, hit = codes(part.outcomes, "assay")[kept], part.outcomes["outcome"].to_numpy()[kept] != 0
    return compound[kept].astype(np.int64), assay.astype(np.int64), hit
