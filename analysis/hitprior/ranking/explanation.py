"""Why a compound scores as it does."""

from functools import partial
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
from scipy.special import logit

from hitprior.chemistry.batches import map_structures
from hitprior.fitting.ranker import Ranker
from hitprior.model.fitted import FittedModel, require_fit
from hitprior.model.prediction import Prediction
from hitprior.model.terms.structure_score import FINGERPRINT
from hitprior.ranking.ranked_table import require_columns
from hitprior.ranking.scoring import ranked_predictors
from hitprior.ranking.substructures import substructures
from hitprior.screens.compounds import output_name
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray
from hitprior_models.inference.updating import mean_rates

# Shapley values visit every subset of the predictors.
_MOST_PREDICTORS = 12


def explain(fit: FittedModel, ranking: pd.DataFrame) -> pd.DataFrame:
    """Split each score into the share of each descriptor, each covariate and the history.

    The shares are log odds, and a row's sum to ``logit(hit_rate)``: 0.69 doubles the odds of a hit.
    A predictor's share is its Shapley value against a typical compound, so that a cross term is
    divided evenly between its descriptors.

    Parameters
    ----------
    fit
        The model that made the ranking.
    ranking
        A table from `rank`, or some of its rows.

    Returns
    -------
    pandas.DataFrame
        With the ranking's index: ``compound_id``, ``typical`` (the log odds of a compound at the training
        medians), a column for each predictor, and ``history``. Unscored rows are NaN. A ranker adds
        ``substructures``: the SMILES of up to two that carry the fingerprint's share, each with the factor by
        which it multiplies the odds. `draw` highlights them.

    Examples
    --------
    >>> import hitprior as hp
    >>> fit = hp.fit(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)), ["logp", "fsp3"])
    >>> shares = hp.explain(fit, hp.rank(fit, ["Clc1ccc(Cl)cc1Cl"]))
    >>> shares.columns.tolist()
    ['compound_id', 'typical', 'logp', 'fsp3', 'history']
    """
    require_fit(fit, or_ranker=True)
    names = list(fit.spec.predictors)
    require_columns(ranking, ["compound_id", "hit_rate", "n_active", "n_tested"])
    if len(names) > _MOST_PREDICTORS:
        raise InputError(
            f"Shares can be had for up to {_MOST_PREDICTORS} predictors; this model has {len(names)}."
        )
    rows = ranked_predictors(fit, ranking).reset_index(drop=True)
    untested = pd.DataFrame(0, rows.index, ["n_active", "n_tested"])

    def log_odds(own: tuple[str, ...]) -> FloatArray:
        table = rows.assign(**{name: value for name, value in fit.typical.items() if name not in own})
        return logit(mean_rates(Prediction.of(fit, table).with_history(untested))[0])

    prior, updated = logit(mean_rates(Prediction.of(fit, rows).with_history(ranking)))
    shares = np.zeros((len(names), len(rows)))
    for size in range(len(names) + 1):
        for own in combinations(names, size):
            weights = [
                _weight(size - 1, len(names)) if name in own else -_weight(size, len(names)) for name in names
            ]
            shares += np.outer(weights, log_odds(own))
    usable = Prediction.of(fit, rows).usable
    typical = np.where(usable, log_odds(()), prior)
    # A compound that was scored from its record has no predictor to share anything.
    shares[:, ~usable] = 0
    values = np.where(ranking["hit_rate"].notna(), [typical, *shares, updated - prior], np.nan)
    headings = [output_name(name, ["typical", "history", "substructures"]) for name in names]
    table = pd.DataFrame(values.T, columns=["typical", *headings, "history"], index=ranking.index)
    table.insert(0, "compound_id", ranking["compound_id"].array)
    if isinstance(fit, Ranker) and fit.fingerprint is not None and "smiles" in ranking:
        table["substructures"] = _name_substructures(fit, rows, ranking["smiles"].where(usable), prior).array
    return table


def _name_substructures(
    ranker: Ranker, rows: pd.DataFrame, smiles: pd.Series, prior: FloatArray
) -> pd.Series:
    assert ranker.fingerprint is not None
    found = map_structures(
        partial(substructures, ranker.fingerprint, float(ranker.typical[FINGERPRINT])),
        smiles,
        description="Substructures",
    )
    named = [(row, each) for row, own in enumerate(found) if isinstance(own, list) for each in own]
    positions = [row for row, _ in named]
    without = rows.iloc[positions].assign(n_active=0, n_tested=0)
    without[FINGERPRINT] -= np.array([each.weight for _, each in named])
    factors = np.exp(
        prior[positions] - logit(mean_rates(Prediction.of(ranker, without).with_history(without))[0])
    )
    texts = [f"{each.smiles} ×{factor:.2g}" for (_, each), factor in zip(named, factors, strict=True)]
    return (
        pd.Series(texts, positions, "str").groupby(level=0).agg("; ".join).reindex(rows.index, fill_value="")
    )


def _weight(n_before: int, n_players: int) -> float:
    """Return the share of all orders in which one given set of this size comes just before a player."""
    return 1 / (n_players * comb(n_players - 1, n_before))
