"""Sets of compounds that could be bought, against the compounds that are owned."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import pandas as pd

from hitprior.chemistry.features import BITS, FLAG_FEATURES
from hitprior.diversity.sets import CompoundSets
from hitprior.fitting.entry_points import load
from hitprior.fitting.ranker import Ranker
from hitprior.model.fitted import FittedModel
from hitprior.model.neighbours import nearest_similarity, same_parents
from hitprior.model.terms.structure_score import fingerprints_of
from hitprior.ranking.candidates import on_model_scale
from hitprior.ranking.ranked_table import Criteria
from hitprior.ranking.scoring import model_warnings, score
from hitprior.runtime.outputs import PathLike
from hitprior.runtime.text import listed
from hitprior.screens.compounds import Compounds
from hitprior.screens.stored import as_report_folder, read_library

SAMPLE = 2000


@dataclass(frozen=True, eq=False)
class Purchase:
    """One row for each set on offer, over its usable structures. ``deck`` names what is owned."""

    table: pd.DataFrame
    deck: str | None
    warnings: list[str]


def compare_for_purchase(
    sets: CompoundSets,
    owned: Sequence[str],
    ranker: Ranker | PathLike | None,
    seed: int,
    executor: Executor | None,
) -> Purchase:
    """Compare the sets with those that are ``owned``, or else with the compounds of a ranker's report."""
    names = [BITS, *FLAG_FEATURES]
    usable = sets.compounds[sets.compounds["status"] == "ok"].reset_index(drop=True)
    rows = Compounds(compounds=usable).with_features(names, executor)
    deck, title = (rows.take(usable["set"].isin(owned)), listed(owned)) if owned else (None, None)
    model = ranker if isinstance(ranker, FittedModel | None) else load(ranker)
    if deck is None and (folder := as_report_folder(ranker)):
        deck = read_library(folder).with_features(names, executor)
        title = "the screened collection"
    if deck is not None and not deck.has_structures:
        deck = title = None
    offered = rows.take(~usable["set"].isin(owned))
    each = offered.compounds[["set"]].assign(alerts=offered.features["pains_filter"] != "")
    scaffold = offered.features["scaffold"]
    summaries = {"n_compounds": ("alerts", "size"), "alerts": ("alerts", "mean")}
    if deck is not None:
        own, theirs = fingerprints_of(deck), fingerprints_of(offered)
        sample = each.sample(frac=1, random_state=seed % 2**32).groupby("set").head(SAMPLE).index.to_numpy()
        each = each.assign(
            owned=same_parents(offered.compounds["smiles"], theirs, deck.compounds["smiles"], own) >= 0,
            new_scaffold=scaffold.mask(scaffold.isin(deck.features["scaffold"]) | (scaffold == "")),
            nearest=pd.Series(nearest_similarity(theirs.take(sample), own), sample),
        )
        summaries |= {
            "n_owned": ("owned", "sum"),
            "n_new_scaffolds": ("new_scaffold", "nunique"),
            "nearest_similarity": ("nearest", "median"),
        }
    if model is not None:
        # From structure alone, so that a set with results of its own is judged as the others are.
        untested = replace(offered, compounds=offered.compounds.assign(n_active=0, n_tested=0))
        each = each.join(
            score(model, on_model_scale(untested, model), Criteria(), executor)[["hit_rate", "p_frequent"]]
        )
        summaries |= {"hit_rate": ("hit_rate", "mean"), "frequent_hitters": ("p_frequent", "sum")}
    return Purchase(
        each.groupby("set").agg(**summaries).reset_index(), title, model_warnings(model) if model else []
    )
