"""Decide what kind of table this is, and which column plays which part."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from hitprior.io import column_names, numbers
from hitprior.io.column_names import USUAL, key, matches
from hitprior.io.formats.table import FAULT, UNNAMED, Block
from hitprior.io.labels import THRESHOLD_ADVICE, read_labels
from hitprior.io.layout import Layout
from hitprior.runtime.advice import advice
from hitprior.runtime.text import quote, quoted
from hitprior_models import InputError

# These may name a column of the screen, of its file of structures, or of both.
SHARED_WITH_STRUCTURES = ("id_column", "smiles_column", "logp_column", "ionisation_column")
_NAMEABLE = [role for role in USUAL if hasattr(Layout, f"{role}_column")]
_NEVER_ASSAYS = (*USUAL["id"], *USUAL["n_active"], *USUAL["n_tested"], *column_names.COMPOUND_NAMES)
_LONG_ROLES = ("assay", "outcome", "concentration")
_OWN_NAMES = {"compound_id", *USUAL} - {"id", *_LONG_ROLES}


@dataclass(eq=False)
class Columns:
    """The column of each role, and the columns that have none yet."""

    file: str
    roles: dict[str, str] = field(default_factory=dict)
    free: list[str] = field(default_factory=list)
    # Columns that the caller knows to describe compounds. No role is guessed for them.
    properties: list[str] = field(default_factory=list)
    # What the user must say before a table that looks long can be read as one.
    needs: str | None = None
    id_is_guessed: bool = False

    @property
    def is_long(self) -> bool:
        """Whether a row is one result."""
        return "outcome" in self.roles

    @property
    def compound(self) -> str:
        """The column that tells which rows are of one compound, or an empty name."""
        stated = None if self.id_is_guessed else self.roles.get("id")
        return stated or self.roles.get("smiles") or self.roles.get("id", "")

    @property
    def is_pubchem(self) -> bool:
        """Whether this is one of PubChem's data tables."""
        return any(key(name) == "pubchemactivityoutcome" for name in [*self.roles.values(), *self.free])

    def among(self, keys: Sequence[str]) -> list[str]:
        """Return the free columns with these usual names, in their order of preference."""
        found = [name for name in self.free if key(name) in keys]
        # "logP" goes before "logP (measured)".
        return sorted(found, key=lambda name: (keys.index(key(name)), name[-1] in ")]"))

    def usual_outcomes(self) -> list[str]:
        """Return the free columns that are named like the outcomes or readouts of a long table."""
        return _without_siblings(self.among([*USUAL["outcome"], *column_names.READOUTS]))

    def assign(self, role: str, candidates: Sequence[str]) -> None:
        """Give the role to the first candidate, unless it is taken."""
        if candidates and role not in self.roles:
            self.roles[role] = candidates[0]
            self.free.remove(candidates[0])


def find_columns(
    block: Block, layout: Layout, properties: Sequence[str] = (), *, outcomes: bool = True
) -> Columns:
    """Find the roles from the header, and from the first rows where a name leaves doubt."""
    table = block.table
    columns = Columns(table.name, free=[name for name in table.columns if name != FAULT])
    for role in _NAMEABLE:
        if (wanted := getattr(layout, f"{role}_column")) is not None:
            columns.assign(role, _named(columns, str(wanted), role, layout))
    # A property named logp is still the compounds' logp.
    columns.properties = [name for name in columns.free if name in properties and name not in _OWN_NAMES]
    columns.free = [name for name in columns.free if name not in columns.properties]
    for role in USUAL:
        if role not in (*_LONG_ROLES, "n_active", "n_tested"):
            columns.assign(role, _usual(columns, role, layout))
    columns.assign("smiles", [name for name in columns.free if "smiles" in key(name)])
    if key(columns.roles.get("id", "")) in column_names.CIDS:
        columns.assign("sid", columns.among(column_names.SIDS))
    if outcomes and not _find_counts(columns, layout):
        _find_long(columns, block, layout)
    if not outcomes:
        columns.assign("id", columns.among(column_names.COMPOUND_NAMES))
    if "id" not in columns.roles:
        columns.assign("id", [name for name in _possible_ids(columns) if _identifies(block, name, columns)])
        columns.id_is_guessed = "id" in columns.roles
    return columns


