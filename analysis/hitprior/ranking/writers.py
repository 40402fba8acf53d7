"""Write a ranking as CSV, Parquet, Excel or SDF."""

from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from traceback import clear_frames

import numpy as np
import pandas as pd
import xlsxwriter
from rdkit import Chem
from xlsxwriter.exceptions import FileCreateError

from hitprior.chemistry.depiction import SIZE
from hitprior.chemistry.locking import using_rdkit
from hitprior.chemistry.parents import StructureError, parent, read_smiles
from hitprior.io.csv_writer import write_csv
from hitprior.ranking.ranked_table import Ranking
from hitprior.runtime.outputs import PathLike, replace_on_success
from hitprior_models import InputError

_EXCEL_ROWS, _EXCEL_CELL = 1_048_575, 32_767


def write_ranking(ranking: pd.DataFrame, path: PathLike) -> None:
    """Write a ranking, or any part of one, in the format that the file's name ends with.

    Parameters
    ----------
    ranking
        A table from `rank`. Its index is not written.
    path
        Ends in ``.csv``, ``.parquet``, ``.xlsx`` or ``.sdf``. An existing file is replaced only when the
        new one is whole.

    Notes
    -----
    Text never becomes a formula. Excel cells are typed as text; in a CSV, text that a spreadsheet would
    evaluate gets a leading apostrophe. Parquet keeps every value exactly. An SDF holds each structure as
    it was given, or an empty one where that is unusable.

    Examples
    --------
    >>> import hitprior as hp, pandas as pd
    >>> hp.write_ranking(pd.DataFrame({"compound_id": ["=A1"], "hit_rate": [0.1]}), "ranked.csv")
    >>> pd.read_csv("ranked.csv").compound_id.item()
    "'=A1"
    """
    write = writer_for(path)
    with replace_on_success(path) as scratch:
        write(ranking, scratch)


def writer_for(path: PathLike) -> Callable[[pd.DataFrame, Path], None]:
    """Return the function that writes this kind of file."""
    writers = {".csv": write_csv, ".parquet": _parquet, ".xlsx": _excel, ".sdf": _sdf}
    suffix = Path(path).suffix.lower()
    if suffix not in writers:
        raise InputError(f"{path}: a ranking's name must end in one of {', '.join(writers)}.")
    return writers[suffix]


def _parquet(ranking: pd.DataFrame, path: Path) -> None:
    # Parquet has no column that holds both numbers and text.
    mixed = [
        name for name in ranking if pd.api.types.infer_dtype(ranking[name]) in ("mixed", "mixed-integer")
    ]
    ranking.astype(dict.fromkeys(mixed, "str")).rename(columns=str).to_parquet(path, index=False)


def _excel(ranking: pd.DataFrame, path: Path) -> None:
    write_workbook(ranking, path, "Ranking", ranking.heading().text() if isinstance(ranking, Ranking) else "")


def write_workbook(ranking: pd.DataFrame, path: Path, title: str, about: str) -> None:
    """Write a table and a sheet about it. A cell that holds bytes is a drawing of a structure, as a PNG."""
    if len(ranking) > _EXCEL_ROWS:
        raise InputError(f"Excel holds {_EXCEL_ROWS:,} rows, not {len(ranking):,}. Write .csv or .parquet.")
    # The archive is made in memory: after a failed write, its finaliser would print a traceback.
    archive = BytesIO()
    try:
        with xlsxwriter.Workbook(archive, {"constant_memory": True, "tmpdir": str(path.parent)}) as book:
            _fill_workbook(book, ranking, title, about)
    except FileCreateError as error:
        (cause,) = error.args
        # The traceback holds the unfinished zip file, which must close while its buffer is still open.
        clear_frames(cause.__traceback__)
        raise cause from None
    path.write_bytes(archive.getbuffer())


def _fill_workbook(book: xlsxwriter.Workbook, ranking: pd.DataFrame, title: str, about: str) -> None:
    # pandas' to_excel rounds ids of over 15 digits, and takes twice as long for 50,000 rows.
    sheet, bold = (
        book.add_worksheet(title),
        book.add_format({"bold": True, "text_wrap": True, "valign": "top"}),
    )
    sheet.freeze_panes(1, 1)
    sheet.set_column(0, ranking.shape[1] - 1, 14)
    drawn = [
        place
        for place, (_, values) in enumerate(ranking.items())
        if pd.api.types.infer_dtype(values) == "bytes"
    ]
    beside_drawings = book.add_format({"text_wrap": True, "valign": "vcenter"})
    for place in drawn:
        sheet.set_column_pixels(place, place, SIZE[0] + 4)
    sheet.set_row(0, 32)
    sheet.autofilter(0, 0, len(ranking), ranking.shape[1] - 1)
    for column, name in enumerate(ranking):
        sheet.write_string(0, column, str(name), bold)
    for row, values in enumerate(ranking.itertuples(index=False, name=None), start=1):
        if drawn:
            sheet.set_row_pixels(row, SIZE[1] + 4, beside_drawings)
        for column, value in enumerate(values):
            if _is_missing(value):
                continue
            if isinstance(value, bytes):
                # Anchored so that it follows its row through a sort or a filter.
                placing = {"x_scale": 0.5, "y_scale": 0.5, "x_offset": 2, "y_offset": 2, "object_position": 1}
                sheet.insert_image(row, column, "structure.png", {"image_data": BytesIO(value), **placing})
            elif isinstance(value, bool | np.bool_):
                sheet.write_boolean(row, column, bool(value))
            # Excel keeps 15 digits, so a longer registry number goes as text.
            elif isinstance(value, int | float | np.number) and abs(float(value)) < 1e15:
                sheet.write_number(row, column, float(value))
            elif len(str(value)) <= _EXCEL_CELL:
                sheet.write_string(row, column, str(value))
            else:
                raise InputError(
                    f"Row {row:,} of {ranking.columns[column]} is longer than the {_EXCEL_CELL:,} "
                    "characters of an Excel cell. Write .csv or .parquet."
                )
    notes = book.add_worksheet("About")
    for row, line in enumerate(about.splitlines()):
        notes.write_string(row, 0, line)


def _sdf(ranking: pd.DataFrame, path: Path) -> None:
    if "smiles" not in ranking or (len(ranking) and ranking["smiles"].isna().all()):
        raise InputError("An SDF needs structures, and this ranking has none. Write .csv, .parquet or .xlsx.")
    with path.open("w", encoding="utf-8") as file, using_rdkit():
        for number, values in enumerate(ranking.itertuples(index=False, name=None)):
            record = dict(zip(ranking.columns, values, strict=True))
            mol = _as_given(record["smiles"])
            mol.SetProp("_Name", _one_line(record.get("compound_id", "")))
            for name, value in record.items():
                mol.SetProp(_one_line(name), "" if _is_missing(value) else _one_line(value))
            # RDKit's own writing cannot pass on the error of a full disk.
            file.write(Chem.SDWriter.GetText(mol, molid=number))


def _as_given(smiles: str) -> Chem.Mol:
    try:
        parent(smiles)
    except StructureError:
        return Chem.Mol()
    return read_smiles(smiles)


def _one_line(value: object) -> str:
    # A blank line would end the field, and a line that starts with $$$$ the record.
    text = " ".join(str(value).splitlines())
    return f" {text}" if text.startswith("$$$$") else text


def _is_missing(value: object) -> bool:
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))
