"""``hitprior fit``."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from hitprior.cli.computing import Jobs, Scheduler, Seed, computing
from hitprior.cli.modelling import PANEL, Covariates, Descriptors, predictors, read_for_model
from hitprior.cli.options import takes_layout, takes_protocol
from hitprior_models import ConvergenceWarning, InputError, Prior

if TYPE_CHECKING:
    from hitprior.io.layout import Layout
    from hitprior.screens.protocol import Protocol


@takes_protocol
@takes_layout
def command(
    screen: Annotated[list[Path], typer.Argument(help="Files or folders of outcomes or counts.")],
    *,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model file, ending in .nc.")],
    descriptors: Descriptors = None,
    covariates: Covariates = None,
    degree: Annotated[int, typer.Option(help="The degree of the polynomials.", rich_help_panel=PANEL)] = 2,
    method: Annotated[
        Literal["nuts", "laplace", "mle", "map"],
        typer.Option(
            help="A posterior (nuts, or the faster laplace) or an optimum (mle, map).", rich_help_panel=PANEL
        ),
    ] = "nuts",
    data: Annotated[
        bool,
        typer.Option(help="Keep the training rows in the file. Use --no-data for a model to be passed on."),
    ] = True,
    layout: "Layout",
    protocol: "Protocol",
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Fit one model to a screen and save it, for `hitprior rank` or for Python."""
    from hitprior.evaluation.selection import stepwise
    from hitprior.fitting.entry_points import fit, sample
    from hitprior.io.paths import check_not_input
    from hitprior.model.terms.polynomial import require_degree
    from hitprior.model.terms.structure_score import FINGERPRINT
    from hitprior.runtime.outputs import replace_on_success
    from hitprior.screens.binning import standard_descriptors
    from hitprior.screens.cleaning.preparation import prepare

    if out.suffix.lower() != ".nc":
        raise InputError(f"--out {out}: a model is a netCDF file, so the name must end in .nc.")
    require_degree(degree)
    check_not_input(out, screen, layout)
    chosen, linear = predictors(descriptors), predictors(covariates)
    with (
        computing(jobs, scheduler) as executor,
        replace_on_success(out) as scratch,
        warnings.catch_warnings(),
    ):
        # Each result prints its own warnings.
        warnings.simplefilter("ignore", ConvergenceWarning)
        library = prepare(read_for_model(screen, layout, [*chosen, *linear]), protocol, executor=executor)
        library = library.with_computed([*chosen, *linear], executor)
        results: list[object] = [library]
        if not chosen and degree:
            counted = [name for name in linear if name != FINGERPRINT]
            selection = stepwise(library, standard_descriptors(library, linear), covariates=counted)
            chosen, results = selection.order, [library, selection]
        settings: dict[str, Any] = {"degree": degree if chosen else 0, "covariates": linear, "seed": seed}
        if method == "nuts" or method == "laplace":
            model = sample(library, chosen, method=method, **settings)
        else:
            model = fit(library, chosen, prior=Prior() if method == "map" else None, **settings)
        model.save(scratch, data=data)
    print(*results, model, f"Wrote {out}", sep="\n\n")
