"""Score a catalogue too large for memory, piece by piece."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import rdkit

from hitprior import __version__
from hitprior.chemistry.features import FLAG_FEATURES
from hitprior.io.layout import Layout
from hitprior.io.paths import check_not_input, checksum_files, find_files
from hitprior.model.fitted import FittedModel, require_fit
from hitprior.ranking.budget import Budget
from hitprior.ranking.candidates import as_candidates, check_history, on_model_scale
from hitprior.ranking.catalogue.parts import PartNote, Parts, read_note
from hitprior.ranking.catalogue.pieces import Pieces
from hitprior.ranking.inputs import with_flags
from hitprior.ranking.ranked_table import THRESHOLD, Criteria, Ranking
from hitprior.ranking.scoring import SUBTOTALS, count_statuses, describe_scores, model_id, score
from hitprior.ranking.writers import write_ranking, writer_for
from hitprior.runtime.display import Summarised, Summary
from hitprior.runtime.outputs import PathLike, lock_output, publish, resolve_path
from hitprior.runtime.pickled import map_pickled
from hitprior.runtime.progress import hidden_progress, progress
from hitprior.screens.compounds import rename_clashing
from hitprior.screens.screen import Screen
from hitprior_models import InputError
from hitprior_models.threads import limit_jobs

PIECE_ROWS = 5_000
_MOST_WARNINGS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Catalogue(Summarised):
    """What `rank_catalogue` did.

    Attributes
    ----------
    n_rows, n_scored, n_resumed
        The rows read, those with a score, and those that an earlier run had finished.
    top
        The best rows, if ``top`` was given.
    facts, warnings
        As for a ranking.
    """

    n_rows: int
    n_scored: int
    n_resumed: int
    top: Ranking | None
    facts: dict[str, str]
    warnings: list[str]

    def _summary(self) -> Summary:
        resumed = {"Taken from an earlier run": f"{self.n_resumed:,}"} if self.n_resumed else {}
        return Summary(f"Catalogue of {self.n_rows:,} compounds", self.facts | resumed, self.warnings)


def rank_catalogue(
    fit: FittedModel,
    source: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    top: int | None = None,
    per_scaffold: int | None = None,
    layout: Layout | None = None,
    prefer: str = "active",
    threshold: float = THRESHOLD,
    prob: float = 0.9,
    executor: Executor | None = None,
) -> Catalogue:
    """Score a catalogue of any size in bounded memory, going on from where an interrupted run stopped.

    Finished pieces wait in ``<out>.partial``, and ``out`` appears only when it is whole. The pieces are
    discarded if the model, the settings or the input have changed. A second run into ``out`` is refused
    while the first is working.

    Parameters
    ----------
    fit
        The model.
    source
        Files or folders with one row per compound. If a compound with a history has rows in more than
        one piece, the input is refused; `rank` pools such rows.
    out
        With ``top``, a file as for `write_ranking`. Without it, a folder for partitioned Parquet, which
        has every row in the input's order, numbered by ``input_row``, and no ``rank``.
    top, per_scaffold
        Keep only the best ``top`` rows, with at most ``per_scaffold`` of one scaffold.
    layout
        How to read the files.
    prefer, threshold, prob
        As for `rank`.
    executor
        Where to score the pieces. By default, on every local core.

    Returns
    -------
    Catalogue
        The counts, the warnings and any ``top``.

    Examples
    --------
    >>> from pathlib import Path
    >>> import hitprior as hp
    >>> fit = hp.fit(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)), ["logp"])
    >>> _ = Path("vendor.smi").write_text("OCc1ccncc1 V1\\nClc1ccc(Cl)cc1Cl V2\\n")
    >>> hp.rank_catalogue(fit, "vendor.smi", "best.csv", top=1).top["compound_id"].tolist()
    ['V2']
    """
    require_fit(fit, or_ranker=True)
    if top is None and per_scaffold is not None:
        raise InputError("A cap for each scaffold needs a number to take: give top.")
    job = _Job(
        # The model travels with every piece.
        fit.without_data(),
        Criteria(prefer, threshold, prob),
        None if top is None else Budget(top, per_scaffold),
    )
    layout = layout or Layout()
    source = [source] if isinstance(source, str | os.PathLike) else list(source)
    files = find_files(source, layout)
    target = resolve_path(out)
    _check_output(target, source, layout, is_file=top is not None)
    with lock_output(out) as scratch:
        identity = _identity(job, files, layout)
        finished = top is None and Parts(target, scratch).identity() == identity
        parts = Parts(target if finished else target.with_name(f"{target.name}.partial"), scratch)
        result = _score_into(
            parts, identity, job, Pieces(files, layout, PIECE_ROWS, fit.spec.predictors), executor
        )
        if result.top is not None:
            write_ranking(result.top, scratch / target.name)
            publish({target: scratch / target.name}, scratch)
            parts.remove()
        else:
            parts.finish(target, result.n_rows)
    return result


@dataclass(frozen=True, eq=False)
class _Job:
    fit: FittedModel
    criteria: Criteria
    budget: Budget | None

    def best_of(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows if self.budget is None else self.budget.select(self.criteria.ranked(rows))


@dataclass
class _Totals:
    """All that is remembered of the pieces so far."""

    job: _Job
    n_pieces: int = 0
    tally: Counter[str] = field(default_factory=Counter)
    unused: Counter[str] = field(default_factory=Counter)
    facts: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    best: pd.DataFrame | None = None

    @property
    def n_rows(self) -> int:
        return self.tally.total() - sum(self.tally[name] for name in SUBTOTALS)

    def add(self, rows: pd.DataFrame | None, note: PartNote) -> None:
        self.n_pieces += 1
        self.tally.update(note.tally)
        self.unused.update(note.unused)
        self.facts |= note.facts
        self.warnings = list(dict.fromkeys([*self.warnings, *note.warnings]))[:_MOST_WARNINGS]
        if self.job.budget is not None:
            self.best = self.job.best_of(pd.concat([self.best, rows], ignore_index=True))

    def result(self, n_resumed: int, executor: Executor | None) -> Catalogue:
        facts, warnings = describe_scores(self.job.fit, self.job.criteria, self.tally, self.unused)
        facts, warnings = facts | self.facts, warnings + self.warnings
        if self.best is None:
            facts["Order"] = "that of the input"
            top = None
        else:
            best = with_flags(self.job.criteria.ranked(self.best).reset_index(drop=True), executor)
            top = Ranking.of(best, facts, warnings)
        return Catalogue(self.n_rows, self.tally["ok"], n_resumed, top, facts, warnings)


def _score_into(
    parts: Parts, identity: str, job: _Job, pieces: Pieces, executor: Executor | None
) -> Catalogue:
    """Score the pieces that have no part yet, and return the account of all of them."""
    unread = iter(pieces)
    # Input that cannot be read must not cost an earlier run its parts.
    first = next(unread)
    check_history(first[1], pieces.layout, job.fit)
    parts.start(identity)

    totals = _Totals(job)
    for path in parts.paths():
        totals.add(None if job.budget is None else pd.read_parquet(path), read_note(path))
    n_resumed = totals.n_rows
    remaining = islice(chain([first], unread), totals.n_pieces, None)
    with progress("Catalogue", None) as advance, closing(_score_pieces(job, remaining, executor)) as scored:
        for rows, note in scored:
            number = totals.n_pieces
            totals.add(rows, note)
            if totals.best is not None:
                # A row that is not among the best now never will be.
                rows = rows[rows["input_row"].isin(totals.best["input_row"])]
            parts.write(number, rows, note)
            advance(1)
    parts.check_count(totals.n_rows, pieces.n_rows)
    return totals.result(n_resumed, executor)


def _score_pieces(
    job: _Job, pieces: Iterator[tuple[int, Screen]], executor: Executor | None
) -> Generator[tuple[pd.DataFrame, PartNote]]:
    head = list(islice(pieces, 2))
    work = partial(_score_piece, job)
    # One piece is done before a worker process would have started.
    yield from (
        map(work, head)
        if executor is None and len(head) < 2
        else map_pickled(work, chain(head, pieces), executor)
    )


def _score_piece(job: _Job, piece: tuple[int, Screen]) -> tuple[pd.DataFrame, PartNote]:
    first, screen = piece
    with limit_jobs(1), hidden_progress():
        candidates = on_model_scale(as_candidates(screen, job.fit), job.fit)
        rows = score(
            job.fit, candidates, job.criteria, flags=job.budget.flags if job.budget else FLAG_FEATURES
        )
    rows = rename_clashing(rows, ["input_row"]).assign(input_row=np.arange(first, first + len(rows)))
    rows = rows.astype(dict.fromkeys(rows.select_dtypes("category"), "str"))
    # What was left out is a running total for each file.
    facts = {
        f"{title} in {screen.files}" if title in screen.left_out else title: text
        for title, text in candidates.understood.items()
    }
    return job.best_of(rows), PartNote(
        count_statuses(rows), dict(candidates.unused), facts, list(candidates.notes)
    )


def _check_output(target: Path, source: list[PathLike], layout: Layout, is_file: bool) -> None:
    if is_file:
        check_not_input(target, source, layout)
        writer_for(target)
    elif target.suffix.lower() in (".csv", ".xlsx", ".sdf"):
        raise InputError(
            f"{target.name}: a whole catalogue is written as a folder of Parquet files. Name a folder, "
            "or give top."
        )
    elif any(file.resolve().parent == target for file in find_files(source, layout)):
        raise InputError(f"{target} holds the input. Name another output.")
    else:
        check_not_input(target / "part.parquet", source, layout)


def _identity(job: _Job, files: list[Path], layout: Layout) -> str:
    """Return all that a finished piece depends on."""
    inputs = files + ([] if layout.structures is None else find_files(layout.structures))
    checksums = hashlib.sha256(repr(checksum_files(inputs)).encode()).hexdigest()
    settings = repr((job.criteria, job.budget, layout, PIECE_ROWS))
    versions = {"hitprior": __version__, "rdkit": rdkit.__version__}
    return json.dumps(
        {"model": model_id(job.fit), "input": checksums, "settings": settings, **versions}, indent=1
    )
