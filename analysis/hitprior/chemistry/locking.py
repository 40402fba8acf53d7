"""Let one thread at a time into RDKit."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

from rdkit import rdBase

# By process, because a fork may inherit the lock from a thread that it does not inherit.
_locks: dict[int, RLock] = {}


@contextmanager
def using_rdkit() -> Iterator[None]:
    """Keep other threads out of RDKit for the block, and silence its log.

    RDKit swaps the process's Ctrl-C handler for each substructure search and each embedding. Two threads
    at once leave its handler in place for good, and a later Ctrl-C then makes a search miss its match.
    """
    with _locks.setdefault(os.getpid(), RLock()), rdBase.BlockLogs():
        yield
