"""The options that say where the work runs."""

from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from typing import Annotated

import typer

from hitprior_models import InputError

_PANEL = "Computing"
_CONNECT_SECONDS = 10

Jobs = Annotated[
    int | None,
    typer.Option(
        min=1, help="The most threads and processes to use.", show_default="all cores", rich_help_panel=_PANEL
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="Send the work on structures to this Dask scheduler.", rich_help_panel=_PANEL
    ),
]
Seed = Annotated[
    int, typer.Option(min=0, help="The same seed gives the same result.", rich_help_panel=_PANEL)
]


@contextmanager
def computing(jobs: int | None, scheduler: str | None = None) -> Iterator[Executor | None]:
    """Bound the local work to ``jobs``, and yield the cluster's executor if a scheduler is named."""
    from hitprior_models.threads import limit_jobs

    with limit_jobs(jobs):
        if scheduler is None:
            yield None
            return
        try:
            from distributed import Client, KilledWorker
        except ImportError as error:
            raise InputError("--scheduler needs Dask: in a clone, run pip install '.[dask]'.") from error
        try:
            client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"--scheduler {scheduler}: no Dask scheduler answers ({error}).") from error
        with client:
            try:
                yield client.get_executor(pure=False)
            except KilledWorker as error:
                raise BrokenExecutor(
                    "Every Dask worker that tried one of the tasks died, perhaps for lack of memory. "
                    "See the workers' logs, and raise their --memory-limit."
                ) from error
