"""The prior on the coefficients."""

import math
from dataclasses import asdict, dataclass

from hitprior_models.errors import InputError


@dataclass(frozen=True)
class Prior:
    """Independent normal priors, centred on zero, for the coefficients of the orthonormal basis.

    Every basis term has mean square 1 over the compounds, so a scale is the typical change in
    a parameter of the family that one term may cause, whatever the descriptors' units.

    Parameters
    ----------
    intercept_scale
        Standard deviation of the intercepts.
    term_scale
        Standard deviation of a linear term, covariates included.
    decay
        A term of degree ``d`` has standard deviation ``term_scale / d**decay``.

    Examples
    --------
    >>> import hitprior as hp
    >>> [hp.Prior().scale(degree) for degree in (0, 1, 2)]
    [5.0, 0.5, 0.125]
    """

    intercept_scale: float = 5.0
    term_scale: float = 0.5
    decay: float = 2.0

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not math.isfinite(value) or value < 0 or (value == 0 and name != "decay"):
                raise InputError(f"Prior: {name} must be a positive number, not {value}.")

    def scale(self, degree: int) -> float:
        """Return the standard deviation of a basis term of this degree."""
        return self.intercept_scale if degree == 0 else self.term_scale / degree**self.decay
