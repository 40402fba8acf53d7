"""Read files or a DataFrame as a screen."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain

import pandas as pd

from hitprior.runtime.files import PathLike
from hitprior.screens.columns import Columns, find_columns
from hitprior.screens.compound_columns import is_row_number, other_columns
from hitprior.screens.files import display_names, find_files, sources
from hitprior.screens.formats import open_table
from hitprior.screens.formats.columnar import open_frame
from hitprior.screens.formats.table import Block, Table, joined
from hitprior.screens.layout import Layout
from hitprior.screens.long import LongTables
from hitprior.screens.merging import merged, stacked
from hitprior.screens.names import matches
from hitprior.screens.screen import Screen, Source
from hitprior.screens.structures import read_structures, with_structures
from hitprior.screens.wide import read_wide
from hitprior.screens.wording import listed, option, quote, quoted
from hitprior_models import InputError

type ScreenSource = PathLike | Iterable[PathLike] | pd.DataFrame

_BLOCK_ROWS = 1 << 19
_ROWS_THAT_DECIDE = 20_000
_KINDS = {
    "long": "long, one row a result",
    "wide": "wide, one column an assay",
    "counts": "counts, one row a compound",
    "structures": "compounds without outcomes",
}


def read_screen(source: ScreenSource, layout: Layout | None = None) -> Screen:
    """Read a long table, a wide table, a table of counts, or structures alone.

    Parameters
    ----------
    source
        A DataFrame, or one or more files or folders: CSV or TSV, SDF or .smi (each also gzipped),
        Excel or Parquet.
    layout
        Columns, labels, thresholds and the like, where the usual ones do not apply.

    Returns
    -------
    Screen
        Its display says how the input was understood.

    Examples
    --------
    >>> from pathlib import Path
    >>> import hitprior as hp
    >>> _ = Path("outcomes.csv").write_text("id,smiles,assay,outcome\\n007,CCO,A,Active\\n007,CCO,B,Inactive\\n")
    >>> screen = hp.read_screen("outcomes.csv")
    >>> screen.kind, screen.assays, screen.compounds.compound_id.tolist()
    ('long', ['A', 'B'], ['007'])
    """
    layout = layout or Layout()
    found = [Source("DataFrame")] if isinstance(source, pd.DataFrame) else sources(find_files(source, layout))
    structures = read_structures(layout)
    parts, tables = [], []
    with ExitStack() as stack:
        long: LongTables | None = None
        for table in _tables(source, layout):
            tables.append(table)
            columns, blocks = _opened(table, layout, _BLOCK_ROWS)
            if columns.is_long:
                long = long or stack.enter_context(LongTables(layout))
                long.add(blocks, columns)
                continue
            block = joined(list(blocks))
            if columns.id_is_guessed and len(block) > _ROWS_THAT_DECIDE:
                columns = find_columns(block, layout)
            if len(found) > 1 and "id" in columns.roles and is_row_number(block, columns.roles["id"]):
                del columns.roles["id"]
            parts.append(read_wide(block, columns, layout, {}))
        parts += [long.screen()] if long else []
    screen = merged(stacked(parts))
    _check_patterns(
        layout,
        [*screen.results, *(long.names if long else []), *(structures.compounds if structures else [])],
        tables,
    )
    return _finished(screen, structures, found, tables)


def read_chunks(source: ScreenSource, layout: Layout | None, rows: int) -> Iterator[Screen]:
    """Read tables with one row a compound in pieces of at most ``rows`` rows, in bounded memory.

    Compounds without ids are numbered through all the pieces. Rows of one id are merged only within a
    piece, and the type of each of the user's columns is that of the piece.
    """
    layout = layout or Layout()
    structures = read_structures(layout)
    n_read = 0
    for table in _tables(source, layout):
        columns, blocks = _opened(table, layout, rows)
        if columns.is_long and "assay" in columns.roles:
            raise InputError(
                f"{table.name}: a long table cannot be read in pieces, since a compound's results lie apart. "
                "Give one row a compound, as `hitprior prepare` writes it."
            )
        if columns.is_long:
            columns.free.append(columns.roles.pop("outcome"))
        _check_patterns(layout, structures.compounds.columns if structures else [], [table])
        decided: dict[str, bool] = {}
        for block in blocks:
            screen = merged(read_wide(block, columns, layout, decided), n_read + 1)
            n_read += len(screen.compounds)
            yield _finished(screen, structures, [Source(table.name)], [table])


def _tables(source: ScreenSource, layout: Layout) -> Iterator[Table]:
    if isinstance(source, pd.DataFrame):
        yield open_frame(source)
        return
    files = find_files(source, layout)
    for file, name in zip(files, display_names(files), strict=True):
        table = open_table(file, layout)
        table.name = name
        yield table


def _opened(table: Table, layout: Layout, rows: int) -> tuple[Columns, Iterator[Block]]:
    blocks, head = table.blocks(rows), []
    for block in blocks:
        head.append(block)
        if len(head) * rows >= _ROWS_THAT_DECIDE:
            break
    return find_columns(joined(head).part(0, _ROWS_THAT_DECIDE), layout), chain(head, blocks)


def _check_patterns(layout: Layout, names: Iterable[str], tables: Sequence[Table]) -> None:
    known = list(dict.fromkeys([*(name for table in tables for name in table.columns), *names]))
    for field in ("assays", "exclude", "categories"):
        for pattern in getattr(layout, field):
            if not any(matches(name, [pattern]) for name in known):
                raise InputError(
                    f"{tables[0].name}: {quote(pattern)} is not among {quoted(known, 30)}. Check {option(field)}."
                )


def _finished(
    screen: Screen, structures: Screen | None, found: list[Source], tables: Sequence[Table]
) -> Screen:
    screen = replace(screen, sources=tuple(found))
    if structures is not None:
        screen = with_structures(screen, structures)
    if screen.kind == "structures" and "smiles" not in screen.compounds:
        if screen.compounds.select_dtypes("number").empty:
            raise InputError(
                f"{tables[0].name}: no column of structures among {quoted(tables[0].columns)}. "
                "Name it with --smiles-column."
            )
    facts = {"Files": listed(source.name for source in found), "Table": _KINDS[screen.kind]}
    facts |= {"Compound ids": "none given, so numbered in order", "Structures": "none", **screen.understood}
    skipped = sum((table.skipped for table in tables), Counter[str]())
    optional = {
        "Assays": listed(screen.results, 120),
        "Other columns": other_columns(screen.compounds),
        "Skipped": ", ".join(f"{what}: {count:,}" for what, count in skipped.items()),
    }
    compounds = screen.compounds[[*screen.compounds.columns.drop("status"), "status"]]
    facts |= {title: text for title, text in optional.items() if text}
    return replace(screen, compounds=compounds, understood=facts, warnings=tuple(screen.warnings))
