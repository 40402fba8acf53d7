"""The degree-4 MLE against R and stock PyMC, and one gradient against one matrix-vector product."""

import timeit
import warnings

import numpy as np
import pandas as pd

import hitprior as hp
from benchmarks.harness import Measured, data_folder, measure, quick, show
from benchmarks.peers import DESCRIPTORS, fit_in_r, quartic, stock_model
from hitprior_models.inference.optimise import starting_values
from hitprior_models.threads import available_jobs


def find_map(table: pd.DataFrame) -> tuple[Measured[float], float]:
    """Return the fit without its compile time, and that time."""
    import pymc as pm

    regression = quartic(table)
    model, start = (
        stock_model(regression),
        {"weights": starting_values(regression).coefficients.reshape(2, -1)},
    )
    options = {
        "model": model,
        "initvals": start,
        "progressbar": False,
        "jitter": False,
        "return_inferencedata": True,
    }
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        first, overhead = (measure(lambda: pm.find_MAP(**options, options={"maxiter": 1})) for _ in range(2))
    run = measure(lambda: pm.find_MAP(**options, options={"ftol": 1e-9, "maxcor": 50}))
    return Measured(
        -float(run.value["optimizer_result"]["fun"]), run.seconds - overhead.seconds, run.peak_gb
    ), first.seconds


def fits() -> None:
    # This sample's MLE is not near a boundary, where the peers lose their digits and cannot reach it.
    table = pd.read_parquet(data_folder() / "tables" / "pubchem25.parquet").sample(130_000, random_state=0)
    table = pd.read_parquet(data_folder() / "tables" / "toxcast.parquet").head(2000) if quick() else table
    first, *later = (measure(lambda: hp.fit(table, DESCRIPTORS, 4)) for _ in range(6))
    ours = sorted(later, key=lambda run: run.seconds)[2]
    peers = {"R optim": (fit_in_r("optim", table), 60), "VGAM": (fit_in_r("vgam", table), 100)}
    stock, compile_seconds = find_map(table)
    rows = [
        {
            "peer": name,
            "its seconds": run.seconds,
            "our seconds": ours.seconds,
            "times faster": run.seconds / ours.seconds,
            "target": target,
            "our log-likelihood less its": ours.value.log_likelihood - run.value,
            "same answer": abs(ours.value.log_likelihood - run.value) < 0.05,
            "its GB": run.peak_gb,
            "our GB": ours.peak_gb,
        }
        for name, (run, target) in (peers | {"pm.find_MAP": (stock, 15)}).items()
    ]
    show(f"MLE from a table of {len(table):,} compounds, three descriptors, degree 4", rows)
    show(
        "Start-up and compiling, seconds",
        [{"ours": first.seconds - ours.seconds, "stock PyMC": compile_seconds}],
    )


def gradient() -> None:
    regression = quartic(hp.datasets.simulate(5000 if quick() else 1_300_000, counts_only=True).compounds)
    parameters, design = starting_values(regression).coefficients, regression.design.matrices()[0]
    layouts, weights, rows = (design.T, np.ascontiguousarray(design.T)), parameters[: len(design)], []
    for jobs in sorted({1, available_jobs()}):
        with hp.limit_jobs(jobs):
            ours = min(timeit.repeat(lambda: regression.log_density(parameters), number=1, repeat=30))
            product = min(min(timeit.repeat(lambda m=m: m @ weights, number=1, repeat=30)) for m in layouts)
        rows.append(
            {
                "threads": jobs,
                "gradient, ms": 1e3 * ours,
                "product, ms": 1e3 * product,
                "ratio": ours / product,
            }
        )
    show(f"One gradient at {regression.n_rows:,} × {len(design)} (target: ratio at most 2)", rows)


if __name__ == "__main__":
    fits()
    gradient()
