"""Score candidates from their structure and their history."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from hashlib import sha256

import numpy as np
import pandas as pd
import rdkit

from hitprior.chemistry.features import FLAG_FEATURES
from hitprior.fitting.ranker import Ranker
from hitprior.model.fitted import FittedModel, require_fit
from hitprior.model.prediction import Prediction
from hitprior.ranking.candidates import CandidateSource, as_candidates, on_model_scale, only_hits
from hitprior.ranking.history_scores import binomial_score, is_dark
from hitprior.ranking.inputs import model_inputs, predictors_of
from hitprior.ranking.ranked_table import THRESHOLD, Criteria, Ranking, require_columns
from hitprior.runtime.progress import progress
from hitprior.runtime.text import tallied
from hitprior.screens.compounds import Compounds, output_name, rename_clashing
from hitprior.screens.outcomes import assays_hit
from hitprior.screens.screen import NO_ID
from hitprior_models import InputError
from hitprior_models.inference.updating import rates_with_tails

_RATES = ["prior_rate", "hit_rate", "lower", "upper", "p_frequent"]
_FLAGS = ["similarity", "hit_assays", "pains", "pains_filter", "binomial_score", "dark", "scaffold"]
# A column of the user's with one of these names is kept as input_<name>.
_RESULTS = ["observed_rate", *_RATES, "in_domain", "rank", "status", *_FLAGS, "model_id"]
_ROWS = 50_000
FROM_RECORD = "; scored from its record alone"
# Counted beside the statuses, and not among them.
SUBTOTALS = ("moved", "record alone")


def rank(
    fit: FittedModel,
    candidates: CandidateSource,
    *,
    prefer: str = "active",
    threshold: float = THRESHOLD,
    prob: float = 0.9,
    hits_of: str | None = None,
    executor: Executor | None = None,
) -> Ranking:
    """Estimate each candidate's hit rate, and put the candidates in order.

    Structure gives the prior on a compound's rate, and its results in other assays update that. A high rate
    does not mean a false positive.

    Parameters
    ----------
    fit
        A ranker from `fit_ranker`, or any other fit.
    candidates
        A file or folder, a `Screen`, a `Collection`, a DataFrame or a list of SMILES, with or without
        history. For a file that needs a `Layout`, pass ``read_screen(path, layout)``.
    prefer
        ``"active"`` puts the highest ``hit_rate`` first, and ``"selective"`` the lowest ``upper``.
    threshold
        The rate above which a compound counts as a frequent hitter.
    prob
        The mass of the interval.
    hits_of
        Rank only this assay's hits, and leave it out of their history and their offset.
    executor
        Where to work on structures. By default, on every local core.

    Returns
    -------
    pandas.DataFrame
        One row per candidate, best first; the index is the input's. It has ``compound_id``, ``smiles``,
        your other columns, ``n_active``, ``n_tested``, ``observed_rate``, ``prior_rate`` (from structure
        alone), the estimate ``hit_rate`` with ``lower`` and ``upper``, ``p_frequent``, ``in_domain``,
        ``rank`` and ``status``; then a ranker's ``similarity``, ``hit_assays``, ``pains`` (``pains_filter``
        names it), ``binomial_score``, ``dark``, ``scaffold``, what the model used, and ``model_id``. A row
        that cannot be scored has its reason as ``status``, and no rank. A ranker scores it from its record if
        it has one, and ranks a Collection's ``set_aside`` too. The table displays ``attrs["warnings"]`` and
        ``attrs["facts"]`` above its rows.

    Examples
    --------
    >>> import hitprior as hp
    >>> fit = hp.fit(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)), ["logp"])
    >>> ranking = hp.rank(fit, ["OCc1ccncc1", "no such thing", "Clc1ccc(Cl)cc1Cl"])
    >>> ranking["smiles"].tolist(), ranking["rank"].tolist()
    (['Clc1ccc(Cl)cc1Cl', 'OCc1ccncc1', 'no such thing'], [1, 2, <NA>])
    """
    return rank_by(fit, candidates, Criteria(prefer, threshold, prob), hits_of, FLAG_FEATURES, executor)


def rank_by(
    fit: FittedModel,
    candidates: CandidateSource,
    criteria: Criteria,
    hits_of: str | None,
    flags: Sequence[str],
    executor: Executor | None,
) -> Ranking:
    """Return `rank`'s table, with only these among the alerts and the scaffolds."""
    require_fit(fit, or_ranker=True)
    found = as_candidates(candidates, fit, hits_of)
    found = on_model_scale(found if hits_of is None else only_hits(found, str(hits_of)), fit)
    scored = score(fit, found, criteria, executor, flags)
    facts, warnings = describe_scores(fit, criteria, count_statuses(scored), found.unused)
    return Ranking.of(criteria.ranked(scored), {**facts, **found.understood}, [*warnings, *found.notes])


