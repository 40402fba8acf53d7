"""Hold out assays, predict them from the others, and summarise the splits."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from warnings import catch_warnings

import pandas as pd

from hitprior.fitting.methods import Algorithm
from hitprior.fitting.ranker import Ranker
from hitprior.fitting.result import Fit
from hitprior.model.fitted import FittedModel
from hitprior.model.specification import DEFAULT_PRIOR, Model, Names, as_model
from hitprior.model.terms.structure_score import FINGERPRINT, StructureScore
from hitprior.model.training import Training
from hitprior.ranking.backtesting.calibration import describe_misfits, pool_splits
from hitprior.ranking.backtesting.holdout import (
    NEW_ASSAYS,
    NEW_SCAFFOLDS,
    held_out_assays,
    held_out_scaffolds,
)
from hitprior.ranking.backtesting.split import (
    DESCRIPTOR_MODEL,
    FINGERPRINT_MODEL,
    RANKER,
    Evaluation,
    Fitter,
    Split,
)
from hitprior.ranking.calibrating import default_descriptors, fit_ranker
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.memory import release_freed_memory
from hitprior.runtime.progress import hidden_progress, progress
from hitprior.screens.collection import Collection
from hitprior_models import ConvergenceWarning, InputError
from hitprior_models.threads import map_each

_METRICS = ["auc", "enrichment_1", "enrichment_10", "hits_in_top_10", "log_score"]
# Each split copies the outcomes and the fingerprints. Together, those that run at once then take about 2 GB.
_OUTCOMES_AT_ONCE = 100_000_000
_PAPER_DESCRIPTORS = ("logp", "fsp3", "heavy_atoms")


@dataclass(frozen=True, eq=False, repr=False)
class Backtest(Summarised):
    """How well each score predicted assays that it had not seen.

    Attributes
    ----------
    splits
        One row per ``setting``, ``score`` and ``split``: ``auc`` over the held-out outcomes,
        ``enrichment_1`` and ``enrichment_10`` (the hit rate of the top 1% and 10% over that of all),
        ``hits_in_top_10`` (the share of an assay's hits in the top 10% of its compounds), and
        ``log_score``, the mean log probability of an outcome, for scores that are probabilities.
    calibration
        One row per ``setting``, ``score`` and ``group`` of compounds, over all splits: ``predicted`` and
        ``observed`` rates, and their ``ratio`` with its range and sd over splits. ``predicted``
        and the log score are given each held-out assay's base rate; ``stated`` is the ranking's own rate.
    by_similarity
        For a ranker with a fingerprint score, one row per ``setting`` and band of ``similarity``: the mean
        ``auc`` with history and without, and the ``ratio`` of observed to predicted hits.
    held_out
        Each split's held-out assays.
    warnings
        What could not be tested, and fits that did not converge.
    """

    splits: pd.DataFrame
    calibration: pd.DataFrame
    by_similarity: pd.DataFrame
    held_out: list[list[str]]
    warnings: list[str]

    @property
    def table(self) -> pd.DataFrame:
        """The mean of each measure over the splits, and its standard deviation as ``<measure>_sd``."""
        table = self.splits.groupby(["setting", "score"], sort=False)[_METRICS].agg(["mean", "std"])
        return table.set_axis(
            [name + suffix for name in _METRICS for suffix in ("", "_sd")], axis=1
        ).reset_index()

    @property
    def fingerprint_gains(self) -> bool:
        """Whether the fingerprint score raised the AUC on new assays, on average and in most splits."""
        auc = self.splits[self.splits["setting"] == NEW_ASSAYS].pivot(
            index="split", columns="score", values="auc"
        )
        if FINGERPRINT_MODEL not in auc:
            return False
        gain = auc[FINGERPRINT_MODEL] - auc[DESCRIPTOR_MODEL]
        return bool(gain.mean() > 0 and (gain > 0).mean() > 0.5)

    @property
    def main_score(self) -> str:
        """The ranker if it was tested, or else the better form of the model."""
        if RANKER in set(self.splits["score"]):
            return RANKER
        return FINGERPRINT_MODEL if self.fingerprint_gains else DESCRIPTOR_MODEL

    def annotate[T: FittedModel](self, fit: T) -> T:
        """Return the model with this backtest's misfits, which its file keeps and every ranking states."""
        score = DESCRIPTOR_MODEL if fit.fingerprint is None else FINGERPRINT_MODEL
        score = RANKER if isinstance(fit, Ranker) else score
        if score not in set(self.calibration["score"]):
            raise InputError(f'This backtest left "{score}" out, so it says nothing of that model.')
        return replace(fit, backtested=True, caveats=tuple(describe_misfits(self.calibration, score)))

    def _summary(self) -> Summary:
        shown = self.table.set_index(["setting", "score"])[["auc", "auc_sd", *_METRICS[1:]]].round(4)
        facts = {"Splits": str(len(self.held_out)), "Calibration checked for": self.main_score}
        misfits = describe_misfits(self.calibration, self.main_score)
        return Summary("Backtest on held-out assays", facts, [*self.warnings, *misfits], shown)


def backtest(
    library: Collection,
    descriptors: Names | Model | Ranker | None = None,
    degree: int = 3,
    *,
    covariates: Names = (FINGERPRINT,),
    splits: int | Sequence[Sequence[str]] = 5,
    assay_groups: Sequence[Sequence[str]] = (),
    seed: int = 0,
    executor: Executor | None = None,
) -> Backtest:
    """Predict held-out assays from the others, with a model and with the scores in common use.

    Each split fits everything again without its held-out assays: the offsets, the fingerprint score and a
    ranker's calibration. Where there are structures, it does so once more without a third of the scaffolds,
    and is evaluated on the compounds of those scaffolds alone.

    Parameters
    ----------
    library
        A `Collection` with outcomes assay by assay.
    descriptors, degree, covariates
        A ranker; or a `Model`, or the short form of one, as for `fit`. A Model without a prior gets the
        default one, and one with the fingerprint score is tried both with it and without. By default, the
        default ranker is tested beside the paper's model in logP, Fsp3 and heavy atoms.
    splits
        How many times to hold out half of the assays, or each split's list of assays to hold out.
    assay_groups
        Lists of related assays, which stay on one side. So do any that plainly share their hits and, as far
        as possible, neighbours in sorted name.
    seed
        Chooses the assays and the scaffolds to hold out.
    executor
        Where to work on structures. By default, on every local core.

    Returns
    -------
    Backtest
        ``table`` and ``calibration``. ``annotate(fit)`` has a model's rankings state any misfit.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
    >>> hp.backtest(library, hp.fit_ranker(library), splits=2).table["score"].tolist()
    ['ranker', 'ranker without history', 'hit fraction', 'binomial tail', 'base rate']
    """
    held_out = held_out_assays(library, splits, seed, assay_groups)
    if isinstance(descriptors, Ranker):
        return run_backtest(
            library, descriptors.spec.predictors, None, held_out, assay_groups, seed, executor
        )
    given = _PAPER_DESCRIPTORS if descriptors is None else descriptors
    model = as_model(given, DEFAULT_PRIOR, True, degree=(degree, 3), covariates=(covariates, (FINGERPRINT,)))
    of_ranker = default_descriptors(library) if descriptors is None else None
    return run_backtest(library, of_ranker, model, held_out, assay_groups, seed, executor)


def run_backtest(
    library: Collection,
    ranker_predictors: Sequence[str] | None,
    model: Model | None,
    held_out: list[list[str]],
    groups: Sequence[Sequence[str]],
    seed: int,
    executor: Executor | None,
) -> Backtest:
    """Test a ranker on these predictors, a model, or both."""
    fitters: dict[str, Fitter] = {}
    if ranker_predictors is not None:
        library = library.with_computed(ranker_predictors, executor)
        fitters[RANKER] = partial(_fit_ranker, ranker_predictors, groups)
    if model is not None:
        library = library.with_computed(model.predictors, executor)
        if model.uses_outcomes and library.has_structures:
            fitters[FINGERPRINT_MODEL] = partial(_fit_model, model)
        fitters[DESCRIPTOR_MODEL] = partial(_fit_model, model.without(StructureScore))
    if library.has_structures:
        library = library.described(executor)
    settings = [NEW_ASSAYS, NEW_SCAFFOLDS] if library.has_structures else [NEW_ASSAYS]
    keys = [(setting, split) for split in range(1, len(held_out) + 1) for setting in settings]

    def evaluate(key: tuple[str, int]) -> Evaluation | InputError:
        setting, split = key
        release_freed_memory()
        unseen = held_out_scaffolds(library, seed, split) if setting == NEW_SCAFFOLDS else None
        try:
            with hidden_progress():
                return Split.of(library, held_out[split - 1], unseen).evaluate(fitters)
        except InputError as error:
            return error

    evaluations, failures, warnings = {}, [], []
    at_once = _OUTCOMES_AT_ONCE // int(library.compounds["n_tested"].sum())
    # Each evaluation tells of its own fits that did not converge.
    with (
        progress("Backtest", len(keys)) as advance,
        catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        for (setting, split), found in zip(keys, map_each(evaluate, keys, at_once=at_once), strict=True):
            if isinstance(found, InputError):
                failures.append(found)
                warnings.append(f"Split {split} is left out for {setting}: {found}")
            else:
                evaluations[setting, split] = found
                warnings += [f"Split {split}, {setting}: {warning}" for warning in found.warnings]
            advance(1)
    if not any(setting == NEW_ASSAYS for setting, _ in evaluations):
        raise failures[0]

    def gathered(name: str) -> pd.DataFrame:
        tables = (
            getattr(each, name).assign(setting=key[0], split=key[1]) for key, each in evaluations.items()
        )
        return pd.concat(tables, ignore_index=True)

    measures = gathered("measures")[["setting", "score", "split", *_METRICS]]
    return Backtest(
        measures, pool_splits(gathered("groups")), _pool_bands(gathered("by_similarity")), held_out, warnings
    )


def _fit_ranker(predictors: Sequence[str], groups: Sequence[Sequence[str]], history: Collection) -> Ranker:
    within = [[name for name in group if name in history.assays] for group in groups]
    return fit_ranker(history, predictors, assay_groups=within)


def _fit_model(model: Model, history: Collection) -> FittedModel:
    # Without the outcomes, from which a fit would estimate the slopes of the assays.
    training = Training.read(replace(history, outcomes=None), model)
    # A DataTree is a reference cycle, so training rows in it would outlive the split.
    return Fit.from_training(training, Algorithm(None, 0), for_criteria=False)


def _pool_bands(bands: pd.DataFrame) -> pd.DataFrame:
    if bands.empty:
        return pd.DataFrame()
    means = bands.drop(columns="split").groupby(["setting", "similarity"]).mean()
    return (
        means.assign(ratio=means["observed"] / means["predicted"])
        .drop(columns=["observed", "predicted"])
        .reset_index()
    )
