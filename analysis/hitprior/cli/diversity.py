"""``hitprior diversity``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hitprior.cli.computing import Jobs, Scheduler, Seed, computing
from hitprior.cli.modelling import names
from hitprior.cli.options import given_options, takes_layout
from hitprior_models import InputError

if TYPE_CHECKING:
    from hitprior.io.layout import Layout
    from hitprior.screens.screen import Screen

_EXAMPLE_PROPERTY = "fsp3"
_EXAMPLE_SHAPE_SAMPLE = 20
_PARTS = 3


def _option(panel: str, metavar: str, text: str, *flags: str, **more: Any) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, rich_help_panel=panel, **more)


@takes_layout
def command(
    screen: Annotated[
        list[Path] | None,
        typer.Argument(help="Outcomes, counts or structures alone.", show_default="the bundled example"),
    ] = None,
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The report's folder.")] = Path(
        "hitprior-diversity"
    ),
    set_column: Annotated[
        str | None, _option("Sets", "NAME", "The column that names each compound's set.", show_default="set")
    ] = None,
    set_per_file: Annotated[
        bool, typer.Option("--set-per-file", help="Each file or folder is a set.", rich_help_panel="Sets")
    ] = False,
    split_by: Annotated[
        str | None, _option("Sets", "PROPERTY", "Make sets at a property's quantiles.")
    ] = None,
    parts: Annotated[
        int | None, _option("Sets", "N", "How many sets --split-by makes.", min=2, show_default=str(_PARTS))
    ] = None,
    only: Annotated[
        list[str] | None, _option("Sets", "NAME", "Keep this set. Repeat for more.", "--set")
    ] = None,
    specificity: Annotated[
        str, _option("Comparing", "N,N", "The fewest hits of an intermediate and of a promiscuous compound.")
    ] = "2,6",
    collection: Annotated[
        list[str] | None, _option("Comparing", "NAME", "A set that you own, to which the others are added.")
    ] = None,
    ranker: Annotated[
        Path | None,
        _option("Comparing", "DIR", "A screen's report, for predicted hit rates and as the deck."),
    ] = None,
    equal_size: Annotated[
        int | None, _option("Comparing", "N", "Compare entropies at this size.", min=1)
    ] = None,
    along: Annotated[list[str] | None, _option("Comparing", "PROPERTY", "Follow entropy along this.")] = None,
    window: Annotated[
        int | None, _option("Comparing", "N", "The compounds in each window of it.", min=2)
    ] = None,
    adjust_for: Annotated[
        list[str] | None, _option("Comparing", "PROPERTY", "Adjust hit rates for this.")
    ] = None,
    shape_sample: Annotated[
        int | None,
        _option(
            "Shape",
            "N",
            "The compounds of each set that get conformers; 0 for none.",
            min=0,
            show_default=f"50; {_EXAMPLE_SHAPE_SAMPLE} for the example",
        ),
    ] = None,
    time_limit: Annotated[float, _option("Shape", "SECONDS", "For one molecule's conformers.")] = 60,
    cache: Annotated[
        Path | None,
        _option("Shape", "DIR", "Where shapes are kept between runs.", show_default="your cache folder"),
    ] = None,
    layout: "Layout",
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Compare sets of compounds by their properties, shapes, assay profiles and hit rates."""
    from hitprior import datasets
    from hitprior.diversity import compound_sets
    from hitprior.io.layout import Layout
    from hitprior.io.paths import check_report_not_input
    from hitprior.report.page.folder import report_folder
    from hitprior.report.sets.sets_page import write_diversity
    from hitprior.workflows.set_study import DiversityOptions, check_number_of_sets

    if sum(map(bool, (set_column, set_per_file, split_by))) > 1:
        raise InputError("Give only one of --set-column, --set-per-file and --split-by.")
    if not screen:
        if set_column or set_per_file or layout != Layout():
            raise InputError("No file is named, and the bundled example can only be split, with --split-by.")
        split_by = split_by or _EXAMPLE_PROPERTY
    if parts and not split_by:
        raise InputError("--parts goes with --split-by.")
    if shape_sample is None:
        shape_sample = DiversityOptions.shape_sample if screen else _EXAMPLE_SHAPE_SAMPLE
    options = DiversityOptions(
        shape_sample=shape_sample,
        time_limit=time_limit,
        cache=cache,
        along=names(along),
        window=window,
        equal_size=equal_size,
        collection=collection or (),
        ranker=ranker,
        adjust_for=names(adjust_for),
        seed=seed,
    )
    groups = _specificity(specificity)
    column = split_by or set_column or "set"
    if screen:
        check_report_not_input(out, screen, layout)
    with report_folder(out) as folder, computing(jobs, scheduler) as executor:
        data = _read(screen, layout, set_column, set_per_file) if screen else datasets.pubchem()
        n_parts = (parts or _PARTS) if split_by else None
        if not (only or isinstance(data, dict)):
            # Before the structures are described, which may take minutes.
            check_number_of_sets(n_parts or data.compounds.filter([column]).nunique().sum())
        sets = compound_sets(
            data, column, parts=n_parts, only=only or (), specificity=groups, executor=executor
        )
        reading = {"sets": "one per file" if set_per_file else column, "layout": given_options(layout)}
        summary = write_diversity(folder, sets, options, reading, executor)
    print(*(f"Warning: {warning}" for warning in summary["warnings"]), *summary["findings"], sep="\n")
    print(f"\nWrote {out / 'report.html'}")


def _read(
    paths: list[Path], layout: "Layout", set_column: str | None, set_per_file: bool
) -> "Screen | dict[str, Screen]":
    from hitprior.io.paths import display_names
    from hitprior.screens.reading.reader import read_screen

    if set_per_file:
        return {
            name: read_screen(path, layout) for name, path in zip(display_names(paths), paths, strict=True)
        }
    return read_screen(paths, layout, properties=[set_column or "set"])


def _specificity(text: str) -> tuple[int, int]:
    try:
        intermediate, promiscuous = map(int, text.split(","))
    except ValueError:
        raise InputError(f'--specificity takes two numbers of hits, such as 2,6; not "{text}".') from None
    return intermediate, promiscuous
