"""The whole report on simulated outcomes in 100 assays, and each step's growth with the compounds."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import hitprior as hp
from benchmarks.harness import quick, run, show
from benchmarks.report import steps
from hitprior.datasets.public import BUNDLED

_SCRIPT = (
    "import sys, hitprior as hp; from benchmarks.report_growth import simulated;"
    "hp.report.screen_report(simulated(int(sys.argv[1]), int(sys.argv[2])), sys.argv[3])"
)


def simulated(n_compounds: int, n_assays: int) -> hp.Collection:
    """Give the compounds the bundled screen's structures in turn. Each of those is described only once."""
    library = hp.prepare(hp.datasets.simulate(n_compounds, n_assays, seed=1, base_rate_sd=1))
    smiles = pd.read_csv(BUNDLED, usecols=["smiles"]).smiles
    rows = np.arange(len(library.compounds)) % len(smiles)
    return replace(library, compounds=library.compounds.assign(smiles=smiles.array.take(rows)))


def figures(n_compounds: int, n_assays: int) -> dict[str, float]:
    with TemporaryDirectory() as name:
        measured = run(_SCRIPT, n_compounds, n_assays, name)
        return {
            **{f"{step} (s)": seconds for step, seconds in steps(Path(name)).items()},
            "in all, with the simulation (s)": measured.seconds,
            "peak memory (GB)": measured.peak_gb,
            "report.html (MB)": Path(name, "report.html").stat().st_size / 1e6,
        }


if __name__ == "__main__":
    sizes, assays = ((1000, 2000), 20) if quick() else ((130_000, 1_300_000), 100)
    table = pd.DataFrame({f"{size:,}": figures(size, assays) for size in sizes})
    table = table.assign(ratio=table.iloc[:, 1] / table.iloc[:, 0]).reset_index(names="measure")
    show(
        f"The report on outcomes in {assays} assays (targets: 12-fold, 4 GB, 10 MB)", table.to_dict("records")
    )
