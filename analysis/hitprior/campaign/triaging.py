"""Set each hit of a new assay beside its record, its structure and its analogues."""

import re
from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hitprior.campaign.confirming import confirmation_in_words, confirmed_by_record
from hitprior.campaign.new_assay import NewAssay, Results
from hitprior.fitting.ranker import Ranker
from hitprior.io.column_names import key
from hitprior.io.layout import Layout
from hitprior.model.fingerprint_rows import Fingerprints
from hitprior.model.neighbours import ANALOGUE, analogues, series_of
from hitprior.ranking.budget import require_budget
from hitprior.ranking.candidates import CandidateSource
from hitprior.ranking.deck import Deck
from hitprior.ranking.explanation import explain
from hitprior.ranking.ranked_table import Criteria
from hitprior.ranking.scoring import model_warnings, score
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.outputs import PathLike
from hitprior.runtime.text import quoted, tallied
from hitprior.screens.collection import Collection
from hitprior.screens.compounds import Compounds, column, rename_clashing
from hitprior.screens.screen import Screen
from hitprior.screens.stored import as_report_folder
from hitprior_models import InputError

CONFIRMED_FILE = "tables/confirmed_by_record.csv"
_POTENCY = re.compile(r"potency|p?([iea]c50|k[id])(nm|um|µm|μm|m)?|pchemblvalue|(percent|pct)?inhibition")
_COLUMNS = [
    *("series", "rank", "compound_id", "smiles", "potency"),
    *("n_active", "n_tested", "hit_assays", "hit_rate", "lower", "upper", "p_frequent"),
    *("pains_filter", "substructures", "analogues", "analogue_hits", "similarity", "status"),
]


@dataclass(frozen=True, eq=False, repr=False)
class Triage(Summarised):
    """The result of `triage`. `write_triage` makes a sheet of it.

    Attributes
    ----------
    table
        One row per hit, series by series, and the best ``rank`` first. It has any ``potency``; the record in
        other assays (``n_active``, ``n_tested``, ``hit_assays``); the estimated ``hit_rate`` with ``lower``
        and ``upper``; ``pains_filter``; the ``substructures`` behind the score; its ``analogues`` in this
        assay and the ``analogue_hits`` among them; ``status``; and the other columns of the hits' table.
    confirmation
        A caution on how often quiet hits confirm.
    ranker, facts, warnings
        The ranker that scored the hits, the account of them, and what a reader should know.
    """

    table: pd.DataFrame
    confirmation: str
    ranker: Ranker
    facts: dict[str, str]
    warnings: list[str]

    def _summary(self) -> Summary:
        title = f"Triage of {len(self.table):,} hits in {self.table['series'].nunique():,} series"
        return Summary(title, {**self.facts, "Confirmation": self.confirmation}, self.warnings)


