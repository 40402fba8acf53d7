"""Find each compound's descriptors, and apply the rules on them."""

from concurrent.futures import Executor
from dataclasses import dataclass

import pandas as pd

from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior.runtime.advice import advice
from hitprior.runtime.text import quoted
from hitprior.screens.cleaning.attrition import Cleaning
from hitprior.screens.describing import features_of
from hitprior.screens.protocol import Protocol
from hitprior_models import InputError

_CLASSES = {
    "acidic": "acid",
    "basic": "base",
    "zwitterionic": "zwitterion",
    "cationic": "cation",
    "anionic": "anion",
}
_WINDOWS = {"heavy_atoms": "heavy atoms", "logp": "logP"}


@dataclass(frozen=True, eq=False)
class Described:
    """Every compound with its descriptors, where those came from, and the rules that lacked one."""

    compounds: pd.DataFrame
    computed: list[str]
    origin: str
    warnings: list[str]


def apply_property_rules(cleaning: Cleaning, protocol: Protocol, executor: Executor | None) -> Described:
    """Compute the descriptors that the input lacks, and remove the compounds outside the protocol."""
    compounds = cleaning.screen.compounds.copy()
    wanted = [*DESCRIPTORS, *(["ionisation"] if protocol.ionisation is not None else [])]
    given = [name for name in wanted if name in compounds]
    computed = [name for name in wanted if name not in given] if "smiles" in compounds else []
    if computed:
        compounds[computed] = _compute_descriptors(cleaning, computed, executor)
    elif compounds.drop(columns=["n_active", "n_tested"], errors="ignore").select_dtypes("number").empty:
        raise InputError(
            f"{cleaning.screen.files}: no structures and no descriptors among "
            f"{quoted(compounds.columns.drop('status'))}. "
            + advice(
                "Name the column of structures with {Layout.smiles_column}, or give a file of ids and "
                "structures with {Layout.structures}."
            )
        )
    if required := [
        *given,
        *(["assay_offset"] if protocol.assay_offset and "assay_offset" in compounds else []),
    ]:
        missing = compounds[required].isna()
        reasons = "no value for " + missing.idxmax(axis=1).astype("str")
        remedy = "Fill the column in, or take it out to have it computed."
        cleaning.keep_usable("your descriptors present", ~missing.any(axis=1).to_numpy(), reasons, remedy)

    for name, label in _WINDOWS.items():
        if (window := getattr(protocol, name)) is not None and name in compounds:
            inside = compounds[name].between(*window)
            reasons = compounds.loc[cleaning.kept & ~inside, name].map(f"{name} is {{:g}}".format)
            rule = f"{label} from {window[0]:g} to {window[1]:g}"
            cleaning.keep_compounds(rule, inside.to_numpy(), reasons, advice(f"Widen {{Protocol.{name}}}."))
    if protocol.ionisation is not None and "ionisation" in compounds:
        classes = _classes(compounds["ionisation"])
        keep = classes.isin(_classes(pd.Series(protocol.ionisation))).to_numpy()
        remedy = f"The classes found are {quoted(classes.dropna().unique())}. " + advice(
            "Name some with {Protocol.ionisation}."
        )
        rule = "ionisation " + " or ".join(protocol.ionisation)
        cleaning.keep_compounds(rule, keep, "ionisation is " + classes, remedy)

    lacking = [
        name for name in [*_WINDOWS, "ionisation"] if getattr(protocol, name) and name not in compounds
    ]
    warnings = [f"With no structures and no column {name}, its rule was not applied." for name in lacking]
    origins = [f"{', '.join(given)} from your columns"] if given else []
    origins += [f"{', '.join(computed)} computed by RDKit from the parent structure"] if computed else []
    return Described(compounds, computed, "; ".join(origins) or "your other columns", warnings)


def _compute_descriptors(cleaning: Cleaning, names: list[str], executor: Executor | None) -> pd.DataFrame:
    compounds = cleaning.screen.compounds
    described = features_of(compounds.loc[cleaning.kept, "smiles"].fillna(""), names, executor).reindex(
        compounds.index
    )
    status = described["status"]
    remedy = advice("Check the column taken for structures, and name another with {Layout.smiles_column}.")
    cleaning.keep_usable("usable structure", (status == "ok").to_numpy(), status, remedy)
    return described[names].astype({name: float for name in names if name in DESCRIPTORS})


def _classes(names: pd.Series) -> pd.Series:
    return names.astype("str").str.strip().str.lower().replace(_CLASSES)
