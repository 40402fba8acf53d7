"""Effective draws per second against stock PyMC, and LOO against ArviZ, on the bundled sample."""

from typing import Any

import arviz as az
import numpy as np
import nutpie
import xarray as xr
from scipy import stats

import hitprior as hp
from benchmarks.harness import measure, quick, show
from benchmarks.peers import DESCRIPTORS, stock_model
from hitprior_models.threads import available_jobs


def against_stock(fit: Any, our_rate: float, orthonormal: bool, target: int) -> dict[str, object]:
    """The peer's run is short, so its warm-up is left out of its time. Ours is counted."""
    regression = fit.regression()
    to_peer = np.eye(fit.basis.n_terms) if orthonormal else fit.basis.transform.T
    start = {"weights": fit.mode.reshape(2, -1) @ to_peer}
    model = stock_model(regression, orthonormal)
    compiled = measure(lambda: nutpie.compile_pymc_model(model, initial_points=start, jitter_rvs=set()))
    size, chains = 20 if quick() else 150, max(available_jobs(), 2)
    run = measure(
        lambda: nutpie.sample(
            compiled.value, draws=size, tune=size, chains=chains, seed=1, progress_bar=False
        )
    )
    kept, warm_up = (
        float(run.value[group]["n_steps"].sum()) for group in ("sample_stats", "warmup_sample_stats")
    )
    draws = (run.value["posterior"]["weights"].to_numpy() @ np.linalg.inv(to_peer)).reshape(chains, size, -1)
    rate = float(az.ess(draws).min()) / (run.seconds * kept / (kept + warm_up))
    gap = np.abs(draws.mean(axis=(0, 1)) - fit.estimate) / fit.draws.std(axis=0)
    return {
        "peer": "our orthonormal basis" if orthonormal else "standardised monomials",
        "its effective draws per second": rate,
        "ours": our_rate,
        "times faster": our_rate / rate,
        "target": target,
        "largest gap in means, SD": gap.max(),
        "same answer": gap.max() < 4 / np.sqrt(az.ess(draws).min()),
        "its compile seconds": compiled.seconds,
        "its GB": run.peak_gb,
    }


def against_arviz(fit: Any) -> dict[str, object]:
    """ArviZ cannot hold every row, so it gets the first 2,000."""
    regression, rows = fit.regression(), slice(200 if quick() else 2000)

    def by_arviz() -> Any:
        design = regression.design.matrices(rows)[0]
        log_a, log_b = (fit.idata["posterior"][name].to_numpy() @ design for name in ("coef_a", "coef_b"))
        a, b = np.exp(log_a), np.exp(log_b + regression.design.offsets[1, rows])
        values = xr.Dataset(
            {
                "y": (
                    ("chain", "draw", "row"),
                    stats.betabinom.logpmf(regression.y[rows], regression.n[rows], a, b),
                )
            }
        )
        return az.loo(
            xr.DataTree.from_dict(
                {"posterior": fit.idata["posterior"].to_dataset(), "log_likelihood": values}
            ),
            pointwise=True,
        )

    ours, theirs = measure(lambda: (hp.loo(fit), hp.waic(fit))), measure(by_arviz)
    each = [ours.seconds / fit.n_compounds, theirs.seconds / rows.stop]
    gap = np.abs(ours.value[0].elpd_i[rows].to_numpy() - theirs.value.elpd_i.to_numpy()).max()
    return {
        "our µs a row": 1e6 * each[0],
        "ArviZ's": 1e6 * each[1],
        "times faster": each[1] / each[0],
        "target": 5,
        "largest pointwise gap": gap,
        "same answer": gap < 1e-3,
        "our GB": ours.peak_gb,
    }


if __name__ == "__main__":
    table = hp.prepare(hp.datasets.pubchem()).compounds.head(2000 if quick() else None)
    start_up = measure(lambda: hp.loo(hp.sample(table.head(500), "logp", seed=1)))
    ours = measure(lambda: hp.sample(table, DESCRIPTORS, 2, seed=1))
    show("LOO and WAIC together, 4,000 draws", [against_arviz(ours.value)])
    rate = ours.value.diagnostics.ess_bulk / ours.seconds
    peers = [
        against_stock(ours.value, rate, *setup) | {"our GB": ours.peak_gb}
        for setup in ((False, 50), (True, 5))
    ]
    show("NUTS at degree 2 in three descriptors, against stock PyMC and nutpie", peers)
    show("Start-up and compiling, seconds", [{"ours": start_up.seconds}])
