"""Open a file of any format as a `Table`."""

from collections.abc import Callable
from pathlib import Path

from hitprior.io.formats.columnar import open_parquet
from hitprior.io.formats.delimited import open_delimited
from hitprior.io.formats.excel import open_excel
from hitprior.io.formats.molecules import open_sdf, open_smi
from hitprior.io.formats.table import Table
from hitprior.io.formats.text_files import check_line_lengths, is_gzipped
from hitprior.io.layout import Layout
from hitprior_models import InputError

type Opener = Callable[[Path, Layout], Table]

_TEXT: dict[str, Opener] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), open_delimited),
    **dict.fromkeys((".sdf", ".sd"), open_sdf),
    **dict.fromkeys((".smi", ".smiles", ".cxsmiles"), open_smi),
}
_BINARY: dict[str, Opener] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), open_excel),
    **dict.fromkeys((".parquet", ".pq"), open_parquet),
}


def opener_for(path: Path) -> Opener | None:
    """Return the function that opens a file of this ending, if there is one."""
    if is_gzipped(path):
        return _TEXT.get(Path(path.stem).suffix.lower())
    return (_TEXT | _BINARY).get(path.suffix.lower())


def open_table(path: Path, layout: Layout) -> Table:
    """Open a file by its ending."""
    if (opener := opener_for(path)) is None:
        raise InputError(
            f"{path.name}: the ending names no format that can be read. Use one of {', '.join(_TEXT)} "
            f"(each also with .gz) or {', '.join(_BINARY)}."
        )
    if opener in _TEXT.values():
        check_line_lengths(path)
    return opener(path, layout)
