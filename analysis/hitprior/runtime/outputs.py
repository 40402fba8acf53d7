"""Write an output so that it has one writer at a time, and appears whole or not at all."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from filelock import FileLock, Timeout

from hitprior_models import InputError

type PathLike = str | os.PathLike[str]

_HIDDEN = ".hitprior-"
_HASH_LENGTH = 12
_SCRATCH_FOLDER = f"{_HIDDEN}{'[0-9a-f]' * _HASH_LENGTH}-*"


def resolve_path(path: PathLike) -> Path:
    """Return the absolute path. A symbolic link is followed, so that writing to it leaves it a link."""
    return Path(path).expanduser().resolve()


@contextmanager
def replace_on_success(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path of the same name, which takes the place of ``path`` if the block succeeds."""
    with replace_all_on_success(path) as (scratch,):
        yield scratch


@contextmanager
def replace_all_on_success(*paths: PathLike) -> Iterator[list[Path]]:
    """Yield a scratch path for each file. If the block succeeds, all of the files are replaced or none."""
    targets = [resolve_path(path) for path in paths]
    if all(map(_is_scratch, targets)):
        # An enclosing block has the lock, and reports errors under the name that the user gave.
        yield targets
        return
    with ExitStack() as stack:
        staged = {}
        # In reverse, so that an error in the block is reported under the first path.
        for path, target in reversed(list(zip(paths, targets, strict=True))):
            scratch = stack.enter_context(lock_output(path))
            if target.exists() and not target.is_file():
                raise InputError(f"{path}: cannot be written, because it is not a file. Name another output.")
            staged[target] = scratch / target.name
        yield [staged[target] for target in targets]
        publish(staged, scratch)


@contextmanager
def lock_output(path: PathLike, *, inside: bool = False) -> Iterator[Path]:
    """Lock an output against other writers, and yield a scratch folder on the same file system.

    The lock and the scratch folder are beside ``path``, or ``inside`` it. Both are removed afterwards.
    An OSError in the block, such as a full disk, becomes an InputError that names ``path``.
    """
    target = resolve_path(path)
    folder, name = (target, "") if inside else (target.parent, target.name)
    # A hash, since the name may be as long as a name can be. Some file systems ignore case.
    stem = _HIDDEN + sha256(os.fsencode(name.casefold())).hexdigest()[:_HASH_LENGTH]
    try:
        with _create_folder(folder), _lock(folder / f"{stem}.lock", path):
            for left_by_a_killed_run in folder.glob(f"{stem}-*"):
                shutil.rmtree(left_by_a_killed_run, ignore_errors=True)
            with TemporaryDirectory(prefix=f"{stem}-", dir=folder) as scratch:
                yield Path(scratch)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(f"{path}: cannot be written ({reason}).") from error


def publish(staged: Mapping[Path, Path | None], scratch: Path) -> None:
    """Move each new file or folder to its target, or delete a target that has ``None``: all or none.

    The old ones leave in reverse order, and then the new ones arrive in order. So even a killed process
    leaves no mix of old and new, and the last target exists only if all of them do.
    """
    arrivals = [(new, target) for target, new in staged.items() if new is not None]
    for new, target in arrivals:
        _copy_permissions(target, new)
    # One file replaces another in a single step, so it need not leave first.
    in_one_step = len(staged) == len(arrivals) == 1 and arrivals[0][0].is_file()
    departures = [
        (target, Path(mkdtemp(dir=new.parent if new and _is_scratch(new) else scratch), "old"))
        for target, new in reversed(list(staged.items()))
        if target.exists() and not in_one_step
    ]
    with ExitStack() as folders, ExitStack() as undo:
        for source, destination in departures + arrivals:
            folders.enter_context(_create_folder(destination.parent))
            if not in_one_step:
                undo.callback(_move_back, source, destination)
            try:
                source.replace(destination)
            except PermissionError as error:
                raise InputError(
                    f"{source if source in staged else destination}: cannot be replaced ({error.strerror}), "
                    "so nothing was changed. If another program has it open, close it and run again."
                ) from error
        undo.pop_all()


def _move_back(source: Path, destination: Path) -> None:
    if not source.exists():
        destination.replace(source)


def _is_scratch(path: Path) -> bool:
    return any(folder.match(_SCRATCH_FOLDER) for folder in path.parents)


def _copy_permissions(old: Path, new: Path) -> None:
    if not old.exists():
        return
    for entry in new.glob("*"):
        _copy_permissions(old / entry.name, entry)
    # A user may not belong to the old group, and some file systems have no permissions.
    if os.name == "posix":
        with suppress(PermissionError):
            os.chown(new, -1, old.stat().st_gid)
    with suppress(PermissionError):
        shutil.copymode(old, new)


@contextmanager
def _lock(file: Path, output: PathLike) -> Iterator[None]:
    # The system releases the lock of a killed process. The mode lets another user take it then.
    lock = FileLock(file, mode=0o666)
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise InputError(
            f"{output}: another run of hitprior is writing it. Wait for that to end, or name another output."
        ) from error
    try:
        yield
    finally:
        # Safe only while the lock is held: filelock rejects a lock on a file that has been deleted.
        # On Windows this fails, and filelock deletes the file itself.
        with suppress(OSError):
            file.unlink()
        lock.release()


@contextmanager
def _create_folder(folder: Path) -> Iterator[None]:
    """Create a folder with its parents, and remove those again that stay empty."""
    new = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        with suppress(OSError):
            for each in new:
                each.rmdir()
