"""Read files or a DataFrame as a screen."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, islice

import pandas as pd
from rdkit import Chem

from hitprior.chemistry.batches import map_structures
from hitprior.io.assay_columns import require_named_assays
from hitprior.io.column_names import key, matches
from hitprior.io.compound_columns import NUMERIC_ROLES, is_row_number, other_columns
from hitprior.io.formats import open_table
from hitprior.io.formats.columnar import open_frame
from hitprior.io.formats.table import FAULT, Block, Table, join_blocks
from hitprior.io.layout import Layout
from hitprior.io.paths import Source, checksum_files, display_names, find_files
from hitprior.io.roles import SHARED_WITH_STRUCTURES, Columns, find_columns
from hitprior.runtime.advice import Message, advice, answer
from hitprior.runtime.outputs import PathLike
from hitprior.runtime.text import listed, quote, quoted
from hitprior.screens.reading.long import LongTables
from hitprior.screens.reading.merging import merge_rows, stack_screens
from hitprior.screens.reading.structure_file import Structures, read_structures, with_structures
from hitprior.screens.reading.wide import read_wide
from hitprior.screens.screen import Screen
from hitprior_models import InputError

type ScreenSource = PathLike | Iterable[PathLike] | pd.DataFrame

_BLOCK_ROWS = 1 << 19
_ROWS_THAT_DECIDE = 20_000
# Fewer results than this may well all be of one kind.
_ENOUGH_RESULTS = 10
# Columns that mark the rejected compounds of `hitprior prepare`, and a ranking.
_OUTPUT_COLUMNS = ({"compound_id", "rule", "reason", "line"}, {"prior_rate", "hit_rate", "p_frequent"})
_KINDS = {
    "long": "long, one row per result",
    "wide": "wide, one column per assay",
    "counts": "counts, one row per compound",
    "structures": "compounds without outcomes",
}


def read_screen(
    source: ScreenSource, layout: Layout | None = None, *, properties: Sequence[str] = ()
) -> Screen:
    """Read a long table, a wide table, a table of counts, or structures alone.

    Parameters
    ----------
    source
        A DataFrame, or one or more files or folders: CSV or TSV, SDF or .smi (each also gzipped),
        Excel or Parquet.
    layout
        Columns, labels, thresholds and the like, where the usual ones do not apply.
    properties
        Exact names of columns that describe the compounds, such as a model's covariates. They are never
        read as assays or outcomes. A name that the table lacks is ignored.

    Returns
    -------
    Screen
        Its display says how the input was understood.

    Examples
    --------
    >>> from pathlib import Path
    >>> import hitprior as hp
    >>> _ = Path("outcomes.csv").write_text("id,smiles,assay,outcome\\n007,CCO,A,Active\\n007,CCO,B,0")
    >>> screen = hp.read_screen("outcomes.csv")
    >>> screen.kind, screen.assays, screen.compounds.compound_id.tolist()
    ('long', ['A', 'B'], ['007'])
    """
    layout = layout or Layout()
    properties = [properties] if isinstance(properties, str) else properties
    found = (
        [Source("DataFrame")]
        if isinstance(source, pd.DataFrame)
        else checksum_files(find_files(source, layout))
    )
    structures = read_structures(layout, properties)
    tables = list(_tables(source, layout))
    _check_not_mixed_with_output(tables)
    with ExitStack() as stack:
        long: LongTables | None = None
        parts, unnamed = [], []
        for table in tables:
            head, blocks = _split_head(table, _BLOCK_ROWS)
            columns = find_columns(head, layout, properties)
            if columns.is_long:
                long = long or stack.enter_context(LongTables(layout))
                long.add(blocks, columns)
            else:
                block, columns = _revise_columns(
                    join_blocks(list(blocks)), columns, layout, alone=len(tables) == 1
                )
                parts.append(read_wide(block, columns, layout, {}))
                unnamed += [(block, columns)] if layout.has_threshold and not layout.assays else []
        # One question covers the columns of every file.
        require_named_assays(unnamed, layout)
        parts += [long.screen()] if long else []
    _check_names(layout, tables, structures, long.names if long else [])
    screen = _finish_screen(merge_rows(stack_screens(parts)), structures, found, tables, properties)
    return replace(screen, warnings=(*screen.warnings, *_warnings_about_results(screen)))


def read_chunks(
    source: ScreenSource, layout: Layout | None, rows: int, *, properties: Sequence[str] = ()
) -> Iterator[Screen]:
    """Read tables with one row per compound in pieces of at most ``rows`` rows, in bounded memory.

    Compounds without ids are numbered through all the pieces. Rows of one id are merged only within a
    piece, and the type of each of the user's columns is that of the piece.
    """
    layout = layout or Layout()
    properties = [properties] if isinstance(properties, str) else properties
    structures = read_structures(layout, properties)
    n_read = 0
    for table in _tables(source, layout):
        head, blocks = _split_head(table, rows)
        columns = find_columns(head, layout, properties)
        _check_names(layout, [table], structures, [])
        decided = _assay_columns(head, columns, layout)
        for block in blocks:
            screen = merge_rows(read_wide(block, columns, layout, decided), n_read + 1)
            n_read += len(screen.compounds)
            yield _finish_screen(screen, structures, [Source(table.name)], [table], properties)


def _tables(source: ScreenSource, layout: Layout) -> Iterator[Table]:
    if isinstance(source, pd.DataFrame):
        yield open_frame(source)
        return
    files = find_files(source, layout)
    for file, name in zip(files, display_names(files), strict=True):
        table = open_table(file, layout)
        table.name = name
        yield table


def _split_head(table: Table, rows: int) -> tuple[Block, Iterator[Block]]:
    """Return the first rows, which decide how a table is read, and all its blocks."""
    blocks = table.blocks(rows)
    first = list(islice(blocks, math.ceil(_ROWS_THAT_DECIDE / rows)))
    return join_blocks(first).part(0, _ROWS_THAT_DECIDE), chain(first, blocks)


def _revise_columns(block: Block, columns: Columns, layout: Layout, *, alone: bool) -> tuple[Block, Columns]:
    if columns.id_is_guessed and len(block) > _ROWS_THAT_DECIDE:
        columns = find_columns(block, layout, columns.properties)
    # Every file numbers its rows from the start, so the numbers match no compounds between files.
    if not alone and "id" in columns.roles and is_row_number(block, columns.roles["id"]):
        del columns.roles["id"]
    return block, columns


def _assay_columns(head: Block, columns: Columns, layout: Layout) -> dict[str, bool]:
    """Decide once which columns are assays, so that the size of the pieces cannot change it."""
    if not columns.is_long:
        if layout.has_threshold and not layout.assays:
            require_named_assays([(head, columns)], layout)
        decided: dict[str, bool] = {}
        read_wide(head, columns, layout, decided)
        return decided
    if "assay" in columns.roles:
        raise InputError(
            f"{columns.file}: a long table cannot be read in pieces, since a compound's results lie apart. "
            "Give one row per compound, as `hitprior prepare` writes it."
        )
    columns.free.append(outcome := columns.roles.pop("outcome"))
    return {name: name == outcome for name in columns.free}


def _check_not_mixed_with_output(tables: Sequence[Table]) -> None:
    """Refuse hitprior's own results among other files, where each compound would count twice."""
    written = [
        table.name for table in tables if any(marks <= set(table.columns) for marks in _OUTPUT_COLUMNS)
    ]
    kept = {name.replace("_rejected.csv", ending) for name in written for ending in (".csv", ".parquet")}
    if written and {table.name for table in tables} - kept - set(written):
        names = [table.name for table in tables if table.name in {*written, *kept}]
        raise InputError(
            f"hitprior wrote {listed(names)}. Reading its output with the other files could count results "
            "twice. Move the output to another folder, or name only the files to read."
        )


