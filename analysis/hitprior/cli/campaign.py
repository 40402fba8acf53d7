"""``hitprior next`` and ``hitprior triage``."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from hitprior.cli.computing import Jobs, Scheduler, Seed, computing
from hitprior.cli.options import takes_layout
from hitprior_models import InputError

if TYPE_CHECKING:
    from hitprior.io.layout import Layout

ModelPath = Annotated[Path, typer.Argument(help="A report's folder, or a ranker's file with --library.")]
Library = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The compounds and their history.", show_default="the report's"),
]


@takes_layout
def next_command(
    model: ModelPath,
    results: Annotated[list[Path] | None, typer.Argument(help="The new assay's results so far.")] = None,
    *,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .parquet, .xlsx or .sdf file.")],
    size: Annotated[int, typer.Option(min=1, metavar="N", help="How many compounds to choose.")] = 1000,
    explore: Annotated[float, typer.Option(help="The share that is chosen at random.")] = 0.1,
    per_scaffold: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Take at most N of one scaffold.")
    ] = None,
    plates: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Take whole plates, named in this column.")
    ] = None,
    prefer: Annotated[
        Literal["active", "selective"],
        typer.Option(help="The likeliest hits, or those specific to this assay."),
    ] = "active",
    replay: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Also draw, as a .png, what rounds would have found in past assays."
        ),
    ] = None,
    library: Library = None,
    layout: "Layout",
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Choose the next compounds to screen in a new assay."""
    import hitprior as hp
    from hitprior.plot.style import png
    from hitprior.ranking.writers import writer_for
    from hitprior.runtime.outputs import replace_on_success

    write = writer_for(out)
    _check_output(out, [*(results or []), library], layout)
    if replay is not None and replay.suffix.lower() != ".png":
        raise InputError(f"--replay {replay}: the figure's name must end in .png.")
    with (
        computing(jobs, scheduler) as executor,
        replace_on_success(out) as scratch,
        _ranker_and_library(model, library) as (ranker, deck),
    ):
        shared: dict[str, Any] = {"explore": explore, "seed": seed, "executor": executor}
        chosen = hp.next_round(
            ranker,
            deck,
            results,
            size,
            per_scaffold=per_scaffold,
            plates=plates,
            prefer=prefer,
            layout=layout,
            **shared,
        )
        print(chosen)
        if replay is not None:
            with replace_on_success(replay) as figure:
                print(past := hp.replay(ranker, deck, **shared))
                figure.write_bytes(png(hp.plot.replay(past)))
        write(chosen.table, scratch)
    print(f"\nWrote {len(chosen.table):,} compounds to {out}")


@takes_layout
def triage_command(
    model: ModelPath,
    hits: Annotated[
        list[str],
        typer.Argument(help="A file of ids or structures, the assay's results, or a past assay's name."),
    ],
    *,
    out: Annotated[Path, typer.Option(metavar="FILE", help="An .html, .xlsx or .csv file.")],
    top: Annotated[int | None, typer.Option(min=1, metavar="K", help="Keep only the best K.")] = None,
    per_series: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Keep at most N of one series.")
    ] = None,
    prefer: Annotated[
        Literal["selective", "active"],
        typer.Option(help="First the quietest in other assays, or the most active."),
    ] = "selective",
    potency: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of potencies.")] = None,
    library: Library = None,
    layout: "Layout",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Write the sheet for deciding which hits of a new assay to follow up."""
    import hitprior as hp
    from hitprior.report.triage_sheet import sheet_writer
    from hitprior.runtime.outputs import replace_on_success

    write = sheet_writer(out)
    _check_output(out, [*map(Path, hits), library], layout)
    with (
        computing(jobs, scheduler) as executor,
        replace_on_success(out) as scratch,
        _ranker_and_library(model, library) as (ranker, deck),
    ):
        sheet = hp.triage(
            ranker,
            deck,
            hits[0] if len(hits) == 1 else list(map(Path, hits)),
            top=top,
            per_series=per_series,
            prefer=prefer,
            potency=potency,
            layout=layout,
            executor=executor,
        )
        write(sheet, scratch)
    print(f"{sheet}\n\nWrote {out}")


@contextmanager
def _ranker_and_library(model: Path, library: Path | None) -> Iterator[tuple[Any, Path]]:
    from hitprior.fitting.entry_points import load
    from hitprior.screens.describing import reusing
    from hitprior.screens.stored import as_report_folder, read_descriptions

    ranker = load(model)
    if library is None and not as_report_folder(model):
        raise InputError(f"{model} has no compounds. Name a report's folder, or give them with --library.")
    # The report's own compounds come with their descriptions.
    with nullcontext() if library is None else reusing(read_descriptions(model)):
        yield ranker, library or model


def _check_output(out: Path, inputs: list[Path | None], layout: "Layout") -> None:
    from hitprior.io.paths import check_not_input

    if present := [path for path in inputs if path is not None and path.exists()]:
        check_not_input(out, present, layout)