def _named(columns: Columns, wanted: str, role: str, layout: Layout) -> list[str]:
    exact = [name for name in columns.free if name == wanted]
    if found := exact or [name for name in columns.free if matches(name, [wanted])]:
        return found
    if layout.structures is not None and f"{role}_column" in SHARED_WITH_STRUCTURES:
        return []
    raise InputError(
        f"{columns.file}: no column {quote(wanted)} among {quoted(columns.free, 30)}. "
        + advice(f"Check {{Layout.{role}_column}}.")
    )


def _usual(columns: Columns, role: str, layout: Layout) -> list[str]:
    found = [name for name in columns.among(USUAL[role]) if not matches(name, layout.exclude)]
    return _without_siblings(found) if role in _LONG_ROLES else found


def _without_siblings(found: list[str]) -> list[str]:
    """Leave out "Activity (kinase)" and "Activity (GPCR)", which are assays of a wide table."""
    sizes = Counter(map(key, found))
    return [name for name in found if sizes[key(name)] == 1 or name[-1] not in ")]"]


def _find_counts(columns: Columns, layout: Layout) -> bool:
    found = {role: _usual(columns, role, layout) for role in ("n_active", "n_tested")}
    named = columns.roles.keys() & found.keys()
    wants_outcomes = layout.assays or layout.has_threshold or columns.roles.keys() & {"assay", "outcome"}
    if not named and (wants_outcomes or not any(found.values())):
        return False
    lacking = [role for role in found if role not in named and not found[role]]
    if lacking and not named and not columns.among(["nactive", "ntested"]):
        return False
    if lacking:
        raise InputError(
            f"{columns.file}: a table of counts needs {lacking[0]} too, which is not among "
            f"{quoted(columns.free)}. "
            + advice(
                f"Name it with {{Layout.{lacking[0]}_column}}, or, if the table has one column per assay, "
                f"name those with {{Layout.assays}}."
            )
        )
    for role, candidates in found.items():
        columns.assign(role, candidates)
    return True


def _find_long(columns: Columns, block: Block, layout: Layout) -> None:
    _find_assay(columns, block, layout)
    if "outcome" not in columns.roles:
        _find_outcome(columns, block, layout)
    if columns.is_pubchem:
        return
    if columns.is_long:
        columns.assign("assay", columns.among(column_names.TARGETS))
    with_unit = [name + unit for name in USUAL["concentration"] for unit in ("", "um", "μm", "nm", "mm", "m")]
    columns.assign("concentration", [n for n in columns.among(with_unit) if not matches(n, layout.exclude)])
    # ChEMBL's relation and units describe its standard value, not the pChEMBL value beside it.
    if columns.is_long and layout.has_threshold and key(columns.roles["outcome"]) != "pchemblvalue":
        columns.assign("relation", columns.among(column_names.RELATIONS))
        columns.assign("readout unit", columns.among(column_names.READOUT_UNITS))
    if "concentration" in columns.roles:
        columns.assign(
            "concentration unit", columns.among([*column_names.CONCENTRATION_UNITS, "units", "unit"])
        )


def _find_assay(columns: Columns, block: Block, layout: Layout) -> None:
    found = [name for name in _usual(columns, "assay", layout) if block.text(name).null_count < len(block)]
    # "kinase_assay" may as well be a wide table's column of outcomes.
    prefixed = [
        name
        for name in columns.free
        if re.search(r"[ _](aid|(bio)?assay[ _]?(id|name))$|^bioassay[ _]?id$", name, re.IGNORECASE)
        and not matches(name, layout.exclude)
        and not _share_of_outcomes(block, name, Layout())
    ]
    ids = [name for name in prefixed if key(name).endswith("id")]
    if found and key(found[0]) in ("assay", "assayname") and len(ids) == 1:
        found = ids
    elif not (found or "assay" in columns.roles or layout.has_threshold or layout.assays):
        found = ids or prefixed
        if len(found) > 1:
            raise InputError(
                f"{columns.file}: {quoted(found)} could each name the assay. "
                + advice(
                    "Say which with {Layout.assay_column}, and which column holds its outcomes with "
                    "{Layout.outcome_column}."
                )
            )
    columns.assign("assay", found)


