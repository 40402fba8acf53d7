"""Write a ranking as CSV, Parquet, Excel or SDF."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
from rdkit import Chem

from hitprior.chemistry.locking import using_rdkit
from hitprior.chemistry.parents import StructureError, parent, read_smiles
from hitprior.io.csv_writer import write_csv
from hitprior.io.excel_writer import is_missing, write_workbook
from hitprior.ranking.ranked_table import Ranking
from hitprior.runtime.outputs import PathLike, replace_on_success
from hitprior_models import InputError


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


def _sdf(ranking: pd.DataFrame, path: Path) -> None:
    if "smiles" not in ranking or (len(ranking) and ranking["smiles"].isna().all()):
        raise InputError("An SDF needs structures, and this ranking has none. Write .csv, .parquet or .xlsx.")
    with path.open("w", encoding="utf-8") as file, using_rdkit():
        for number, values in enumerate(ranking.itertuples(index=False, name=None)):
            record = dict(zip(ranking.columns, values, strict=True))
            mol = _as_given(record["smiles"])
            mol.SetProp("_Name", _one_line(record.get("compound_id", "")))
            for name, value in record.items():
                mol.SetProp(_one_line(name), "" if is_missing(value) else _one_line(value))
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
