"""Hold out assays, predict them from the others, and summarise the splits."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import pandas as pd

from hitprior.fitting.result import Fit
from hitprior.model.specification import DEFAULT_PRIOR, Model, Names, as_model
from hitprior.model.terms.structure_score import FINGERPRINT
from hitprior.ranking.backtesting.calibration import describe_misfits, pool_splits
from hitprior.ranking.backtesting.holdout import (
    NEW_ASSAYS,
    NEW_SCAFFOLDS,
    held_out_assays,
    held_out_scaffolds,
)
from hitprior.ranking.backtesting.split import DESCRIPTOR_MODEL, FINGERPRINT_MODEL, Split
from hitprior.ranking.inputs import FLAG_FEATURES
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.progress import progress
from hitprior.screens.collection import Collection
from hitprior_models import InputError
from hitprior_models.arrays import BoolArray

_METRICS = ["auc", "enrichment_1", "enrichment_10", "log_score"]


@dataclass(frozen=True, eq=False, repr=False)
class Backtest(Summarised):
    """How well each score predicted assays that it had not seen.

    Attributes
    ----------
    splits
        One row per ``setting``, ``score`` and ``split``: ``auc`` over the held-out outcomes,
        ``enrichment_1`` and ``enrichment_10`` (the hit rate of the top 1% and 10% over that of all), and
        ``log_score``, the mean log probability of an outcome, for scores that are probabilities.
    calibration
        One row per ``setting``, ``score`` and ``group`` of compounds, over all splits: ``predicted`` and
        ``observed`` rates, and the least and the greatest ``ratio`` of the two in one split. ``predicted``
        and the log score are given each held-out assay's base rate; ``stated`` is the ranking's own rate.
    held_out
        Each split's held-out assays.
    warnings
        What could not be tested, and fits that did not converge.
    """

    splits: pd.DataFrame
    calibration: pd.DataFrame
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

    def annotate(self, fit: Fit) -> Fit:
        """Return the model with this backtest's misfits, which its file keeps and every ranking states."""
        score = DESCRIPTOR_MODEL if fit.fingerprint is None else FINGERPRINT_MODEL
        if score not in set(self.calibration["score"]):
            raise InputError(
                "This backtest left the fingerprint score out, so it says nothing of that model."
            )
        return replace(fit, backtested=True, caveats=tuple(describe_misfits(self.calibration, score)))

    def _summary(self) -> Summary:
        score = FINGERPRINT_MODEL if self.fingerprint_gains else DESCRIPTOR_MODEL
        table = self.table.set_index(["setting", "score"])
        shown = table[["auc", "auc_sd", "enrichment_1", "enrichment_10", "log_score"]].round(4)
        facts = {"Splits": str(len(self.held_out)), "Calibration checked for": score}
        return Summary(
            "Backtest on held-out assays",
            facts,
            [*self.warnings, *describe_misfits(self.calibration, score)],
            shown,
        )


def backtest(
    library: Collection,
    descriptors: Names | Model = ("logp", "fsp3", "heavy_atoms"),
    degree: int = 3,
    *,
    covariates: Names = ("fingerprint",),
    splits: int | Sequence[Sequence[str]] = 5,
    seed: int = 0,
    executor: Executor | None = None,
) -> Backtest:
    """Predict held-out assays from the others, with the model and with the scores in common use.

    Each split fits the model, the offset and the fingerprint score again without its held-out assays.
    Where there are structures, it does so once more without a third of the scaffolds, and is evaluated on
    the compounds of those scaffolds alone.

    Parameters
    ----------
    library
        A `Collection` with outcomes assay by assay.
    descriptors, degree, covariates
        A `Model`, or the short form of one, as for `fit`. Without a prior of its own it gets the default one.
        If it has the fingerprint score, and there are structures, it is tried both with it and without.
    splits
        How many times to hold out half of the assays, or each split's list of assays to hold out.
        Neighbours in sorted name are held out together, since related assays tend to be named alike.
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
    >>> hp.backtest(library, ["logp"], 1, splits=2).table["score"].tolist()
    ['descriptors + history', 'descriptors', 'hit fraction', 'binomial tail', 'base rate']
    """
    held_out = held_out_assays(library, splits, seed)
    model = as_model(
        descriptors, DEFAULT_PRIOR, True, degree=(degree, 3), covariates=(covariates, (FINGERPRINT,))
    )
    library = library.with_computed(model.predictors, executor)
    if library.has_structures:
        library = library.with_features([*model.features, *FLAG_FEATURES], executor)
    measures, groups, failures, warnings = [], [], [], []
    with progress("Backtest", len(held_out)) as advance:
        for split, assays in enumerate(held_out, start=1):
            settings: dict[str, BoolArray | None] = {NEW_ASSAYS: None}
            if library.has_structures:
                settings[NEW_SCAFFOLDS] = held_out_scaffolds(library, seed, split)
            for setting, unseen in settings.items():
                try:
                    evaluation = Split.of(library, assays, unseen).evaluate(model)
                except InputError as error:
                    failures.append(error)
                    warnings.append(f"Split {split} is left out for {setting}: {error}")
                    continue
                measures.append(evaluation.measures.assign(setting=setting, split=split))
                groups.append(evaluation.groups.assign(setting=setting, split=split))
                warnings += [f"Split {split}, {setting}: {warning}" for warning in evaluation.warnings]
            advance(1)
    if not any(NEW_ASSAYS in set(measure["setting"]) for measure in measures):
        raise failures[0]
    splits = pd.concat(measures, ignore_index=True)[["setting", "score", "split", *_METRICS]]
    return Backtest(splits, pool_splits(pd.concat(groups, ignore_index=True)), held_out, warnings)
