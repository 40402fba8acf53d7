"""Fit a ranker: learn a structure score, and calibrate it and the records on held-out assays."""

import warnings
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import rdkit
import xarray as xr

from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior.chemistry.features import BITS
from hitprior.fitting.inference_data import coefficient_dataset, optimum_dataset
from hitprior.fitting.methods import Algorithm, resolve_seed
from hitprior.fitting.ranker import Ranker
from hitprior.model.encoded import Encoded
from hitprior.model.fingerprint_rows import Fingerprints
from hitprior.model.fingerprint_score import train_scores
from hitprior.model.specification import Model, Names, as_names
from hitprior.model.terms.linear import Linear
from hitprior.model.terms.structure_score import FINGERPRINT, StructureScore, fingerprints_of
from hitprior.model.terms.weighted_sum import SCORE, WeightedSum
from hitprior.model.training import Training
from hitprior.runtime.progress import progress
from hitprior.screens.assays.base_rates import AssayScale
from hitprior.screens.assays.likeness import alike_groups
from hitprior.screens.assays.slopes import assay_slope_sd
from hitprior.screens.collection import Collection
from hitprior.screens.compounds import Compounds, Data, as_compounds
from hitprior.screens.outcomes import hits_in, sum_over_assays
from hitprior_models import ConvergenceWarning, Prior
from hitprior_models.arrays import FloatArray
from hitprior_models.design.basis import Basis
from hitprior_models.design.matrices import Design
from hitprior_models.families.heavy_tailed import HeavyTailed
from hitprior_models.families.updated_rates import History
from hitprior_models.inference.optimise import require_estimable
from hitprior_models.inference.regression import Regression

_ASSAY_FOLDS = 5
_FAMILY = HeavyTailed.name
_DEGREE = 2
_FEWEST_HITTERS_FOR_A_FINGERPRINT = 20
# Rows whose scores, offsets and log tests agree this closely are pooled, which leaves a few of every hundred.
_STEP = 0.1
# These matter only in a small screen: compounds differ by a factor of about e, and the score is log odds.
_PRIORS: dict[Any, Any] = {("log_sd", "intercept"): (0.0, 0.5), ("log_tail", "intercept"): (-2.5, 1.0)}
_PRIORS_OF_THE_SCORE: dict[Any, Any] = {("logit", SCORE): (1.0, 0.5), ("log_sd", SCORE): (0.0, 0.2)}


def fit_ranker(
    library: Data,
    descriptors: Names | None = None,
    *,
    covariates: Names = (),
    assay_groups: Sequence[Sequence[str]] = (),
    seed: int = 0,
    executor: Executor | None = None,
) -> Ranker:
    """Fit the model that predicts a compound's hit rate in assays that have not been run.

    One structure score, from the descriptors and the fingerprint, sets the level and the spread of a
    heavy-tailed prior. How far to trust that score, and how far a compound's own record, is learned by
    predicting held-out assays. With counts alone, or without structures, it uses what there is and says so.

    Parameters
    ----------
    library
        A Collection, or a DataFrame with ``n_active`` and ``n_tested``.
    descriptors, covariates
        Numbers or categories for the score. By default, logP, Fsp3, heavy atoms and fMF.
    assay_groups
        Lists of related assays, which are held out together. So are any that plainly share their hits.
    seed
        For the draws from which intervals come.
    executor
        Where to work on structures. By default, on every local core.

    Examples
    --------
    >>> import hitprior as hp
    >>> ranker = hp.fit_ranker(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)))
    >>> hp.rank(ranker, ["OCc1ccncc1", "Clc1ccc(Cl)cc1Cl"]).smiles.tolist()
    ['Clc1ccc(Cl)cc1Cl', 'OCc1ccncc1']
    """
    rows = as_compounds(library)
    seed = resolve_seed(seed)
    names = [
        *(default_descriptors(rows) if descriptors is None else as_names(descriptors)),
        *as_names(covariates),
    ]
    rows = rows.with_features([BITS], executor).with_computed(names, executor)
    usable = rows.features[BITS].notna().to_numpy() if BITS in rows.features else np.zeros(1, bool)
    # The few that lack a structure are later scored from their records.
    rows = rows.take(usable) if 0.5 <= usable.mean() < 1 else rows
    terms = [Linear(name) for name in dict.fromkeys(names) if name != FINGERPRINT]
    training = Training.read(rows, Model(terms, family="binomial"))
    require_estimable(replace(training.under(Model((), family="binomial")).regression(), prior=Prior()))
    has_score = usable.mean() >= 0.5 and np.count_nonzero(training.y) >= _FEWEST_HITTERS_FOR_A_FINGERPRINT
    with progress("Fitting the ranker", None):
        ranker = _fit(training, fingerprints_of(rows) if has_score else None, assay_groups, seed)
    if not ranker.converged:
        warnings.warn(f"{ranker.name}: {ranker.diagnostics.warnings[0]}", ConvergenceWarning, stacklevel=2)
    return ranker


