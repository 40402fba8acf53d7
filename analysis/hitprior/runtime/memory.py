"""Give freed memory back to the system between the large steps of a report."""

import ctypes
import platform

import pyarrow as pa


def release_freed_memory() -> None:
    """Empty the allocators' caches. glibc keeps one for each thread, which the others cannot use."""
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
