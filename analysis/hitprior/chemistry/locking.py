"""Use RDKit without losing Ctrl-C.

RDKit swaps the process's Ctrl-C handler for each substructure search and each embedding. If the signal
comes then, RDKit logs a warning and returns as if there were no match, which can change even a logP.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import RLock

from rdkit import rdBase

# By process, because a fork may inherit the lock from a thread that it does not inherit.
_locks: dict[int, RLock] = {}
_LOGGER = logging.getLogger("rdkit")
_interruptions: list[logging.LogRecord] = []


@contextmanager
def using_rdkit() -> Iterator[None]:
    """Silence RDKit's log for the block, and raise KeyboardInterrupt after it if RDKit took a Ctrl-C.

    Threads take turns, since two at once would leave RDKit's handler in place for good.
    """
    with _locks.setdefault(os.getpid(), RLock()), rdBase.BlockLogs():
        _log_to_python()
        rdBase.EnableLog("rdApp.warning")
        outer_filters, outer_level = _LOGGER.filters, _LOGGER.level
        _LOGGER.filters = [_note_interruption]
        _LOGGER.level = logging.WARNING
        try:
            yield
        finally:
            # BlockLogs restores the log by switching back what it switched off.
            rdBase.DisableLog("rdApp.warning")
            _LOGGER.filters, _LOGGER.level = outer_filters, outer_level
            if _interruptions:
                _interruptions.clear()
                raise KeyboardInterrupt


@cache
def _log_to_python() -> None:
    rdBase.LogToPythonLogger()
    rdBase.DisableLog("rdApp.*")


def _note_interruption(record: logging.LogRecord) -> bool:
    if "interrupted" in record.getMessage().lower():
        _interruptions.append(record)
    return False
