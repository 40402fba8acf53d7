"""NUTS at degree 4 in three descriptors, on the bundled sample and the three public tables."""

import pandas as pd

import hitprior as hp
from benchmarks.harness import data_folder, measure, quick, show
from benchmarks.peers import DESCRIPTORS

if __name__ == "__main__":
    tables = {
        path.stem: pd.read_parquet(path) for path in sorted((data_folder() / "tables").glob("*.parquet"))
    }
    tables["bundled"], rows = hp.prepare(hp.datasets.pubchem()).compounds, []
    for name, table in tables.items():
        run = measure(
            lambda table=table: hp.sample(table.head(1000) if quick() else table, DESCRIPTORS, 4, seed=1)
        )
        checks = {key: getattr(run.value.diagnostics, key) for key in ("r_hat", "ess_bulk", "divergences")}
        rows.append({"table": name, "compounds": run.value.n_compounds, **checks, "seconds": run.seconds})
    show("NUTS diagnostics (targets: R-hat at most 1.01, bulk ESS at least 400, no divergence)", rows)
