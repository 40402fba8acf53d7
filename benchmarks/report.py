"""The report's time and memory on the bundled screen, and each step's growth with the compounds."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.harness import Measured, measure, quick, show
from hitprior.datasets.public import BUNDLED

_COMMAND = "import sys; from hitprior.cli import main; sys.exit(main())"
_SIMULATED = (
    "import sys, hitprior as hp; compounds, assays = map(int, sys.argv[1:3]);"
    "screen = hp.datasets.simulate(compounds, assays, seed=1, counts_only=True);"
    "hp.report.screen_report(hp.prepare(screen), sys.argv[3])"
)


def run(script: str, *arguments: object) -> Measured[object]:
    """Run in a new process, so that the time includes start-up and the memory is this report's alone."""
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return measure(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))


def figures(folder: Path, measured: Measured[object]) -> dict[str, float]:
    steps = json.loads((folder / "timings.json").read_text())
    return {
        **{f"{step} (s)": seconds for step, seconds in steps.items()},
        "in all, with start-up (s)": measured.seconds,
        "peak memory (GB)": measured.peak_gb,
        "report.html (MB)": (folder / "report.html").stat().st_size / 1e6,
    }


def bundled(scratch: Path) -> None:
    screen = []
    if quick():
        screen = [scratch / "head.csv"]
        pd.read_csv(BUNDLED, nrows=1500).to_csv(screen[0], index=False)
    measured = run(_COMMAND, "report", *screen, "--out", scratch / "bundled")
    rows = [
        {"measure": name, "value": value} for name, value in figures(scratch / "bundled", measured).items()
    ]
    show("The report on the bundled screen (targets: 180 s, 2 GB)", rows)


def growth(scratch: Path) -> None:
    sizes, n_assays = ((1000, 2000), 40) if quick() else ((130_000, 1_300_000), 102)
    small, large = (
        figures(scratch / str(size), run(_SIMULATED, size, n_assays, scratch / str(size))) for size in sizes
    )
    rows = [
        {
            "measure": name,
            f"{sizes[0]:,}": small[name],
            f"{sizes[1]:,}": large[name],
            "ratio": large[name] / small[name],
        }
        for name in small
    ]
    show(f"The report on simulated counts from {n_assays} assays (targets: 12-fold, 4 GB, 10 MB)", rows)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        bundled(Path(folder))
        growth(Path(folder))
