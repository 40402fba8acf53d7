"""How often hits confirm, by their record in other assays."""

import numpy as np
import pandas as pd

from hitprior.evaluation.followup import match, read_follow_up
from hitprior.fitting.ranker import Ranker
from hitprior.model.prediction import Prediction
from hitprior.runtime.outputs import PathLike
from hitprior.screens.collection import Collection
from hitprior.screens.screen import Screen
from hitprior_models.inference.updating import mean_rates

QUIET_HITS = (
    "Hits with quiet records confirm less often than frequent hitters, since interference repeats in the "
    "follow-up. They may still be the ones to want, as a confirmed one is likelier to be specific."
)
_THIRDS = ["quietest", "middle", "loudest"]


def confirmed_by_record(
    ranker: Ranker, library: Collection, follow_up: Screen | PathLike | pd.DataFrame
) -> pd.DataFrame:
    """Return the hits ``followed`` up and the share ``confirmed``, by ``third`` of their other results."""
    hits = match(library, read_follow_up(follow_up)).hits.dropna(subset="confirmed")
    rows, place = np.unique(hits["row"], return_inverse=True)
    own = library.take(rows)
    others = own.compounds.assign(
        n_active=own.compounds["n_active"] - 1, n_tested=own.compounds["n_tested"] - 1
    )
    rates = mean_rates(Prediction.of(ranker, own).with_history(others))[1][place]
    thirds = np.array(_THIRDS)[np.argsort(np.argsort(rates, kind="stable")) * 3 // len(rates)]
    table = hits["confirmed"].groupby(thirds).agg(followed="size", confirmed="mean")
    return table.reindex(_THIRDS).dropna().rename_axis("third").reset_index()


def confirmation_in_words(table: pd.DataFrame | None) -> str:
    """Say how quiet hits confirm: in the user's own screen if it had follow-up, and otherwise in PubChem."""
    if table is None or len(table) < len(_THIRDS):
        return (
            f"{QUIET_HITS} In 25 PubChem assays, the quietest third confirmed 38% of the time and "
            "the loudest 55%."
        )
    quiet, _, loud = table["confirmed"]
    return (
        f"In public screens, {QUIET_HITS[0].lower()}{QUIET_HITS[1:]} Of the {table['followed'].sum():,.0f} "
        f"hits that were followed up in your screen, the quietest third confirmed {quiet:.0%} of the time "
        f"and the loudest {loud:.0%}."
    )