def default_descriptors(rows: Compounds) -> list[str]:
    """Return those of the paper's descriptors that the rows have and that vary, or that can be computed."""
    table = rows.compounds
    return [
        name for name in DESCRIPTORS if (table[name].nunique() > 1 if name in table else rows.has_structures)
    ]


def _fit(
    training: Training, fingerprints: Fingerprints | None, named: Sequence[Sequence[str]], seed: int
) -> Ranker:
    outcomes = training.outcomes
    scale = None
    folds = {}
    whole = History(training.y, training.n, training.encoded.assay_offset)
    if outcomes is not None:
        known = training.rows.assay_scale if isinstance(training.rows, Collection) else None
        scale = known or AssayScale.estimate(outcomes)
        whole = replace(whole, offset=scale.offsets(outcomes))
        folds = _records_without_each_fold(outcomes, scale, named)
    scores, summed, encoded = _structure_scores(training, [*folds.values(), whole], fingerprints)
    offset = scale is not None or (training.spec.offset and "assay_offset" in training.rows.compounds)
    spec = _model(summed, offset)
    design = spec.design(encoded)
    # log p(all results) - log p(results outside a fold) is the log chance of the fold's, given the others.
    parts = [(score, whole, 1) for score in scores[: len(folds) or 1]]
    parts += [(score, rest, -1) for score, rest in zip(scores, folds.values(), strict=False)]
    regression = _pooled_regression(parts, spec, design.bases)
    estimate = Algorithm(None, seed, n_draws=250).run(regression, "ranker")
    values = design.values(estimate.optimum.coefficients)
    groups = {
        "posterior": coefficient_dataset(regression, estimate.draws, ("chain", "draw")),
        "optimum": optimum_dataset(regression, estimate.optimum),
    }
    # Without its structure, a compound's place among the others is one more source of spread.
    pooled_log_sd = np.log(np.exp(2 * values[1]).mean() + values[0].var()) / 2
    unlearned = (
        *(term for term in training.model.distinct_terms if term.predictors),
        *([StructureScore()] if fingerprints else []),
    )
    return Ranker(
        model=_model(summed and WeightedSum(unlearned), offset),
        spec=spec,
        method="ranker",
        idata=xr.DataTree.from_dict(groups),
        diagnostics=estimate.diagnostics,
        log_likelihood=np.nan,
        n_compounds=len(training.y),
        base_rate=float(training.y.sum() / training.n.sum()),
        bases=design.bases,
        domain=spec.domain(encoded, design.bases),
        assay_scale=scale,
        assay_slope_sd=None if outcomes is None else assay_slope_sd(outcomes, values[0]),
        from_structure=training.rows.origins(spec.predictors),
        row_hashes={},
        seed=seed,
        rdkit_version=rdkit.__version__,
        record_prior=(float(values[0].mean()), float(pooled_log_sd), *values[2:, 0].tolist()),
        assay_folds=tuple(folds),
    )


