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


_DEGREE = 2


def _option(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel=PANEL)


@takes_protocol
@takes_layout
def command(
    screen: Annotated[list[Path], typer.Argument(help="Files or folders of outcomes or counts.")],
    *,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model file, ending in .nc.")],
    descriptors: Descriptors = None,
    covariates: Covariates = None,
    degree: Annotated[
        int | None,
        typer.Option(help="The degree of the polynomials.", show_default=str(_DEGREE), rich_help_panel=PANEL),
    ] = None,
    formula: Annotated[
        str | None,
        _option("In place of those three, a formula for the mean, such as 'spline(logp, 4) + fsp3'."),
    ] = None,
    dispersion: Annotated[
        str | None, _option("With --formula, one for the spread between compounds.")
    ] = None,
    family: Annotated[
        str, _option("Or logit-normal, heavy-tailed, zero-inflated-beta-binomial or binomial.")
    ] = "beta-binomial",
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
    from hitprior.evaluation.selection import standard_descriptors, stepwise
    from hitprior.fitting.entry_points import fit, sample
    from hitprior.io.paths import check_not_input
    from hitprior.model.specification import Model
    from hitprior.model.terms.structure_score import StructureScore
    from hitprior.runtime.outputs import replace_on_success
    from hitprior.screens.cleaning.preparation import prepare

    if out.suffix.lower() != ".nc":
        raise InputError(f"--out {out}: a model is a netCDF file, so the name must end in .nc.")
    check_not_input(out, screen, layout)
    chosen, linear = predictors(descriptors), predictors(covariates)
    if formula is None:
        if dispersion is not None:
            raise InputError("--dispersion goes with --formula.")
        degree = _DEGREE if degree is None else degree
        model = Model.polynomial(chosen, degree, covariates=linear, family=family)
    elif chosen or linear or degree is not None:
        raise InputError("--formula names every term, so leave out --descriptors, --covariates and --degree.")
    else:
        model = Model(formula, dispersion or "1", family=family)
    with (
        computing(jobs, scheduler) as executor,
        replace_on_success(out) as scratch,
        warnings.catch_warnings(),
    ):
        # Each result prints its own warnings.
        warnings.simplefilter("ignore", ConvergenceWarning)
        library = prepare(read_for_model(screen, layout, model.predictors), protocol, executor=executor)
        library = library.with_computed(model.predictors, executor).with_features(model.features, executor)
        results: list[object] = [library]
        if formula is None and not chosen:
            if model.degree:
                counted = model.without(StructureScore).covariates
                selection = stepwise(
                    library, standard_descriptors(library, linear), covariates=counted, family=family
                )
                chosen = selection.order
                results = [library, selection]
            model = model.with_polynomial(chosen, (model.degree or 0) if chosen else 0)
        if method == "nuts" or method == "laplace":
            fitted = sample(library, model, method=method, seed=seed)
        else:
            fitted = fit(library, model, prior=Prior() if method == "map" else None, seed=seed)
        fitted.save(scratch, data=data)
    print(*results, fitted if formula is None else fitted.summary(), f"Wrote {out}", sep="\n\n")
