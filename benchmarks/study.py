"""The whole study of Hansson et al. at its own size, simulated, against R's optim on one of its fits."""

from typing import Any

import hitprior as hp
from benchmarks.harness import Measured, measure, quick, show
from benchmarks.peers import DESCRIPTORS, fit_in_r


def study(table: Any) -> dict[str, Measured[Any]]:
    steps: dict[str, Measured[Any]] = {
        "stepwise table": measure(lambda: hp.stepwise(table)),
        "25 fits": measure(lambda: hp.scan_degrees(table)),
        "degree-4 posterior": measure(lambda: hp.sample(table, DESCRIPTORS, 4, method="auto", seed=1)),
    }
    posterior = steps["degree-4 posterior"].value
    return steps | {"LOO and WAIC": measure(lambda: (hp.loo(posterior), hp.waic(posterior)))}


if __name__ == "__main__":
    size = 60_000 if quick() else 1_300_000
    table = hp.datasets.simulate(size, counts_only=True).compounds
    hp.loo(hp.sample(table.head(2000), "logp", method="laplace", seed=1))  # so that compiling is not timed
    small, large = study(table.head(size // 10)), study(table)
    rows = [
        {
            "step": name,
            f"seconds at {size // 10:,}": small[name].seconds,
            f"at {size:,}": run.seconds,
            "growth (target 12)": run.seconds / small[name].seconds,
            "peak GB (target 4)": run.peak_gb,
        }
        for name, run in large.items()
    ]
    show("The study, step by step", rows)
    scan, posterior, peer = (
        large["25 fits"].value,
        large["degree-4 posterior"].value,
        fit_in_r("optim", table),
    )
    ours = large["stepwise table"].seconds + large["25 fits"].seconds
    result = {
        "our seconds": ours,
        "R's seconds": peer.seconds,
        "ratio (target under 1)": ours / peer.seconds,
        "converged": f"{scan.converged.sum()} of {len(scan)}",
        "our log-likelihood less R's": posterior.log_likelihood - peer.value,
        "same answer": abs(posterior.log_likelihood - peer.value) < 0.05,
        "posterior": f"{posterior.method}, {'converged' if posterior.converged else 'not converged'}",
        "R's GB": peer.peak_gb,
    }
    show("The stepwise table and all 25 fits, against one degree-4 fit by R's optim", [result])