def triage(
    ranker: Ranker,
    library: CandidateSource,
    hits: Results | Iterable[str],
    *,
    top: int | None = None,
    per_series: int | None = None,
    prefer: str = "selective",
    potency: str | None = None,
    confirmatory: Screen | PathLike | pd.DataFrame | None = None,
    layout: Layout | None = None,
    executor: Executor | None = None,
) -> Triage:
    """Gather what a triage meeting needs to know of each hit of a new assay.

    Parameters
    ----------
    ranker
        From `fit_ranker`.
    library
        The history: a Collection, a report's folder, or anything else that `rank` takes.
    hits
        Ids or SMILES, as a list or a file of one column; a table of the hits; the assay's outcomes, as one
        table or a list of tables or ``Path`` objects; or the name of one of the library's assays, which is
        then left out of the records.
    top, per_series
        Keep only the best ``top`` hits, with at most ``per_series`` of one series.
    prefer
        Which are best: ``"selective"``, those with the lowest upper bound in other assays, or ``"active"``.
    potency
        The column of the hits' table that holds it. By default one with a usual name, such as ``pIC50``.
    confirmatory
        Follow-up outcomes of the library's own assays, as for `confirmation`. A report's folder has them if
        the report did.
    layout
        How to read the hits' table.
    executor
        Where to work on structures. By default, on every local core.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
    >>> sheet = hp.triage(hp.fit_ranker(library), library, "assay_07", top=5)
    >>> sheet.table.n_active.tolist()
    [0, 0, 0, 0, 0]
    """
    criteria = Criteria(prefer)
    require_budget(top, per_series)
    deck = Deck.of(ranker, library, executor)
    assay = NewAssay.of_hits(deck, hits, layout)
    left_out = {"Left out of the records": str(assay.name)} if assay.name in deck.rows.assays else {}
    deck = deck.without_assay(assay.name)
    given = assay.table[assay.table["hit"] == 1]
    if given.empty:
        raise InputError(f"There is no hit among the {len(assay.table):,} compounds given.")
    given = given.sort_values("row", key=lambda rows: rows < 0, kind="stable").reset_index(drop=True)
    inside, outside = _hit_decks(deck, given, executor)
    scored = pd.concat(
        [score(ranker, part.rows, criteria) for part in (inside, outside) if len(part)], ignore_index=True
    )
    is_unknown = (given["row"] < 0) & scored["hit_rate"].isna()
    if is_unknown.all():
        raise InputError(
            f"None of the hits ({quoted(given['compound_id'], 3)}) is a usable structure or is in the "
            f"library, whose ids are like {quoted(deck.rows.compounds['compound_id'], 3)}."
        )
    scored.loc[is_unknown, "status"] = "not in the library, and " + scored["status"]
    fingerprints = Fingerprints.joined([inside.fingerprints, outside.fingerprints])
    extras, potency = _own_columns(given, potency)
    table = scored.assign(
        substructures=explain(ranker, scored).get("substructures"),
        series=series_of(fingerprints),
        **_analogues(deck, assay, given, fingerprints, executor),
    )
    table = criteria.ranked(table.drop(columns="potency", errors="ignore")).filter(_COLUMNS).join(extras)
    kept = table if per_series is None else table.groupby("series").head(per_series)
    kept = kept if top is None else kept[kept["rank"].notna()].head(top)
    kept = kept.assign(series=pd.factorize(kept["series"])[0] + 1).sort_values("series", kind="stable")
    facts = {
        "Hits": f"{len(given):,}, of which {len(inside):,} are in the library",
        **({"Kept": f"the best {len(kept):,}"} if len(kept) < len(given) else {}),
        **left_out,
        "Order": f"by series; {criteria.facts()['Order']}",
        "Analogues": f"compounds with a Tanimoto similarity of {ANALOGUE:g} or more, "
        + (
            "among those that this assay tested"
            if assay.is_whole
            else "in the library; a list of hits does not say which were tested"
        ),
        **({} if potency is None else {"Potency": f"your column {potency}"}),
        **({"Left out or merged": tallied(assay.unused)} if assay.unused else {}),
    }
    warnings = [*model_warnings(ranker), *deck.rows.notes, *assay.notes]
    if unscored := int(scored["hit_rate"].isna().sum()):
        warnings.append(
            f"{unscored:,} of the hits could not be scored: "
            f"{quoted(scored['compound_id'][scored['hit_rate'].isna()])}."
        )
    caution = confirmation_in_words(_confirmed(ranker, library, confirmatory))
    ordered = kept.filter(dict.fromkeys([*_COLUMNS, *kept.columns]))
    return Triage(ordered.reset_index(drop=True), caution, ranker, facts, list(dict.fromkeys(warnings)))


def _hit_decks(deck: Deck, given: pd.DataFrame, executor: Executor | None) -> tuple[Deck, Deck]:
    """Return the hits that the library has, with their records, and then the others, which have none."""
    predictors = deck.ranker.spec.predictors
    others = given[given["row"] < 0]
    own = [
        name for name in predictors if name not in deck.ranker.computed_predictors and name != "fingerprint"
    ]
    table = others.reindex(columns=["compound_id", "smiles", *own]).astype({"smiles": "str"})
    new = Compounds(compounds=table.assign(n_active=0, n_tested=0, status="ok"))
    return replace(deck, rows=deck.rows.take(given["row"][given["row"] >= 0])), Deck.of(
        deck.ranker, new, executor
    )


def _own_columns(given: pd.DataFrame, potency: str | None) -> tuple[pd.DataFrame, str | None]:
    own = given.drop(columns=["row", "hit", "compound_id", "smiles"], errors="ignore")
    name = potency or next((name for name in own if _POTENCY.fullmatch(key(name))), None)
    values = {} if name is None else {"potency": column(own, name)}
    return rename_clashing(own.drop(columns=[name] if name else []), _COLUMNS).assign(**values), name


def _analogues(
    deck: Deck, assay: NewAssay, given: pd.DataFrame, hits: Fingerprints, executor: Executor | None
) -> dict[str, pd.Series]:
    """Count each hit's analogues among the assay's compounds, or among the library's if those are unknown."""
    misses = assay.table[assay.table["hit"] == 0]
    rows = (
        misses["row"][misses["row"] >= 0]
        if assay.is_whole
        else np.setdiff1d(np.arange(len(deck)), given["row"])
    )
    others = Fingerprints.joined(
        [
            deck.fingerprints.take(np.asarray(rows)),
            _hit_decks(deck, misses[misses["row"] < 0], executor)[1].fingerprints,
        ]
    )
    n_hits = analogues(hits, hits).sum(axis=1) - 1
    n_others = analogues(hits, others).sum(axis=1)
    counts = {"analogues": n_hits + n_others, "analogue_hits": n_hits}
    return {name: pd.Series(values, dtype="Int64").mask(hits.hashes < 0) for name, values in counts.items()}


def _confirmed(
    ranker: Ranker, library: CandidateSource, follow_up: Screen | PathLike | pd.DataFrame | None
) -> pd.DataFrame | None:
    if follow_up is not None:
        if not isinstance(library, Collection):
            raise InputError("Follow-up outcomes are matched to a Collection, as hp.prepare makes it.")
        return confirmed_by_record(ranker, library, follow_up)
    if (folder := as_report_folder(library)) and (folder / CONFIRMED_FILE).is_file():
        return pd.read_csv(folder / CONFIRMED_FILE)
    return None
