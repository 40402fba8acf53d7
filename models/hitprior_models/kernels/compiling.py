"""How the kernels are compiled and cached."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from zlib import crc32

import numba

# numba and PyTensor both miss a change in a function that a cached one calls from another file.
SOURCE_VERSION = crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


def _compiler(**options: Any) -> Callable[[Any], Any]:
    def compile_lazily(function: Any) -> Any:
        function.__qualname__ += f"_{SOURCE_VERSION:x}"
        return numba.njit(function, nogil=True, error_model="numpy", **options)

    return compile_lazily


# Reassociation would undo the rounding tricks in exp and log, so only sums are allowed it.
inlined = _compiler(fastmath={"contract"}, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
kernel = _compiler(fastmath={"contract"}, cache=True)
summing_kernel = _compiler(fastmath={"contract", "reassoc", "nsz"}, cache=True)
