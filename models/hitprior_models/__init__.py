"""The statistics of hitprior, on arrays: no chemistry, files or plots."""

from hitprior_models.errors import ConvergenceWarning, InputError
from hitprior_models.prior import Prior

__all__ = ["ConvergenceWarning", "InputError", "Prior"]
