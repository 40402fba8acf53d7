"""The command line: it parses, calls and prints."""

import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from io import TextIOWrapper
from typing import Annotated

import typer

from hitprior import __version__
from hitprior.cli import campaign, diversity, fit, prepare, rank, report
from hitprior.runtime.advice import for_command_line
from hitprior_models import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for _module in (report, prepare, fit, rank, diversity):
    app.command(_module.__name__.rpartition(".")[2])(_module.command)
app.command("next")(campaign.next_command)
app.command("triage")(campaign.triage_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hitprior {__version__}")
        raise typer.Exit


@app.callback()
def _hitprior(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """How often is a compound active in a drug screen, and why? Start with: hitprior report."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status.

    It is 0 for success, 1 if a worker died, 2 for bad input, 130 after Ctrl-C and 143 after SIGTERM.
    """
    if isinstance(sys.stdout, TextIOWrapper):
        # A character that the console lacks must not end a finished run in a traceback.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _exiting_on_sigterm():
            app(arguments, prog_name="hitprior")
    except (InputError, BrokenExecutor) as error:
        print(f"Error: {for_command_line(error.args[0])}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


@contextmanager
def _exiting_on_sigterm() -> Iterator[None]:
    """Turn SIGTERM into an exception, so that it runs the same clean-up as Ctrl-C."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
