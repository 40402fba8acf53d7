"""Decide what kind of table this is, and which column plays which part."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow.compute as pc

from hitprior.screens import names
from hitprior.screens.formats.table import FAULT, UNNAMED, Block
from hitprior.screens.labels import THRESHOLD_ADVICE, read_labels
from hitprior.screens.layout import Layout
from hitprior.screens.names import USUAL, key, matches
from hitprior.screens.wording import option, quote, quoted
from hitprior_models import InputError

# These may name a column of the screen, of its file of structures, or of both.
SHARED_WITH_STRUCTURES = ("id_column", "smiles_column", "logp_column", "ionisation_column")
_NAMEABLE = [role for role in USUAL if hasattr(Layout, f"{role}_column")]
_LONG_ROLES = ("assay", "outcome", "concentration")


@dataclass(eq=False)
class Columns:
    """The column of each role, and the columns that have none yet."""

    file: str
    roles: dict[str, str] = field(default_factory=dict)
    free: list[str] = field(default_factory=list)
    # What the user must say before a table that looks long can be read as one.
    needs: str | None = None
    id_is_guessed: bool = False

    @property
    def is_long(self) -> bool:
        """Whether a row is one result."""
        return "outcome" in self.roles

    @property
    def is_pubchem(self) -> bool:
        """Whether this is one of PubChem's data tables."""
        return any(key(name) == "pubchemactivityoutcome" for name in [*self.roles.values(), *self.free])

    def among(self, keys: Sequence[str]) -> list[str]:
        """Return the free columns with these usual names, in their order of preference."""
        found = [name for name in self.free if key(name) in keys]
        # "logP" goes before "logP (measured)".
        return sorted(found, key=lambda name: (keys.index(key(name)), name[-1] in ")]"))

    def assign(self, role: str, candidates: Sequence[str]) -> None:
        """Give the role to the first candidate, unless it is taken."""
        if candidates and role not in self.roles:
            self.roles[role] = candidates[0]
            self.free.remove(candidates[0])


def find_columns(block: Block, layout: Layout, *, outcomes: bool = True) -> Columns:
    """Find the roles from the header, and from the first rows where a name leaves doubt."""
    table = block.table
    columns = Columns(table.name, free=[name for name in table.columns if name != FAULT])
    for role in _NAMEABLE:
        if (wanted := getattr(layout, f"{role}_column")) is not None:
            columns.assign(role, _named(columns, str(wanted), role, layout))
    for role in USUAL:
        if role not in (*_LONG_ROLES, "n_active", "n_tested"):
            columns.assign(role, _usual(columns, role, layout))
    columns.assign("smiles", [name for name in columns.free if "smiles" in key(name)])
    if key(columns.roles.get("id", "")) in names.CIDS:
        columns.assign("sid", columns.among(names.SIDS))
    if outcomes and not _find_counts(columns, layout):
        _find_long(columns, block, layout)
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
        f"Check {option(f'{role}_column')}."
    )


def _usual(columns: Columns, role: str, layout: Layout) -> list[str]:
    return [name for name in columns.among(USUAL[role]) if not matches(name, layout.exclude)]


def _find_counts(columns: Columns, layout: Layout) -> bool:
    found = {role: _usual(columns, role, layout) for role in ("n_active", "n_tested")}
    named = columns.roles.keys() & found.keys()
    wants_outcomes = layout.assays or layout.has_threshold or columns.roles.keys() & set(_LONG_ROLES)
    if not named and (wants_outcomes or not any(found.values())):
        return False
    lacking = [role for role in found if role not in named and not found[role]]
    if lacking and not named and not columns.among(["nactive", "ntested"]):
        return False
    if lacking:
        raise InputError(
            f"{columns.file}: a table of counts needs {lacking[0]} too, which is not among "
            f"{quoted(columns.free)}. Name it with {option(f'{lacking[0]}_column')}, or, if the table has one "
            "column an assay, name those with --assays."
        )
    for role, candidates in found.items():
        columns.assign(role, candidates)
    return True


