"""Scoring: a million candidates with known descriptors, and a catalogue from SMILES."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import hitprior as hp
from benchmarks.harness import measure, quick, show
from hitprior.datasets.public import BUNDLED

DESCRIPTORS = ["logp", "fsp3", "heavy_atoms"]


def known_descriptors() -> None:
    n_training, most = (2000, 10_000) if quick() else (50_000, 1_000_000)
    fit = hp.fit(hp.prepare(hp.datasets.simulate(n_training, 25, seed=1)), DESCRIPTORS, 4, prior=hp.Prior())
    candidates = hp.prepare(hp.datasets.simulate(most, 25, seed=2, counts_only=True)).compounds
    rows, rates = [], []
    for size in (most // 10, most):
        run = measure(partial(hp.rank, fit, candidates[:size]))
        rates.append(run.value["upper"].sort_index().to_numpy()[: most // 10])
        rows.append({"candidates": f"{size:,}", "seconds": run.seconds, "peak GB": run.peak_gb})
    np.testing.assert_allclose(*rates, rtol=1e-6)
    rows[1]["times the first"] = rows[1]["seconds"] / rows[0]["seconds"]
    show("Ranking candidates with known descriptors, degree 4 (targets: under 2 GB, linear time)", rows)


def from_smiles() -> None:
    size = 500 if quick() else 10_000
    table = pd.read_csv(BUNDLED, nrows=3 * size)
    with hp.limit_jobs(1), TemporaryDirectory() as folder:
        library = hp.prepare(hp.read_screen(table[size:]))
        table[["smiles"]][:size].to_csv(Path(folder, "vendor.csv"), index=False)
        rows = []
        for covariates in ([], ["fingerprint"]):
            fit = hp.fit(library, DESCRIPTORS, 4, covariates=covariates, prior=hp.Prior())
            out = Path(folder, f"scored{len(rows)}")
            run = measure(partial(hp.rank_catalogue, fit, Path(folder, "vendor.csv"), out))
            assert run.value.n_rows == size
            rows.append(
                {
                    "model": fit.name,
                    "compounds per second, one core": size / run.seconds,
                    "core-hours a billion": 1e9 / size * run.seconds / 3600,
                    "bytes a row written": sum(file.stat().st_size for file in out.iterdir()) / size,
                }
            )
    show("A catalogue from SMILES to Parquet, with PAINS and scaffolds", rows)


if __name__ == "__main__":
    known_descriptors()
    from_smiles()