def _find_outcome(columns: Columns, block: Block, layout: Layout) -> None:
    usual = _usual(columns, "outcome", layout)
    readouts = _without_siblings(columns.among(column_names.READOUTS))
    others = [name for name in columns.free if name not in usual and could_be_assay(name, layout)]
    if layout.has_threshold:
        usual = [name for name in [*usual, *readouts] if not matches(name, layout.exclude)]
        usual = [name for name in usual if _share_of_outcomes(block, name, layout) > 0.5]
    usual.sort(key=lambda name: _share_of_outcomes(block, name, layout) < 0.5)
    if columns.is_pubchem and usual and not layout.has_threshold:
        columns.assign("outcome", usual)
        return
    if not (usual or "assay" in columns.roles or columns.is_pubchem):
        return
    unnamed = [name for name in others if name not in usual and _share_of_outcomes(block, name, layout) > 0.9]
    if "assay" not in columns.roles and not columns.is_pubchem:
        # Without a column of assays, "activity" may be one assay of a wide table, and "label" no outcome.
        targets = [name for name in columns.among(column_names.TARGETS) if name not in unnamed]
        # A panel of readouts may give each compound's intended target too.
        if layout.has_threshold and not compounds_repeat(block, columns):
            targets = []
        is_outcome = key(usual[0]) == "outcome" or _share_of_outcomes(block, usual[0], layout) > 0
        is_assay = any(matches(name, [text for text in layout.assays if "*" not in text]) for name in usual)
        if not is_outcome or is_assay or (unnamed and not targets):
            return
    # Beside other numbers, a column of 0 and 1 may be a flag, and the readouts elsewhere.
    has_other_numbers = not usual and any(
        np.isfinite(numbers.read(block, name, layout).values).any() for name in {*others} - {*unnamed}
    )
    candidates = usual or ([] if readouts or has_other_numbers or columns.is_pubchem else unnamed)
    if len(candidates) == 1 or (usual and not layout.has_threshold):
        columns.assign("outcome", candidates)
        return
    among = quoted(candidates or (unnamed if columns.is_pubchem else readouts) or columns.free)
    columns.needs = (
        advice("name the column of outcomes with {Layout.outcome_column}. There are ") + f"{among}."
    )
    if layout.has_threshold or layout.active or layout.assay_column:
        raise InputError(f"{columns.file}: " + columns.needs)
    columns.needs += " If it holds numeric readouts, " + THRESHOLD_ADVICE
    columns.free.append(columns.roles.pop("assay"))


def _share_of_outcomes(block: Block, column: str, layout: Layout) -> float:
    return read_labels(block, column, layout).share_known


def could_be_assay(name: str, layout: Layout) -> bool:
    """Say whether nothing in a column's name or in the layout rules it out as an assay."""
    ruled_out = matches(name, [*layout.exclude, *layout.categories]) or name.startswith(UNNAMED)
    unlikely = column_names.is_named_like_a_flag(name) or key(name) in _NEVER_ASSAYS
    return not ruled_out and (not unlikely or matches(name, layout.include))


def compounds_repeat(block: Block, columns: Columns, times: float = 1) -> bool:
    """Say whether there are more than this many rows per compound."""
    if not columns.compound:
        return False
    cells = block.text(columns.compound).drop_null()
    return len(cells) > times * pc.count_distinct(cells).as_py()


def _possible_ids(columns: Columns) -> list[str]:
    named = columns.among(column_names.COMPOUND_NAMES)
    if columns.is_long:
        return named
    ending_in_id = [name for name in columns.free if re.search(r"[ _-](?i:id|no\.?|number)$|[a-z]ID$", name)]
    unnamed = [name for name in columns.free if name == f"{UNNAMED}1"]
    # Every file may have a well A01.
    return [
        name
        for name in [*ending_in_id, *named, *unnamed]
        if not re.match("plate|well|batch|lot|row", key(name))
    ]


def _identifies(block: Block, column: str, columns: Columns) -> bool:
    cells = block.text(column)
    if "smiles" not in columns.roles and key(column) in column_names.COMPOUND_NAMES:
        return cells.null_count < len(cells)
    return cells.null_count == 0 and (columns.is_long or pc.count_distinct(cells).as_py() == len(cells))
