"""Read the columns that describe a compound: its id, its structure and the user's own."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hitprior.io import numbers
from hitprior.io.column_names import CIDS, SIDS, USUAL, key, matches
from hitprior.io.formats.table import FAULT, UNNAMED, Block
from hitprior.io.layout import Layout
from hitprior.io.roles import Columns
from hitprior.runtime.text import quote, quoted

NUMERIC_ROLES = ("logp", "fsp3", "heavy_atoms", "fmf", "assay_offset")
_RESERVED = {"compound_id", "smiles", "n_active", "n_tested", "status", "ionisation", *NUMERIC_ROLES}
_ROLE_TITLES = {
    "id": "Compound ids",
    "smiles": "Structures",
    "assay": "Assay names",
    "concentration": "Concentrations",
}


def read_identities(block: Block, columns: Columns) -> dict[str, pa.Array]:
    """Return the ``compound_id`` and ``smiles`` that the table has. PubChem's id is the CID, else the SID."""
    found = {}
    if (name := columns.roles.get("id")) is not None:
        found["compound_id"] = _pubchem_id(block, name) if key(name) in (*CIDS, *SIDS) else block.text(name)
        if "sid" in columns.roles:
            found["compound_id"] = pc.coalesce(found["compound_id"], _pubchem_id(block, columns.roles["sid"]))
    if "smiles" in columns.roles:
        found["smiles"] = block.text(columns.roles["smiles"])
    return found


def _pubchem_id(block: Block, column: str) -> pa.Array:
    # pandas writes a column of CIDs with gaps as 5303.0, and R its gaps as NA.
    ids = pc.replace_substring_regex(block.text(column), r"^(\d+)\.0$", r"\1")
    ids = pc.if_else(pc.is_in(pc.utf8_lower(ids), pa.array(numbers.MISSING)), None, ids)
    return pc.replace_substring_regex(ids, r"^(\d+)$", r"SID\1") if key(column) in SIDS else ids


def read_status(block: Block, columns: Columns) -> pd.Series:
    """Return each row's status as far as the format can tell."""
    if FAULT not in block.table.columns or columns.roles.get("smiles") != "smiles":
        return pd.Series("ok", index=range(len(block)), dtype="str")
    return pd.Series(block.text(FAULT), dtype="str").fillna("ok")


def own_columns(columns: Columns, free: Sequence[str]) -> dict[str, str]:
    """Return the name that each of the user's columns takes among the compounds', by its name in the file."""
    renamed = {columns.roles[role]: role for role in (*NUMERIC_ROLES, "ionisation") if role in columns.roles}
    others = dict.fromkeys([*free, *columns.properties])
    for name in others:
        renamed[name] = name
        while renamed[name] in _RESERVED or (renamed[name] != name and renamed[name] in others):
            renamed[name] = f"input_{renamed[name]}"
    return renamed


def read_typed(block: Block, column: str, name: str, layout: Layout, warnings: list[str]) -> pd.Series | None:
    """Return a column as numbers if every cell is one, and otherwise as text. ``None`` if it is empty."""
    if name in NUMERIC_ROLES:
        values = numbers.require_numbers(block, column, numbers.read(block, column, layout))
        return None if np.isnan(values).all() else pd.Series(values)
    kind = block.cells[column].type
    is_label = matches(column, layout.categories) or pa.types.is_dictionary(kind)
    if not is_label and (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
        values = numbers.read(block, column, layout).values
        return None if np.isnan(values).all() else pd.Series(numbers.narrow_to_integers(values))
    text = pd.Series(block.text(column), dtype="str")
    if text.isna().all():
        return None
    if is_label:
        return text.astype("category")
    if name == "ionisation" or key(column) in USUAL["id"] or text.str.match(r"0\d|\d{16}").any():
        return text
    found = numbers.read(block, column, layout)
    n_numbers = np.isfinite(found.values).sum()
    if n_numbers and not found.odd.any():
        return pd.Series(numbers.narrow_to_integers(found.values))
    if found.ambiguous or (found.odd.any() and n_numbers > found.odd.sum()):
        row = found.odd.argmax()
        remedy = "Name the decimal mark with the option decimal" if found.ambiguous else "Fix the cell"
        warnings.append(
            f"{block.at(row)}: {quote(text[row])} makes {quote(column)} a column of text. "
            f"{remedy} to use it as a descriptor."
        )
    return text


def describe_roles(columns: Columns, block: Block) -> dict[str, str]:
    """Say which columns were taken for what."""
    roles = columns.roles
    facts = {title: f"column {quote(roles[role])}" for role, title in _ROLE_TITLES.items() if role in roles}
    if "sid" in roles:
        facts["Compound ids"] += f", else {quote(roles['sid'])}"
    if FAULT in block.table.columns and roles.get("smiles") == "smiles":
        facts["Structures"] = "the records' own"
    if own := [
        f"{role} is column {quote(roles[role])}" for role in (*NUMERIC_ROLES, "ionisation") if role in roles
    ]:
        facts["Your own values"] = ", ".join(own)
    if block.table.notes:
        facts["Format"] = ", ".join(block.table.notes)
    return facts


def other_columns(compounds: pd.DataFrame) -> str:
    """List the user's columns by type."""
    own = compounds.drop(columns=list(_RESERVED), errors="ignore")
    numeric = list(own.select_dtypes("number").columns)
    groups = {"numbers": numeric, "text": list(own.columns.drop(numeric))}
    return "; ".join(f"{quoted(names, 30)} ({kind})" for kind, names in groups.items() if names)


def is_row_number(block: Block, column: str) -> bool:
    """Say whether a column is an index that pandas or R wrote without a name."""
    return column == f"{UNNAMED}1" and not numbers.read(block, column, Layout()).odd.any()
