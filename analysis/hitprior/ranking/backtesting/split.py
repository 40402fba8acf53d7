"""One split of a backtest: fit to the history, and evaluate on the held-out outcomes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from hitprior.model.fitted import FittedModel
from hitprior.model.prediction import Prediction
from hitprior.model.terms.structure_score import fingerprints_of
from hitprior.ranking.backtesting.baselines import Batch, history_scores, scaffold_score
from hitprior.ranking.backtesting.calibration import sum_by_group
from hitprior.ranking.backtesting.holdout import scaffold_codes
from hitprior.ranking.backtesting.metrics import at_base_rates, discrimination, shares_of_hits
from hitprior.ranking.candidates import on_model_scale
from hitprior.screens.collection import Collection
from hitprior.screens.compounds import Compounds
from hitprior.screens.outcomes import codes, counts
from hitprior_models import InputError
from hitprior_models.arrays import BoolArray, FloatArray
from hitprior_models.inference.updating import mean_rates

RANKER = "ranker"
DESCRIPTOR_MODEL = "descriptors + history"
FINGERPRINT_MODEL = "descriptors + fingerprint + history"
BASE_RATE = "base rate"
# What each model is called when it is not given the compound's own history.
WITHOUT_HISTORY = {
    RANKER: "ranker without history",
    DESCRIPTOR_MODEL: "descriptors",
    FINGERPRINT_MODEL: "descriptors + fingerprint",
}
_SIMILARITY_EDGES = (0, 0.6, 0.7, 0.8, 0.9, 1.0)
_OUTCOMES_IN_A_BATCH = 2_000_000

type Fitter = Callable[[Collection], FittedModel]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Each score's measures, the models' calibration, the ranker's accuracy by similarity, and problems."""

    measures: pd.DataFrame
    groups: pd.DataFrame
    by_similarity: pd.DataFrame
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class Split:
    """The same compounds in the history and in the future, with those to learn from and to evaluate on."""

    library: Collection
    held_out: Sequence[str]
    history: Collection
    training: BoolArray
    evaluated: BoolArray

    @classmethod
    def of(cls, library: Collection, held_out: Sequence[str], unseen: BoolArray | None) -> "Split":
        """Split the assays. If compounds are marked ``unseen``, learn from the rest and evaluate on those."""
        history = library.for_refitting(set(library.assays) - set(held_out))
        past_tests = history.compounds["n_tested"].to_numpy()
        training = past_tests > 0
        evaluated = library.compounds["n_tested"].to_numpy() > past_tests
        if library.has_structures:
            usable = library.features["scaffold"].notna().to_numpy()
            training, evaluated = training & usable, evaluated & usable
        if unseen is not None:
            training, evaluated = training & ~unseen, evaluated & unseen
        return cls(library, held_out, history, training, evaluated)

    @cached_property
    def future(self) -> Compounds:
        """The held-out outcomes. They are copied only when the fits no longer need the memory."""
        return Compounds.with_assays(self.library, self.held_out)

    def evaluate(self, fitters: Mapping[str, Fitter]) -> Evaluation:
        """Fit the models, and measure them and their baselines on the same compounds."""
        rates, similarity, problems = self.model_rates(fitters)
        evaluated = self.evaluated & np.isfinite(list(rates.values())).all(axis=0)
        if left_out := int(self.evaluated.sum() - evaluated.sum()):
            problems.append(f"{left_out:,} compounds could not be scored, and are not evaluated.")
        sums = self.future.compounds.loc[evaluated, ["n_tested", "n_active"]].astype(float)
        sums.columns = ["outcomes", "observed"]
        tests, hits = sums.to_numpy().T
        if not 0 < hits.sum() < tests.sum():
            raise InputError("The held-out outcomes need both hits and misses.")
        scores = (
            rates | self.baseline_scores() | {BASE_RATE: np.full(len(evaluated), hits.sum() / tests.sum())}
        )
        shares: dict[str, list[float]] = {name: [] for name in scores}
        log_scores = dict.fromkeys([*rates, BASE_RATE], 0.0)
        predicted = {name: np.zeros(len(evaluated)) for name in fitters}
        for compound, assay, hit in _batches(self.future, evaluated):
            for name, score in scores.items():
                shares[name] += shares_of_hits(score[compound], assay, hit)
                if name in log_scores:
                    chance = at_base_rates(score[compound], assay, hit)
                    log_scores[name] += np.log(np.where(hit, chance, 1 - chance)).sum() / tests.sum()
                if name in predicted:
                    predicted[name] += np.bincount(compound, chance, minlength=len(evaluated))
        past_hits = self.history.compounds["n_active"].to_numpy()[evaluated]
        measures = []
        groups = []
        bands = pd.DataFrame()
        for name, score in scores.items():
            row = {"score": name, **discrimination(score[evaluated], hits, tests)}
            row |= {"log_score": log_scores.get(name, np.nan), "hits_in_top_10": np.mean(shares[name])}
            if name in predicted:
                sums = sums.assign(stated=score[evaluated] * tests, predicted=predicted[name][evaluated])
                groups.append(sum_by_group(sums, score[evaluated], past_hits).assign(score=name))
            if name == RANKER and similarity is not None:
                prior = rates[WITHOUT_HISTORY[RANKER]]
                bands = _by_similarity(
                    sums.assign(rate=score[evaluated], prior=prior[evaluated]), similarity[evaluated]
                )
            measures.append(row)
        return Evaluation(pd.DataFrame(measures), pd.concat(groups), bands, problems)

    def model_rates(
        self, fitters: Mapping[str, Fitter]
    ) -> tuple[dict[str, FloatArray], FloatArray | None, list[str]]:
        """Return each model's rates with history and without, the ranker's similarities, and any problems."""
        rates: dict[str, FloatArray] = {}
        similarity = None
        fits, problems = self._fits(fitters)
        for name, fitted in fits.items():
            rows = replace(on_model_scale(self.history, fitted), outcomes=None).take(self.evaluated)
            before, after = mean_rates(Prediction.of(fitted, rows).with_history(rows.compounds))
            rates |= {
                name: self._for_all_compounds(after),
                WITHOUT_HISTORY[name]: self._for_all_compounds(before),
            }
            if name == RANKER and fitted.fingerprint is not None:
                similarity = self._for_all_compounds(fitted.fingerprint.similarity(fingerprints_of(rows)))
        return rates, similarity, problems

    def baseline_scores(self) -> dict[str, FloatArray]:
        """Return the scores in common use, from the same history."""
        scores = history_scores(self.history.compounds)
        if self.history.has_structures:
            batches = _batches(self.history, self.training)
            scores["scaffold score"] = scaffold_score(scaffold_codes(self.history), batches)
            scores["PAINS"] = (self.history.features["pains_filter"].fillna("") != "").to_numpy(float)
        return scores

    def _fits(self, fitters: Mapping[str, Fitter]) -> tuple[dict[str, FittedModel], list[str]]:
        """Return the models, fitted to a copy of the training rows, and any problems."""
        # The structures are described, and a fit would check a sample of them again.
        compounds = self.history.compounds.drop(columns="smiles", errors="ignore")
        training = replace(self.history, compounds=compounds).take(self.training)
        fits, problems = {}, []
        for name, fitter in fitters.items():
            try:
                fits[name] = fitter(training)
            except InputError as error:
                if name != FINGERPRINT_MODEL:
                    raise
                problems.append(str(error))
                continue
            if not fits[name].converged:
                problems.append(f"the fit of {name} did not converge.")
        return fits, problems

    def _for_all_compounds(self, values: FloatArray) -> FloatArray:
        """Return the evaluated compounds' values among all compounds, with NaN for the others."""
        whole = np.full(len(self.evaluated), np.nan)
        whole[self.evaluated] = values
        return whole


