"""The results of a new assay, from a table or from a bare list of its hits."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hitprior.io.column_names import COMPOUND_NAMES, USUAL, key
from hitprior.io.formats import open_table
from hitprior.io.layout import Layout
from hitprior.io.paths import find_files
from hitprior.ranking.deck import Deck
from hitprior.runtime.advice import advice
from hitprior.runtime.outputs import PathLike
from hitprior.runtime.text import quoted
from hitprior.screens.cleaning.replicates import resolve_replicates
from hitprior.screens.compounds import Compounds, rename_clashing
from hitprior.screens.reading.reader import read_screen
from hitprior.screens.screen import Screen
from hitprior_models import InputError

type Results = Screen | pd.DataFrame | PathLike | Iterable[Screen | pd.DataFrame | PathLike]

_HEADINGS = {*USUAL["id"], *USUAL["smiles"], *COMPOUND_NAMES, "hit", "hits", "ids"}
# The reader asks for structures or numbers unless it has a column that was wanted, and hits need only ids.
_ENOUGH = ["compound_id"]
_OURS = ["compound_id", "smiles", "n_active", "n_tested", "status"]


@dataclass(frozen=True, eq=False)
class NewAssay:
    """One assay's compounds, set against a deck.

    Attributes
    ----------
    table
        One row per compound: ``row`` (its position in the deck, or -1), ``hit`` (1, 0, or NaN for a result
        that is neither), ``compound_id``, ``smiles`` and the input's other columns.
    name
        The assay's name, if the input gives one.
    is_whole
        Whether the input has outcomes, and is not just a list of hits.
    unused, notes
        What was merged or left out, by reason; and the reader's warnings.
    """

    table: pd.DataFrame
    name: str | None
    is_whole: bool
    unused: Counter[str]
    notes: list[str]

    @classmethod
    def of_results(cls, deck: Deck, results: Results | None, layout: Layout | None = None) -> "NewAssay":
        """Pool any number of tables, each with the outcomes of one assay, whatever it calls that."""
        sources = (
            [results]
            if isinstance(results, Screen | pd.DataFrame | str | os.PathLike)
            else list(results or ())
        )
        screens = []
        for source in sources:
            if isinstance(source, Screen):
                screens.append(source)
            elif not isinstance(source, pd.DataFrame):
                screens += [read_screen(file, layout) for file in find_files(source, layout)]
            elif len(source):
                screens.append(read_screen(source, layout))
        for screen in screens:
            if screen.kind == "structures":
                raise InputError(f"{screen.files}: " + screen.why_no_outcomes)
        return cls._pooled(deck, screens)

    @classmethod
    def of_hits(cls, deck: Deck, hits: Results | Iterable[str], layout: Layout | None = None) -> "NewAssay":
        """Take one of the deck's assays by name, a table with outcomes or without, or ids or structures."""
        if isinstance(hits, str | os.PathLike) and str(hits) in deck.rows.assays:
            own = deck.rows.with_assays([str(hits)]).compounds
            table = own.filter(_OURS[:2]).assign(row=own.index, hit=own["n_active"].astype(float))
            return cls(table[own["n_tested"] > 0], str(hits), True, Counter(), [])
        if isinstance(hits, str | os.PathLike):
            if not Path(hits).exists():
                raise InputError(
                    f"{hits} is neither a file nor one of the assays ({quoted(deck.rows.assays)})."
                )
            hits = _one_column(Path(hits), layout or Layout()) or read_screen(
                hits, layout, properties=_ENOUGH
            )
        if isinstance(hits, pd.DataFrame):
            hits = hits.iloc[:, 0] if hits.shape[1] == 1 else read_screen(hits, layout, properties=_ENOUGH)
        if isinstance(hits, Screen):
            return cls._pooled(deck, [hits])
        items: list[Any] = list(hits)
        if items and all(isinstance(item, Screen | pd.DataFrame | os.PathLike) for item in items):
            return cls.of_results(deck, items, layout)
        texts = pd.Series([str(item).strip() for item in items], dtype="str")
        is_id = deck.locate_ids(texts) >= 0
        listed = pd.DataFrame({"compound_id": texts, "smiles": texts.mask(is_id), "hit": 1.0})
        return cls._merged(
            listed.assign(row=deck.locate(Compounds(compounds=listed))), None, False, Counter(), []
        )

    @classmethod
    def _pooled(cls, deck: Deck, screens: list[Screen]) -> "NewAssay":
        tables = [pd.DataFrame({"row": np.empty(0, int), "hit": np.empty(0)})]
        unused: Counter[str] = Counter()
        for screen in screens:
            if len(screen.assays) > 1:
                raise InputError(
                    f"{screen.files} has {len(screen.assays):,} assays: {quoted(screen.assays)}. "
                    + advice("Name the new one with {Layout.include}.")
                )
            found = resolve_replicates(screen)
            table = rename_clashing(found.compounds, ["row", "hit"])
            tested = table["n_tested"] > 0
            hit = (
                1.0
                if screen.kind == "structures"
                else (2 * table["n_active"] > table["n_tested"]).astype(float).where(tested)
            )
            table = table.drop(columns=_OURS[2:]).assign(row=deck.locate(found), hit=hit)
            # A result that is neither still shows that the compound was screened.
            has_result = tested | (screen.kind == "structures")
            for results in screen.results.values():
                has_result.iloc[results.rows] = True
            unused += found.unused + Counter({"rows without a result": int((~has_result).sum())})
            tables.append(table[has_result])
        names = {name for screen in screens for name in screen.assays}
        is_whole = all(screen.kind != "structures" for screen in screens)
        notes = [note for screen in screens for note in screen.warnings]
        return cls._merged(
            pd.concat(tables, ignore_index=True),
            names.pop() if len(names) == 1 else None,
            is_whole,
            unused,
            notes,
        )

    @classmethod
    def _merged(
        cls, table: pd.DataFrame, name: str | None, is_whole: bool, unused: Counter[str], notes: list[str]
    ) -> "NewAssay":
        """Make one row of a compound's repeats. It is a hit if most of them are, as in cleaning."""
        same = (
            table["row"]
            .astype("str")
            .where(table["row"] >= 0, "id " + table.get("compound_id", pd.Series(dtype="str")))
        )
        share = table["hit"].groupby(same).transform("mean")
        table = table.assign(hit=(share > 0.5).astype(float).where(share.notna()))[~same.duplicated()]
        repeats = Counter({"repeats of a compound": len(same) - len(table)})
        return cls(table.reset_index(drop=True), name, is_whole, unused + repeats, notes)


def _one_column(path: Path, layout: Layout) -> list[str] | None:
    """Return the entries of a file of one column, with or without a heading."""
    if path.is_dir() or len((table := open_table(path, layout)).columns) != 1:
        return None
    (heading,) = table.columns
    cells = [cell for piece, _ in table.pieces() for cell in piece.column(0).to_pylist() if cell is not None]
    return [
        *([] if key(heading) in _HEADINGS else [heading]),
        *(str(cell) for cell in cells if str(cell).strip()),
    ]
