"""Read wide tables with more and more assays. Time should grow as the number of cells does."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import hitprior as hp
from benchmarks.harness import measure, quick, show


def write_table(path: Path, n_compounds: int, n_assays: int) -> int:
    """Write a CSV file of outcomes, and return its number of hits."""
    hits = np.random.default_rng(0).random((n_compounds, n_assays)) < 0.01
    pd.DataFrame(hits.astype(np.int8)).add_prefix("assay_").to_csv(path, index_label="compound_id")
    return int(hits.sum())


def main() -> None:
    n_compounds, widths = (100, (20, 200)) if quick() else (5_000, (200, 2_000, 20_000))
    rows, previous = [], float("nan")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "wide.csv")
        # The first reading loads the libraries.
        write_table(path, 100, 10)
        hp.read_screen(path)
        for n_assays in widths:
            n_hits = write_table(path, n_compounds, n_assays)
            run = measure(partial(hp.read_screen, path))
            assert (run.value.n_results, run.value.n_hits) == (n_compounds * n_assays, n_hits)
            rows.append(
                {
                    "table": f"{n_compounds:,} × {n_assays:,}",
                    "s": run.seconds,
                    "times the row above": run.seconds / previous,
                    "peak, GB": run.peak_gb,
                    "target": "about 10 times",
                }
            )
            previous = run.seconds
    show("Reading a wide table", rows)


if __name__ == "__main__":
    main()
