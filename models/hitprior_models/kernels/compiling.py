"""How the kernels are compiled and cached."""

import atexit
import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from zlib import crc32

import numba

# numba and PyTensor both miss a change in a function that a cached one calls from another file.
_SOURCES = [
    file for name in ("kernels", "families") for file in (Path(__file__).parents[1] / name).glob("*.py")
]
SOURCE_VERSION = crc32(b"".join(file.read_bytes() for file in sorted(_SOURCES)))


def _compiler(**options: Any) -> Callable[[Any], Any]:
    def compile_lazily(function: Any) -> Any:
        function.__qualname__ += f"_{SOURCE_VERSION:x}"
        jit = partial(numba.njit, function, nogil=True, error_model="numpy", **options)
        try:
            return jit()
        except RuntimeError:  # numba can write neither beside the source nor in the user's cache folder
            return jit(cache=False)

    return compile_lazily


def _give_pytensor_a_folder() -> None:
    """Without a writable home, name a temporary folder for PyTensor, which cannot be imported without one."""
    flags = os.environ.get("PYTENSOR_FLAGS", "")
    home = os.path.expanduser("~")  # noqa: PTH111, as pathlib raises if there is none
    if "compiledir" in flags or any(os.access(path, os.W_OK) for path in (home, Path(home, ".pytensor"))):
        return
    folder = mkdtemp(prefix="hitprior-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.environ["PYTENSOR_FLAGS"] = f"{flags},base_compiledir='{folder}'".lstrip(",")


_give_pytensor_a_folder()


# Reassociation would undo the rounding tricks in exp and log, so only sums are allowed it.
inlined = _compiler(fastmath={"contract"}, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
kernel = _compiler(fastmath={"contract"}, cache=True)
summing_kernel = _compiler(fastmath={"contract", "reassoc", "nsz"}, cache=True)
