"""Structures survive from input to output, and hitprior's own output reads back once."""

import re
import shlex

import pandas as pd
import pytest
from rdkit import Chem

import hitprior as hp
from hitprior.cli import main
from hitprior.io.paths import check_not_input
from hitprior.screens.cleaning.replicates import resolve_replicates

RACEMATE = "C[C@H](O)c1ccccc1 |&1:1|"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.nc"
    hp.fit(hp.prepare(hp.datasets.simulate(500, 10, seed=1)), ["logp", "fsp3"]).save(path)
    return path


@pytest.fixture
def rank(model, tmp_path):
    def rank(*arguments, out="ranked.csv"):
        assert main(["rank", str(model), *map(str, arguments), "--out", str(tmp_path / out)]) == 0
        return tmp_path / out

    return rank


def cxsmiles(molecule):
    return Chem.MolToCXSmiles(molecule, Chem.SmilesWriteParams(), Chem.CXSmilesFields.CX_ENHANCEDSTEREO)


def as_sdf(molecule, **fields):
    return Chem.MolToMolBlock(molecule) + "".join(f"> <{k}>\n{v}\n\n" for k, v in fields.items()) + "$$$$\n"


@pytest.mark.parametrize(("name", "n_rows"), [("sample_list.txt", 5), ("unusual_header.csv", 2)])
def test_the_first_advice_ranks_every_row(files, model, rank, tmp_path, capsys, name, n_rows):
    assert main(["rank", str(model), str(files / name), "--out", str(tmp_path / "ranked.csv")]) == 2
    options = shlex.split(re.search(r", add: (.*)", capsys.readouterr().err)[1])
    table = pd.read_csv(rank(files / name, *options))
    assert (table.status.tolist(), table.n_tested.sum()) == (["ok"] * n_rows, 0)


def test_descriptors_need_no_structures_though_a_word_is_a_smiles():
    table = pd.DataFrame({"area": ["CNS", "CNS"], "logD": [1.5, 2.5]})
    assert hp.read_screen(table).compounds.logD.tolist() == [1.5, 2.5]


def test_marks_of_stereochemistry_cost_no_row(files, rank):
    table = pd.read_csv(rank(files / "cxsmiles.csv")).sort_values("compound_id")
    assert table.logp.tolist() == pytest.approx([0.6039, 1.7399, 1.7399])
    assert table.smiles.tolist() == pd.read_csv(files / "cxsmiles.csv").smiles.tolist()
    written = list(Chem.SDMolSupplier(str(rank(files / "cxsmiles.csv", out="ranked.sdf"))))
    assert sorted(molecule.GetNumAtoms() for molecule in written) == [9, 9, 10]
    assert not any(molecule.HasProp("_CXSMILES_Data") for molecule in written)


def test_an_alias_is_never_ignored(files, rank):
    table = pd.read_csv(rank(files / "atom_alias.sdf"))
    assert table.status.tolist() == ["ok", *['the atom alias "CF3" is not drawn out'] * 2]
    assert table.logp[0] == pytest.approx(2.065)


def test_a_field_gives_the_structure_that_an_alias_hides(files, write):
    record = (files / "atom_alias.sdf").read_text().split("$$$$")[0]
    path = write(record + "> <SMILES>\nCNC(=O)c1ccc(cc1)C(F)(F)F\n\n$$$$\n", "alias.sdf")
    assert hp.describe(hp.read_screen(path).compounds.smiles).logp.tolist() == pytest.approx([2.065])


def test_a_blank_line_in_a_drawing_costs_neither_the_row_nor_a_charge(files, write):
    table = resolve_replicates(hp.read_screen(files / "blank_before_end.sdf")).compounds
    assert table.smiles[:2].tolist() == ["NCCc1ccccc1", "CC(=O)Nc1ccc(O)cc1"]
    assert table[["n_active", "status"]].to_numpy().tolist() == [[1, "ok"], [0, "ok"], [2, "ok"]]
    charged = as_sdf(Chem.MolFromSmiles("C[N+](C)(C)C")).replace("M  CHG", "\n\nM  CHG")
    assert hp.read_screen(write(charged, "ion.sdf")).compounds.smiles[0] == "C[N+](C)(C)C"


@pytest.mark.parametrize("field", [{}, {"SMILES": "C[C@H](O)[C@H](N)C[C@H](F)Cl"}])
def test_stereo_groups_go_from_an_sd_file_to_every_ranking(write, rank, field):
    expected = "C[C@H](O)[C@H](N)C[C@H](F)Cl |a:6,o1:3,&1:1|"
    path = write(as_sdf(Chem.MolFromSmiles(expected), **field), "stock.sdf")
    assert pd.read_csv(rank(path)).smiles.tolist() == [expected]
    written = rank(path, out="ranked.sdf")
    assert [cxsmiles(molecule) for molecule in Chem.SDMolSupplier(str(written))] == [expected]
    assert hp.read_screen(written).compounds.smiles.tolist() == [expected]


def test_a_field_gives_the_stereo_groups_that_a_drawing_lacks(write):
    path = write(as_sdf(Chem.MolFromSmiles(RACEMATE.split()[0]), SMILES=RACEMATE), "stock.sdf")
    assert hp.read_screen(path).compounds.smiles.tolist() == [RACEMATE]


