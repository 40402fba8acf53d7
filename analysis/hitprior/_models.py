"""Names of hitprior_models that hitprior exports again."""

from hitprior_models import ConvergenceWarning, InputError, Prior
from hitprior_models.threads import limit_jobs

__all__ = ["ConvergenceWarning", "InputError", "Prior", "limit_jobs"]
