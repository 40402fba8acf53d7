"""Progress bars for a terminal or a notebook. They never reach a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from rich.console import Console
from rich.progress import Progress


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Show a bar on standard error for the length of the block, and yield the function that advances it."""
    console = Console(stderr=True)
    # In a notebook, rich draws into a widget.
    visible = find_spec("ipywidgets") is not None if console.is_jupyter else sys.stderr.isatty()
    if not visible:
        yield lambda _: None
        return
    with Progress(console=console, transient=True, redirect_stdout=False, redirect_stderr=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)
