"""The spread between compounds, and the models behind Figures 4 and 5 of Hansson et al."""

from dataclasses import dataclass
from functools import partial

from hitprior.fitting.entry_points import fit
from hitprior.fitting.result import Fit
from hitprior.model.specification import Model
from hitprior.screens.collection import Collection
from hitprior.workflows.absent import Absent, attempt
from hitprior.workflows.screen_options import ReportOptions
from hitprior_models import InputError


@dataclass(frozen=True, eq=False)
class Spread:
    """The rates of typical compounds, and up to three descriptors to draw distributions and surfaces by.

    ``low`` and ``high`` are the 5% and 95% quantiles. ``models`` has a model in just the descriptors of each
    figure, with the posterior's degree and prior: the posterior itself, or else a posterior mode.
    """

    mean: float
    low: float
    high: float
    descriptors: list[str]
    starts_with_logp: bool
    models: dict[tuple[str, ...], Fit | Absent]

    def model_in(self, *descriptors: str) -> Fit:
        """Return one of ``models``, or raise `InputError` with the reason for its absence."""
        if isinstance(model := self.models[descriptors], Absent):
            raise InputError(model.reason)
        return model


def spread_of(posterior: Fit, library: Collection, options: ReportOptions) -> Spread:
    """Measure the posterior's spread, and fit the smaller models."""
    main = posterior.spec.descriptors[0]
    mean, low, high = (
        posterior.effect(main, quantile=share, grid=[posterior.typical[main]]).iloc[0, 1]
        for share in (None, 0.05, 0.95)
    )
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

    first, *others = names
    sets = [(first,), *((first, other) for other in others), tuple(names)] if others else []
    return Spread(
        mean,
        low,
        high,
        names,
        main == "logp",
        {each: attempt(partial(model_in, each)) for each in dict.fromkeys(sets)},
    )
