"""Everything that hitprior computes from a structure, by name, from one parse."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import TYPE_CHECKING, Any

from rdkit import Chem

from hitprior.chemistry.alerts import pains
from hitprior.chemistry.batches import tabulate_structures
from hitprior.chemistry.descriptors import DESCRIPTORS, descriptor_values, scaffold_smiles
from hitprior.chemistry.fingerprints import morgan_bits
from hitprior.chemistry.ionisation import ionisation_class
from hitprior.chemistry.properties import COLUMNS, property_values

if TYPE_CHECKING:
    import pandas as pd

BITS = "fingerprint_bits"
FLAG_FEATURES = ("pains_filter", "scaffold")
_MORE_PROPERTIES = [name for name in COLUMNS if name not in DESCRIPTORS]


def _more_properties(molecule: Chem.Mol) -> tuple[float, ...]:
    return tuple(
        value
        for name, value in zip(COLUMNS, property_values(molecule), strict=True)
        if name not in DESCRIPTORS
    )


def _is_pains(molecule: Chem.Mol) -> bool:
    return bool(pains(molecule))


# Each function with the columns that it gives, and their types.
_SOURCES: dict[Callable[[Chem.Mol], Any], dict[str, str]] = {
    descriptor_values: dict.fromkeys(DESCRIPTORS, "float64") | {"heavy_atoms": "Int64"},
    _more_properties: dict.fromkeys(_MORE_PROPERTIES, "float64"),
    _is_pains: {"pains": "float64"},
    ionisation_class: {"ionisation": "str"},
    scaffold_smiles: {"scaffold": "str"},
    pains: {"pains_filter": "str"},
    morgan_bits: {BITS: "large_binary[pyarrow]"},
}
# What a model may name without the table having it.
COMPUTED = (*DESCRIPTORS, "ionisation", "scaffold", "pains", *_MORE_PROPERTIES)


def describe(
    smiles: Iterable[str], *, ionisation: bool = False, executor: Executor | None = None
) -> pd.DataFrame:
    """Compute the descriptors of each structure's parent.

    A salt, a charged form and any atom order of one compound give the same values.

    Parameters
    ----------
    smiles
        SMILES or CXSMILES, of up to 10,000 characters and 1,000 atoms, hydrogens included
        (insulin has 788). A Series keeps its index.
    ionisation
        Add the column ``ionisation``: neutral, acid, base, zwitterion, cation or anion.
    executor
        Where to run. The default is every local core.

    Returns
    -------
    pandas.DataFrame
        One row for each input: ``smiles`` as given, ``logp`` (Wildman and Crippen), ``fsp3`` (the share of
        carbons that are sp3), ``heavy_atoms``, ``fmf`` (the share of heavy atoms in rings and the linkers
        between them) and ``status``, which is "ok" or the reason why the values are missing.

    Examples
    --------
    >>> import hitprior as hp
    >>> hp.describe(["NCCc1ccccc1.Cl", "[Na+].[Cl-]"]).round(2)
               smiles  logp  fsp3  heavy_atoms   fmf               status
    0  NCCc1ccccc1.Cl  1.19  0.25            9  0.67                   ok
    1     [Na+].[Cl-]   NaN   NaN         <NA>   NaN  no organic fragment
    """
    return structure_features(smiles, [*DESCRIPTORS, "ionisation"] if ionisation else DESCRIPTORS, executor)


def structure_features(
    smiles: Iterable[str], names: Sequence[str], executor: Executor | None = None
) -> pd.DataFrame:
    """Return ``smiles``, these features of each parent, and ``status``, which is "ok" or the fault."""
    sources = {function: columns for function, columns in _SOURCES.items() if columns.keys() & names}
    types = {name: dtype for columns in sources.values() for name, dtype in columns.items()}
    table = tabulate_structures(
        partial(_values, list(sources)), smiles, types, description="Structures", executor=executor
    )
    return table[["smiles", *dict.fromkeys(names), "status"]]


def _values(functions: list[Callable[[Chem.Mol], Any]], molecule: Chem.Mol) -> list[Any]:
    results = [function(molecule) for function in functions]
    return [value for result in results for value in (result if isinstance(result, tuple) else [result])]
