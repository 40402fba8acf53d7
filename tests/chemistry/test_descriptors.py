from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

import hitprior as hp
from hitprior.chemistry.features import structure_features


def test_salts_and_charged_forms_have_the_logp_of_the_parent():
    forms = ["NCCc1ccccc1", "[NH3+]CCc1ccccc1", "NCCc1ccccc1.Cl", "[NH3+]CCc1ccccc1.[Cl-]"]
    assert hp.describe([*forms, "[O-]C(=O)c1ccccc1.[Na+]"]).logp.tolist() == [1.1878] * 4 + [1.3848]


def test_logp_stays_additive_up_to_the_largest_structure_allowed():
    small, larger, largest = hp.describe(["C" * 10, "C" * 11, "C" * 332]).logp
    assert largest == pytest.approx(small + 322 * (larger - small))


@pytest.mark.parametrize(
    ("smiles", "fmf"),
    [
        # The first four values are the CDK's.
        ("Clc1cc(cc(Cl)c1N)C(O)CNC(C)(C)C", 6 / 17),
        ("CN(C)CCOC(C1=CC=C(Cl)C=C1)C1=CC=CC=N1", 13 / 20),
        ("CC(C)NCC(O)COC1=C(C=CC=C1)N1C=CC=C1", 11 / 20),
        ("Fc1ccc(cc1)C(=O)C4CCN(CCC3=C(N=C2C=CC=CN2C3=O)C)CC4", 25 / 29),
        ("O=C1CCCCC1", 6 / 7),
        ("CCCCCC", 0),
        ("CC(C)(C)C", 0),
        ("C", 0),
    ],
)
def test_fmf_is_the_share_of_atoms_left_after_pruning(smiles, fmf):
    assert hp.describe([smiles]).fmf.item() == fmf


@pytest.mark.parametrize(
    ("expected", "smiles"),
    [
        ("acid", ["OC(=O)c1ccccc1", "c1ccccc1-c1nn[nH]n1", "c1ccccc1-c1nnn[nH]1", "CS(=O)(=O)[O-].[Na+]"]),
        ("base", ["NCCc1ccccc1", "NC(=N)c1ccccc1", "CN1CCCCC1.Cl", "CN(C)C(=N)NC(N)=N"]),
        ("zwitterion", ["NCC(=O)O", "[NH3+]CC(=O)[O-]", "C[N+](C)(C)CC(=O)[O-]"]),
        ("cation", ["C[N+](C)(C)C", "C[n+]1ccccc1.[I-]"]),
        ("anion", ["F[B-](F)(F)c1ccccc1.[K+]"]),
        ("neutral", ["Nc1ccccc1", "c1ccncc1", "CC(N)=O", "Oc1ccccc1", "O=[N+]([O-])c1ccccc1"]),
        ("neutral", ["CS(N)(=O)=O", "CNC(NC)=NC#N", "CC(N)=NO", "[O-][n+]1ccccc1", "Cn1nnnc1C"]),
    ],
)
def test_ionisation_classes(expected, smiles):
    assert hp.describe(smiles, ionisation=True).ionisation.tolist() == [expected] * len(smiles)


def test_drugs_keep_their_descriptors_as_salts_and_in_any_atom_order(data_dir):
    drugs = pd.read_csv(data_dir / "user_files" / "chembl_drugs.csv").smiles[::5].tolist()
    shuffled = [
        Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(f"{drug}.Cl"), 1, randomSeed=1)[0] for drug in drugs
    ]
    first, second = (hp.describe(each, ionisation=True).drop(columns="smiles") for each in (drugs, shuffled))
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_every_input_keeps_its_row_and_its_label():
    table = hp.describe(pd.Series(["CCO", None, "CC O", "c1ccccc1"], index=list("zzab")))
    assert table.index.tolist() == list("zzab")
    assert (table.status == "ok").tolist() == table.logp.notna().tolist() == [True, False, False, True]
    assert table.heavy_atoms.dropna().tolist() == [3, 6]
    assert table.fsp3.dropna().tolist() == [1, 0]


def test_one_string_is_one_structure_and_a_table_is_refused():
    assert hp.describe("CCO").heavy_atoms.tolist() == [3]
    assert hp.describe([]).dtypes.equals(hp.describe(["?"]).dtypes)
    with pytest.raises(hp.InputError, match="Pass its column"):
        hp.describe(pd.DataFrame({"smiles": ["CCO"]}))


def test_workers_and_an_executor_give_the_serial_result():
    smiles = ["C" * (1 + row % 7) + "O" * (row % 3) if row % 11 else "?" for row in range(3_100)]
    with hp.limit_jobs(1):
        serial = hp.describe(smiles)
    with hp.limit_jobs(2):
        pd.testing.assert_frame_equal(hp.describe(smiles), serial)
    with ThreadPoolExecutor(1) as executor:
        pd.testing.assert_frame_equal(hp.describe(smiles, executor=executor), serial)


def test_analogues_and_stereoisomers_share_a_scaffold():
    features = structure_features(
        ["C[C@H](c1ccccc1)n1cccc1", "Clc1ccccc1Cn1cccc1C.Cl", "Cn1cccc1", "CCO", ""], ["scaffold"]
    )
    found = features.scaffold.replace({np.nan: None}).tolist()
    assert found == [Chem.CanonSmiles("c1ccccc1Cn1cccc1")] * 2 + ["c1cc[nH]c1", "", None]
