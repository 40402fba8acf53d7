import pandas as pd
from rdkit import Chem
from rdkit.Chem.FilterCatalog import FilterCatalog, FilterCatalogParams

from hitprior.chemistry.alerts import pains
from hitprior.chemistry.batches import map_structures
from hitprior.chemistry.parents import parent
from hitprior.datasets.public import BUNDLED


def test_the_screen_changes_no_verdict_of_rdkits_catalogue():
    catalogue = FilterCatalog(FilterCatalogParams.FilterCatalogs.PAINS)
    known = ["O=C1C=CC(=O)C=C1", "Oc1ccccc1O", "S=C1NC(=O)C(=Cc2ccccc2)S1", "c1ccccc1N=Nc1ccccc1"]
    mols = [parent(smiles) for smiles in [*known, *pd.read_csv(BUNDLED).smiles[::100]]]
    expected = [entry.GetDescription() if (entry := catalogue.GetFirstMatch(mol)) else "" for mol in mols]
    assert [pains(mol) for mol in mols] == expected
    assert all(expected[: len(known)])


def test_the_screen_changes_no_verdict_on_toxcast(data_dir):
    # ToxCast has dyes, metals and charges that the bundled screen lacks.
    smiles = pd.read_csv(data_dir / "screens" / "toxcast_data.csv.gz", usecols=["smiles"]).smiles[::4]
    catalogue = FilterCatalog(FilterCatalogParams.FilterCatalogs.PAINS)
    mols = [
        mol for mol in map_structures(lambda mol: mol, smiles, description="") if isinstance(mol, Chem.Mol)
    ]
    expected = [entry.GetDescription() if (entry := catalogue.GetFirstMatch(mol)) else "" for mol in mols]
    assert [pains(mol) for mol in mols] == expected
    assert len(set(expected)) > 15