def score(
    fit: FittedModel,
    candidates: Compounds,
    criteria: Criteria,
    executor: Executor | None = None,
    flags: Sequence[str] = FLAG_FEATURES,
) -> pd.DataFrame:
    """Return the candidates in their own order, with every column of a ranking but ``rank``."""
    table, of_structures = model_inputs(candidates, fit, flags, executor)
    if "assay_offset" in table:
        table["status"] = _first_reason(
            table["status"], table["assay_offset"].isna(), "no value for assay_offset"
        )
    blocks = [table.iloc[start : start + _ROWS] for start in range(0, max(len(table), 1), _ROWS)]
    scores = []
    with progress("Scoring", len(table)) as advance:
        for block in blocks:
            scores.append(_rates(fit, block, criteria))
            advance(len(block))
    hits, tests = table["n_active"].to_numpy(float), table["n_tested"].to_numpy(float)
    results = pd.concat(scores).join(of_structures)
    results = results.assign(
        observed_rate=hits / np.where(tests > 0, tests, np.nan),
        binomial_score=binomial_score(hits, tests, fit.base_rate),
        dark=is_dark(hits, tests),
    )
    if candidates.outcomes is not None:
        results["hit_assays"] = assays_hit(candidates.outcomes)
    table = (
        rename_clashing(table.drop(columns="status"), _RESULTS).join(results).assign(model_id=model_id(fit))
    )
    used = [output_name(name, _RESULTS) for name in fit.spec.predictors]
    last = ["n_active", "n_tested", *_RESULTS[:-1], *used, "assay_offset", "model_id"]
    last = [name for name in dict.fromkeys(last) if name in table]
    order = dict.fromkeys(["compound_id", "smiles", *table.columns.drop(last), *last])
    return table[list(order)].set_axis(candidates.compounds.index)


def model_id(fit: FittedModel) -> str:
    """Return a checksum of all that a model's scores depend on. It starts with a letter, so it stays text."""
    arrays = [fit.interval_draws, fit.mode]
    arrays += [] if fit.assay_scale is None else [fit.assay_scale.base_rates]
    arrays += [] if fit.fingerprint is None else [fit.fingerprint.weights]
    assays = fit.assay_scale and fit.assay_scale.names
    names = json.dumps([fit.name, fit.spec.levels, fit.typical, fit.from_structure, assays])
    return "m" + sha256(b"".join(array.tobytes() for array in arrays) + names.encode()).hexdigest()[:12]


def require_own_ranking(fit: FittedModel, ranking: pd.DataFrame) -> None:
    """Refuse a table that this model did not make, or that has lost its predictors."""
    if "model_id" not in getattr(ranking, "columns", ()):
        raise InputError("The ranking has no column model_id. Keep that column, or rank the compounds again.")
    if (ranking["model_id"].dropna() != model_id(fit)).any():
        raise InputError("This ranking was made by another model. Pass the model that made it.")
    require_columns(ranking, [output_name(name, _RESULTS) for name in fit.spec.predictors])


def ranked_predictors(fit: FittedModel, ranking: pd.DataFrame) -> pd.DataFrame:
    """Return the predictors of the rows of a ranking that this model made."""
    require_own_ranking(fit, ranking)
    predictors = predictors_of(ranking, fit, _RESULTS)
    return _without_rows(predictors, ranking["status"] != "ok") if "status" in ranking else predictors


