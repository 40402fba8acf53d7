"""Progress bars for a terminal or a notebook. They never reach a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from importlib.util import find_spec

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

# A step inside another adds a line to its display. Two live displays would draw over each other.
_showing: ContextVar[Progress | None] = ContextVar("showing", default=None)
_hidden = ContextVar("hidden", default=False)


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Show a bar on standard error for the length of the block, and yield the function that advances it."""
    console = Console(stderr=True)
    # In a notebook, rich draws into a widget.
    visible = find_spec("ipywidgets") is not None if console.is_jupyter else sys.stderr.isatty()
    if not visible or _hidden.get():
        yield lambda _: None
        return
    with ExitStack() as stack:
        if (bars := _showing.get()) is None:
            bars = Progress(console=console, transient=True, redirect_stdout=False, redirect_stderr=False)
            stack.enter_context(bars)
            stack.callback(_showing.reset, _showing.set(bars))
        # A description may hold the name of a user's column.
        task = bars.add_task(escape(description), total=total)
        stack.callback(bars.remove_task, task)
        yield lambda amount: bars.advance(task, amount)


@contextmanager
def hidden_progress() -> Iterator[None]:
    """Show no bar inside the block. A worker's bars would draw over its parent's."""
    token = _hidden.set(True)
    try:
        yield
    finally:
        _hidden.reset(token)
