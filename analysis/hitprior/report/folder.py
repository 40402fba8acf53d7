"""Write a report folder without harm to an earlier report or to the user's own files."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hitprior.report.page import Page
from hitprior.report.render import render
from hitprior.runtime.files import PathLike
from hitprior_models import InputError

_SUMMARY = "summary.json"
_ENTRIES = ("report.html", _SUMMARY, "model.nc", "ranked.csv", "tables", "figures")


@contextmanager
def report_folder(out: PathLike) -> Iterator[Path]:
    """Yield a scratch folder, whose files replace the report in ``out`` if the block succeeds.

    Enter it before the long work, so that an unusable ``out`` is refused at once.
    """
    target = Path(out).expanduser().resolve()
    is_new = not target.exists()
    try:
        target.mkdir(parents=True, exist_ok=True)
        earlier = _earlier_report(target)
        _refuse_foreign(out, [] if earlier else [name for name in _ENTRIES if (target / name).exists()])
        with TemporaryDirectory(prefix=".hitprior-", dir=target) as scratch:
            yield Path(scratch)
            written = _files(Path(scratch))
            _refuse_foreign(out, [name for name in written - earlier if (target / name).exists()])
            for name in written:
                (target / name).parent.mkdir(exist_ok=True)
                Path(scratch, name).replace(target / name)
        for name in earlier - written:
            (target / name).unlink()
    except OSError as error:
        raise InputError(f"{out}: the report cannot be written ({error.strerror or error}).") from error
    finally:
        if is_new:
            with suppress(OSError):
                target.rmdir()  # succeeds only if nothing was written


def write_summary(folder: Path, page: Page, summary: Mapping[str, Any]) -> dict[str, Any]:
    """Write ``summary.json`` last: it adds the page's findings and warnings, and the folder's files."""
    whole = {
        **summary,
        "findings": page.findings,
        "warnings": page.warnings,
        "hitprior_files": sorted({*_files(folder), _SUMMARY}),
    }
    # The round trip turns NumPy's values into plain ones, and NaN, which JSON lacks, into null.
    plain = json.loads(json.dumps(whole, default=lambda value: value.tolist()), parse_constant=lambda _: None)
    (folder / _SUMMARY).write_text(json.dumps(plain, indent=2) + "\n", encoding="utf-8")
    return plain


def write_page(folder: Path, page: Page, summary: Mapping[str, Any]) -> dict[str, Any]:
    """Write the page with its tables and figures, then the summary, which is returned."""
    render(page, folder)
    return write_summary(folder, page, summary)


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def _earlier_report(target: Path) -> set[str]:
    """Return the files that an earlier report wrote here and that still exist."""
    try:
        listed = set(json.loads((target / _SUMMARY).read_bytes())["hitprior_files"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()
    present = [*target.iterdir(), *target.glob("tables/*"), *target.glob("figures/*")]
    return listed & {path.relative_to(target).as_posix() for path in present}


def _refuse_foreign(out: PathLike, names: list[str]) -> None:
    if names:
        raise InputError(
            f"{out} already holds {', '.join(sorted(names))}, which no hitprior report wrote. "
            "Choose another folder with --out."
        )