def _find_long(columns: Columns, block: Block, layout: Layout) -> None:
    def holds_outcomes(name: str) -> bool:
        return read_labels(block, name, layout).share_known > 0.9

    assays = [name for name in _usual(columns, "assay", layout) if block.text(name).null_count < len(block)]
    if "assay" not in columns.roles and not assays:
        suffixed = [name for name in columns.free if re.search(r"[ _](aid|assay|assay[ _]?id)$", name, re.I)]
        assays = [name for name in suffixed if read_labels(block, name, Layout()).share_known == 0]
        assays = [name for name in assays if not matches(name, layout.exclude) and not layout.has_threshold]
        if len(assays) > 1:
            raise InputError(
                f"{columns.file}: {quoted(assays)} could each name the assay. Say which with --assay-column, "
                "and which column holds its outcomes with --outcome-column."
            )
    columns.assign("assay", assays)

    outcomes = _usual(columns, "outcome", layout)
    if layout.has_threshold:
        readouts = [*outcomes, *columns.among(names.READOUTS)]
        outcomes = [name for name in readouts if read_labels(block, name, layout).share_known > 0.5]
    others = [name for name in columns.free if name not in outcomes and could_be_assay(name, layout)]
    if not ("outcome" in columns.roles or "assay" in columns.roles or columns.is_pubchem):
        targets = [name for name in columns.among(names.TARGETS) if not holds_outcomes(name)]
        # A wide table may have an assay called "activity" among its others.
        if not outcomes or (not targets and any(map(holds_outcomes, others))):
            return
    if "outcome" not in columns.roles:
        candidates = outcomes or [
            name for name in others if holds_outcomes(name) and block.text(name).null_count == 0
        ]
        if not outcomes and columns.among(names.READOUTS):
            candidates = []
        if len(candidates) != 1 and (layout.has_threshold or not outcomes):
            readouts = candidates or columns.among(names.READOUTS) or columns.free
            columns.needs = (
                f"no column of outcomes was found. Name one with --outcome-column (there are {quoted(readouts)}), "
                f"and, if it holds numeric readouts, {THRESHOLD_ADVICE}."
            )
            if layout.has_threshold or layout.active or layout.assay_column:
                raise InputError(f"{columns.file}: {columns.needs}")
            if assay := columns.roles.pop("assay", None):
                columns.free.append(assay)
            return
        columns.assign("outcome", candidates)
    if not columns.is_pubchem:
        columns.assign("assay", columns.among(names.TARGETS))
        _find_qualifiers(columns, layout)


def _find_qualifiers(columns: Columns, layout: Layout) -> None:
    with_unit = [name + unit for name in USUAL["concentration"] for unit in ("", "um", "μm", "nm", "mm", "m")]
    found = [name for name in columns.among(with_unit) if not matches(name, layout.exclude)]
    columns.assign("concentration", found)
    if "concentration" in columns.roles:
        columns.assign("concentration unit", columns.among(names.CONCENTRATION_UNITS))
    # ChEMBL's relation and units describe its standard value, not the pChEMBL value beside it.
    if layout.has_threshold and key(columns.roles["outcome"]) != "pchemblvalue":
        columns.assign("relation", columns.among(names.RELATIONS))
        columns.assign("readout unit", columns.among(names.READOUT_UNITS))
    elif "concentration" in columns.roles:
        columns.assign("concentration unit", columns.among(["units", "unit"]))


def could_be_assay(name: str, layout: Layout) -> bool:
    """Say whether nothing in a column's name or in the layout rules it out as an assay."""
    ruled_out = matches(name, [*layout.exclude, *layout.categories]) or name.startswith(UNNAMED)
    return not (ruled_out or names.is_property(name) or key(name) in USUAL["id"])


def _possible_ids(columns: Columns) -> list[str]:
    named = columns.among(names.COMPOUND_NAMES)
    if columns.is_long:
        return named
    ending_in_id = [name for name in columns.free if re.search(r"[ _-](?i:id|no\.?|number)$|[a-z]ID$", name)]
    unnamed = [name for name in columns.free if name == f"{UNNAMED}1"]
    return [name for name in [*ending_in_id, *named, *unnamed] if not names.is_property(name)]


def _identifies(block: Block, column: str, columns: Columns) -> bool:
    cells = block.text(column)
    if "smiles" not in columns.roles and key(column) in names.COMPOUND_NAMES:
        return cells.null_count < len(cells)
    return cells.null_count == 0 and (columns.is_long or pc.count_distinct(cells).as_py() == len(cells))
