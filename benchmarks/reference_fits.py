"""All 108 reference fits, which were computed apart from the project by damped Newton on exact sums."""

from pathlib import Path
from typing import Any

import pandas as pd

import hitprior as hp
from benchmarks.harness import data_folder, measure, quick, show


def reference_fits(data: Path) -> pd.DataFrame:
    return pd.read_csv(data.parent / "reference" / "fits.csv").fillna({"descriptors": ""})


def refit(table: pd.DataFrame, row: Any) -> Any:
    return hp.fit(table, row.descriptors.split("+") if row.descriptors else [], row.degree)


def within_tolerance(fit: Any, row: Any) -> bool:
    """Near a boundary there may be several maxima, so there a fit need only come within 1, and say so."""
    difference = fit.log_likelihood - row.log_likelihood
    if row.max_abs_log_shape < 15:
        return fit.converged and abs(difference) <= 0.01
    return fit.converged and difference >= -1 and fit.diagnostics.near_boundary


def compare_table(name: str, expected: pd.DataFrame) -> dict[str, object]:
    table, rows = pd.read_parquet(data_folder() / "tables" / f"{name}.parquet"), list(expected.itertuples())
    run = measure(lambda: [refit(table, row) for row in rows])
    differences = (
        pd.Series([fit.log_likelihood for fit in run.value], expected.index) - expected.log_likelihood
    )
    near = expected.max_abs_log_shape >= 15
    return {
        "table": name,
        "fits": len(rows),
        "within tolerance": sum(map(within_tolerance, run.value, rows)),
        "largest difference, ordinary fits": differences[~near].abs().max(),
        "near a boundary": near.sum(),
        "their differences": f"{differences[near].min():+.2f} to {differences[near].max():+.2f}",
        "seconds": run.seconds,
    }


if __name__ == "__main__":
    fits = reference_fits(data_folder()).query("degree == 0" if quick() else "degree >= 0")
    results = [compare_table(name, expected) for name, expected in fits.groupby("table")]
    show("Log-likelihoods against the reference", results)
    raise SystemExit(any(result["fits"] != result["within tolerance"] for result in results))
