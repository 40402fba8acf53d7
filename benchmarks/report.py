"""The report on the bundled screen, in units of a plain RDKit loop: fresh, and again with one more assay."""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.descriptors import plain_loop
from benchmarks.harness import COMMAND, measure, quick, run, show
from hitprior.datasets.public import BUNDLED


def steps(folder: Path) -> dict[str, float]:
    return json.loads((folder / "timings.json").read_text())


def core_seconds() -> float:
    """Return the processor time of all the commands that have ended."""
    times = os.times()
    return times.children_user + times.children_system


def main(scratch: Path) -> None:
    table, out = pd.read_csv(BUNDLED, nrows=1500 if quick() else None), scratch / "report"
    table.to_csv(scratch / "whole.csv", index=False)
    reversed_assay = table.iloc[::-1, -1].array
    table.assign(AID_new=reversed_assay).to_csv(scratch / "more.csv", index=False)
    table.head(1500).to_csv(scratch / "head.csv", index=False)
    # So that the compiled code is on disk.
    run(COMMAND, "report", scratch / "head.csv", "--out", scratch / "head")
    loop, rows, times = measure(lambda: plain_loop(table.smiles.tolist())).seconds, [], {}
    for work, name, target in [("a fresh report", "whole", 3), ("again, with one more assay", "more", 1.5)]:
        before = core_seconds()
        measured = run(COMMAND, "report", scratch / f"{name}.csv", "--out", out)
        times[work] = steps(out)
        rows.append(
            {
                "work": work,
                "seconds": measured.seconds,
                "loops": measured.seconds / loop,
                "target": target,
                "core-seconds": core_seconds() - before,
                "peak GB": measured.peak_gb,
                "page MB": (out / "report.html").stat().st_size / 1e6,
            }
        )
    show(f"The report on {len(table):,} compounds. One loop takes {loop:.1f} s", rows)
    show("Seconds in each step", pd.DataFrame(times).reset_index(names="step").to_dict("records"))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
