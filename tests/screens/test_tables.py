import pandas as pd
import pytest

import hitprior as hp
from hitprior.screens.cleaning.replicates import resolve_replicates


def counts(source, **layout):
    table = resolve_replicates(hp.read_screen(source, hp.Layout(**layout))).compounds
    return {row.compound_id: (row.n_active, row.n_tested) for row in table.itertuples()}


def long(outcomes, **columns):
    return pd.DataFrame({"id": "a", "assay": range(len(outcomes)), "outcome": outcomes, **columns})


@pytest.mark.parametrize("table", [long([1, 2, 1]), pd.DataFrame({"id": ["a", "b"], "A": [1, 2]})])
def test_ones_and_twos_are_refused_until_the_coding_is_named(table):
    with pytest.raises(hp.InputError, match="active='2', inactive='1'"):
        hp.read_screen(table)
    assert hp.read_screen(table, hp.Layout(active=2, inactive=1)).n_hits == 1


def test_labels_are_read_in_any_case_and_others_are_counted():
    table = long(["Active", "active ", "INACTIVE", "Inconclusive", None], smiles="CCCCCCO")
    library = hp.prepare(hp.read_screen(table))
    assert library.compounds[["n_active", "n_tested"]].to_numpy().tolist() == [[2, 3]]
    assert library.attrition.set_index("rule").removed_outcomes["labelled active or inactive"] == 2


@pytest.mark.parametrize("as_wide", [False, True])
def test_an_unknown_word_is_an_error_that_counts_the_words(as_wide):
    words = ["Active", "Weak", "Weak", "Weak", "Inactive"]
    table = pd.DataFrame({"id": list("abcde"), "A": words}) if as_wide else long(words)
    with pytest.raises(hp.InputError, match=r'row 2: .*"Weak" \(3\), "Active" \(1\), "Inactive" \(1\)'):
        hp.read_screen(table)


def test_ones_and_minus_ones_alone_are_refused_until_the_coding_is_named():
    table = long([1, *[-1] * 11])
    with pytest.raises(hp.InputError, match="minus_one='inactive'"):
        hp.read_screen(table)
    assert counts(table, active=1, inactive=-1) == counts(table, minus_one="inactive") == {"a": (1, 12)}


def test_properties_and_flags_are_not_assays_and_the_assays_are_listed(wide):
    table = wide.assign(ALogP=[0, 1, 2.5, 3], set="CC", name=list("wxyz"), is_natural_product=[0, 1, 0, 0])
    screen = hp.read_screen(table.assign(covalent=[0, 0, 1, 0]))
    assert "Assays: GPCR, kinase, protease, covalent\n" in str(screen)
    assert screen.compounds.is_natural_product.tolist() == [0, 1, 0, 0]
    assert hp.read_screen(table, hp.Layout(exclude="*ase")).assays == ["GPCR"]
    assert hp.read_screen(table, hp.Layout(assays=["gpcr", "is_*"])).assays == ["GPCR", "is_natural_product"]
    with pytest.raises(hp.InputError, match=r'"kinsae" is not among.*exclude='):
        hp.read_screen(table, hp.Layout(exclude="kinsae"))


def test_an_assay_with_one_bad_cell_is_not_dropped_in_silence(wide):
    with pytest.raises(hp.InputError, match=r'(?s)row 4: "0\.4" in column "ion".*exclude='):
        hp.read_screen(wide.assign(ion=[0, 1, 0, 0.4]))


def test_a_history_without_hits_counts():
    table = pd.DataFrame({"id": list("abc"), "smiles": "CCO", "A": 0, "B": 0})
    assert counts(table) == dict.fromkeys("abc", (0, 2))


def test_one_id_with_two_structures_is_reported_but_two_salts_are_one_compound():
    smiles = ["NCCc1ccccc1", "c1ccccc1CCN.Cl", "CCCCCCO", "CCCCCCN"]
    table = pd.DataFrame({"id": list("aabb"), "smiles": smiles, "assay": list("ABAB"), "outcome": 1})
    library = hp.prepare(hp.read_screen(table))
    assert library.compounds[["compound_id", "n_tested"]].to_numpy().tolist() == [["a", 2]]
    assert library.rejected.smiles.tolist() == smiles[2:]
    assert set(library.rejected.reason) == {"its id has more than one structure"}
    assert '"b"' in library.warnings[0]


def test_rows_without_ids_stay_apart_in_a_file_and_are_matched_between_files(write):
    first = write("smiles,A\nCCO,1\nCCO,0\nCCN,0\n", "a.csv")
    assert counts(first) == {"1": (1, 1), "2": (0, 1), "3": (0, 1)}
    second = write("smiles,B\nCCN,1\nCCO,1\n", "b.csv")
    assert counts([first, second]) == {"1": (2, 2), "2": (0, 1), "3": (1, 2)}


