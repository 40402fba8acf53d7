"""How often is a compound active in a drug screen, and why?"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `hitprior --help` and worker processes start at once.
_HOMES = {
    "hitprior_models": ["ConvergenceWarning", "InputError", "Prior"],
    "hitprior_models.distribution": ["LogBetaBinomial"],
    "hitprior_models.threads": ["limit_jobs"],
    "hitprior.chemistry": ["describe"],
    "hitprior.screens": ["Collection", "Layout", "Protocol", "Screen", "prepare", "read_screen"],
    "hitprior.hitrate": [
        "Fit",
        "build_model",
        "check",
        "compare",
        "confirmation",
        "fit",
        "jackknife",
        "kfold",
        "load",
        "loo",
        "observed_rates",
        "prior_sensitivity",
        "sample",
        "scan_degrees",
        "stepwise",
        "waic",
        "with_pointwise",
    ],
    "hitprior.ranking": ["backtest", "explain", "pick", "rank", "rank_catalogue", "write_ranking"],
}
_MODULES = ["datasets", "diversity", "plot", "report"]
__all__ = [*_MODULES, *(name for names in _HOMES.values() for name in names)]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"hitprior.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(home), name)
    raise AttributeError(f"module 'hitprior' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
