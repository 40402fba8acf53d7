"""An analysis that the data do not allow."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from hitprior_models import ConvergenceWarning, InputError


@dataclass(frozen=True)
class Absent:
    """An analysis that these data cannot support, and why."""

    reason: str


@contextmanager
def without_convergence_warnings() -> Iterator[None]:
    """Silence them in a workflow, whose page tells of each fit that has not converged."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield


def attempt[T](step: Callable[[], T]) -> T | Absent:
    """Return the step's result, or its reason for refusing these data."""
    try:
        return step()
    except InputError as error:
        return Absent(str(error))
