"""One split of a backtest: learn from the history, then meet the held-out outcomes."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hitprior.hitrate import Fit, fit
from hitprior.hitrate.fingerprint import FingerprintScore
from hitprior.ranking.calibration import grouped
from hitprior.ranking.metrics import at_base_rates, discrimination, log_score
from hitprior.ranking.rivals import history_scores, scaffold_score
from hitprior.ranking.scoring import evidence
from hitprior.ranking.splits import Structures
from hitprior.screens import Collection
from hitprior.screens.outcomes import codes
from hitprior_models import ConvergenceWarning, InputError, Prior
from hitprior_models.arrays import BoolArray, FloatArray, IntArray
from hitprior_models.updating import mean_rates

NEW_ASSAYS, NEW_SCAFFOLDS = "new assays", "new assays and scaffolds"
DESCRIPTOR_MODEL, FINGERPRINT_MODEL = "descriptors + history", "descriptors + fingerprint + history"
BASE_RATE = "base rate"


@dataclass(frozen=True)
class Recipe:
    """The model that each split fits again."""

    descriptors: Sequence[str]
    degree: int
    covariates: Sequence[str]
    offset: bool = True

    def fitted(self, compounds: Collection | pd.DataFrame, score: FingerprintScore | None) -> Fit:
        """Return the posterior mode, with the fingerprint score if one is given."""
        covariates = [name for name in self.covariates if name != "fingerprint" or score is not None]
        # The verdict reports it, with the split that it belongs to.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return fit(
                compounds,
                self.descriptors,
                self.degree,
                covariates=covariates,
                offset=self.offset,
                prior=Prior(),
                fingerprint=score,
            )


@dataclass(frozen=True, eq=False)
class Verdict:
    """Each score's measures, the calibration of the model's, and what went wrong."""

    measures: pd.DataFrame
    groups: pd.DataFrame
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class Trial:
    """The same compounds in the history and in the future, with those to learn from and to judge by."""

    history: Collection
    future: Collection
    structures: Structures | None
    training: BoolArray
    judged: BoolArray

    @classmethod
    def of(
        cls,
        library: Collection,
        held_out: Sequence[str],
        structures: Structures | None,
        unseen: BoolArray | None,
    ) -> "Trial":
        """Split the assays. If compounds are marked ``unseen``, learn from the rest and judge by those."""
        history = library.with_assays(set(library.assays) - set(held_out))
        future = library.with_assays(held_out)
        training, judged = (part.compounds["n_tested"].to_numpy() > 0 for part in (history, future))
        if structures is not None:
            training, judged = training & structures.usable, judged & structures.usable
        if unseen is not None:
            training, judged = training & ~unseen, judged & unseen
        return cls(history, future, structures, training, judged)

    def judge(self, recipe: Recipe) -> Verdict:
        """Fit the models, and measure them and their rivals on the same compounds."""
        rates, problems = self.model_rates(recipe)
        judged = self.judged & np.isfinite(list(rates.values())).all(axis=0)
        if left_out := int(self.judged.sum() - judged.sum()):
            problems.append(f"{left_out:,} compounds could not be scored, and are not judged.")
        hits, tests = (
            self.future.compounds[name].to_numpy(float)[judged] for name in ("n_active", "n_tested")
        )
        if not 0 < hits.sum() < tests.sum():
            raise InputError("The held-out outcomes need both hits and misses.")
        rates[BASE_RATE] = np.full(len(judged), hits.sum() / tests.sum())
        scores = (
            {name: rate for name, rate in rates.items() if name != BASE_RATE} | self.rival_scores() | rates
        )
        compound, assay, hit = _outcomes(self.future, judged)
        past_hits = self.history.compounds["n_active"].to_numpy()[judged]
        measures, groups = [], []
        for name, score in scores.items():
            row = {"score": name, **discrimination(score[judged], hits, tests), "log_score": np.nan}
            if name in rates:
                chance = at_base_rates(score[compound], assay, hit)
                row["log_score"] = log_score(chance, hit)
                if name in (DESCRIPTOR_MODEL, FINGERPRINT_MODEL):
                    predicted = np.bincount(compound, chance, minlength=len(judged))[judged]
                    sums = {
                        "outcomes": tests,
                        "stated": score[judged] * tests,
                        "predicted": predicted,
                        "observed": hits,
                    }
                    groups.append(grouped(pd.DataFrame(sums), score[judged], past_hits).assign(score=name))
            measures.append(row)
        return Verdict(pd.DataFrame(measures), pd.concat(groups), problems)

    def model_rates(self, recipe: Recipe) -> tuple[dict[str, FloatArray], list[str]]:
        """Return every compound's rate under each model, with its history and without, and any problems."""
        compounds = self.history.compounds.drop(
            columns=["smiles", *([] if recipe.offset else ["assay_offset"])], errors="ignore"
        )
        scores: dict[str, FingerprintScore | None] = {DESCRIPTOR_MODEL: None}
        rates: dict[str, FloatArray] = {}
        problems = []
        if self.structures is not None and "fingerprint" in recipe.covariates:
            try:
                taught = compounds.assign(n_tested=compounds["n_tested"] * self.training)
                score, compounds["fingerprint"] = FingerprintScore.train(taught, self.structures.fingerprints)
                scores = {FINGERPRINT_MODEL: score, **scores}
            except InputError as error:
                problems.append(str(error))
        for name, trained in scores.items():
            model = recipe.fitted(compounds[self.training], trained)
            problems += [] if model.converged else [f"the fit of {name} did not converge."]
            before, after = mean_rates(evidence(model.log_shapes(compounds), compounds))
            rates |= {name: after, name.removesuffix(" + history"): before}
        return rates, problems

    def rival_scores(self) -> dict[str, FloatArray]:
        """Return the scores in common use, from the same history."""
        scores = history_scores(self.history.compounds)
        if self.structures is not None:
            scores["scaffold score"] = scaffold_score(
                self.structures.scaffold, *_outcomes(self.history, self.training)
            )
            scores["PAINS"] = self.structures.pains.astype(float)
        return scores


def _outcomes(part: Collection, rows: BoolArray) -> tuple[IntArray, IntArray, BoolArray]:
    """Return the compound, the assay and whether it was a hit, for each outcome of these rows."""
    assert part.outcomes is not None
    compound = codes(part.outcomes, "compound_id")
    kept = rows[compound]
    assay, hit = codes(part.outcomes, "assay")[kept], part.outcomes["outcome"].to_numpy()[kept] != 0
    return compound[kept].astype(np.int64), assay.astype(np.int64), hit
