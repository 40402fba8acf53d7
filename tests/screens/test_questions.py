"""Where a guess would change the counts, the reader asks. Each answer is taken from the message and run."""

import pickle
import re
import shlex

import numpy as np
import pandas as pd
import pytest

import hitprior as hp
from hitprior.cli import main
from hitprior.screens.cleaning.replicates import resolve_replicates
from hitprior.screens.reading.reader import read_chunks


@pytest.fixture
def ask(tmp_path, capsys):
    """Run `hitprior prepare`, which must refuse. Return its message, and the options of each answer."""

    def ask(*arguments):
        capsys.readouterr()
        assert main(["prepare", *map(str, arguments), "--out", str(tmp_path / "out" / "kept.csv")]) == 2
        message = capsys.readouterr().err
        return message, [shlex.split(options) for options in re.findall(r", add: (.*)", message)]

    (tmp_path / "out").mkdir()
    return ask


@pytest.fixture
def counts(tmp_path, capsys):
    """Run `hitprior prepare`, and return each compound's hits and tests."""

    def counts(*arguments):
        out = tmp_path / "kept.parquet"
        status = main(["prepare", *map(str, arguments), "--heavy-atoms", "any", "--out", str(out)])
        assert status == 0, capsys.readouterr().err
        return pd.read_parquet(out)[["n_active", "n_tested"]].to_numpy().tolist()

    return counts


@pytest.fixture
def rare_hits():
    """100 compounds in ten assays, each with one hit."""
    table = pd.DataFrame(np.eye(100, 10, dtype=int)).add_prefix("A")
    return table.assign(logp=np.linspace(0, 4, 100))


def totals(counts):
    return np.sum(counts, axis=0).tolist()


def test_a_chembl_extract_is_first_offered_the_long_reading(files, ask, counts):
    command = [files / "chembl_extract.csv", "--active-below", "10000"]
    message, answers = ask(*command)
    assert (
        '"molregno" (501 to 70003), "standard_value" (120 to 45000), "confidence_score" (8 to 9)' in message
    )
    assert answers[0] == ["--assay-column", "tgt_chembl_id", "--outcome-column", "standard_value"]
    assert counts(*command, *answers[0]) == [[1, 2], [0, 1], [0, 1]]


def test_a_panel_with_tallies_must_name_its_assays(files, ask, counts):
    command = [files / "panel_tallies.csv", "--active-above", "90"]
    message, (kinases, every_column) = ask(*command)
    assert '">90" (0 to 95)' in message
    assert kinases == ["--assays", "K*"]
    assert counts(*command, *kinases) == [[1, 3], [0, 3]]
    assert counts(*command, *every_column) == [[3, 5], [0, 5]]


def test_a_panel_is_not_long_because_it_names_a_target_and_a_score(write, ask, counts):
    path = write("id,smiles,target,score,K1,K2,K3\na,CCO,K1,99,95,3,3\nb,CCN,K2,99,4,95,95\n")
    _, answers = ask(path, "--active-above", "90")
    assert counts(path, "--active-above", "90", *answers[-2]) == [[1, 3], [2, 3]]


@pytest.mark.parametrize("n_assays", [2, 30])
def test_the_advice_covers_every_file_and_survives_a_shell(write, ask, counts, n_assays):
    paths = []
    for site in ("it's $HOME", "5-HT2A, 10 µM"):
        readouts = {f"{site} {number}": [70, 3] for number in range(n_assays)}
        table = pd.DataFrame({"smiles": ["CCO", "CCN"], "note, free": "fine", **readouts})
        paths.append(write(table.to_csv(index=False), f"{len(paths)}.csv"))
    _, (every_column,) = ask(*paths, "--active-above", "50")
    assert counts(*paths, "--active-above", "50", *every_column) == [[2 * n_assays] * 2, [0, 2 * n_assays]]


def test_a_catalogue_read_in_pieces_is_asked_the_same(files):
    with pytest.raises(hp.InputError, match="assays='K"):
        next(read_chunks(files / "panel_tallies.csv", hp.Layout(active_above=90), 1))


