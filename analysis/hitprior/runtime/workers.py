"""Spread work that holds the GIL, such as RDKit's, over processes or a cluster."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from threading import Thread

import loky

from hitprior.runtime.advice import Message
from hitprior_models.threads import available_jobs

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# An Executor does not say how many workers it has; this keeps a large one busy in bounded memory.
_TASKS_AHEAD_ON_A_CLUSTER = 256


def map_tasks[T, R](
    function: Callable[[T], R], tasks: Iterable[T], executor: Executor | None = None
) -> Generator[R]:
    """Yield ``function(task)`` for each task, in order, taking tasks only a little ahead of the results.

    Without an executor the work goes to one local process per job. It stays here if there is one job, or
    if this process is itself a worker of `multiprocessing`. An interrupt or an error cancels the rest.
    """
    pending: deque[Future[R]] = deque()

    def in_order(workers: Executor, ahead: int) -> Iterator[R]:
        for task in tasks:
            pending.append(workers.submit(function, task))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    if executor is not None:
        try:
            yield from in_order(executor, _TASKS_AHEAD_ON_A_CLUSTER)
        finally:
            for future in pending:
                future.cancel()
    elif available_jobs() == 1 or multiprocessing.parent_process() is not None:
        yield from map(function, tasks)
    else:
        with _local_processes(available_jobs()) as pool:
            yield from in_order(pool, 4 * available_jobs())


@contextmanager
def _local_processes(jobs: int) -> Iterator[Executor]:
    """Yield a pool for one block. A shared one would be inherited by forks, and killed by other threads."""
    parent_alive, kept_open = multiprocessing.Pipe(duplex=False)
    with parent_alive, kept_open:
        pool = loky.ProcessPoolExecutor(
            jobs, initializer=_start_worker, initargs=(parent_alive,), env=_ONE_THREAD
        )
        try:
            yield pool
        except loky.BrokenProcessPool as error:
            raise BrokenProcessPool(
                "A worker process died, perhaps for lack of memory. Run again with fewer of them: "
                + Message("hp.limit_jobs.", "--jobs.", ["jobs"])
            ) from error
        finally:
            # Nothing is cancelled first: loky prints a traceback if it finds a cancelled task here.
            pool.shutdown(kill_workers=True)


def _start_worker(parent_alive: Connection) -> None:
    # A terminal or a batch system signals the whole group. The parent alone acts on it.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    if os.name == "posix":
        # RDKit installs a handler of its own while it searches, so to ignore Ctrl-C is not enough.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    Thread(target=_exit_with_parent, args=(parent_alive,), daemon=True).start()


def _exit_with_parent(parent_alive: Connection) -> None:
    # Nothing is ever sent. The system closes the parent's end however the parent dies.
    with suppress(EOFError, OSError):
        parent_alive.recv_bytes()
    os._exit(1)
