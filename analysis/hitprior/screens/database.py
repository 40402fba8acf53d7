"""A DuckDB connection with bounded memory and threads, which spills to a folder that it removes."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from hitprior_models import InputError
from hitprior_models.threads import available_jobs

MEMORY_LIMIT = "1GB"
# Each thread needs a share of the memory limit, and reading the files is serial anyway.
_MOST_THREADS = 4


@contextmanager
def scratch_database() -> Iterator[duckdb.DuckDBPyConnection]:
    """Yield a connection. A full disk inside the block becomes an InputError."""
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
            with duckdb.connect(config=config) as connection:
                connection.execute("SET enable_progress_bar = false")
                try:
                    yield connection
                finally:
                    connection.interrupt()
    except (duckdb.IOException, duckdb.OutOfMemoryException, OSError) as error:
        raise InputError(
            f"There is no room for the long table's temporary files in {tempfile.gettempdir()} "
            f"({str(error).splitlines()[0]}). Free some space, or set TMPDIR to a folder on a larger disk."
        ) from error
    except RuntimeError as error:
        # DuckDB reports Ctrl-C as a failed query.
        if isinstance(error.__cause__, KeyboardInterrupt):
            raise error.__cause__ from None
        raise
