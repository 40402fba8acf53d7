"""Formula models against glmmTMB and lme4, and the cost of a group with thousands of levels."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import hitprior as hp
from benchmarks.harness import data_folder, measure, quick, show

PEERS = {
    "glmmTMB": (hp.Model("spline(logp, 4) + fsp3", dispersion="logp"), 30),
    "glmer": (hp.Model("logp + fsp3", family="logit-normal"), 50),
}


def against(peer: str, table: pd.DataFrame) -> dict[str, object]:
    model, target = PEERS[peer]
    runs = [measure(lambda: hp.fit(table, model)) for _ in range(4)][1:]
    ours = sorted(runs, key=lambda run: run.seconds)[1]
    with TemporaryDirectory() as folder:
        table.to_csv(rows := Path(folder, "rows.csv"), index=False)
        command = ["Rscript", Path(__file__).with_suffix(".R"), peer, rows]
        seconds, log_likelihood = map(float, subprocess.check_output(command, text=True).split())
    return {
        "peer": peer,
        "compounds": len(table),
        "its seconds": seconds,
        "our seconds": ours.seconds,
        "times faster": seconds / ours.seconds,
        "target": target,
        "our log-likelihood less its": ours.value.log_likelihood - log_likelihood,
    }


def with_levels(table: pd.DataFrame, n_levels: int) -> dict[str, object]:
    order = table.sort_values(["heavy_atoms", "fmf"])
    grouped = order.assign(series=np.arange(len(table)) * n_levels // len(table))
    run = measure(lambda: hp.fit(grouped, hp.Model("logp + fsp3 + (1 | series)")))
    return {"levels": n_levels, "seconds": run.seconds, "GB": run.peak_gb, "converged": run.value.converged}


if __name__ == "__main__":
    compounds = pd.read_parquet(data_folder() / "tables" / "pubchem25.parquet")
    compounds = compounds.sample(5000 if quick() else 130_000, random_state=0)
    # lme4 multiplies a factor for each compound, and at the full size the product underflows.
    runs = [*((peer, compounds) for peer in PEERS), ("glmer", compounds.head(10_000))]
    show("MLE from a table", [against(*run) for run in runs])
    show("The same compounds with a group", [with_levels(compounds, size) for size in (30, 3000)])
