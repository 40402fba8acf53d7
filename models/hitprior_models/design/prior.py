"""The prior on the coefficients."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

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
    group_scale
        The scale of the half-normal prior on the standard deviation between a group's levels.
    terms
        ``{name: (mean, sd)}``: a normal prior on a term's log odds ratio in its own units, in place of the
        default one. Names are those of `Fit.summary`. A key ``(parameter, name)``, as in `Fit.coefficients`,
        puts the prior on another parameter's coefficient.

    Examples
    --------
    >>> import hitprior as hp
    >>> [hp.Prior().scale(degree) for degree in (0, 1, 2)]
    [5.0, 0.5, 0.125]
    """

    intercept_scale: float = 5.0
    term_scale: float = 0.5
    decay: float = 2.0
    group_scale: float = 1.0
    terms: Mapping[str | tuple[str, str], tuple[float, float]] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        for name in ("intercept_scale", "term_scale", "decay", "group_scale"):
            value = getattr(self, name)
            if not math.isfinite(value) or value < 0 or (value == 0 and name != "decay"):
                raise InputError(f"Prior: {name} must be a positive number, not {value}.")
        try:
            terms = {key: (float(mean), float(sd)) for key, (mean, sd) in self.terms.items()}
        except (AttributeError, TypeError, ValueError):
            raise InputError(
                f"Prior: terms must be like {{'logp': (mean, sd)}}, not {self.terms!r}."
            ) from None
        for key, (mean, sd) in terms.items():
            if not (math.isfinite(mean) and 0 < sd < math.inf):
                raise InputError(
                    f"Prior: {key!r} needs a finite mean and a positive sd, not {mean} and {sd}."
                )
        object.__setattr__(self, "terms", terms)

    def widen(self, factor: float) -> "Prior":
        """Return the prior with every standard deviation multiplied by a factor."""
        terms = {key: (mean, sd * factor) for key, (mean, sd) in self.terms.items()}
        return Prior(
            self.intercept_scale * factor,
            self.term_scale * factor,
            self.decay,
            self.group_scale * factor,
            terms,
        )

    def scale(self, degree: int) -> float:
        """Return the standard deviation of a basis term of this degree."""
        return self.intercept_scale if degree == 0 else self.term_scale / degree**self.decay
