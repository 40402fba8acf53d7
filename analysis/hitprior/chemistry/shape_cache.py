"""Keep each molecule's shape as it arrives, so that an interrupted run resumes."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from hitprior.runtime.advice import advice
from hitprior.runtime.outputs import PathLike
from hitprior_models import InputError

_FILE = "shapes.sqlite"
_WAIT_FOR_ANOTHER_RUN = 60


class ShapeCache:
    """Results by a hash of the structure and the method. The structures themselves are never stored."""

    def __init__(self, database: sqlite3.Connection, method: str) -> None:
        self._database = database
        self._method = method

    def get(self, smiles: str) -> dict[str, Any] | None:
        """Return what is stored for a canonical SMILES."""
        row = self._database.execute(
            "SELECT result FROM shapes WHERE key = ?", [self._key(smiles)]
        ).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, smiles: str, result: dict[str, Any]) -> None:
        """Store a result at once."""
        self._database.execute("REPLACE INTO shapes VALUES (?, ?)", [self._key(smiles), json.dumps(result)])

    def _key(self, smiles: str) -> bytes:
        return sha256(f"{self._method} {smiles}".encode()).digest()


@contextmanager
def open_cache(folder: PathLike | None, method: str) -> Iterator[ShapeCache]:
    """Open the cache in ``folder``, or in the user's cache folder."""
    path = _default_file() if folder is None else _named_file(folder)
    try:
        with closing(sqlite3.connect(path, timeout=_WAIT_FOR_ANOTHER_RUN, autocommit=True)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS shapes (key BLOB PRIMARY KEY, result TEXT)")
            yield ShapeCache(database, method)
    except sqlite3.Error as error:
        # SQLite's operational errors are those of the disk; the others are those of a damaged file.
        remedy = (
            "Check that its disk has room" if isinstance(error, sqlite3.OperationalError) else "Delete it"
        )
        raise InputError(
            f"{path}: the cache of shapes cannot be used ({error}). {remedy}"
            + advice(", or name another folder with {ShapeSettings.cache}.")
        ) from error


def _default_file() -> Path | str:
    """Return the file in the user's cache folder. Without a writable home, shapes are kept in memory."""
    from pooch import os_cache  # Worker processes never open the cache.

    folder = Path(os_cache("hitprior"))
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder / _FILE if os.access(folder, os.W_OK) else ":memory:"


def _named_file(folder: PathLike) -> Path:
    path = Path(folder, _FILE).expanduser()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{path.parent}: no cache can be kept there ({error.strerror}). "
            + advice("Name another folder with {ShapeSettings.cache}.")
        ) from error
    return path
