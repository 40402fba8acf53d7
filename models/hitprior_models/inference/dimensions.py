"""The names that a PyMC model and its InferenceData share."""

from collections.abc import Sequence

from hitprior_models.design.basis import Basis
from hitprior_models.families.family import Family

GROUP_SD, GROUP_EFFECT = "group_sd", "group_effect"


def term_dims(family: Family, bases: Sequence[Basis]) -> list[str]:
    """Return the dimension of each parameter's coefficients: ``term``, unless its basis is its own."""
    return [
        "term" if basis is bases[0] else f"{name}_term"
        for name, basis in zip(family.parameters, bases, strict=True)
    ]


def prior_scale_name(dim: str) -> str:
    """Return the name of the prior's standard deviations over this dimension."""
    return f"{dim.removesuffix('term')}prior_scale"
