"""Write a report folder without harm to an earlier report or to the user's own files."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hitprior.report.page.blocks import Page
from hitprior.report.page.render import render
from hitprior.runtime.advice import advice
from hitprior.runtime.outputs import PathLike, lock_output, publish, resolve_path
from hitprior_models import InputError

_SUMMARY = "summary.json"
_PAGE = "report.html"
_ENTRIES = (_PAGE, _SUMMARY, "model.nc", "ranking_model.nc", "ranked.csv", "tables", "figures")


@contextmanager
def report_folder(out: PathLike) -> Iterator[Path]:
    """Yield a scratch folder, whose files replace the report in ``out`` if the block succeeds.

    Enter it before the long work, so that an ``out`` that is unusable or in use is refused at once.
    """
    target = resolve_path(out)
    with lock_output(out, inside=True) as scratch:
        earlier = _earlier_report(target)
        _refuse_foreign(out, [] if earlier else [name for name in _ENTRIES if (target / name).exists()])
        new = scratch / "new"
        new.mkdir()
        yield new
        written = _files(new)
        _refuse_foreign(out, [name for name in written - earlier if (target / name).exists()])
        # Should the process be killed among the moves, the summary tells the next run which files are
        # ours, and there is no page unless the report is whole.
        names = sorted(written | earlier, key=lambda name: (name != _SUMMARY, name == _PAGE, name))
        publish({target / name: new / name if name in written else None for name in names}, scratch)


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
    return listed & {path.relative_to(target).as_posix() for path in present if path.is_file()}


def _refuse_foreign(out: PathLike, names: list[str]) -> None:
    if names:
        raise InputError(
            f"{out} already holds {', '.join(sorted(names))}, which no hitprior report wrote. "
            + advice("Choose another folder with {out}.")
        )
