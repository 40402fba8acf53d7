"""The spread between compounds, and the models behind Figures 4 and 5 of Hansson et al."""

from dataclasses import dataclass
from functools import partial

from hitprior.fitting.entry_points import fit
from hitprior.fitting.result import Fit
from hitprior.model.specification import Model
from hitprior.screens.collection import Collection
from hitprior.workflows.absent import Absent, attempt, without_convergence_warnings
from hitprior.workflows.screen_options import ReportOptions
from hitprior_models import InputError


@dataclass(frozen=True, eq=False)
class Spread:
    """The mean rate of typical compounds, with the 5% and 95% quantiles of their own rates."""

    mean: float
    low: float
    high: float


def spread_of(posterior: Fit) -> Spread:
    """Measure the posterior's spread."""
    main = posterior.spec.descriptors[0]
    mean, low, high = (
        posterior.effect(main, quantile=share, grid=[posterior.typical[main]]).iloc[0, 1]
        for share in (None, 0.05, 0.95)
    )
    return Spread(mean, low, high)


@dataclass(frozen=True, eq=False)
class FigureModels:
    """Up to three descriptors to draw distributions and surfaces by.

    ``models`` has a model in just the descriptors of each figure, with the posterior's degree and prior: the
    posterior itself, or else a posterior mode.
    """

    descriptors: list[str]
    models: dict[tuple[str, ...], Fit | Absent]

    def model_in(self, *descriptors: str) -> Fit:
        """Return one of ``models``, or raise `InputError` with the reason for its absence."""
        if isinstance(model := self.models[descriptors], Absent):
            raise InputError(model.reason)
        return model


@without_convergence_warnings()
def figure_models(posterior: Fit, library: Collection, options: ReportOptions) -> FigureModels:
    """Fit the smaller models."""
    names = list(posterior.spec.descriptors[:3])

    def model_in(descriptors: tuple[str, ...]) -> Fit:
        if set(descriptors) == set(posterior.spec.descriptors):
            return posterior
        model = Model.polynomial(
            descriptors, posterior.spec.degree or 0, covariates=options.covariates, prior=posterior.spec.prior
        )
        mode = fit(library, model, seed=options.seed)
        if not mode.converged:
            raise InputError(f"The model in {' and '.join(descriptors)} has not converged.")
        return mode

    pairs = [(names[0], other) for other in names[1:]]
    sets = [(names[0],), *pairs, tuple(names)] if pairs else []
    return FigureModels(names, {each: attempt(partial(model_in, each)) for each in dict.fromkeys(sets)})
