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


def resolved(path: PathLike) -> Path:
    """Return the absolute path. A symbolic link is followed, so that writing to it leaves it a link."""
    return Path(path).expanduser().resolve()


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path of the same name, which takes the place of ``path`` if the block succeeds."""
    with replacing_together(path) as (scratch,):
        yield scratch


@contextmanager
def replacing_together(*paths: PathLike) -> Iterator[list[Path]]:
    """Yield a scratch path for each file. If the block succeeds, all of the files are replaced or none."""
    targets = [resolved(path) for path in paths]
    if all(any(folder.name.startswith(_HIDDEN) for folder in target.parents) for target in targets):
        # These are in the scratch folder of an enclosing block, which has the lock and reports errors.
        yield targets
        return
    with ExitStack() as stack:
        staged = {}
        # In reverse, so that an error in the block is reported under the first path.
        for path, target in reversed(list(zip(paths, targets, strict=True))):
            scratch = stack.enter_context(holding(path))
            if target.exists() and not target.is_file():
                raise InputError(f"{path}: cannot be written, because it is not a file. Name another output.")
            staged[target] = scratch / target.name
        yield [staged[target] for target in targets]
        publish({target: staged[target] for target in targets}, scratch)


@contextmanager
def holding(path: PathLike, *, inside: bool = False) -> Iterator[Path]:
    """Lock an output against other writers, and yield a scratch folder on the same file system.

    The lock and the scratch folder are beside ``path``, or ``inside`` it. Both are removed afterwards.
    An OSError in the block, such as a full disk, becomes an InputError that names ``path``.
    """
    target = resolved(path)
    folder, name = (target, "") if inside else (target.parent, target.name)
    # A hash, since the name may be as long as a name can be. Some file systems ignore case.
    stem = _HIDDEN + sha256(os.fsencode(name.casefold())).hexdigest()[:12]
    try:
        with _created(folder), _locked(folder / f"{stem}.lock"):
            for left_by_a_killed_run in folder.glob(f"{stem}-*"):
                shutil.rmtree(left_by_a_killed_run, ignore_errors=True)
            with TemporaryDirectory(prefix=f"{stem}-", dir=folder) as scratch:
                yield Path(scratch)
    except Timeout as error:
        raise InputError(
            f"{path}: another run of hitprior is writing it. Wait for that to end, or name another output."
        ) from error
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
    old = Path(mkdtemp(dir=scratch))
    departures = [(target, old / str(number)) for number, target in enumerate(staged) if target.exists()]
    # One file replaces another in a single step.
    in_one_step = len(staged) == len(arrivals) == 1 and arrivals[0][0].is_file()
    moves = arrivals if in_one_step else departures[::-1] + arrivals
    started = []
    try:
        for source, destination in moves:
            started.append((source, destination))
            source.replace(destination)
    except BaseException as error:
        for moved_from, moved_to in [] if in_one_step else started[::-1]:
            if not moved_from.exists():
                moved_to.replace(moved_from)
        if isinstance(error, PermissionError):
            raise InputError(
                f"{source if source in staged else destination}: cannot be replaced ({error.strerror}), so "
                "nothing was changed. If another program has it open, close it and run the command again."
            ) from error
        raise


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
def _locked(file: Path) -> Iterator[None]:
    # The system releases the lock of a killed process. The mode lets another user take it then.
    with FileLock(file, blocking=False, mode=0o666):
        try:
            yield
        finally:
            # Safe only while the lock is held: filelock rejects a lock on a file that has been deleted.
            # On Windows this fails, and filelock deletes the file itself.
            with suppress(OSError):
                file.unlink()


@contextmanager
def _created(folder: Path) -> Iterator[None]:
    """Create a folder with its parents, and remove those again that stay empty."""
    new = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        with suppress(OSError):
            for each in new:
                each.rmdir()