def test_a_readout_with_a_usual_name_can_be_one_assay_or_a_file_of_results(write, ask, counts):
    paths = [write("smiles,inhibition,sd\nCCO,70,2\nCCN,5,60\n", f"{name}.csv") for name in "ab"]
    _, (per_file, _) = ask(*paths, "--active-above", "50")
    assert counts(*paths, "--active-above", "50", *per_file) == [[2, 2], [0, 2]]
    alone = write("smiles,inhibition\nCCO,70\nCCN,5\n")
    assert counts(alone, "--active-above", "50", "--assays", "inhibition") == [[1, 1], [0, 1]]


@pytest.mark.parametrize(("yes", "no"), [("Y", "N"), ("1", "0"), ("True", "False"), ("Active", "Inactive")])
def test_a_mostly_positive_column_among_rare_hits_is_a_question(rare_hits, write, ask, counts, yes, no):
    path = write(rare_hits.assign(Soluble=[yes] * 90 + [no] * 10).to_csv(index=False))
    message, (as_property, as_assay) = ask(path)
    assert '"Soluble"' in message
    assert totals(counts(path, *as_property)) == [10, 1000]
    assert totals(counts(path, *as_assay)) == [100, 1100]


def test_other_labels_are_a_question_even_if_they_are_rarely_positive(rare_hits):
    table = rare_hits.assign(covalent=["yes"] + ["no"] * 99)
    with pytest.raises(
        hp.InputError, match='"covalent" holds yes and no, where the other assays hold 0 and 1'
    ):
        hp.read_screen(table)
    with pytest.raises(hp.InputError, match="covalent"):
        next(read_chunks(table, None, 7))
    assert hp.read_screen(table, properties=["covalent"]).n_results == 1000
    assert sum(chunk.n_results for chunk in read_chunks(table, hp.Layout(include="covalent"), 7)) == 1100


def test_a_follow_up_assay_and_a_screen_in_true_and_false_are_not_a_question(rare_hits):
    assert hp.read_screen(rare_hits.assign(follow_up=[1] * 12 + [None] * 88)).n_hits == 22
    assert hp.read_screen(rare_hits.astype({f"A{number}": bool for number in range(10)})).n_hits == 10


@pytest.mark.parametrize(
    "columns",
    [
        {"in stock": ["Y", "N"] * 6},
        {"available": [1] * 11 + [0]},
        {"alerts": [0] * 11 + [1], "MW": range(300, 312), "TPSA": range(50, 62)},
    ],
)
def test_a_flag_in_a_catalogue_does_not_become_a_history(columns):
    table, flag = (
        pd.DataFrame({"smiles": ["C" * size for size in range(1, 13)], **columns}),
        next(iter(columns)),
    )
    with pytest.raises(hp.InputError, match=f"exclude=..{flag}"):
        hp.read_screen(table)
    assert hp.read_screen(table, hp.Layout(exclude=flag)).kind == "structures"


def test_a_column_of_counts_is_not_an_assay_whatever_its_name(rare_hits):
    with pytest.raises(hp.InputError, match=r"exclude=..anything"):
        hp.read_screen(rare_hits.assign(anything=[0, 1] * 48 + [2, 2, 3, 4]))
    table = rare_hits.assign(anything=[0, 1, 1, 2, 3] * 20)
    assert hp.read_screen(table).n_results == 1000
    with pytest.raises(hp.InputError, match='"anything" holds counts'):
        hp.read_screen(table, hp.Layout(active=1, inactive=0))


def test_an_outcome_beside_a_flag_is_a_question(write, ask, counts):
    paths = [write("smiles,outcome,pains\nCCO,1,0\nCCN,0,1\n", f"{name}.csv") for name in "ab"]
    _, (per_file, _, as_assay) = ask(*paths)
    assert counts(*paths, *per_file) == [[2, 2], [0, 2]]
    assert counts(*paths, *as_assay) == [[1, 2], [1, 2]]


