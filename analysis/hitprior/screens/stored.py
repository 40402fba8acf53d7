"""The compounds of a report, as its folder keeps them for later commands."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import rdkit

from hitprior import __version__
from hitprior.screens.compounds import Compounds
from hitprior.screens.outcomes import codes, from_codes
from hitprior_models import InputError

LIBRARY_FILE = "library.parquet"
_OUTCOMES_FILE, _FEATURES_FILE = "outcomes.parquet", "features.parquet"
_KEY = b"hitprior"


def write_library(library: Compounds, folder: Path) -> None:
    """Write the compounds, their outcomes, and what has been computed from their structures."""
    about = {"computed": list(library.computed), "has_ids": library.has_ids, "assays": library.assays}
    table = pa.Table.from_pandas(library.compounds, preserve_index=False)
    metadata = table.schema.metadata | {_KEY: json.dumps(about | {"described_by": _described_by()})}
    pq.write_table(table.replace_schema_metadata(metadata), folder / LIBRARY_FILE)
    if (outcomes := library.outcomes) is not None:
        columns = {
            "row": codes(outcomes, "compound_id"),
            "assay": codes(outcomes, "assay"),
            "outcome": outcomes["outcome"],
        }
        pq.write_table(pa.table(columns), folder / _OUTCOMES_FILE, compression="zstd")
    library.features.to_parquet(folder / _FEATURES_FILE, index=False)


def read_library(folder: Path) -> Compounds:
    """Read what `write_library` wrote. What another RDKit or hitprior computed is left out."""
    try:
        table = pq.read_table(folder / LIBRARY_FILE)
        about, compounds, outcomes = json.loads(table.schema.metadata[_KEY]), table.to_pandas(), None
        if about["assays"]:
            rows, assays, labels = map(np.array, pq.read_table(folder / _OUTCOMES_FILE).columns)
            outcomes = from_codes(rows, compounds["compound_id"], assays, about["assays"], labels)
        is_current = about["described_by"] == _described_by()
        features = pd.read_parquet(folder / _FEATURES_FILE) if is_current else pd.DataFrame()
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{folder}: its compounds cannot be read ({error}). Run hitprior report again."
        ) from error
    computed = about["computed"] if is_current or "smiles" not in compounds else []
    compounds = compounds.drop(columns=[name for name in about["computed"] if name not in computed])
    return Compounds(
        compounds=compounds, outcomes=outcomes, computed=computed, features=features, has_ids=about["has_ids"]
    )


def _described_by() -> list[str]:
    return [__version__, rdkit.__version__]
