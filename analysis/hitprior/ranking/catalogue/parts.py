"""The finished pieces of a streamed ranking, kept on disk so that a later run can go on from them."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import count, takewhile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from hitprior.runtime.outputs import publish
from hitprior_models import InputError

# Parquet readers skip names that start with an underscore.
_MARKER = "_hitprior.json"
_PARTS = "part-*.parquet"
_NOTE_KEY = b"hitprior"


@dataclass(frozen=True)
class PartNote:
    """What a piece of the input held, which its part's rows alone may not show."""

    tally: dict[str, int]
    unused: dict[str, int]
    facts: dict[str, str]
    warnings: list[str]


@dataclass(frozen=True)
class Parts:
    """A folder of numbered Parquet files, marked with the identity of the run that wrote them.

    ``scratch`` comes from `lock_output` on the run's output, so no other run writes here.
    """

    folder: Path
    scratch: Path

    def identity(self) -> str | None:
        """Return the run's identity, or ``None`` if there is no run. Refuse a folder of the user's."""
        marker = self.folder / _MARKER
        if not self.folder.exists() or (self.folder.is_dir() and not any(self.folder.iterdir())):
            return None
        if not marker.is_file() or not all(map(_is_ours, self.folder.iterdir())):
            raise InputError(
                f"{self.folder} holds something that hitprior rank did not write. Move it, "
                "or name another output."
            )
        return marker.read_text(encoding="utf-8")

    def start(self, identity: str) -> None:
        """Keep the parts of a run with this identity, and discard those of any other."""
        if self.identity() != identity:
            empty = self.scratch / self.folder.name
            empty.mkdir()
            (empty / _MARKER).write_text(identity, encoding="utf-8")
            publish({self.folder: empty}, self.scratch)

    def paths(self) -> Iterator[Path]:
        """Yield the parts, as far as they run without a gap."""
        return takewhile(Path.exists, map(self.path, count()))

    def path(self, number: int) -> Path:
        """Return where the part of this piece goes."""
        return self.folder / f"part-{number:07d}.parquet"

    def write(self, number: int, rows: pd.DataFrame, note: PartNote) -> None:
        """Write one part, whole or not at all."""
        table = pa.Table.from_pandas(rows, preserve_index=False)
        metadata = {**table.schema.metadata, _NOTE_KEY: json.dumps(asdict(note))}
        new = self.scratch / self.path(number).name
        pq.write_table(table.replace_schema_metadata(metadata), new)
        new.replace(self.path(number))

    def check_count(self, n_found: int, n_read: int) -> None:
        """Refuse to go on if the parts do not account for every row that was read."""
        if n_found != n_read:
            raise InputError(
                f"{self.folder} accounts for {n_found:,} rows, but the input has {n_read:,}: something else "
                "has changed its files. Delete the folder, and run the command again."
            )

    def finish(self, target: Path, n_rows: int) -> None:
        """Count the rows on disk, and then move to the target, in place of any earlier result."""
        self._unify()
        on_disk = sum(pq.read_metadata(path).num_rows for path in self.folder.glob(_PARTS))
        self.check_count(on_disk, n_rows)
        if target != self.folder:
            # The user may have put a file of their own there since the run began.
            replace(self, folder=target).identity()
            publish({target: self.folder}, self.scratch)

    def remove(self) -> None:
        """Delete the folder, if it is hitprior's own."""
        self.identity()
        publish({self.folder: None}, self.scratch)

    def _unify(self) -> None:
        """Give every part the same columns and types, since each piece's were inferred from its own cells."""
        schemas = {pq.read_schema(path).remove_metadata(): path for path in self.paths()}
        if len(schemas) < 2:
            return
        examples = [pd.read_parquet(path).head(0) for path in schemas.values()]
        names = dict.fromkeys(
            name for example in sorted(examples, key=lambda rows: -rows.shape[1]) for name in example
        )
        types = {name: _common_type([example.get(name) for example in examples]) for name in names}
        for number, path in enumerate(self.paths()):
            rows = pd.read_parquet(path).reindex(columns=list(types)).astype(types)
            self.write(number, rows, read_note(path))


def read_note(path: Path) -> PartNote:
    """Return the note that a part was written with."""
    return PartNote(**json.loads(pq.read_schema(path).metadata[_NOTE_KEY]))


def _is_ours(path: Path) -> bool:
    return path.name in (_MARKER, ".DS_Store") or path.match(_PARTS)


def _common_type(columns: list[pd.Series | None]) -> object:
    types = {column.dtype for column in columns if column is not None}
    if len(types) == 1 and all(column is not None for column in columns):
        return types.pop()
    return "float64" if all(dtype.kind in "iuf" for dtype in types) else "str"
