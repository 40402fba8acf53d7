"""Send work to a cluster as bytes.

Dask's scheduler unpickles every task, and so would import all that the task refers to, and stall for
seconds. Work that is pickled twice is unpickled only in the thread that runs it.
"""

import pickle
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor
from functools import partial
from typing import Any

from hitprior.runtime.workers import map_tasks


def map_pickled[T, R](
    function: Callable[[T], R], tasks: Iterable[T], executor: Executor | None
) -> Generator[R]:
    """Yield ``function(task)`` for each task, as `map_tasks` does."""
    yield from map_tasks(partial(_run, pickle.dumps(function)), map(pickle.dumps, tasks), executor)


def _run(function: bytes, task: bytes) -> Any:
    return pickle.loads(function)(pickle.loads(task))
