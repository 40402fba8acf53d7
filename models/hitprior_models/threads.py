"""One bound on every thread and process, and the thread pool that the ``nogil`` kernels share."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from itertools import batched
from threading import RLock

from loky import cpu_count
from threadpoolctl import ThreadpoolController

from hitprior_models.errors import InputError

_limit: ContextVar[int | None] = ContextVar("jobs", default=None)
_cores = cache(cpu_count)
_limiting_thread = RLock()


def available_jobs() -> int:
    """Return how many threads or processes a step may use."""
    return _limit.get() or _cores()


@contextmanager
def limit_jobs(jobs: int | None) -> Iterator[None]:
    """Bound the threads and processes of everything that hitprior does inside the block.

    Parameters
    ----------
    jobs
        The most that may work at once. ``None`` is every core.

    Examples
    --------
    >>> import hitprior as hp
    >>> with hp.limit_jobs(1):
    ...     hp.describe(["CCO"]).heavy_atoms.tolist()
    [3]
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}.")
    token = _limit.set(jobs)
    try:
        with _limit_native_threads(jobs):
            yield
    finally:
        _limit.reset(token)


def map_slices[T](function: Callable[[slice], T], n_rows: int, size: int) -> Iterator[T]:
    """Yield ``function(rows)`` for consecutive slices of ``size`` rows, in order, computed in threads.

    The slices do not depend on the number of threads, so neither does a sum of the results.
    """
    slices = [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
    if len(slices) < 2 or available_jobs() == 1:
        yield from map(function, slices)
        return
    with serial_blas():
        yield from _pool(available_jobs(), os.getpid()).map(function, slices)


def map_each[T, R](function: Callable[[T], R], items: Sequence[T], *, at_once: int) -> Iterator[R]:
    """Yield ``function(item)`` in order, from at most ``at_once`` threads. A lone item may use them all."""
    for batch in batched(items, max(at_once, 1)):
        yield from map_slices(partial(_on_item, function, batch), len(batch), 1)


def _on_item[T, R](function: Callable[[T], R], items: Sequence[T], one: slice) -> R:
    return function(items[one.start])


def serial_blas() -> AbstractContextManager[object]:
    """Keep BLAS to one thread in a block whose own threads it would otherwise fight for the cores."""
    return _limit_native_threads(1)


@contextmanager
def _limit_native_threads(limit: int | None) -> Iterator[None]:
    # BLAS has one limit for the whole process, so one thread at a time sets it. A second would take
    # the first one's limit for the original, and put that back at the end.
    if limit is None or not _limiting_thread.acquire(blocking=False):
        yield
        return
    try:
        with _native_libraries().limit(limits=limit):
            yield
    finally:
        _limiting_thread.release()


@cache
def _pool(jobs: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child inherits the pool without its threads.
    return ThreadPoolExecutor(jobs, thread_name_prefix="hitprior", initializer=_limit.set, initargs=(1,))


@cache
def _native_libraries() -> ThreadpoolController:
    # The controller sees only what is loaded, and NumPy and SciPy each bring a BLAS.
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()