def test_a_flag_is_not_the_outcome_of_a_table_of_readouts(write, ask):
    message, _ = ask(write("smiles,assay,Hemmung,pains\nCCO,A,70.5,0\nCCO,B,3.5,0\n"))
    assert "--outcome-column" in message


def test_a_long_table_with_unknown_names_is_offered_its_columns(write, ask, counts):
    path = write("smiles,Versuch,Ergebnis\nCCO,A,1\nCCO,B,0\nCCN,A,0\nCCN,B,0\n")
    _, (long, _, replicates) = ask(path)
    assert counts(path, *long) == [[1, 2], [0, 2]]
    assert totals(counts(path, *replicates)) == [1, 4]


def test_replicates_of_one_assay_can_be_read(write, ask, counts):
    path = write("smiles,outcome\nCCO,1\nCCO,1\nCCN,0\nCCN,0\n")
    _, (replicates,) = ask(path)
    assert counts(path, *replicates) == [[1, 1], [0, 1]]


@pytest.mark.parametrize("long", [False, True])
def test_minus_one_is_a_question_with_three_answers(rare_hits, write, ask, counts, long):
    rare_hits.iloc[85:, :10] = -1
    table = rare_hits.rename_axis("id").reset_index()
    table = table.melt(["id", "logp"], var_name="assay", value_name="outcome") if long else table
    path = write(table.to_csv(index=False))
    message, answers = ask(path)
    assert "line 87: -1 is ambiguous" in message
    assert [totals(counts(path, *options)) for options in answers] == [[10, 850], [160, 1000], [10, 1000]]


def test_a_hit_in_the_other_direction_keeps_its_sign():
    table = pd.DataFrame({"id": ["a"], "A": [-1], "B": [1], "C": [0]})
    assert resolve_replicates(
        hp.read_screen(table, hp.Layout(minus_one="hit"))
    ).outcomes.outcome.tolist() == [-1, 1, 0]


def test_a_charge_of_minus_one_can_be_left_out(rare_hits, write, ask, counts):
    path = write(rare_hits.assign(charge=[-1, 1, 0, 0] * 25).to_csv(index=False))
    _, answers = ask(path)
    assert totals(counts(path, *answers[-1])) == [10, 1000]


def test_a_potency_of_minus_one_is_not_the_best_hit(write, ask, counts):
    command = [write("smiles,A,B\nCCO,-1,0.2\nCCN,30,40\n"), "--assays", "A,B", "--active-below", "1"]
    _, (untested, hit, *_) = ask(*command)
    assert counts(*command, *untested) == [[1, 1], [0, 2]]
    assert counts(*command, *hit) == [[2, 2], [0, 2]]


def test_words_among_readouts_are_outcomes_or_can_be_discarded(files, ask, counts):
    command = [files / "words_in_readouts.csv", "--active-below", "1"]
    _, (assays,) = ask(*command)
    message, (discard, _) = ask(*command, *assays)
    assert 'line 5: "insoluble"' in message
    assert counts(*command, *assays, *discard) == [[1, 1], [0, 2], [1, 2], [0, 1]]
    layout = hp.Layout(assays="strain*", active_below=1, discard="Insoluble")
    assert "1 neither active nor inactive" in str(hp.read_screen(command[0], layout))


def test_a_stray_label_can_be_discarded_or_its_column_left_out(write, ask, counts):
    path = write('smiles,A,B,C\nCCO,1,0,0\nCCN,"weak, retest",0,0\nCCC,0,0,1\n')
    _, (discard, exclude) = ask(path)
    assert counts(path, *discard) == [[1, 3], [0, 2], [1, 3]]
    assert counts(path, *exclude) == [[0, 2], [0, 2], [1, 2]]


def test_a_discarded_cell_is_not_a_pattern(write, ask, counts):
    command = [write("smiles,A,B\nCCO,1*,12\nCCN,(4.5),15\n"), "--assays", "A,B", "--active-above", "10"]
    _, (discard, _) = ask(*command)
    assert counts(*command, *discard) == [[1, 1], [1, 1]]
    message, _ = ask(*command, "--discard", "1*")
    assert '"(4.5)" in column "A" is not a readout' in message