def _by_similarity(sums: pd.DataFrame, similarity: FloatArray) -> pd.DataFrame:
    """Return the sums in each band of similarity, with the AUC of the rates that have no history."""
    labels = [f"{low:g} to {high:g}" for low, high in pairwise(_SIMILARITY_EDGES)]
    rows = []
    for band, part in sums.groupby(pd.cut(similarity, _SIMILARITY_EDGES, labels=labels, include_lowest=True)):
        hits, tests = part["observed"].to_numpy(), part["outcomes"].to_numpy()
        row = {
            "similarity": band,
            "compounds": len(part),
            **part[["outcomes", "predicted", "observed"]].sum(),
        }
        for name, column in {"auc": "rate", "auc_without_history": "prior"}.items():
            can_tell = 0 < hits.sum() < tests.sum()
            row[name] = discrimination(part[column].to_numpy(), hits, tests)["auc"] if can_tell else np.nan
        rows.append(row)
    return pd.DataFrame(rows)


def _batches(part: Compounds, rows: BoolArray) -> Iterator[Batch]:
    """Yield the outcomes of these rows, a few assays at a time."""
    assert part.outcomes is not None
    compound, assay = (codes(part.outcomes, name) for name in ("compound_id", "assay"))
    batch_of = counts(part.outcomes, "assay")[1].cumsum() // _OUTCOMES_IN_A_BATCH
    for number in np.unique(batch_of):
        first, last = np.flatnonzero(batch_of == number)[[0, -1]].tolist()
        own = np.flatnonzero((assay >= first) & (assay <= last))
        if len(own := own[rows[compound[own]]]):
            own = own[np.argsort(assay[own], kind="stable")]
            yield (
                compound[own].astype(np.int64),
                assay[own].astype(np.int64),
                part.outcomes["outcome"].to_numpy()[own] != 0,
            )
