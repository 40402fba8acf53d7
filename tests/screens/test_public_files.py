"""The expected counts are those published with the files."""

import pandas as pd
import pytest
from scipy.special import expit, logit

import hitprior as hp
from hitprior.screens.cleaning.replicates import resolve_replicates
from hitprior.screens.describing import reusing


@pytest.mark.parametrize(
    ("name", "compounds", "assays", "results", "hits"),
    [
        ("screens/pubchem25_matrix.csv.gz", 1_011_220, 25, 7_773_674, 63_306),
        ("screens/pubchem25_sample50k.csv.gz", 50_000, 25, 1_011_512, 8_337),
        ("user_files/ahr_AID_743122_datatable.csv", 8_099 + 149, 1, 10_486, 1_063),
        ("user_files/AID_588507_datatable_all.csv", 2, 1, 2, 0),
        ("user_files/chembl_drugs.csv", 1_935, 0, 0, 0),
        ("user_files/Enamine_DNA_Libary_5530cmpds_20200831_SMALL.sdf", 881, 0, 0, 0),
    ],
)
def test_a_public_file_has_its_published_counts(data_dir, name, compounds, assays, results, hits):
    screen = hp.read_screen(data_dir / name)
    assert (len(screen.compounds), len(screen.assays)) == (compounds, assays)
    assert (screen.n_results, screen.n_hits) == (results, hits)


def test_both_copies_of_clemons_agree(data_dir):
    upstream, copy = (
        resolve_replicates(hp.read_screen(data_dir / "screens" / name))
        for name in ("CpdsVsProteinTable.txt", "clemons_15252x100.csv.gz")
    )
    assert len(copy.compounds) == 15_252
    assert copy.compounds.n_tested.eq(100).all()
    assert copy.compounds.query("set == 'CC'").n_active.gt(0).sum() == 1_415
    pd.testing.assert_frame_equal(upstream.compounds, copy.compounds[upstream.compounds.columns])


def test_toxcast_has_the_counts_that_pandas_gives(data_dir):
    path = data_dir / "screens" / "toxcast_data.csv.gz"
    matrix = pd.read_csv(path, index_col="smiles")
    table = resolve_replicates(hp.read_screen(path)).compounds
    assert matrix.shape == (8_615, 617)
    assert table.n_active.tolist() == matrix.sum(axis=1).tolist()
    assert table.n_tested.tolist() == matrix.count(axis=1).tolist()


def test_an_old_pubchem_table_asks_for_structures(data_dir):
    screen = hp.read_screen(data_dir / "user_files" / "AID_743200_datatable_all.csv")
    assert (screen.assays, screen.n_hits, screen.n_results) == (["AID743200"], 949, 949 + 516)
    with pytest.raises(hp.InputError, match="structures="):
        hp.prepare(screen)


def test_a_chembl_export_asks_for_a_column_and_a_threshold(data_dir):
    path = data_dir / "user_files" / "chembl_1A2_test_data.csv"
    screen = hp.read_screen(path)
    assert (len(screen.compounds), screen.compounds.smiles.isna().sum()) == (999, 8)
    with pytest.raises(hp.InputError, match=r"outcome_column=.*pChEMBL Value.*active_above="):
        hp.prepare(screen)
    with pytest.raises(hp.InputError, match="several units"):
        hp.read_screen(path, hp.Layout(outcome_column="Standard Value", active_below=1000))
    screen = hp.read_screen(path, hp.Layout(outcome_column="pChEMBL Value", active_above=5))
    assert screen.n_results == 999
    assert screen.n_hits == pd.read_csv(path, sep=";")["pChEMBL Value"].ge(5).sum()


def test_the_follow_up_table_asks_which_assay_is_meant(data_dir):
    path = data_dir / "screens" / "pubchem25_confirmatory.csv.gz"
    with pytest.raises(hp.InputError, match="assay_column="):
        hp.read_screen(path)
    screen = hp.read_screen(path, hp.Layout(assay_column="primary_aid", outcome_column="confirmatory"))
    assert (screen.n_results, len(screen.assays)) == (37_906, 25)


def test_the_offset_explains_the_part_of_toxcasts_excess_that_is_due_to_its_assays(
    data_dir, toxcast_structures
):
    screen = hp.read_screen(data_dir / "screens" / "toxcast_data.csv.gz")
    with reusing(pd.read_pickle(toxcast_structures)):
        table = hp.prepare(screen, hp.Protocol(min_tested=15)).compounds

    def observed_over_fitted(offset):
        means = (
            hp.fit(table, ["logp", "fsp3", "heavy_atoms"], degree=2, offset=offset).predict(table).hit_rate
        )
        rates = expit(logit(means) + offset * table.assay_offset)
        return table.n_active.sum() / (table.n_tested * rates).sum()

    assert observed_over_fitted(False) > 1.2
    assert 1 < observed_over_fitted(True) < 1.1
    # The rest belongs to the compounds: in the same assays, those that were tested most hit more often.
    wide = pd.read_csv(data_dir / "screens" / "toxcast_data.csv.gz").drop(columns="smiles")
    common = wide.loc[:, wide.count() > 7000].mean(axis=1)
    assert common[wide.count(axis=1) > 400].mean() > 1.2 * common.mean()