def _warnings_about_results(screen: Screen) -> Iterator[str]:
    spellings = Counter(name.casefold() for name in screen.results)
    if alike := [name for name in screen.assays if spellings[name.casefold()] > 1]:
        yield f"The assays {quoted(alike)} differ only in case, and count as separate assays."
    if screen.kind == "long" and len(screen.results) > 1 and screen.n_results == len(screen.compounds):
        yield "No compound has two results. If the ids are row numbers, set the option id_column."
    if screen.results and screen.n_results >= _ENOUGH_RESULTS:
        if not screen.n_hits:
            yield "No result is active. Check the labels or the threshold."
        elif not any((results.labels == 0).any() for results in screen.results.values()):
            yield "No result is inactive. An empty cell means untested, so write 0 for an inactive compound."


def _check_names(
    layout: Layout, tables: Sequence[Table], structures: Structures | None, assays: Iterable[str]
) -> None:
    """Refuse a name in the layout that is nowhere to be found, since a slip would go unnoticed."""
    columns = [name for table in tables for name in table.columns] + (
        structures.columns if structures else []
    )
    known = [name for name in dict.fromkeys([*assays, *columns]) if name != FAULT]
    wanted = [
        (field, name)
        for field in ("assays", "exclude", "include", "categories")
        for name in getattr(layout, field)
    ]
    wanted += [(field, name) for field in SHARED_WITH_STRUCTURES if (name := getattr(layout, field))]
    exact = set(known)
    for field, pattern in wanted:
        if pattern not in exact and not any(matches(name, [str(pattern)]) for name in known):
            raise InputError(
                f"{tables[0].name}: {quote(pattern)} is not among {quoted(known, 30)}. "
                + advice(f"Check {{Layout.{field}}}.")
            )


