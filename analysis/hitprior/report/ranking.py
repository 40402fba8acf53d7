"""The report's backtest and ranked compounds."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from hitprior.chemistry.features import Wanted, structure_features
from hitprior.hitrate import Fit
from hitprior.hitrate.fingerprint import FingerprintScore
from hitprior.ranking import Backtest
from hitprior.ranking.backtesting import run_backtest
from hitprior.ranking.candidates import gather
from hitprior.ranking.scoring import ranked
from hitprior.ranking.splits import Structures, held_out_assays
from hitprior.ranking.table import Criteria
from hitprior.ranking.trials import Recipe
from hitprior.report.page import Note, Section
from hitprior.report.ranking_sections import BACKTEST_TITLE, backtest_section, ranking_section
from hitprior.screens import Collection
from hitprior.screens.offset_error import without_offsets
from hitprior_models import InputError

_SPLITS = 3


@dataclass(frozen=True, eq=False)
class RankingPart:
    """The sections, every compound in order, and their part of the summary.

    ``model`` made the ranking. It and ``posterior`` each carry what the backtest found of them.
    """

    sections: list[Section]
    ranked: pd.DataFrame
    model: Fit
    posterior: Fit
    summary: dict[str, Any]


def ranking_part(
    library: Collection, posterior: Fit, *, seed: int, executor: Executor | None = None
) -> RankingPart:
    """Backtest the posterior's model, and rank by it, with the fingerprint score if that gains."""
    compounds, spec = library.compounds, posterior.spec
    recipe = Recipe(
        spec.descriptors, spec.degree, [*dict.fromkeys([*spec.covariates, "fingerprint"])], spec.offset
    )
    features = None
    if "smiles" in compounds and compounds["smiles"].notna().any():
        wanted = Wanted(
            descriptors=False, fingerprint=library.outcomes is not None or bool(posterior.fingerprint)
        )
        features = structure_features(compounds["smiles"], wanted, executor)
    structures = None if features is None else Structures.of(features)
    model, measured = posterior, None
    try:
        result = run_backtest(library, recipe, held_out_assays(library, _SPLITS, seed), structures, seed)
    except InputError:
        reason = "It takes outcomes in four assays or more, with enough hits in both halves of them."
        backtest = Section(BACKTEST_TITLE, [Note(f"There is no backtest. {reason}")])
    else:
        posterior = result.annotate(posterior)
        model = result.annotate(_best_model(library, posterior, recipe, result, structures))
        backtest = backtest_section(result, model)
        measured = result.table.astype(object).where(result.table.notna(), None).to_dict("records")
    # These are the training rows, so no predictor is computed again.
    candidates = replace(gather(library, model), computed=model.computed_predictors)
    ranking = ranked(model, candidates, Criteria(), lambda *_: features or [])
    summary = {
        "model": model.name,
        "uses_fingerprint": model.fingerprint is not None,
        "threshold": Criteria().threshold,
        "misfits": list(model.caveats),
        "backtest": measured,
    }
    return RankingPart(
        [backtest, ranking_section(ranking, model)], ranking, model, posterior, {"ranking": summary}
    )


def _best_model(
    library: Collection, posterior: Fit, recipe: Recipe, result: Backtest, structures: Structures | None
) -> Fit:
    if structures is None or posterior.fingerprint or not result.fingerprint_gains:
        return posterior
    training = library.compounds if recipe.offset else without_offsets(library.compounds)
    score, values = FingerprintScore.train(training, structures.fingerprints)
    # Where the user gave the descriptors, a compound may have stayed without a usable structure.
    if pd.isna(values).any():
        return posterior
    model = recipe.fitted(replace(library, compounds=library.compounds.assign(fingerprint=values)), score)
    return model if model.converged else posterior
