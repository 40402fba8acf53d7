"""The sheet that a triage meeting works from."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pandas as pd
from rdkit import Chem

from hitprior.campaign.triaging import Triage
from hitprior.chemistry.depiction import png_of, svg_of
from hitprior.chemistry.parents import StructureError
from hitprior.io.csv_writer import write_csv
from hitprior.io.excel_writer import write_workbook
from hitprior.ranking.substructures import highlighted
from hitprior.report.page.blocks import Facts, Interval, Note, Page, Section, Table
from hitprior.report.page.render import html_of
from hitprior.runtime.outputs import PathLike, replace_on_success
from hitprior.runtime.progress import progress
from hitprior_models import InputError

_HEADINGS = {
    "series": "Series",
    "rank": "Rank",
    "structure": "Structure",
    "compound_id": "Compound",
    "potency": "Potency",
    "n_active": "Past hits",
    "n_tested": "Past tests",
    "hit_assays": "Assays hit",
    "hit_rate": "Estimated rate elsewhere",
    "lower": "90% from",
    "upper": "90% to",
    "analogues": "Analogues",
    "analogue_hits": "Of them, hits",
    "pains_filter": "PAINS alert",
    "substructures": "Odds multiplied by",
    "status": "Note",
}
_COLOURS = "Orange atoms raise a compound's estimated rate in other assays, and blue ones lower it."


def write_triage(sheet: Triage, path: PathLike) -> None:
    """Write the result of `triage` as ``.html`` or ``.xlsx``, with drawn structures, or as ``.csv``.

    Examples
    --------
    >>> import hitprior as hp
    >>> from pathlib import Path
    >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
    >>> hp.write_triage(hp.triage(hp.fit_ranker(library), library, "assay_07"), "triage.html")
    >>> "Triage" in Path("triage.html").read_text(encoding="utf-8")
    True
    """
    write = sheet_writer(path)
    with replace_on_success(path) as scratch:
        write(sheet, scratch)


def sheet_writer(path: PathLike) -> Callable[[Triage, Path], None]:
    """Return the function that writes this kind of file."""
    writers = {".html": _page, ".xlsx": _workbook, ".csv": lambda sheet, file: write_csv(sheet.table, file)}
    if (suffix := Path(path).suffix.lower()) not in writers:
        raise InputError(f"{path}: a triage sheet's name must end in one of {', '.join(writers)}.")
    return writers[suffix]


def _page(sheet: Triage, path: Path) -> None:
    table = _with_drawings(sheet, svg_of)
    shown = (
        table.assign(status=table["status"].mask(table["status"] == "ok"))
        .replace("", None)
        .dropna(axis=1, how="all")
    )
    columns = {
        name: heading
        for name, heading in _HEADINGS.items()
        if name in shown and name not in ("lower", "upper")
    }
    hits = Table(
        "hits",
        table,
        f"The hits, series by series. A bar is the 90% interval of the rate in other assays. {_COLOURS}",
        columns,
        {"hit_rate": ".1%", "status": lambda status: "" if status == "ok" else status},
        drawing="structure" if "structure" in shown else None,
        interval=Interval("hit_rate", "lower", "upper"),
        most_rows=200,
    )
    sections = [
        Section("Hits", [Note(sheet.confirmation), hits], warnings=sheet.warnings),
        Section("How to read it", [Facts(sheet.facts)]),
    ]
    headline = {"hits": f"{len(table):,}", "series": f"{table['series'].nunique():,}"}
    path.write_text(
        html_of(Page("Triage", "Which hits to follow up", sections, headline, is_wide=True)), encoding="utf-8"
    )


def _workbook(sheet: Triage, path: Path) -> None:
    table = _with_drawings(sheet, png_of).round(
        dict.fromkeys(["hit_rate", "lower", "upper", "p_frequent"], 4)
    )
    table = table.filter(dict.fromkeys([*_HEADINGS, *table.columns])).rename(columns=_HEADINGS)
    write_workbook(table, path, "Hits", f"{sheet!r}\n{_COLOURS}")


def _with_drawings(sheet: Triage, draw: Callable[[Chem.Mol, dict[int, bool]], object]) -> pd.DataFrame:
    drawings = pd.Series(None, sheet.table.index, object)
    with progress("Drawing", len(drawings)) as advance:
        for row, smiles in sheet.table["smiles"].items():
            with suppress(StructureError):
                drawings[row] = draw(*highlighted(sheet.ranker, smiles))
            advance(1)
    return sheet.table.assign(structure=drawings)
