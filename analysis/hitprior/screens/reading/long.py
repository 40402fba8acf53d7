"""Tables with one row per result. DuckDB gathers each compound's rows, out of core."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hitprior.io import compound_columns, numbers
from hitprior.io.column_names import matches
from hitprior.io.database import scratch_database
from hitprior.io.formats.table import Block, Table
from hitprior.io.labels import OTHER, UNTESTED, check_labels, describe_coding, read_labels
from hitprior.io.layout import Layout
from hitprior.io.roles import Columns
from hitprior.runtime.advice import advice, answer
from hitprior.runtime.progress import progress
from hitprior.runtime.text import listed, quote, quoted
from hitprior.screens.screen import Results, Screen
from hitprior_models import InputError

MOST_ASSAYS = 100_000
# A row's place is one number: its file in the high bits, and its line in these.
_LINE_BITS = 40


class LongTables:
    """The rows of every long table of a screen, held in a scratch database while the block lasts."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.names: dict[str, int] = {}
        self._tables: list[Table] = []
        self._identities: list[str] = []
        # The user's columns: each one's name among the compounds', and its own in the database.
        self._own: dict[str, str] = {}
        self._facts: dict[str, dict[str, None]] = defaultdict(dict)
        self._units: set[str] = set()
        self._unnamed_assay = ""
        self._has_concentrations = False
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._database = self._stack.enter_context(scratch_database())
        self._database.execute(
            "CREATE TABLE results (place BIGINT, assay INTEGER, label TINYINT, concentration FLOAT)"
        )
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def add(self, blocks: Iterator[Block], columns: Columns) -> None:
        """Check one table's rows and store them."""
        if not columns.roles.keys() & {"id", "smiles"}:
            raise InputError(
                f"{columns.file}: no column of compounds among {quoted(columns.free)}. "
                + advice("Name it with {Layout.id_column} or {Layout.smiles_column}.")
            )
        own = compound_columns.own_columns(columns, [] if columns.is_pubchem else columns.free)
        with progress(f"Reading {columns.file}", None):
            for position, block in enumerate(blocks):
                if position == 0:
                    own = {
                        old: new for old, new in own.items() if not compound_columns.is_row_number(block, old)
                    }
                    self._begin(block, columns, own)
                self._insert(block, columns, own)

    def screen(self) -> Screen:
        """Return the results, with a row for each distinct id and structure."""
        if not any(self._is_wanted(name) for name in self.names):
            raise InputError(
                f"{self._tables[0].name}"
                + advice(": {Layout.assays} and {Layout.exclude} leave none of ")
                + f"{quoted(self.names)}."
            )
        with progress("Gathering each compound's results", None):
            found = self._compounds()
            results = self._results()
        warnings: list[str] = []
        screen = Screen(
            "long", *self._typed(found, warnings), results, warnings=warnings, understood=self._understood()
        )
        if self._unnamed_assay and len(self._tables) == 1 and screen.n_results > 1.5 * len(found):
            raise InputError(
                f"{self._tables[0].name}: compounds repeat, but no column of assays is among "
                f"{quoted(self._tables[0].columns)}. "
                + advice("Name it with {Layout.assay_column}.")
                + answer("If the rows are replicates in one assay", assays=[self._unnamed_assay])
            )
        return screen

    def _understood(self) -> dict[str, str]:
        return {title: listed(texts) for title, texts in self._facts.items()}

    def _begin(self, block: Block, columns: Columns, own: dict[str, str]) -> None:
        identities = list(compound_columns.read_identities(block.part(0, 1), columns))
        if self._tables and ("compound_id" in identities) != ("compound_id" in self._identities):
            raise InputError(
                f"Only one of {self._tables[0].name} and {columns.file} has compound ids, so their compounds "
                "cannot be matched. Give the column of ids one name in every file, or take it out of all."
            )
        self._tables.append(block.table)
        self._identities = sorted({*self._identities, *identities})
        for name in own.values():
            self._own.setdefault(name, f"own_{len(self._own)}")
        for name in [*identities, *(self._own[name] for name in own.values())]:
            self._database.execute(f"ALTER TABLE results ADD COLUMN IF NOT EXISTS {name} VARCHAR")
        is_named = "assay" in columns.roles or columns.is_pubchem or self.layout.assays
        self._unnamed_assay = "" if is_named else _assay_of_file(columns.file)
        facts = {"Assay names": "each file's name", **compound_columns.describe_roles(columns, block)}
        facts["Outcomes"] = f"column {quote(columns.roles['outcome'])}: {describe_coding(self.layout)}"
        for title, text in facts.items():
            self._facts[title][text] = None

    def _insert(self, block: Block, columns: Columns, own: dict[str, str]) -> None:
        layout, roles = self.layout, columns.roles
        assays = self._assay_codes(block, columns)
        if (assays < 0).any():
            block.table.skipped["rows of assays left out"] += int((assays < 0).sum())
            block = block.where(assays >= 0)
            assays = assays[assays >= 0]
        if not len(block):
            return
        outcomes = read_labels(block, roles["outcome"], layout, roles.get("relation"))
        check_labels([outcomes], layout, wide=False)
        labels = outcomes.codes
        cells = {
            "place": (len(self._tables) - 1 << _LINE_BITS) + block.lines,
            "assay": assays,
            "label": np.where(labels == UNTESTED, np.int8(OTHER), labels),
            **compound_columns.read_identities(block, columns),
            **{self._own[name]: block.text(column) for column, name in own.items()},
        }
        if "concentration" in roles:
            self._has_concentrations = True
            cells["concentration"] = numbers.read_concentrations(block, roles, layout, assays)
        if "readout unit" in roles:
            self._check_units(block.where(labels != UNTESTED), columns)
        # Checked here, where a bad cell still has its own line.
        for column in (roles[role] for role in compound_columns.NUMERIC_ROLES if role in roles):
            numbers.require_numbers(block, column, numbers.read(block, column, layout))
        self._database.execute("INSERT INTO results BY NAME SELECT * FROM block", block=pa.table(cells))

    def _check_units(self, block: Block, columns: Columns) -> None:
        self._units.update(block.text(columns.roles["readout unit"]).drop_null().unique().to_pylist())
        if len(self._units) > 1:
            raise InputError(
                f"{columns.file}: {quote(columns.roles['outcome'])} is in several units "
                f"({quoted(sorted(self._units))}), which one threshold cannot serve. "
                + advice(
                    "Name a column on one scale with {Layout.outcome_column}, or choose assays with "
                    "{Layout.assays}."
                )
            )

    def _assay_codes(self, block: Block, columns: Columns) -> np.ndarray:
        if "assay" in columns.roles:
            text, rows = block.distinct(columns.roles["assay"])
            names = text.to_pylist()
        else:
            names = [_assay_of_file(columns.file)]
            rows = np.zeros(len(block), int)
        if None in names:
            row = np.isin(rows, [position for position, name in enumerate(names) if name is None]).argmax()
            raise InputError(
                f"{block.at(row)}: {quote(columns.roles['assay'])} is empty. Name the row's assay."
            )
        codes = [self.names.setdefault(name, len(self.names)) for name in names]
        if len(self.names) > MOST_ASSAYS:
            raise InputError(
                f"{columns.file}: over the limit of {MOST_ASSAYS:,} assays. "
                + advice("Check {Layout.assay_column}.")
            )
        return np.where(list(map(self._is_wanted, names)), codes, -1).astype(np.int32)[rows]

    def _is_wanted(self, assay: str) -> bool:
        return matches(assay, self.layout.assays or ["*"]) and not matches(assay, self.layout.exclude)

    def _compounds(self) -> pa.Table:
        keys = ", ".join(self._identities)
        extremes = "".join(
            f", min({name}) AS {name}, max({name}) AS last_{name}" for name in self._own.values()
        )
        self._database.execute(
            f"""CREATE TABLE compounds AS
            SELECT (row_number() OVER (ORDER BY place) - 1)::INTEGER AS position, *
            FROM (SELECT {keys}, min(place) AS place {extremes} FROM results GROUP BY {keys})"""
        )
        return pa.Table.from_batches(self._database.batches("SELECT * FROM compounds ORDER BY position"))

    def _results(self) -> dict[str, Results]:
        same = " AND ".join(f"results.{key} IS NOT DISTINCT FROM compounds.{key}" for key in self._identities)
        query = f"SELECT position, assay, label, concentration FROM results JOIN compounds ON {same}"
        pieces = defaultdict(list)
        for batch in self._database.batches(query):
            rows, assays, labels, concentrations = (
                cells.to_numpy(zero_copy_only=False) for cells in batch.columns
            )
            order = np.argsort(assays.astype(np.min_scalar_type(len(self.names))), kind="stable")
            starts = np.flatnonzero(np.diff(assays[order], prepend=-1, append=-1))
            for start, stop in pairwise(starts):
                part = order[start:stop]
                pieces[assays[part[0]]].append(
                    Results(
                        rows[part], labels[part], concentrations[part] if self._has_concentrations else None
                    )
                )
        return {name: Results.joined(pieces.pop(code)) for name, code in self.names.items() if code in pieces}

    def _typed(self, found: pa.Table, warnings: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the compounds and their origins.

        Where a compound's rows disagree on a column, it gets a second row, which merging then notices.
        """
        first = found.select([*self._identities, "place", *self._own.values()])
        last = found.select([*self._identities, "place", *(f"last_{name}" for name in self._own.values())])
        last = last.rename_columns(first.column_names)
        differs = np.zeros(len(found), bool)
        for name in self._own.values():
            differs |= pc.not_equal(first[name], last[name]).fill_null(False).to_numpy()
        rows = pa.concat_tables([first, last.filter(differs)])
        files, lines = np.divmod(rows["place"].to_numpy(), 1 << _LINE_BITS)
        compounds = {name: pd.Series(rows[name], dtype="str") for name in self._identities}
        for name, stored in self._own.items():
            block = Block(self._tables[0], pa.table({name: rows[stored]}), lines)
            if (values := compound_columns.read_typed(block, name, name, self.layout, warnings)) is not None:
                compounds[name] = values
        sources = pd.Categorical.from_codes(
            files, categories=pd.Index([table.name for table in self._tables])
        )
        return pd.DataFrame({**compounds, "status": "ok"}), pd.DataFrame({"source": sources, "line": lines})


def _assay_of_file(name: str) -> str:
    stem = re.sub(r"\.\w+(\.gz)?$", "", name, flags=re.IGNORECASE)
    aid = re.search(r"(?<![a-z])AID[ _-]?(\d+)", Path(stem).name, re.IGNORECASE)
    return f"AID{aid[1]}" if aid else stem
