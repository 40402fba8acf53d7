"""Time a step, watch its memory and print a table."""

import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

COMMAND = "import sys; from hitprior.cli import main; sys.exit(main())"


@dataclass(frozen=True)
class Measured[T]:
    """A step's result, its wall time, and the peak resident memory of this process and its children."""

    value: T
    seconds: float
    peak_gb: float


def measure[T](step: Callable[[], T], own: bool = True) -> Measured[T]:
    """Without ``own``, only the children's memory counts."""
    peak = _resident_bytes(own)
    finished = threading.Event()

    def watch() -> None:
        nonlocal peak
        while not finished.wait(0.1):
            peak = max(peak, _resident_bytes(own))

    watcher = threading.Thread(target=watch)
    watcher.start()
    started = time.perf_counter()
    try:
        value = step()
        seconds = time.perf_counter() - started
    finally:
        finished.set()
        watcher.join()
    return Measured(value, seconds, max(peak, _resident_bytes(own)) / 1e9)


def run(script: str, *arguments: object, environment: Mapping[str, str] | None = None) -> Measured[object]:
    """Run in a new process, so that the time includes start-up."""
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return measure(
        lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment), own=False
    )


def show(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    lines = [
        columns,
        ["---"] * len(columns),
        *([_cell(row.get(name, "")) for name in columns] for row in rows),
    ]
    print(f"\n## {title}\n", *("| " + " | ".join(line) + " |" for line in lines), sep="\n", flush=True)


def quick() -> bool:
    """Say whether this is a smoke run, on inputs too small to measure anything."""
    return "--quick" in sys.argv


def data_folder() -> Path:
    if "HITPRIOR_DATA" not in os.environ:
        sys.exit("Set HITPRIOR_DATA to the folder of public screens; see CONTRIBUTING.md.")
    return Path(os.environ["HITPRIOR_DATA"])


def _cell(value: object) -> str:
    if isinstance(value, float) and math.isnan(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)


def _resident_bytes(own: bool) -> int:
    total = 0
    this = psutil.Process()
    for process in this.children(recursive=True) + ([this] if own else []):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total
