"""DuckDB with bounded memory and threads, spilling to a folder that is removed afterwards."""

import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass

import duckdb
import pyarrow as pa

from hitprior_models import InputError
from hitprior_models.threads import available_jobs

MEMORY_LIMIT = "1GB"
# Each thread needs a share of the memory limit, and reading the files is serial anyway.
_MOST_THREADS = 4
_ROWS_FETCHED = 1 << 20


@dataclass(frozen=True)
class Database:
    """A connection whose queries Ctrl-C can stop."""

    connection: duckdb.DuckDBPyConnection
    thread: ThreadPoolExecutor

    def execute(self, query: str, **tables: pa.Table) -> None:
        """Run a statement, in which these tables go by their names."""
        for name, table in tables.items():
            self._run(self.connection.register, name, table)
        self._run(self.connection.execute, query)

    def batches(self, query: str) -> Iterator[pa.RecordBatch]:
        """Yield a query's rows in batches."""
        reader = self._run(lambda: self.connection.sql(query).to_arrow_reader(_ROWS_FETCHED))
        while (batch := self._run(next, reader, None)) is not None:
            yield batch

    def _run[T](self, function: Callable[..., T], *arguments: object) -> T:
        # DuckDB may not look for a signal until a statement ends, so the main thread only waits.
        future = self.thread.submit(function, *arguments)
        try:
            while not future.done():
                wait([future], timeout=0.1)
        finally:
            while not future.done():
                self.connection.interrupt()
                wait([future], timeout=0.1)
        return future.result()


@contextmanager
def scratch_database() -> Iterator[Database]:
    """Yield an empty database. A full disk inside the block becomes an InputError."""
    try:
        with tempfile.TemporaryDirectory(prefix="hitprior-") as folder:
            config: dict[str, str | bool | int | float | list[str]] = {
                "memory_limit": MEMORY_LIMIT,
                "temp_directory": folder,
                "threads": min(available_jobs(), _MOST_THREADS),
                "preserve_insertion_order": False,
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
            }
            with duckdb.connect(config=config) as connection, ThreadPoolExecutor(1) as thread:
                database = Database(connection, thread)
                database.execute("SET enable_progress_bar = false")
                yield database
    except (duckdb.IOException, duckdb.OutOfMemoryException, OSError) as error:
        raise InputError(
            f"There is no room for temporary files in {tempfile.gettempdir()} "
            f"({str(error).splitlines()[0]}). Free some space, or set TMPDIR to a folder on a larger disk."
        ) from error
