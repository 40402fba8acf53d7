"""How long each step of a report took."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from hitprior.runtime.progress import progress


class Stopwatch:
    """Adds up the seconds spent under each step's name."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def __call__(self, step: str) -> Iterator[None]:
        """Time the block, and show its name while it runs."""
        started = time.perf_counter()
        try:
            with progress(step[0].upper() + step[1:], None):
                yield
        finally:
            self.seconds[step] += time.perf_counter() - started