def count_statuses(scored: pd.DataFrame) -> dict[str, int]:
    """Count the scored rows as "ok" and the others by their reason, with the `SUBTOTALS`."""
    is_scored = scored["hit_rate"].notna()
    is_ok = scored["status"] == "ok"
    counted = scored["status"].mask(is_scored, "ok").value_counts().to_dict()
    return counted | {
        "moved": int((is_ok & ~scored["in_domain"]).sum()),
        "record alone": int((is_scored & ~is_ok).sum()),
    }


def describe_scores(
    fit: FittedModel, criteria: Criteria, counted: Mapping[str, int], unused: Mapping[str, int]
) -> tuple[dict[str, str], list[str]]:
    """Return the facts and the warnings that go with these scores."""
    reasons = {reason: count for reason, count in sorted(counted.items()) if reason not in ("ok", *SUBTOTALS)}
    n_scored = counted.get("ok", 0)
    n_failed = sum(reasons.values())
    warnings = []
    if reasons:
        detail = tallied(dict(Counter(reasons).most_common(5)))
        warnings.append(f"Not scored: {n_failed:,} of {n_scored + n_failed:,} rows ({detail}). See status.")
    facts = {"Model": fit.name, "Scored": f"{n_scored:,} of {n_scored + n_failed:,}", **criteria.facts()}
    if moved := counted.get("moved"):
        facts["Outside the model's domain"] = (
            f"{moved:,}, scored as if at its edge or in a new group (in_domain is false)"
        )
    if alone := counted.get("record alone"):
        facts["Scored from the record alone"] = f"{alone:,}, for the reason in status"
    if unused:
        facts["Left out or merged"] = tallied(unused)
    if fit.rdkit_version not in (None, rdkit.__version__):
        facts["RDKit"] = (
            f"{rdkit.__version__}; the model was fitted with {fit.rdkit_version}, whose values may differ"
        )
    if not fit.backtested:
        facts["Calibration"] = (
            "no backtest is on record in this model; hp.backtest and hitprior report run one"
        )
    elif not fit.caveats:
        facts["Calibration"] = "a backtest found no clear misfit"
    return facts, [*warnings, *model_warnings(fit)]


def model_warnings(fit: FittedModel) -> list[str]:
    """Return what anyone who acts on this model's scores should know."""
    problems = [] if fit.converged else ["The model did not converge, so these scores should not be used."]
    if not fit.family.has_spread:
        problems.append(
            f"A {fit.family} model has no spread between compounds, so their histories change no score."
        )
    return [
        *problems,
        *(fit.assay_scale.warnings if fit.assay_scale else []),
        *fit.caveats,
        *(fit.limits if isinstance(fit, Ranker) else []),
    ]


def _rates(fit: FittedModel, block: pd.DataFrame, criteria: Criteria) -> pd.DataFrame:
    predictors = _without_rows(predictors_of(block, fit, ["status"]), block["status"] != "ok")
    prediction = Prediction.of(fit, predictors)
    status = _first_reason(block["status"], prediction.status != "ok", prediction.status)
    known = prediction.with_history(block)
    from_record = (status != "ok") & (status != NO_ID) & (block["n_tested"] > 0) & bool(fit.record_prior)
    known.mean[:, ((status != "ok") & ~from_record).to_numpy()] = np.nan
    rates = pd.DataFrame(rates_with_tails(known, criteria.prob, criteria.threshold).T, block.index, _RATES)
    status = _first_reason(status, rates["hit_rate"].isna(), "the model gives no finite rate")
    status = status.mask(from_record & rates["hit_rate"].notna(), status + FROM_RECORD)
    return rates.assign(in_domain=prediction.in_domain & (status == "ok"), status=status)


def _without_rows(predictors: pd.DataFrame, unusable: pd.Series) -> pd.DataFrame:
    """Blank the first predictor of rows whose values cannot be trusted, so that none of them is used."""
    if predictors.empty or not unusable.any():
        return predictors
    return predictors.assign(**{predictors.columns[0]: predictors.iloc[:, 0].mask(unusable.to_numpy())})


def _first_reason(status: pd.Series, failed: pd.Series, reason: pd.Series | str) -> pd.Series:
    return status.mask((status == "ok") & failed, reason)
