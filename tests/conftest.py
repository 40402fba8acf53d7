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


@pytest.fixture
def graphs_of_one_family_compiled(request):
    """Run the other families' graphs in Python. Each has the same wrapper, and takes seconds to compile."""
    import pytensor

    is_compiled = "logit-normal" in request.node.name
    with pytensor.config.change_flags(**{} if is_compiled else {"mode": "FAST_COMPILE"}):
        yield
