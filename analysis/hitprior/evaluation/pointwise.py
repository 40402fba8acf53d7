"""The groups of size draws × compounds, for those who ask for them."""

from dataclasses import replace

import numpy as np
import psutil
import xarray as xr

from hitprior.fitting.inference_data import coefficient_dataset
from hitprior.fitting.result import Fit
from hitprior.model.fitted import require_fit
from hitprior_models import InputError
from hitprior_models.inference.dimensions import GROUP_SD
from hitprior_models.inference.loo import rows_in_a_chunk
from hitprior_models.inference.predictive import replicate
from hitprior_models.inference.regression import Regression
from hitprior_models.threads import map_slices

# ArviZ makes working copies of what it is given.
_SHARE_OF_FREE_MEMORY = 1 / 3


def with_pointwise(
    fit: Fit, *, log_likelihood: bool = True, posterior_predictive: bool = True, seed: int | None = 0
) -> Fit:
    """Return the fit with the groups that ``az.loo`` and ArviZ's predictive plots need.

    It also adds ``prior`` and ``log_prior``, for ArviZ's prior-posterior plots and its sensitivity checks.
    Each pointwise group takes 8 bytes for each draw and compound. `loo`, `waic` and `check` need neither.

    Parameters
    ----------
    fit
        From `sample`, with its training rows.
    log_likelihood, posterior_predictive
        Which groups to fill.
    seed
        For the predictive draws, and those of the prior.

    Raises
    ------
    InputError
        If the groups would take more than a third of the free memory.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(1000, 20, seed=1))
    >>> filled = hp.with_pointwise(hp.sample(library, "logp", method="laplace", seed=1))
    >>> filled.idata["log_likelihood"]["n_active"].dims
    ('chain', 'draw', 'compound')
    """
    require_fit(fit)
    if not fit.is_posterior:
        raise InputError(
            f"Pointwise groups need a posterior, and this is a BFGS fit ({fit.method}). Use hp.sample."
        )
    regression = fit.regression()
    draws = fit.draws
    size = 8 * len(draws) * fit.n_compounds * (log_likelihood + posterior_predictive)
    free = psutil.virtual_memory().available
    if size > _SHARE_OF_FREE_MEMORY * free:
        raise InputError(
            f"{len(draws):,} draws × {fit.n_compounds:,} compounds would take {size / 1e9:,.1f} GB, and "
            f"{free / 1e9:,.1f} GB are free. Sample fewer draws, or use hp.loo, hp.waic and "
            "hp.check, which work in chunks."
        )
    groups: dict[str, np.ndarray] = {}
    if log_likelihood:
        pointwise = regression.pointwise(draws)
        values = np.empty((len(draws), fit.n_compounds))

        def fill_rows(rows: slice) -> None:
            values[:, rows] = pointwise(rows).T

        list(map_slices(fill_rows, fit.n_compounds, rows_in_a_chunk(len(draws))))
        groups["log_likelihood"] = values
    if posterior_predictive:
        seeds = np.random.SeedSequence(seed).spawn(len(draws))
        hits = np.empty((len(draws), fit.n_compounds), np.int64)

        def fill_draw(draw: slice) -> None:
            hits[draw] = replicate(regression, draws[draw.start], seeds[draw.start])

        list(map_slices(fill_draw, len(draws), 1))
        groups["posterior_predictive"] = hits

    idata = fit.idata.copy()
    dims = ("chain", "draw", "compound")
    coords = {dim: idata["posterior"][dim] for dim in dims[:2]} | {
        "compound": idata["observed_data"]["compound"]
    }
    for name, group in groups.items():
        shaped = group.reshape(-1, idata["posterior"].sizes["draw"], fit.n_compounds)
        idata[name] = xr.Dataset({"n_active": (dims, shaped)}, coords)
    prior = regression.prior_draws(len(draws), np.random.default_rng(seed))
    idata["prior"] = coefficient_dataset(regression, prior[None], dims[:2])
    idata["log_prior"] = _log_prior(fit, regression)
    return replace(fit, idata=idata)


def _log_prior(fit: Fit, regression: Regression) -> xr.Dataset:
    """Return each draw's log prior by variable, up to a constant. A level's effect has none of its own."""
    posterior = fit.idata["posterior"].to_dataset()
    scores = np.zeros(fit.draws.shape)
    n_fixed = len(regression.design.degrees)
    scores[:, :n_fixed] = regression.prior_density.scores(fit.draws[:, :n_fixed])
    shaped = scores.reshape(posterior.sizes["chain"], posterior.sizes["draw"], -1)
    by_variable = coefficient_dataset(regression, shaped, ("chain", "draw"))[fit.family.coefficient_names]
    if fit.spec.groups and fit.spec.prior:
        by_variable[GROUP_SD] = posterior[GROUP_SD] / fit.spec.prior.group_scale
    return -(by_variable**2) / 2
