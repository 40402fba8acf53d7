"""From files to outcomes, and from outcomes to cleaned counts with descriptors."""

from hitprior.screens.assay_scale import AssayScale
from hitprior.screens.collection import Collection
from hitprior.screens.layout import Layout
from hitprior.screens.preparing import prepare
from hitprior.screens.protocol import Protocol
from hitprior.screens.reading import read_chunks, read_screen
from hitprior.screens.screen import Screen, Source
from hitprior.screens.settling import Settled, settle
from hitprior.screens.writing import spreadsheet_safe, write_csv

__all__ = [
    "AssayScale",
    "Collection",
    "Layout",
    "Protocol",
    "Screen",
    "Settled",
    "Source",
    "prepare",
    "read_chunks",
    "read_screen",
    "settle",
    "spreadsheet_safe",
    "write_csv",
]
