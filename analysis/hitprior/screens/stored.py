"""The compounds of a report, as its folder keeps them for later commands."""

import json
import os
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import rdkit

from hitprior import chemistry
from hitprior.screens.compounds import Compounds
from hitprior.screens.outcomes import codes, from_codes
from hitprior_models import InputError

_LIBRARY_FILE = "library.parquet"
_OUTCOMES_FILE, _STRUCTURES_FILE = "outcomes.parquet", "structures.parquet"
_KEY = b"hitprior"
_STALE = (
    "The report's described structures are missing, or are from another version of RDKit or hitprior. Each "
    "command describes them again until you run hitprior report again."
)


def as_report_folder(source: object) -> Path | None:
    """Return the path if it names a report's folder with its compounds, and otherwise ``None``."""
    if isinstance(source, str | os.PathLike) and Path(source, _LIBRARY_FILE).is_file():
        return Path(source)
    return None


def write_library(library: Compounds, folder: Path) -> None:
    """Write the compounds, their outcomes, and what has been computed from their structures."""
    about = {"computed": list(library.computed), "has_ids": library.has_ids, "assays": library.assays}
    _write(library.compounds, about, folder / _LIBRARY_FILE)
    if (outcomes := library.outcomes) is not None:
        columns = {
            "row": codes(outcomes, "compound_id"),
            "assay": codes(outcomes, "assay"),
            "outcome": outcomes["outcome"],
        }
        pq.write_table(pa.table(columns), folder / _OUTCOMES_FILE, compression="zstd")
    if not library.features.empty:
        described = library.features.assign(smiles=library.compounds["smiles"].fillna("").array)
        _write(described, _described_by(), folder / _STRUCTURES_FILE)


def read_library(folder: Path) -> Compounds:
    """Read what `write_library` wrote. What another RDKit or other rules computed is left out."""
    try:
        table = pq.read_table(folder / _LIBRARY_FILE)
        about = json.loads(table.schema.metadata[_KEY])
        compounds = table.to_pandas()
        outcomes = None
        if about["assays"]:
            rows, assays, labels = map(np.array, pq.read_table(folder / _OUTCOMES_FILE).columns)
            outcomes = from_codes(rows, compounds["compound_id"], assays, about["assays"], labels)
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{folder}: its compounds cannot be read ({error}). Run hitprior report again."
        ) from error
    described = read_descriptions(folder)
    is_stale = described.empty and "smiles" in compounds
    computed = [] if is_stale else about["computed"]
    return Compounds(
        compounds=compounds.drop(columns=[name for name in about["computed"] if name not in computed]),
        outcomes=outcomes,
        computed=computed,
        features=described.drop(columns="smiles", errors="ignore"),
        has_ids=about["has_ids"],
        notes=[_STALE] if is_stale else [],
    )


def read_descriptions(folder: Path) -> pd.DataFrame:
    """Return a report's described structures, or an empty table if it has none that are current and whole."""
    try:
        table = pq.ParquetFile(folder / _STRUCTURES_FILE).read()
        is_current = json.loads(table.schema.metadata[_KEY]) == _described_by()
    except (OSError, KeyError, TypeError, ValueError):
        is_current = False
    if not is_current:
        return pd.DataFrame()
    return table.to_pandas(types_mapper={pa.large_binary(): pd.ArrowDtype(pa.large_binary())}.get)


def _write(frame: pd.DataFrame, about: object, path: Path) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    pq.write_table(table.replace_schema_metadata(table.schema.metadata | {_KEY: json.dumps(about)}), path)


def _described_by() -> dict[str, object]:
    rules = b"".join(file.read_bytes() for file in sorted(Path(chemistry.__file__).parent.glob("*.py")))
    return {"rdkit": rdkit.__version__, "rules": crc32(rules)}
