"""Numbers and names as the report's sentences write them."""

from collections.abc import Callable, Sequence
from math import floor, isfinite, log10

from matplotlib.figure import Figure

from hitprior.fitting.result import Fit
from hitprior.plot import style
from hitprior.plot.style import series
from hitprior.report.page.blocks import Note, Picture
from hitprior_models import InputError


def rate(value: float) -> str:
    """Return a fraction in per cent, to two significant figures or to a whole per cent."""
    if not isfinite(value) or value < 1e-5:
        return "under 0.001%" if value > 0 else f"{value:.0%}"
    return f"{value:.{max(0, -1 - floor(log10(value)))}%}"


def counted(number: int, noun: str) -> str:
    """Return ``1 assay`` or ``2,000 assays``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def model_name(descriptors: Sequence[str], degree: int | None) -> str:
    """Return ``logP + Fsp3, degree 2``."""
    return f"{style.names(descriptors)}, degree {degree}" if descriptors else "no descriptor"


def fit_name(fit: Fit) -> str:
    """Return a fit's name in a chemist's spelling."""
    spec = fit.spec
    parts = [model_name(spec.descriptors, spec.degree)]
    if spec.covariates:
        parts = (
            [*parts, f"with {series(spec.covariates)}"]
            if spec.descriptors
            else [f"{series(spec.covariates)} alone"]
        )
    return ", ".join(parts) + ("" if spec.family.name == "beta-binomial" else f" ({spec.family})")


def picture(name: str, draw: Callable[[], Figure], caption: str) -> Picture | Note:
    """Return a figure with its caption, or a note on why this screen cannot have it."""
    try:
        return Picture(name, draw(), caption)
    except InputError as error:
        return Note(f"The figure “{caption.split('. ')[0]}” is left out. {error}")
