"""Screens to try hitprior on: one bundled, two downloaded, and any number simulated."""

from hitprior.datasets.public import clemons, pubchem, toxcast
from hitprior.datasets.simulation import simulate

__all__ = ["clemons", "pubchem", "simulate", "toxcast"]
