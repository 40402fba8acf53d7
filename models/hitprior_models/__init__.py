"""The statistics of hitprior, on arrays: no chemistry, files or plots."""

from hitprior_models.design.prior import Prior
from hitprior_models.errors import ConvergenceWarning, InputError

__all__ = ["ConvergenceWarning", "InputError", "Prior"]
