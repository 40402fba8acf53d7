"""What a reader needs to make the same report again."""

import platform
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from hitprior.datasets.public import BUNDLED, BUNDLED_CREDIT
from hitprior.report.page.blocks import Facts, Heading, Paragraph, Section

_PACKAGES = (
    "hitprior",
    "rdkit",
    "pymc",
    "nutpie",
    "arviz-stats",
    "numba",
    "numpy",
    "scipy",
    "pandas",
    "duckdb",
)


def provenance(settings: Mapping[str, Any], checksums: Mapping[str, str]) -> tuple[Section, dict[str, Any]]:
    """Return the page's last section, and the same facts for ``summary.json``.

    ``settings`` includes the seed. ``checksums`` maps each input file's name to its SHA-256.
    """
    versions = {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}
    section = Section(
        "How this report was made",
        [
            Heading("Settings"),
            Facts({name.replace("_", " "): _in_words(value) for name, value in settings.items()}),
            Heading("Input files (SHA-256)"),
            Facts(checksums or {"none": "the data came from memory"}),
            *([Paragraph(BUNDLED_CREDIT)] if BUNDLED.name in checksums else []),
            Heading("Versions"),
            Facts({"software": ", ".join(f"{name} {number}" for name, number in versions.items())}),
        ],
    )
    return section, {"settings": dict(settings), "inputs": dict(checksums), "versions": versions}


def _in_words(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{name} = {_in_words(item)}" for name, item in value.items()) or "none"
    if isinstance(value, list | tuple):
        return ", ".join(map(_in_words, value)) or "none"
    return "none" if value is None else str(value)
