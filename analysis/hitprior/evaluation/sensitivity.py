"""How much the effects depend on the prior."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import logit

from hitprior.effects.scenarios import Scenario
from hitprior.fitting.result import Fit
from hitprior.model.fitted import require_fit
from hitprior.runtime.display import Summarised, Summary
from hitprior_models import InputError
from hitprior_models.inference.optimise import maximise
from hitprior_models.inference.predictive import Quantity

# The share of a hit rate by which the prior may move it and still matter little.
_SMALL_CHANGE = 0.15


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(Summarised):
    """The result of `prior_sensitivity`.

    Attributes
    ----------
    curves
        ``descriptor``, ``value``, ``prior`` and ``hit_rate``: each effect at the mode under each prior.
    table
        For each ``descriptor`` and other ``prior``: the curve's ``largest_shift`` and ``mean_shift`` in
        posterior standard deviations, its ``largest_change`` as a share of the rate, and ``converged``.
    findings
        The same in words.
    """

    name: str
    curves: pd.DataFrame
    table: pd.DataFrame
    findings: list[str]

    def _summary(self) -> Summary:
        warnings = [] if self.table["converged"].all() else ["A fit under another prior has not converged."]
        facts = {"method": "posterior modes (BFGS)", "finding": " ".join(self.findings)}
        return Summary(f"Sensitivity to the prior: {self.name}", facts, warnings, self.table)


def prior_sensitivity(fit: Fit, factor: float = 2.0) -> Sensitivity:
    """Find the mode again under a narrower and a wider prior, and see how far each effect moves.

    Parameters
    ----------
    fit
        A posterior or a MAP fit, with its training rows.
    factor
        What every prior standard deviation is divided and multiplied by.

    Returns
    -------
    Sensitivity
        ``curves``, ``table`` and ``findings``.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(2000, 20, seed=1))
    >>> hp.prior_sensitivity(hp.fit(library, "logp", prior=hp.Prior())).table.prior.tolist()
    ['narrower', 'wider']
    """
    require_fit(fit)
    prior = fit.spec.prior
    if prior is None:
        raise InputError(
            "A maximum-likelihood fit has no prior to vary. Pass prior=hp.Prior() "
            "to hp.fit, or use hp.sample."
        )
    if not fit.spec.descriptors or not factor > 1:
        raise InputError("Sensitivity needs a model with a descriptor, and a factor above 1.")
    regression = fit.regression()
    optima = {}
    for label, by in (("narrower", 1 / factor), ("wider", factor)):
        optima[label] = maximise(replace(regression, prior=prior.widen(by)), fit.optimum)
    modes = np.array([fit.mode, *(optimum.coefficients for optimum in optima.values())])
    scenario = Scenario(fit, {}, False, Quantity())
    curves = []
    rows = []
    for name in fit.spec.descriptors:
        values = scenario.supported_grid(name, 50)
        statistic = scenario.statistic(scenario.rows(pd.DataFrame({name: values})), len(values))
        rates = statistic(modes)
        deviation = logit(statistic(scenario.draws)).std(axis=0)
        for label, curve in zip(["as fitted", *optima], rates, strict=True):
            curves.append(
                pd.DataFrame({"descriptor": name, "value": values, "prior": label, "hit_rate": curve})
            )
        for (label, optimum), curve in zip(optima.items(), rates[1:], strict=True):
            shifts = np.abs(logit(curve) - logit(rates[0])) / deviation
            change = np.abs(curve / rates[0] - 1).max()
            rows.append((name, label, shifts.max(), shifts.mean(), change, optimum.converged))
    table = pd.DataFrame(
        rows, columns=["descriptor", "prior", "largest_shift", "mean_shift", "largest_change", "converged"]
    )
    worst = table.loc[table["largest_change"].idxmax()]
    if worst["largest_change"] < _SMALL_CHANGE:
        verdict = "The effects depend little on the prior"
    elif table["largest_shift"].max() < 1:
        verdict = (
            f"The data leave the effect of {worst['descriptor']} uncertain enough for the prior to matter"
        )
    else:
        verdict = f"The effect of {worst['descriptor']} depends on the prior"
    finding = (
        f"{verdict}: dividing or multiplying the prior's width by {factor:g} moves a hit rate by up to "
        f"{worst['largest_change']:.0%} of its value, and a curve by up to "
        f"{table['largest_shift'].max():.1f} posterior standard deviations."
    )
    return Sensitivity(fit.name, pd.concat(curves, ignore_index=True), table, [finding])
