import subprocess
import sys

import pandas as pd
import pytest
from rdkit import Chem

from hitprior.chemistry.counterions import COUNTER_IONS, SALT_FORMERS, SOLVENTS
from hitprior.chemistry.depiction import drawable_parent, svg_of
from hitprior.chemistry.parents import StructureError, parent

PAMOIC_ACID = "OC(=O)c1cc2ccccc2c(Cc2c(O)c(C(O)=O)cc3ccccc23)c1O"


def parent_smiles(smiles):
    return Chem.MolToSmiles(parent(smiles))


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        ("[O-]C(=O)c1ccccc1.[Na+]", "OC(=O)c1ccccc1"),
        ("CC(=O)[O-].[Na+]", "CC(=O)O"),
        ("CC(=O)O[Na]", "CC(=O)O"),
        ("CC(=O)O[Ca]OC(C)=O", "CC(=O)O"),
        ("CC(=O)O[Zn]OC(C)=O", "CC(=O)O"),
        ("c1ccccc1S[Na]", "c1ccccc1S"),
        ("CCCC[Sn](Cl)(CCCC)CCCC", "CCCC[Sn](Cl)(CCCC)CCCC"),
        ("CC(=O)O[Hg]c1ccccc1.O", "CC(=O)O[Hg]c1ccccc1"),
        ("CC[Hg]Sc1ccccc1C(=O)O[Na]", "CC[Hg]Sc1ccccc1C(=O)O"),
        ("CC[Al](Cl)CC", "CC[Al](Cl)CC"),
        ("CN.OS(=O)(=O)O", "CN"),
        (f"CN(C)C(=N)NC(N)=N.{PAMOIC_ACID}", "CN(C)C(=N)NC(N)=N"),
        ("C[NH3+].[O-]C(=O)[C@H](O)[C@@H](O)C(=O)O", "CN"),
        ("C[N+](C)(C)CCO.OC(=O)C(O)C(O)C(=O)[O-]", "C[N+](C)(C)CCO"),
        ("CC(=O)O.Cc1ccccc1", "CC(=O)O"),
        ("C[N+](C)(C)CC(=O)[O-]", "C[N+](C)(C)CC(=O)O"),
        ("C[N+](C)(C)CC(=O)O.[Cl-]", "C[N+](C)(C)CC(=O)O"),
        ("C[N+](C)=C(N)c1ccccc1.[Cl-]", "CN(C)C(=N)c1ccccc1"),
        ("C[S+]([O-])c1ccccc1", "CS(=O)c1ccccc1"),
        ("C[S+2]([O-])([O-])c1ccccc1", "CS(=O)(=O)c1ccccc1"),
        ("CS(=O)c1ccccc1C[NH3+].[Cl-]", "CS(=O)c1ccccc1CN"),
        ("O=N(=O)c1ccccc1C[NH3+]", "[O-][N+](=O)c1ccccc1CN"),
        ("[O-][n+]1ccccc1.Cl", "[O-][n+]1ccccc1"),
        ("[H]OC([H])([H])C([H])([H])[H]", "CCO"),
        ("[2H]C([2H])([2H])[13CH2][OH:4]", "CCO"),
        ("C[C@H](O)CC |&1:1|", "C[C@H](O)CC"),
        (" CCO\r\n", "CCO"),
    ],
)
def test_the_parent_is_the_uncharged_compound_itself(drawn, expected):
    assert parent_smiles(drawn) == Chem.CanonSmiles(expected)


def test_every_listed_companion_loses_to_a_smaller_compound():
    for smiles in (SOLVENTS | COUNTER_IONS | SALT_FORMERS).values():
        assert parent_smiles(f"{smiles}.CN") == "CN", smiles


def test_fragments_of_one_size_give_one_parent_in_either_order():
    assert parent_smiles("CCCN.CCCS") == parent_smiles("CCCS.CCCN")


@pytest.mark.parametrize(
    ("smiles", "reason"),
    [
        ("", "no structure"),
        (None, "no structure"),
        (pd.NA, "no structure"),
        ("CC O", "space"),
        ("CC\nO", "space"),
        ("CCO |&1:1| ethanol", "space"),
        ("CCOé", "ASCII"),
        ("*c1ccccc1", "wildcard"),
        ("[#0]c1ccccc1", "wildcard"),
        ("[Na+].[Cl-]", "no organic fragment"),
        ("ClS(Cl)=O", "no organic fragment"),
        ("c1ccccc", "cannot be read"),
        ("C(C)(C)(C)(C)C", "valence"),
        pytest.param("C" * 1_001, "more than 1,000 atoms", id="many atoms"),
        pytest.param("C" * 333, "more than 1,000 atoms", id="many hydrogens"),
        pytest.param("C" * 10_001, "longer than 10,000 characters", id="long text"),
    ],
)
def test_an_unusable_structure_is_refused_quietly_with_its_reason(smiles, reason, capfd):
    with pytest.raises(StructureError, match=reason):
        parent(smiles)
    assert capfd.readouterr() == ("", "")


def test_import_is_light_and_leaves_rdkit_logging_on():
    script = (
        "import sys; from hitprior.chemistry.parents import parent; from rdkit import Chem;"
        "parent('CC[O-].[Na+]');"
        "print(sorted({'pandas', 'scipy', 'numba', 'pymc'} & set(sys.modules))); Chem.MolFromSmiles('(')"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.strip() == "[]"
    assert "SMILES Parse Error" in run.stderr


@pytest.mark.parametrize(
    "marks",
    ["w:1", "w:1,r", "w:1.0,2.1", "r,THB:0:1:3.4:6.8.9", "TLB:1:2:3:4,5:6:7:8,TEB:1:2:3:4", "$Me;C2;OH;3a$"],
)
def test_a_mark_that_adds_no_atom_changes_nothing(marks):
    assert parent_smiles(f"CC(O)c1ccccc1 |{marks}|") == "CC(O)c1ccccc1"


def test_the_marks_after_a_skipped_one_are_still_read():
    assert len(parent("C[C@H](O)C(N)CC |w:3,THB:0:1:3:4,&1:1|").GetStereoGroups()) == 1
    assert parent_smiles("CCO |w:1,^1:0|") == "[CH2]CO"


@pytest.mark.parametrize(
    ("marks", "reason"),
    [
        ("$CF3;;$", 'alias "CF3"'),
        ("w:1,$;;OMe$", 'alias "OMe"'),
        ("$Cl;;$", 'alias "Cl"'),
        ("atomProp:0.molFileAlias.tBu", 'alias "tBu"'),
        ("Sg:n:1::ht", "repeat unit"),
        ("LN:1:1.3", "repeat unit"),
        ("unknown", "cannot be read"),
    ],
)
def test_a_mark_that_may_stand_for_other_atoms_is_never_ignored(marks, reason):
    with pytest.raises(StructureError, match=reason):
        parent(f"CCO |{marks}|")


def test_a_racemate_is_not_drawn_as_one_enantiomer():
    either, one = (svg_of(drawable_parent(f"CC[C@H](C)O{marks}"), {}) for marks in (" |&1:2|", " |w:1|"))
    # The label "and1" is drawn as four more outlines.
    assert either.count("<path") == one.count("<path") + 4
