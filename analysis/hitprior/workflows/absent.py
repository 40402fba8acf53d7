"""An analysis that the data do not allow."""

from collections.abc import Callable
from dataclasses import dataclass

from hitprior_models import InputError


@dataclass(frozen=True)
class Absent:
    """An analysis that these data cannot support, and why."""

    reason: str


def attempt[T](step: Callable[[], T]) -> T | Absent:
    """Return the step's result, or its reason for refusing these data."""
    try:
        return step()
    except InputError as error:
        return Absent(str(error))
