"""Score candidates from their structure and their history."""

from collections.abc import Mapping
from concurrent.futures import Executor
from contextlib import nullcontext
from functools import partial

import numpy as np
import pandas as pd

from hitprior.chemistry.features import structure_features
from hitprior.hitrate import Fit
from hitprior.ranking import candidates as reading
from hitprior.ranking.candidates import Candidates, CandidateSource, set_aside
from hitprior.ranking.flags import binomial_score, is_dark
from hitprior.ranking.inputs import Featuriser, with_features
from hitprior.ranking.table import THRESHOLD, Criteria, Ranking, annotated
from hitprior.runtime.progress import progress
from hitprior_models import InputError
from hitprior_models.updating import Evidence, mean_rates, rate_tails

_RATES = ["prior_rate", "hit_rate", "lower", "upper", "p_frequent"]
_FLAGS = ["pains", "binomial_score", "dark"]
_SHAPES = ["log_a", "log_b", "var_a", "var_b", "cov_ab"]
_ROWS = 50_000
_NO_MISFIT = "no misfit is on record in this model; hp.backtest and hitprior report look for one"


def rank(
    fit: Fit,
    candidates: CandidateSource,
    *,
    prefer: str = "active",
    threshold: float = THRESHOLD,
    prob: float = 0.9,
    hits_of: str | None = None,
    executor: Executor | None = None,
) -> Ranking:
    """Estimate each candidate's hit rate, and put the candidates in order.

    Structure gives the prior, Beta(a, b). A history of ``y`` hits in ``N`` assays at offset ``z``
    makes it Beta(a + y, b + (N - y) exp(z)). A high rate does not mean a false positive.

    Parameters
    ----------
    fit
        The model, from `fit`, `sample` or `load`.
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
        One row a candidate, best first; the index is the input's. It has ``compound_id``, ``smiles``,
        your other columns, ``n_active``, ``n_tested``, ``prior_rate`` (from structure alone),
        ``hit_rate`` with ``lower`` and ``upper``, ``p_frequent``, ``in_domain``, ``rank`` and ``status``;
        then ``pains`` (``pains_filter`` names it), ``binomial_score``, ``dark``, ``scaffold`` and what
        the model used. A row that cannot be scored has its reason as ``status``, and no rank. The
        table displays ``attrs["warnings"]`` and ``attrs["facts"]`` above its rows.

    Examples
    --------
    >>> import hitprior as hp
    >>> fit = hp.fit(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)), ["logp"])
    >>> ranking = hp.rank(fit, ["OCc1ccncc1", "no such thing", "Clc1ccc(Cl)cc1Cl"])
    >>> ranking["smiles"].tolist(), ranking["rank"].tolist()
    (['Clc1ccc(Cl)cc1Cl', 'OCc1ccncc1', 'no such thing'], [1, 2, <NA>])
    """
    criteria = Criteria(prefer, threshold, prob)
    require_fit(fit)
    found = reading.gather(candidates)
    if hits_of is not None:
        found = reading.hits_of(found, str(hits_of))
    return ranked(fit, found, criteria, partial(structure_features, executor=executor))


def ranked(fit: Fit, candidates: Candidates, criteria: Criteria, featurise: Featuriser) -> Ranking:
    """Return the ranking of gathered candidates, whose features ``featurise`` computes or recalls."""
    candidates = reading.on_model_scale(candidates, fit)
    scored = score(fit, candidates, criteria, featurise, progress_bar=True)
    facts, warnings = account(fit, criteria, tally(scored))
    return annotated(criteria.ranked(scored), facts | candidates.facts, warnings + candidates.warnings)


