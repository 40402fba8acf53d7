"""SD files and SMILES files."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import batched
from pathlib import Path

from rdkit import Chem

from hitprior.chemistry.locking import using_rdkit
from hitprior.chemistry.parents import (
    MAX_ATOMS,
    TOO_LARGE,
    StructureError,
    check_marks,
    read_smiles,
    smiles_with_stereo_groups,
)
from hitprior.io.column_names import USUAL, key
from hitprior.io.formats.delimited import open_delimited
from hitprior.io.formats.table import FAULT, Piece, Table, column_names, text_piece
from hitprior.io.formats.text_files import MOST_ROW_BYTES, ROW_LIMIT, open_text
from hitprior.io.layout import Layout
from hitprior_models import InputError

_RECORDS = 2_000
_FIELD = re.compile(r"^>[^<\n]*<(.*)>[^\n]*\n((?:(?!>[^<\n]*<).*\S.*\n)*)", re.MULTILINE)
_END = re.compile(r"^M  END.*\n", re.MULTILINE)
# A SMILES, any CXSMILES extension, and a name.
_SMI_LINE = re.compile(r"(\S+(?:[ \t]+\|[^|]*\|)?)\s*(.*)")


def open_sdf(path: Path, layout: Layout) -> Table:
    """Open an SD file as its structures, its records' titles and its data fields."""
    # A field may be absent from any record, so the names take a pass of their own.
    found = {name: None for _, fields in _records(path, layout) for name in fields}
    if next(_records(path, layout), None) is None:
        raise InputError(f"{path.name}: the file is empty. Export the structures again.")
    spelling = next((name for name in found if key(name) == "smiles"), "")
    found.pop(spelling, None)
    names = [f"{name} (field)" if name.strip() in ("smiles", "title") else name for name in found]
    columns = column_names(path.name, ["smiles", "title", *names, FAULT])

    def pieces() -> Iterator[Piece]:
        for records in batched(enumerate(_records(path, layout), 1), _RECORDS):
            rows = []
            with using_rdkit():
                for _, (molblock, fields) in records:
                    smiles, fault = _smiles(molblock, fields.get(spelling))
                    rows.append([smiles, molblock.partition("\n")[0], *map(fields.get, found), fault])
            yield text_piece(columns, rows, [number for number, _ in records])

    return Table(path.name, columns, pieces, unit="record")


def _records(path: Path, layout: Layout) -> Iterator[tuple[str, dict[str, str]]]:
    with open_text(path, layout.encoding) as file:
        lines: list[str] = []
        number, length = 1, 0
        for line in file:
            if line.startswith("$$$$"):
                yield _split("".join(lines))
                lines = []
                number = number + 1
                length = 0
            elif (length := length + len(line)) > MOST_ROW_BYTES:
                raise InputError(
                    f"{path.name}, record {number}: the record is longer than {ROW_LIMIT}. Check that each "
                    "record ends with $$$$."
                )
            else:
                lines.append(line)
    if (rest := "".join(lines)).strip():
        # A lone molfile has no closing line either, but after data fields its absence means a cut.
        if number > 1 or not _END.search(rest + "\n"):
            raise InputError(
                f"{path.name}, record {number}: the file ends without $$$$, so it is truncated or is not an "
                "SD file. Copy it again, or add that line if the record is whole."
            )
        yield _split(rest + "\n")


def _split(record: str) -> tuple[str, dict[str, str]]:
    end = _END.search(record)
    fields = _FIELD.findall(record, end.end() if end else 0)
    return record[: end.end()] if end else record, {name: value.strip() for name, value in fields}


def _smiles(molblock: str, stated: str | None) -> tuple[str | None, str | None]:
    """Return a record's SMILES or its fault. A SMILES field serves unless the drawing says otherwise."""
    try:
        drawing = _drawing(molblock)
    except StructureError as error:
        return stated, None if stated else str(error)
    drawn = smiles_with_stereo_groups(drawing)
    if stated and drawn and stated != drawn:
        with suppress(StructureError):
            # A V2000 drawing has no way to show the stereo groups that a field may give.
            write = smiles_with_stereo_groups if drawing.GetStereoGroups() else Chem.MolToSmiles
            if write(read_smiles(stated)) == drawn:
                return stated, None
    return drawn or stated, None


def _drawing(molblock: str) -> Chem.Mol:
    # Only the three lines of the header may be blank. RDKit's lenient mode would accept other faults too.
    lines = molblock.split("\n")
    tidied = "\n".join([*lines[:3], *filter(str.strip, lines[3:]), ""])
    if len(lines) > MAX_ATOMS:
        unchecked = Chem.MolFromMolBlock(tidied, sanitize=False)
        if unchecked is not None and unchecked.GetNumAtoms() > MAX_ATOMS:
            raise StructureError(TOO_LARGE)
    molecule = Chem.MolFromMolBlock(molblock) or Chem.MolFromMolBlock(tidied)
    if molecule is None:
        raise StructureError("RDKit cannot read the record's structure")
    check_marks(molecule)
    return molecule


def open_smi(path: Path, layout: Layout) -> Table:
    """Open lines of a SMILES and an optional name. With a header and tabs, the file is a TSV."""
    first = next(_lines(path, layout), None)
    if first is None:
        raise InputError(f"{path.name}: the file is empty. Export the structures again.")
    header = any(key(word) in USUAL["smiles"] for word in re.split(r"[\s,;]+", first[1])[:2])
    if header and re.search(r"[\t,;]", first[1]):
        return open_delimited(path, layout)
    columns = column_names(path.name, first[1].split()) if header else ["smiles", "name"]
    if not header and first[1].count("\t") > 1:
        columns += [f"column {position + 1}" for position in range(2, first[1].count("\t") + 1)]

    def pieces() -> Iterator[Piece]:
        lines = (line for line in _lines(path, layout) if not (header and line == first))
        for batch in batched(lines, 25 * _RECORDS):
            rows = [_smi_row(text, len(columns)) for _, text in batch]
            yield text_piece(columns, rows, [number for number, _ in batch])

    return Table(path.name, columns, pieces)


def _lines(path: Path, layout: Layout) -> Iterator[tuple[int, str]]:
    with open_text(path, layout.encoding) as file:
        for number, line in enumerate(file, 1):
            if (text := line.strip()) and not text.startswith("#"):
                yield number, text


def _smi_row(line: str, width: int) -> list[str]:
    smiles, rest = _SMI_LINE.findall(line)[0]
    cells = rest.split("\t" if "\t" in rest else None, max(width - 2, 0))
    return [smiles, *cells, *[""] * width][:width]
