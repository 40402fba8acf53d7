"""Choose the assays and the scaffolds that a backtest holds out."""

from collections.abc import Sequence
from itertools import chain, combinations
from numbers import Integral

import numpy as np
import pandas as pd

from hitprior.runtime.text import quoted
from hitprior.screens.assays.likeness import alike_groups
from hitprior.screens.collection import Collection
from hitprior.screens.compounds import Compounds
from hitprior_models import InputError
from hitprior_models.arrays import BoolArray, IntArray

NEW_ASSAYS, NEW_SCAFFOLDS = "new assays", "new assays and scaffolds"
_GROUPS = 12
_LEAST_ASSAYS = 4
_UNSEEN_SHARE = 1 / 3


def held_out_assays(
    library: Collection, splits: int | Sequence[Sequence[str]], seed: int, named: Sequence[Sequence[str]] = ()
) -> list[list[str]]:
    """Return each split's held-out assays: those given, or half of the groups of like assays."""
    if not isinstance(library, Collection) or library.outcomes is None:
        raise InputError(
            "A backtest holds out assays, so it needs a Collection with outcomes, not only counts."
        )
    names = library.assays
    if not isinstance(splits, Integral | Sequence) or (
        int(splits) < 1 if isinstance(splits, Integral) else not splits
    ):
        raise InputError(f"splits must be 1 or more, or lists of assays to hold out, not {splits!r}.")
    if isinstance(splits, Sequence):
        return [_check_split(split, names) for split in splits]
    if len(names) < _LEAST_ASSAYS:
        raise InputError(f"A backtest needs {_LEAST_ASSAYS} assays or more, and there are {len(names)}.")
    if len(groups := alike_groups(library.outcomes, _GROUPS, named)) < 2:
        raise InputError("A backtest needs two groups of assays or more, and all of these are in one.")
    halves = list(combinations(groups, len(groups) // 2))
    chosen = np.random.default_rng(seed).permutation(len(halves))[:splits]
    return [sorted(chain(*halves[half])) for half in chosen]


def scaffold_codes(library: Compounds) -> IntArray:
    """Return a number for each compound's scaffold. Unusable structures share one."""
    return pd.factorize(library.features["scaffold"], use_na_sentinel=False)[0]


def held_out_scaffolds(library: Compounds, seed: int, split: int) -> BoolArray:
    """Mark the compounds of a random third of the scaffolds."""
    scaffold = scaffold_codes(library)
    return (np.random.default_rng((seed, split)).random(scaffold.max() + 1) < _UNSEEN_SHARE)[scaffold]


def _check_split(split: Sequence[str], names: list[str]) -> list[str]:
    if isinstance(split, str):
        raise InputError(f'A split is a list of assays to hold out, such as splits=[["{split}"]].')
    if unknown := sorted(set(map(str, split)) - set(names)):
        raise InputError(f"No assay is named {quoted(unknown)}. There are {quoted(names, 30)}.")
    if not 0 < len(set(split)) < len(names):
        raise InputError("A split must hold out at least one assay, and leave at least one as history.")
    return sorted(set(map(str, split)))