def test_small_integers_are_summed_without_overflow(tmp_path):
    table = pd.DataFrame({"id": ["a"], "n_active": [100], "n_tested": [120]})
    for name in "ab":
        table.astype({"n_active": "int8", "n_tested": "int8"}).to_parquet(tmp_path / f"{name}.parquet")
    assert counts(tmp_path) == {"a": (200, 240)}
    with pytest.raises(hp.InputError, match="given twice"):
        hp.read_screen([tmp_path, tmp_path / "a.parquet"])


def test_thousands_are_read_once_the_decimal_mark_is_named(write):
    path = write("id;n_active;n_tested;logD\na;3;1.200;1.234,5\n")
    table = hp.read_screen(path, hp.Layout(decimal=",")).compounds
    assert (table.n_tested[0], table.logD[0]) == (1200, 1234.5)


def test_the_comma_of_a_count_sets_off_thousands(write):
    assert counts(write('id,n_active,n_tested\na,3,"1,311"\nb,0,"2,000"\n')) == {
        "a": (3, 1311),
        "b": (0, 2000),
    }


def test_a_comma_that_could_be_either_mark_is_not_guessed(write):
    with pytest.raises(hp.InputError, match=r'(?s)line 2: logp is "1,234".*decimal='):
        hp.read_screen(write("id\tA\tlogp\na\t1\t1,234\n"))


def test_readouts_need_a_threshold_and_two_thresholds_give_signs():
    table = long([72.5, 50, 3, -60]).rename(columns={"outcome": "inhibition"}).assign(smiles="CCCCCCO")
    with pytest.raises(hp.InputError, match="active_above="):
        hp.prepare(hp.read_screen(table))
    assert counts(table, active_above=50) == {"a": (2, 4)}
    assert counts(table, active_below=3) == {"a": (2, 4)}
    signed = hp.prepare(hp.read_screen(table, hp.Layout(active_above=50, active_below=-50)))
    assert signed.outcomes.outcome.tolist() == [1, 1, 0, -1]
    assert signed.compounds.n_active[0] == 3


def test_a_qualified_readout_counts_only_if_its_whole_range_agrees():
    expected = {"a": (2, 4)}
    assert counts(long([">10", ">1", "<0.1", "<30", "10", "11"]), active_below=10) == expected
    relations = ["'>'", ">", "<", "<", "=", None]
    assert counts(long([10, 1, 0.1, 30, 10, 11], relation=relations), active_below=10) == expected


def test_concentrations_in_different_units_are_compared_in_one():
    # The last row is at another concentration than the rest.
    table = pd.DataFrame({"id": list("abcc"), "assay": "A", "outcome": [0, 0, 1, 0]})
    expected = {"a": (0, 1), "b": (0, 1), "c": (1, 1)}
    assert counts(table.assign(conc=["10 µM", "10000nM", "0.01 mM", "1 uM"])) == expected
    assert counts(table.assign(dose=[10, 1e4, 10, 10], dose_unit=["uM", "nM", "µM", "nM"])) == expected
    assert (
        counts(table.drop(columns="assay").rename(columns={"outcome": "A"}).assign(conc=[5, 5, 5, 1]))
        == expected
    )


def test_a_long_table_with_unknown_names_is_not_taken_for_replicates():
    table = pd.DataFrame({"id": list("aabb"), "Versuch": list("ABAB"), "Ergebnis": [1, 0, 0, 0]})
    for unclear in (table, table.rename(columns={"Ergebnis": "outcome"})):
        with pytest.raises(hp.InputError, match="assay_column="):
            hp.read_screen(unclear)
    assert counts(table, assay_column="versuch") == {"a": (1, 2), "b": (0, 2)}


def test_a_long_table_keeps_the_columns_that_describe_compounds():
    table = pd.DataFrame({"id": list("aabb"), "assay": list("ABAB"), "outcome": 0, "well": list("wxyz")})
    screen = hp.read_screen(
        table.assign(logD=[1.5, None, 2.5, 2.5], site=[1, 1, 2, 2]), hp.Layout(categories="site")
    )
    assert list(screen.compounds) == ["compound_id", "logD", "site", "status"]
    assert screen.compounds.logD.tolist() == [1.5, 2.5]
    assert screen.compounds.site.cat.categories.tolist() == ["1", "2"]
    assert '"well"' in screen.understood["Columns left out"]


PUBCHEM = "PUBCHEM_RESULT_TAG,PUBCHEM_SID,PUBCHEM_CID,PUBCHEM_ACTIVITY_OUTCOME,PUBCHEM_ACTIVITY_SCORE\n"
PUBCHEM += "RESULT_TYPE,,,,\n"