def test_a_vendors_racemates_stay_racemates(data_dir, rank):
    (path,) = (data_dir / "user_files").glob("Enamine*.sdf")
    given = {found.GetProp("Catalog ID"): cxsmiles(found) for found in Chem.SDMolSupplier(str(path))}
    assert sum("&1" in smiles for smiles in given.values()) == 192
    table = pd.read_csv(rank(path))
    assert dict(zip(table.compound_id, table.smiles, strict=True)) == given
    written = Chem.SDMolSupplier(str(rank(path, out="ranked.sdf")))
    assert {found.GetProp("_Name"): cxsmiles(found) for found in written} == given


def one_id(*smiles):
    return pd.DataFrame({"id": "a", "smiles": smiles, "assay": range(len(smiles)), "outcome": 1})


@pytest.mark.parametrize(
    ("kept", "other"),
    [
        ("O=c1cccc[nH]1", "Oc1ccccn1"),
        ("CC(=O)C=C(C)O", "CC(=O)CC(C)=O"),
        ("C[C@H](O)c1ccccc1", "CC(O)c1ccccc1.Cl"),
        ("C[C@H](O)[C@H](N)CC", "C[C@H](O)C(N)CC"),
        ("C/C=C/CCO", "CC=CCCO"),
        (RACEMATE, "C[C@@H](O)c1ccccc1"),
        (RACEMATE, "CC(O)c1ccccc1"),
    ],
)
def test_tautomers_and_drawings_with_less_stereochemistry_are_one_compound(write, kept, other):
    for pair in ((kept, other), (other, kept)):
        table = resolve_replicates(hp.read_screen(one_id(*pair))).compounds
        assert table[["smiles", "n_tested", "status"]].to_numpy().tolist() == [[kept, 2, "ok"]]
        layout = hp.Layout(structures=write(one_id(*pair)[["id", "smiles"]].to_csv(index=False)))
        table = hp.read_screen(one_id(*pair).drop(columns="smiles"), layout).compounds
        assert table[["smiles", "status"]].to_numpy().tolist() == [[kept, "ok"]]


@pytest.mark.parametrize(
    "pair",
    [
        ("C[C@H](O)c1ccccc1", "C[C@@H](O)c1ccccc1"),
        ("Oc1ccccn1", "Oc1cccnc1"),
        ("C=CCCCC", "CC=CCCC"),
        ("CCO", "?"),
    ],
)
def test_isomers_under_one_id_are_still_a_conflict(pair):
    assert (
        hp.read_screen(one_id(*pair)).compounds.status.tolist() == ["its id has more than one structure"] * 2
    )


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx", "sdf"])
def test_a_ranking_reads_back_however_often_it_is_ranked(wide, write, rank, ending):
    path = write(wide.assign(status="sold").to_csv(index=False))
    for turn in range(3):
        path = rank(path, out=f"{turn}.{ending}")
    table = hp.read_screen(path).compounds.set_index("compound_id").loc[wide.compound_id]
    assert (table.n_active.tolist(), table.n_tested.tolist()) == ([1, 0, 2, 1], [3, 2, 3, 1])
    assert table.eq("sold").all().sum() == 1


@pytest.fixture
def folder(write):
    return write("id,smiles,n_active,n_tested\na,CCCCCCO,1,4\nb,CO,0,4\n", "run [2024]/a.csv").parent


def test_brackets_in_a_pattern_are_part_of_the_name(folder, write):
    write("id,smiles,n_active,n_tested\nc,CCO,1,100\n", "run 2/a.csv")
    assert hp.read_screen(folder / "*.csv").n_results == 8


@pytest.mark.parametrize("source", ["", "*.csv", "?*", "../run [2024]", "../r*/*.csv"])
def test_output_that_the_same_command_would_read_is_refused(folder, source, capsys):
    assert main(["prepare", str(folder / source), "--out", str(folder / "compounds.csv")]) == 2
    assert "would be read as part of" in capsys.readouterr().err
    assert [file.name for file in folder.iterdir()] == ["a.csv"]


def test_output_that_would_not_be_read_may_lie_beside_the_input(folder, write):
    for out, source in (
        ("model.nc", ""),
        ("out/kept.csv", ""),
        ("kept.parquet", "*.csv"),
        ("kept.csv", "a.csv"),
    ):
        check_not_input(folder / out, folder / source, hp.Layout())
    with pytest.raises(hp.InputError, match="would be read as part of"):
        check_not_input(folder / "kept.csv", write("id,A\na,1\n"), hp.Layout(structures=folder))


@pytest.mark.parametrize("command", ["prepare", "rank"])
def test_earlier_output_is_not_counted_with_its_input(folder, model, command):
    arguments = [command, *([str(model)] if command == "rank" else []), str(folder / "a.csv")]
    assert main([*arguments, "--out", str(folder / "result.csv")]) == 0
    for source in (folder, sorted(folder.iterdir())):
        with pytest.raises(hp.InputError, match=r"hitprior wrote result\.csv"):
            hp.read_screen(source)
    assert hp.read_screen(folder / "result.csv").n_hits == 1
