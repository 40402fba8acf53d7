"""Spread work that holds the GIL, such as RDKit's, over processes or a cluster."""

import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future

from loky import get_reusable_executor

from hitprior_models.threads import available_jobs

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# An Executor does not say how many workers it has; this keeps a large one busy in bounded memory.
_TASKS_AHEAD_ON_A_CLUSTER = 256


def map_tasks[T, R](
    function: Callable[[T], R], tasks: Iterable[T], executor: Executor | None = None
) -> Iterator[R]:
    """Yield ``function(task)`` for each task, in order, taking tasks only a little ahead of the results.

    Without an executor the work goes to one local process a job, or stays here if there is one job.
    An interrupt or an error cancels the rest and kills the local processes.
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
    elif available_jobs() == 1:
        yield from map(function, tasks)
    else:
        pool = get_reusable_executor(
            available_jobs(), timeout=30, initializer=_ignore_ctrl_c, env=_ONE_THREAD
        )
        try:
            yield from in_order(pool, 4 * available_jobs())
        except BaseException:
            # Nothing is cancelled first: loky prints a traceback if it finds a cancelled task here.
            pool.shutdown(kill_workers=True)
            raise


def _ignore_ctrl_c() -> None:
    # The terminal sends it to the workers too, and each would print a traceback before it was killed.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