def test_a_folder_of_pubchem_tables_takes_structures_from_a_second_file(write, tmp_path):
    write(PUBCHEM + "1,11,5,Active,1\n2,12,,Inactive,0\n3,13,6,Inactive,0\n", "AID_1_datatable.csv")
    write(PUBCHEM + "1,21,5,Inactive,0\n2,12,,Inactive,0\n", "AID_2_datatable.csv")
    with pytest.raises(hp.InputError, match="structures="):
        hp.prepare(hp.read_screen(tmp_path))
    structures = write("CID,SID,SMILES,library\n5,11,CCCCCCO,x\n,12,CCCCCCN,y\n", "structures.csv")
    library = hp.prepare(hp.read_screen(tmp_path, hp.Layout(structures=structures)))
    table = library.compounds[["compound_id", "n_active", "n_tested", "library"]]
    assert table.to_numpy().tolist() == [["5", 1, 2, "x"], ["SID12", 0, 2, "y"]]
    assert library.assays == ["AID1", "AID2"]
    assert library.rejected.reason.tolist() == ["its id is not in structures.csv"]
    assert [len(source.sha256) for source in library.sources] == [64] * 3
    with pytest.raises(hp.InputError, match="none of its ids"):
        hp.read_screen(tmp_path / "AID*", hp.Layout(structures=write("CCO x\n", "other.smi")))


def test_files_of_one_assay_each_are_not_taken_for_replicates(write, tmp_path):
    for name in ("kinase", "GPCR"):
        write("id,inhibition,sd\na,70,2\nb,5,3\n", f"{name}.csv")
    with pytest.raises(hp.InputError, match="outcome_column="):
        hp.read_screen(tmp_path, hp.Layout(active_above=50))
    assert counts(tmp_path, active_above=50, outcome_column="inhibition") == {"a": (2, 2), "b": (0, 2)}


def test_files_of_different_kinds_are_not_mixed(write):
    files = [write("id,A\na,1\n", "a.csv"), write("id,n_active,n_tested\na,1,2\n", "b.csv")]
    with pytest.raises(hp.InputError, match=r"a\.csv holds outcomes but b\.csv holds counts"):
        hp.read_screen(files)


def test_structures_alone_come_back_row_for_row():
    table = pd.DataFrame(
        {"id": ["a", "a", None], "smiles": ["CCO", "CCO", "?"], "status": "sold", "label": "x"}
    )
    settled = resolve_replicates(hp.read_screen(table))
    assert settled.outcomes is None
    assert settled.compounds.smiles.tolist() == ["CCO", "CCO", "?"]
    assert settled.compounds.input_status.tolist() == ["sold"] * 3


def test_a_dataframe_is_left_as_it_was_and_its_named_index_gives_the_ids(wide):
    table = wide.set_index("compound_id")
    before = table.copy()
    assert hp.prepare(hp.read_screen(table)).compounds.compound_id.tolist() == list(table.index)
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize(
    "fields",
    [{"active": "x"}, {"active_above": 1, "active_below": 2}, {"encoding": "nope"}, {"decimal": ";"}],
)
def test_a_layout_that_cannot_be_meant_is_refused(fields):
    with pytest.raises(hp.InputError):
        hp.Layout(**fields)


@pytest.mark.parametrize(
    ("text", "assays"),
    [
        ("smiles,Activity (A),Activity (B)\nCCO,1,0\n", ["Activity (A)", "Activity (B)"]),
        ("smiles,SET,PKA,Hits\nCCO,1,0,1\n", ["PKA", "SET"]),
        ("Nr,Struktur,A,note\na,CCO,1,x\nb,CCN,0,compound\nc,CCC,0,y\n", ["A"]),
        (",,Kinases,Kinases\nid,smiles,A,B\na,CCO,1,0\n", ["A", "B"]),
    ],
)
def test_a_familiar_word_in_the_wrong_place_misleads_nothing(write, text, assays):
    assert hp.read_screen(write(text)).assays == assays


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        (long([1] * 10), "No result is inactive"),
        (long([0] * 10), "No result is active"),
        (long([1, 0]).assign(assay=["Kinase", "kinase"]), "differ only in case"),
        (long([1, 0]).assign(id=[1, 2]), "No compound has two results"),
        (pd.DataFrame({"id": list("abcde"), "JUN": 0, "HBD": [0, 1, 1, 2, 3]}), 'like outcomes: "HBD"'),
    ],
)
def test_a_doubtful_reading_is_warned_of_first(table, warning):
    assert warning in str(hp.read_screen(table)).splitlines()[0]


def test_a_column_named_must_be_in_the_screen_or_its_structures(write):
    screen, structures = write("id,A\na,1\n"), write("id,smiles,ClogP\na,CCO,1.5\n", "structures.csv")
    assert (
        hp.read_screen(screen, hp.Layout(structures=structures, logp_column="clogp")).compounds.logp[0] == 1.5
    )
    with pytest.raises(hp.InputError, match="logp_column="):
        hp.read_screen(screen, hp.Layout(structures=structures, logp_column="xlogp"))
