"""The options that say what goes into a model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hitprior_models import InputError

if TYPE_CHECKING:
    from hitprior.io.layout import Layout
    from hitprior.screens.screen import Screen

PANEL = "Model"

Descriptors = Annotated[
    list[str] | None,
    typer.Option(
        metavar="A,B",
        help="Numeric columns to model the hit rate by.",
        show_default="chosen among logp, fsp3, heavy_atoms, fmf",
        rich_help_panel=PANEL,
    ),
]
Covariates = Annotated[
    list[str] | None,
    typer.Option(
        metavar="A,B", help="Columns that enter linearly, such as a library's name.", rich_help_panel=PANEL
    ),
]


def names(lists: Sequence[str] | None) -> list[str]:
    """Return the names in an option that may repeat and may hold commas."""
    return [name.strip() for text in lists or () for name in text.split(",") if name.strip()]


def predictors(lists: Sequence[str] | None) -> list[str]:
    """Return `names`, with logP, Fsp3 and fMF taken in any case, as the reader takes their columns."""
    from hitprior.chemistry.descriptors import DESCRIPTORS

    return [name.lower() if name.lower() in DESCRIPTORS else name for name in names(lists)]


def read_for_model(paths: list[Path], layout: "Layout", columns: Sequence[str]) -> "Screen":
    """Read a screen in which these columns are predictors.

    A wrong name is refused before the slow work. A compound that lacks a value is marked, so that
    cleaning removes and counts it.
    """
    from hitprior.chemistry.descriptors import DESCRIPTORS
    from hitprior.chemistry.features import COMPUTED
    from hitprior.runtime.text import quoted
    from hitprior.screens.reading.reader import read_screen

    own = [
        name
        for name in columns
        if name not in (*DESCRIPTORS, "fingerprint", "ionisation", "assay_offset", "n_tested")
    ]
    screen = read_screen(paths, layout, properties=own)
    if missing := [name for name in own if name not in screen.compounds and name not in COMPUTED]:
        known = quoted(dict.fromkeys([*screen.compounds.columns.drop("status"), *COMPUTED]), 60)
        raise InputError(f"{quoted(missing)} is not among {known}. Check its spelling.")
    status = screen.compounds["status"]
    for name in screen.compounds.columns.intersection(own):
        status = status.mask((status == "ok") & screen.compounds[name].isna(), f"no value for {name}")
    return replace(screen, compounds=screen.compounds.assign(status=status))