def _require_descriptors(compounds: pd.DataFrame, table: Table, properties: Sequence[str]) -> None:
    """Refuse compounds without structures or outcomes, unless their numbers are meant to stand in."""
    if any(name in compounds for name in (*NUMERIC_ROLES, *properties)):
        return
    text = compounds.select_dtypes("str").head(20)
    likely = [name for name in text if name in table.columns and _holds_structures(text[name])]
    if likely or compounds.select_dtypes("number").empty:
        raise InputError(
            f"{table.name}: no column of structures among {quoted(table.columns)}. "
            + advice("Name it with {Layout.smiles_column}, or add a header line if there is none.")
            + Message.joined(answer(f"If it is {quote(name)}", smiles_column=name) for name in likely)
        )


def _holds_structures(cells: pd.Series) -> bool:
    # A short word such as CNS is a valid SMILES too.
    sizes = map_structures(Chem.Mol.GetNumAtoms, cells, description="Structures")
    return sum(isinstance(size, int) and size > 4 for size in sizes) > len(cells) / 2


def _finish_screen(
    screen: Screen,
    structures: Structures | None,
    found: list[Source],
    tables: Sequence[Table],
    properties: Sequence[str],
) -> Screen:
    screen = replace(screen, sources=tuple(found))
    if structures is not None:
        screen = with_structures(screen, structures.screen)
    if "smiles" not in screen.compounds and not screen.n_results:
        _require_descriptors(screen.compounds, tables[0], properties)
    # An empty column is otherwise left out, but a model must be able to say which rows lack its value.
    headings = {key(column) for table in tables for column in table.columns}
    empty = [name for name in properties if name not in screen.compounds and key(name) in headings]
    compounds = screen.compounds.reindex(columns=[*screen.compounds.columns.drop("status"), *empty, "status"])
    # An SD file's titles often repeat its ids.
    if "title" in compounds and compounds["title"].astype("str").equals(compounds["compound_id"]):
        compounds = compounds.drop(columns="title")
    facts = {"Files": listed(source.name for source in found), "Table": _KINDS[screen.kind]}
    facts |= {"Compound ids": "none given, so numbered in order", "Structures": "none", **screen.understood}
    skipped = sum((table.skipped for table in tables), Counter[str]())
    left_out = dict(screen.left_out)
    if skipped:
        left_out["Skipped"] = ", ".join(f"{what}: {count:,}" for what, count in skipped.items())
    optional = {
        "Assays": listed(screen.results, 12 if screen.kind == "long" else 120),
        "Other columns": other_columns(compounds),
        **left_out,
    }
    facts |= {title: text for title, text in optional.items() if text}
    return replace(
        screen, compounds=compounds, understood=facts, left_out=left_out, warnings=tuple(screen.warnings)
    )