def test_a_short_catalogue_with_small_counts_needs_no_option():
    table = pd.DataFrame({"smiles": ["CO", "CCO", "CCN", "CCC"], "HBD": [1, 1, 2, 0], "plate": [1, 1, 2, 2]})
    table = table.assign(MW=[32, 46, 45, 44], TPSA=[20.2, 20.2, 26, 0], ClogP=[-0.8, -0.2, -0.1, 2.3])
    assert hp.read_screen(table).kind == "structures"


def test_pubchems_codes_are_read_by_the_advice(write, ask, counts):
    path = write("smiles,A,B\nCCO,2,1\nCCN,1,3\nCCC,1,2\n")
    _, (codes, _) = ask(path)
    assert counts(path, *codes) == [[1, 2], [0, 1], [1, 2]]


def test_an_unclear_decimal_mark_among_readouts_has_two_answers(write, ask, counts):
    command = [write("smiles\tA\nCCO\t1,234\nCCN\t2,500\n"), "--active-above", "2"]
    _, (assays,) = ask(*command)
    _, (point, comma, _) = ask(*command, *assays)
    assert counts(*command, *assays, *point) == [[1, 1], [1, 1]]
    assert counts(*command, *assays, *comma) == [[0, 1], [1, 1]]


def test_concentrations_by_mass_are_read(files, counts):
    assert counts(files / "mass_concentration.csv", "--assays", "Sa,Ec", "--active-above", "80") == [
        [1, 2],
        [0, 2],
    ]
    table = pd.DataFrame({"id": list("abcd"), "assay": "A", "outcome": 0})
    for columns in (
        {"conc": ["32 µg/mL", "0.032 mg/ml", "32mg/L", "32000 ng/mL"]},
        {"conc": [32, 0.032, 32, 32000], "conc_unit": ["ug/mL", "g/L", "mg/L", "ng/mL"]},
    ):
        assert hp.read_screen(table.assign(**columns)).results["A"].concentrations == pytest.approx([32] * 4)


@pytest.mark.parametrize("other", ["10 ug/mL", "0.1%"])
def test_concentrations_that_cannot_be_compared_can_be_ignored(write, ask, counts, other):
    path = write(f"smiles,assay,outcome,conc\nCCO,A,1,10 uM\nCCN,A,0,{other}\n")
    _, (ignore,) = ask(path)
    assert counts(path, *ignore) == [[1, 1], [0, 1]]


def test_two_assays_may_differ_in_their_kind_of_unit(write, counts):
    assert counts(write("smiles,assay,outcome,conc\nCCO,A,1,10 uM\nCCO,B,0,32 ug/mL\n")) == [[1, 2]]


def test_an_assays_id_goes_before_its_title(files, counts):
    assert counts(files / "pubchem_concise.csv", "--structures", files / "pubchem_structures.csv") == [
        [2, 3],
        [0, 3],
    ]


@pytest.mark.parametrize(
    ("title", "number"),
    [
        ("Assay", "Assay ID"),
        ("assay_name", "primary_aid"),
        ("Target", "Target ID"),
        ("Assay Name", "Assay No."),
    ],
)
def test_two_assays_of_one_title_stay_apart(title, number):
    table = pd.DataFrame({"id": "a", title: "Antiviral", number: [101, 102], "outcome": [1, 0]})
    assert hp.read_screen(table).assays == ["101", "102"]


def test_python_and_the_command_line_each_spell_an_option_their_own_way(ask, write):
    path = write("Name,Struktur\na,NCCc1ccccc1\n")
    with pytest.raises(hp.InputError) as caught:
        hp.read_screen(path)
    assert "Layout(smiles_column='Struktur')" in str(caught.value)
    assert "--" not in str(caught.value)
    assert set(caught.value.options) == {"smiles_column"}
    # An error may come back from a worker process.
    assert pickle.loads(pickle.dumps(caught.value)).options == caught.value.options
    message, answers = ask(path)
    assert answers == [["--smiles-column", "Struktur"]]
    assert "Layout" not in message
