"""The one check of hits and tests, whether they come from a file or from a DataFrame."""

from collections.abc import Callable, Sequence

import numpy as np

from hitprior_models import InputError
from hitprior_models.arrays import FloatArray

MOST_TESTS = 1_000_000


def require_valid_counts(
    active: FloatArray, tested: FloatArray, names: Sequence[str], place: Callable[[int], str]
) -> None:
    """Raise `InputError` at the first impossible count. NaN passes. ``place`` says where a row is."""
    for name, values in zip(names, (active, tested), strict=True):
        if (wrong := (values < 0) | (np.floor(values) < values) | (values > MOST_TESTS)).any():
            row = int(wrong.argmax())
            raise InputError(
                f"{place(row)}: {name} is {values[row]:g}, but a count is a whole number from 0 to "
                f"{MOST_TESTS:,}. Fix the cell."
            )
    if (excess := active > tested).any():
        row = int(excess.argmax())
        raise InputError(
            f"{place(row)}: {names[0]} is {active[row]:.0f} but {names[1]} is {tested[row]:.0f}. "
            "A compound cannot hit more often than it was tested: fix the row."
        )
