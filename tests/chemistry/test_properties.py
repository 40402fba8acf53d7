import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem import EState

from hitprior.chemistry.features import describe
from hitprior.chemistry.parents import parent
from hitprior.chemistry.properties import CARBON_TYPES, COLUMNS, TOPOLOGY, property_values


def values(smiles):
    return dict(zip(COLUMNS, property_values(parent(smiles)), strict=True))


def with_hydrogens(smiles):
    return Chem.MolToSmiles(Chem.AddHs(Chem.MolFromSmiles(smiles)))


def test_explicit_hydrogens_change_nothing():
    assert values(with_hydrogens("CCO")) == values("CCO")
    assert values(with_hydrogens("CCO"))["rotatable_bonds"] == 0


@pytest.mark.parametrize("smiles", ["CCc1ccccc1", with_hydrogens("CCc1ccccc1")])
def test_estate_sums_of_ethylbenzene(smiles):
    expected = dict.fromkeys(CARBON_TYPES, 0) | {"sCH3": 2.162, "ssCH2": 1.140, "aaCH": 10.455, "aasC": 1.410}
    assert {name: values(smiles)[name] for name in CARBON_TYPES} == pytest.approx(expected, abs=1e-3)


def test_estate_sums_match_rdkit_on_drugs(data_dir):
    drugs = describe(pd.read_csv(data_dir / "user_files" / "chembl_drugs.csv").smiles[::12])
    assert (drugs.status == "ok").sum() > 150
    for smiles in drugs.smiles[drugs.status == "ok"]:
        molecule = parent(smiles)
        expected = dict.fromkeys(CARBON_TYPES, 0)
        for types, state in zip(EState.TypeAtoms(molecule), EState.EStateIndices(molecule), strict=True):
            for name in set(types) & set(CARBON_TYPES):
                expected[name] += state
        found = values(smiles)
        assert {name: found[name] for name in CARBON_TYPES} == pytest.approx(expected, abs=1e-6), smiles


@pytest.mark.parametrize(
    ("smiles", "expected"),
    [
        pytest.param("CC(C)Cc1ccc(cc1)C(C)C(=O)O", [1, 1, 1, 2, 3], id="ibuprofen"),
        pytest.param("c1ccccc1-c1ccc2ccccc2c1", [3, 3, 2, 0, 0], id="phenylnaphthalene"),
        pytest.param("C1C2CC3CC1CC(C2)C3", [3, 0, 1, 0, 0], id="adamantane"),
        pytest.param("O=C1CCC2(CC1)CC2", [2, 0, 1, 1, 0], id="a spiro ketone"),
        pytest.param("CC(C)(C)C", [0, 0, 0, 1, 1], id="neopentane"),
        pytest.param("C", [0, 0, 0, 1, 0], id="methane"),
    ],
)
def test_rings_systems_side_chains_and_branches(smiles, expected):
    assert [values(smiles)[name] for name in TOPOLOGY] == expected


def test_properties_are_those_of_the_parent_in_any_atom_order():
    chlorpromazine = values("CN(C)CCCN1c2ccccc2Sc2ccc(Cl)cc21")
    assert values("[Cl-].c1cc2Sc3ccccc3N(CCC[NH+](C)C)c2cc1Cl") == chlorpromazine
    assert [chlorpromazine[name] for name in ("carbons", "nitrogens", "sulfurs", "chlorines")] == [
        17,
        2,
        1,
        1,
    ]
    assert chlorpromazine["molecular_weight"] == pytest.approx(318.87, abs=0.01)
