"""``hitprior report``."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from hitprior.cli.computing import Jobs, Scheduler, Seed, computing
from hitprior.cli.modelling import PANEL, Covariates, Descriptors, names, predictors, read_for_model
from hitprior.cli.options import given_options, takes_layout, takes_protocol

if TYPE_CHECKING:
    from hitprior.io.layout import Layout
    from hitprior.screens.protocol import Protocol


@takes_protocol
@takes_layout
def command(
    screen: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Files or folders of outcomes or counts.", show_default="the bundled PubChem screen"
        ),
    ] = None,
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the report.")] = Path("report"),
    confirmatory: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Follow-up outcomes, to see whether the trends survive."),
    ] = None,
    descriptors: Descriptors = None,
    covariates: Covariates = None,
    assay_group: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help=("Related assays, which are held out together. Repeat for each group. * matches any text."),
            rich_help_panel=PANEL,
        ),
    ] = None,
    threshold: Annotated[
        float, typer.Option(help="A frequent hitter's rate is above this.", rich_help_panel=PANEL)
    ] = 0.05,
    fdr: Annotated[
        float, typer.Option(help="The false discovery rate of the frequent hitters.", rich_help_panel=PANEL)
    ] = 0.1,
    method: Annotated[
        Literal["auto", "nuts"],
        typer.Option(
            help="For the posterior. auto: Laplace where its diagnostics pass, else NUTS.",
            rich_help_panel=PANEL,
        ),
    ] = "auto",
    layout: "Layout",
    protocol: "Protocol",
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Analyse a screen, and write a page that says what makes its compounds hit and ranks them."""
    from hitprior.datasets.public import BUNDLED
    from hitprior.evaluation.followup import read_follow_up
    from hitprior.io.paths import check_report_not_input
    from hitprior.report.page.folder import report_folder
    from hitprior.report.screen.screen_page import describing_once, write_screen_report
    from hitprior.runtime.stopwatch import Stopwatch
    from hitprior.screens.cleaning.preparation import prepare
    from hitprior.workflows.screen_options import ReportOptions

    options = ReportOptions(
        descriptors=predictors(descriptors),
        covariates=predictors(covariates),
        assay_groups=[names([group]) for group in assay_group or ()],
        threshold=threshold,
        fdr=fdr,
        method=method,
        seed=seed,
    )
    if screen:
        check_report_not_input(out, [*screen, *([confirmatory] if confirmatory else [])], layout)
    timed = Stopwatch()
    with (
        computing(jobs, scheduler) as executor,
        report_folder(out) as folder,
        describing_once(out, options, protocol),
    ):
        with timed("reading and cleaning"):
            if confirmatory is not None:
                options = replace(options, confirmatory=read_follow_up(confirmatory, layout))
            columns = [*options.descriptors, *options.covariates]
            library = prepare(
                read_for_model(screen or [BUNDLED], layout, columns), protocol, executor=executor
            )
        summary = write_screen_report(folder, library, options, given_options(layout), timed, executor)
    print(*(f"Warning: {warning}" for warning in summary["warnings"]), *summary["findings"], sep="\n")
    print(f"\nWrote {out / 'report.html'}")