def _model(summed: WeightedSum | None, offset: bool) -> Model:
    prior = Prior(terms={**_PRIORS, **(_PRIORS_OF_THE_SCORE if summed else {})})
    mean, spread = ([replace(summed, degree=_DEGREE)], [summed]) if summed else ([], [])
    return Model(mean, spread, family=_FAMILY, offset=offset, prior=prior)


def _records_without_each_fold(
    outcomes: pd.DataFrame, scale: AssayScale, named: Sequence[Sequence[str]]
) -> dict[tuple[str, ...], History]:
    """Return the records outside each fold of assays, for the folds with hits both in them and outside."""
    hits = hits_in(outcomes)
    records = {}
    for fold in alike_groups(outcomes, _ASSAY_FOLDS, named):
        outside = (~outcomes["assay"].cat.categories.isin(fold)).astype(float)
        rest = History(
            sum_over_assays(hits, outside),
            sum_over_assays(outcomes, outside),
            scale.offsets(outcomes, outside),
        )
        if 0 < rest.n_active.sum() < len(hits):
            records[tuple(fold)] = rest
    return records


def _structure_scores(
    training: Training, records: Sequence[History], fingerprints: Fingerprints | None
) -> tuple[FloatArray, WeightedSum | None, Encoded]:
    """Return a centred score from each set of records; and the last one as a term, with its rows."""
    terms = [term for term in training.spec.distinct_terms if term.predictors]
    encoded = replace(training.encoded, assay_offset=np.zeros(len(training.y)))
    variables = np.concatenate([np.empty((0, len(encoded))), *(term.variables(encoded) for term in terms)])
    if not len(variables) and fingerprints is None:
        return np.zeros((len(records), len(encoded))), None, encoded
    learned, slopes = train_scores(records, fingerprints, variables)
    scores = slopes @ variables
    weights = slopes[-1].tolist()
    if fingerprints is not None:
        mean_row = sum(fingerprints.map_blocks(lambda block: block.sum(axis=0, dtype=float))) / len(encoded)
        # A fold's own intercept falls as the hits of the compounds left out rise, and so would mislead.
        centred = [replace(score, intercepts=-score.weights @ mean_row) for score in learned if score]
        parts = np.array([score.apply(fingerprints) for score in centred])
        scores = scores + parts
        encoded = encoded.assign({FINGERPRINT: parts[-1]})
        terms, weights = [*terms, StructureScore(centred[-1])], [*weights, 1.0]
    centres = scores.mean(axis=1, keepdims=True)
    return scores - centres, WeightedSum(tuple(terms), tuple(weights), centres[-1].item()), encoded


def _pooled_regression(
    parts: Sequence[tuple[FloatArray, History, int]], spec: Model, bases: Sequence[Basis]
) -> Regression:
    """Return the regression of scores with their records and signs, in which like rows are one."""
    keys = ["sign", "y", "n_step", "score_step", "offset_step"]

    def pool(score: FloatArray, record: History, sign: int) -> pd.DataFrame:
        hits, tests, offset = record.n_active, record.n_tested, record.offset
        rows = pd.DataFrame(
            {"y": hits, "n": tests, "score": score, "offset": offset, "sign": sign, "size": 1}
        )
        steps = {
            "n_step": np.log1p(tests) // _STEP,
            "score_step": score // _STEP,
            "offset_step": offset // _STEP,
        }
        return rows.assign(**steps)[tests > 0].groupby(keys).sum()

    cells = pd.concat([pool(*part) for part in parts]).groupby(keys).sum().reset_index()
    n, score, offset = (np.array(cells[name] / cells["size"]) for name in ("n", "score", "offset"))
    variables = tuple(basis.standardise(np.tile(score, (len(basis.names), 1))) for basis in bases)
    design = Design(tuple(bases), variables, np.outer(spec.offset_weights, offset))
    y, weights = np.array(cells["y"], float), np.array(cells["sign"] * cells["size"], float)
    return Regression(spec.family, design, y, n, spec.prior, weights)
