"""Tell whether the structures that share an id are one compound."""

import pandas as pd
from rdkit import Chem
from rdkit.Chem import rdMolHash

from hitprior.chemistry.batches import map_structures
from hitprior.chemistry.parents import smiles_with_stereo_groups


def compare_structures(ids: pd.Series, smiles: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return the SMILES to keep for each row, and a number from 1 for each structure of an id with several.

    Salts, tautomers and drawings with less stereochemistry are one compound, and its fullest drawing is kept.
    """
    repeated = pd.DataFrame({"id": ids, "smiles": smiles})[ids.duplicated(keep=False)].dropna()
    rows = repeated[repeated.groupby("id")["smiles"].transform("nunique") > 1]
    if rows.empty:
        return smiles, pd.Series(dtype="int64")
    spellings = rows["smiles"].unique().tolist()
    found = map_structures(_forms, spellings, description="Comparing structures")
    forms = [
        forms if isinstance(forms, tuple) else (text, text, text, 0)
        for text, forms in zip(spellings, found, strict=True)
    ]
    rows = rows.join(
        pd.DataFrame(forms, spellings, ["skeleton", "tautomer", "isomer", "detail"]), on="smiles"
    )
    fullest = rows[rows["detail"] == rows.groupby(["id", "tautomer"])["detail"].transform("max")]
    contradicts = fullest.groupby(["id", "tautomer"])["isomer"].transform("nunique") > 1
    differs = rows["id"].isin(fullest["id"][contradicts]) | (
        rows.groupby("id")["skeleton"].transform("nunique") > 1
    )
    # Tautomers differ in logP, so the order of the rows must not choose between them.
    best = rows[~differs].sort_values(["detail", "isomer"], ascending=[False, True]).groupby("id")["smiles"]
    rows = rows[differs]
    first_seen = rows.groupby(["id", "isomer"], sort=False).ngroup()
    variants = first_seen.groupby(rows["id"]).rank(method="dense").astype("int64")
    return best.transform("first").reindex(smiles.index).fillna(smiles), variants


def _forms(parent: Chem.Mol) -> tuple[str, str, str, int]:
    """Return what tautomers share, what stereoisomers share, the isomer, and its number of stereo marks."""
    specified = [
        found.specified == Chem.StereoSpecified.Specified for found in Chem.FindPotentialStereo(parent)
    ]
    detail = sum(specified) + len(parent.GetStereoGroups())
    isomer = smiles_with_stereo_groups(parent)
    Chem.RemoveStereochemistry(parent)
    tautomer = Chem.MolToSmiles(parent)
    return rdMolHash.MolHash(parent, rdMolHash.HashFunction.HetAtomTautomerv2), tautomer, isomer, detail
