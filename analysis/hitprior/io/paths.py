"""Find the files that a user means, and take their checksums."""

import glob
import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hitprior.io.formats import opener_for
from hitprior.io.formats.text_files import unreadable
from hitprior.io.layout import Layout
from hitprior.runtime.advice import advice
from hitprior.runtime.outputs import PathLike
from hitprior_models import InputError


@dataclass(frozen=True)
class Source:
    """A file that was read, and the SHA-256 of its bytes. A DataFrame or a chunk has no checksum."""

    name: str
    sha256: str | None = None


def find_files(source: PathLike | Iterable[PathLike], layout: Layout | None = None) -> list[Path]:
    """Return the files behind paths, folders and patterns, without the layout's file of structures."""
    files = [file for path in _paths(source) for file in _files(path)]
    if layout is not None and layout.structures is not None:
        structures = Path(layout.structures).expanduser().resolve()
        files = [file for file in files if structures not in (file.resolve(), file.resolve().parent)] or files
    return files


def _paths(source: PathLike | Iterable[PathLike]) -> list[Path]:
    given = list(source) if isinstance(source, Iterable) and not isinstance(source, str) else [source]
    if not given or not all(isinstance(path, str | os.PathLike) for path in given):
        raise InputError("A screen is read from a path, a list of paths or one DataFrame.")
    return [Path(path).expanduser() for path in given]


def _files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if path.is_dir():
        if files := [file for file in sorted(path.iterdir()) if _is_table(file) and file.is_file()]:
            return files
        raise InputError(
            f"{path}: the folder holds no CSV, TSV, Excel, Parquet, SDF or .smi file. Check the path."
        )
    # Python and the shells of Windows leave patterns as they are.
    if files := [Path(match) for match in sorted(glob.glob(_pattern(path))) if Path(match).is_file()]:  # noqa: PTH207
        return files
    raise InputError(f"{path}: there is no such file. Check the path.")


def _is_table(file: Path) -> bool:
    # Excel's lock files start with ~, and the markers of partitioned output with _.
    return file.name[0] not in ".~_" and opener_for(file) is not None


def _pattern(path: Path) -> str:
    """Return a pattern in which only * and ? are special, since brackets are common in names."""
    return str(path).replace("[", "[[]")


def display_names(files: list[Path]) -> list[str]:
    """Return each file's name, or its path if two have the same name."""
    names = [file.name for file in files]
    return names if len(set(names)) == len(names) else list(map(str, files))


def checksum_files(files: list[Path]) -> list[Source]:
    """Return each file's name and checksum. A file given twice would count twice, and is refused."""
    found = []
    seen = set()
    for file, name in zip(files, display_names(files), strict=True):
        if file.resolve() in seen:
            raise InputError(f"{name} is given twice, so its results would count twice. Give it once.")
        seen.add(file.resolve())
        try:
            with file.open("rb") as stream:
                found.append(Source(name, hashlib.file_digest(stream, "sha256").hexdigest()))
        except OSError as error:
            raise unreadable(file, error) from error
    return found


def check_not_input(out: Path, source: PathLike | Iterable[PathLike], layout: Layout) -> None:
    """Refuse to write over a folder or an input, or where the same command would read the file next time."""
    out = out.expanduser()
    if out.is_dir():
        raise InputError(f"{out} is a folder. " + advice("Name a file with {out}."))
    paths = _paths(source) + ([] if layout.structures is None else _paths(layout.structures))
    if out.exists() and any(map(out.samefile, find_files(paths))):
        raise InputError(
            f"{out} is part of the input, and would be overwritten. " + advice("Choose another {out}.")
        )
    target = out.parent.resolve() / out.name
    for path in paths:
        in_folder = target.parent == path.resolve() and _is_table(target)
        if in_folder or (not path.exists() and target.match(_pattern(path.resolve()))):
            raise InputError(
                f"{out} would be read as part of {path} next time. " + advice("Choose an {out} elsewhere.")
            )


def check_report_not_input(folder: Path, source: PathLike | Iterable[PathLike], layout: Layout) -> None:
    """Apply `check_not_input` to the tables that a report writes, or replaces, in this folder."""
    for table in (folder / "ranked.csv", folder / "tables" / "attrition.csv", *folder.glob("tables/*.csv")):
        check_not_input(table, source, layout)