def score(
    fit: Fit, candidates: Candidates, criteria: Criteria, featurise: Featuriser, *, progress_bar: bool
) -> pd.DataFrame:
    """Return the candidates in their own order, with every column of a ranking but ``rank``."""
    table = set_aside(candidates.compounds, [*_RATES, *_FLAGS, "in_domain", "rank"]).reset_index(drop=True)
    table = with_features(table, fit, candidates.prepared, featurise)
    if "assay_offset" in table:
        table["status"] = _first_reason(
            table["status"], table["assay_offset"].isna(), "no value for assay_offset"
        )
    blocks = [table.iloc[start : start + _ROWS] for start in range(0, max(len(table), 1), _ROWS)]
    scores = []
    with progress("Scoring", len(table)) if progress_bar else nullcontext(int) as advance:
        for block in blocks:
            scores.append(_rates(fit, block, criteria))
            advance(len(block))
    table = table.assign(**pd.concat(scores))
    hits, tests = table["n_active"].to_numpy(float), table["n_tested"].to_numpy(float)
    table = table.assign(binomial_score=binomial_score(hits, tests, fit.base_rate), dark=is_dark(hits, tests))
    used = [*fit.spec.descriptors, *fit.spec.covariates, "assay_offset"]
    last = [
        "n_active",
        "n_tested",
        *_RATES,
        "in_domain",
        "status",
        "pains",
        "pains_filter",
        *_FLAGS[1:],
        "scaffold",
    ]
    last = [name for name in dict.fromkeys([*last, *used]) if name in table]
    order = dict.fromkeys(["compound_id", "smiles", *table.columns.drop(last), *last])
    return table[list(order)].set_axis(candidates.compounds.index)


def tally(scored: pd.DataFrame) -> dict[str, int]:
    """Count the rows by status, and under "moved" those scored outside the model's domain."""
    statuses = {str(status): int(count) for status, count in scored["status"].value_counts().items()}
    return statuses | {"moved": int(((scored["status"] == "ok") & ~scored["in_domain"]).sum())}


def account(fit: Fit, criteria: Criteria, counted: Mapping[str, int]) -> tuple[dict[str, str], list[str]]:
    """Return the facts and the warnings that go with these scores."""
    reasons = {reason: count for reason, count in sorted(counted.items()) if reason not in ("ok", "moved")}
    n_scored, n_failed = counted.get("ok", 0), sum(reasons.values())
    warnings = [] if fit.converged else ["The model did not converge, so these scores should not be used."]
    if reasons:
        commonest = sorted(reasons, key=reasons.__getitem__, reverse=True)[:5]
        detail = "; ".join(f"{reason}: {reasons[reason]:,}" for reason in commonest)
        warnings.append(f"Not scored: {n_failed:,} of {n_scored + n_failed:,} rows ({detail}). See status.")
    facts = {"Model": fit.name, "Scored": f"{n_scored:,} of {n_scored + n_failed:,}", **criteria.facts()}
    if moved := counted.get("moved"):
        facts["Outside the model's domain"] = f"{moved:,}, scored as if at its edge (in_domain is false)"
    if not fit.caveats:
        facts["Calibration"] = _NO_MISFIT
    return facts, [*warnings, *fit.caveats]


def evidence(shapes: pd.DataFrame, compounds: pd.DataFrame) -> Evidence:
    """Return the rows' `Fit.log_shapes` and their histories as arrays."""
    offset = (
        compounds["assay_offset"].to_numpy(float) if "assay_offset" in compounds else np.zeros(len(compounds))
    )
    hits, tests = compounds["n_active"].to_numpy(float), compounds["n_tested"].to_numpy(float)
    columns = {name: shapes[name].to_numpy(float) for name in _SHAPES}
    return Evidence(**columns, n_active=hits, n_tested=tests, offset=offset)


def require_fit(fit: object) -> None:
    """Refuse a first argument that is no model, or one that history cannot update."""
    if not isinstance(fit, Fit):
        raise InputError(
            f"The first argument is a model from hp.fit, hp.sample or hp.load, not a {type(fit).__name__}."
        )
    if fit.spec.binomial:
        raise InputError(
            "A binomial model has no spread between compounds to rank by. Fit a beta-binomial one."
        )


def _rates(fit: Fit, block: pd.DataFrame, criteria: Criteria) -> pd.DataFrame:
    shapes = fit.log_shapes(block)
    status = _first_reason(block["status"], shapes["status"] != "ok", shapes["status"])
    known = evidence(shapes[_SHAPES].where(status == "ok"), block)
    values = (*mean_rates(known), *rate_tails(known, criteria.prob, criteria.threshold))
    rates = pd.DataFrame(dict(zip(_RATES, values, strict=True)), index=block.index)
    status = _first_reason(status, rates["hit_rate"].isna(), "the model gives no finite rate")
    return rates.assign(in_domain=shapes["in_domain"].astype(bool) & (status == "ok"), status=status)


def _first_reason(status: pd.Series, failed: pd.Series, reason: pd.Series | str) -> pd.Series:
    return status.mask((status == "ok") & failed, reason)
