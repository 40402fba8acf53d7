import errno
from pathlib import Path

import pytest


@pytest.fixture
def open_elsewhere(monkeypatch):
    """A function that makes a file impossible to move or replace, as an open Excel does on Windows."""

    def lock(locked):
        move = Path.replace

        def refuse(source, destination):
            if locked in (source, destination):
                raise PermissionError(errno.EACCES, "Permission denied")
            move(source, destination)

        monkeypatch.setattr(Path, "replace", refuse)

    return lock
