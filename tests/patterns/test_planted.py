import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

import hitprior as hp
from benchmarks.planted import findings, screen, structures


@pytest.fixture(scope="module")
def described():
    return structures(5000)


@pytest.fixture(scope="module")
def library(described):
    return screen(*described, seed=0, planted=True)


@pytest.fixture(scope="module")
def ranker(library):
    return hp.fit_ranker(library)


def test_a_planted_chemotype_is_found_and_one_assays_liking_is_not(described, library, ranker):
    result = hp.chemotypes(ranker, library)
    (row,) = result.table.itertuples()
    assert "#" in row.smiles or row.smiles == "N"
    assert row.n_compounds == pytest.approx(described[1].nitrile.sum(), rel=0.05)
    assert row.n_active == pytest.approx(library.compounds.n_active[described[1].nitrile].sum(), rel=0.05)
    # Their odds were multiplied by 4.5, which at these rates is about 3 times the hits of all compounds.
    assert row.lower < 3 < row.upper
    assert row.n_assays >= 12
    example = library.compounds.set_index("compound_id").smiles[row.example]
    assert Chem.MolFromSmiles(example).HasSubstructMatch(Chem.MolFromSmarts("C#N"))
    assert "#FFC6" in result.drawings[0]


def test_planted_assays_are_flagged_and_measured(library, ranker):
    table = hp.assay_summary(ranker, library).table.set_index("assay")
    assert "finds greasy compounds" in table.unusual["assay_01"]
    assert table.unusual["assay_02"] == "shares its hits with assay_03"
    assert (table.unusual["assay_04":] == "").all()
    wide = library.outcomes.pivot(index="compound_id", columns="assay", values="outcome").reset_index(
        drop=True
    )
    hit, elsewhere = wide.assay_05 == 1, wide.drop(columns="assay_05").sum(axis=1)
    row, logp = table.loc["assay_05"], library.compounds.logp
    assert row.logp_shift == pytest.approx(logp[hit].mean() - logp[~hit].mean())
    assert row.frequent_hitter_ratio == pytest.approx(
        elsewhere[hit].mean() / elsewhere[~hit].mean(), rel=0.02
    )
    assert table.shared_hits["assay_02"] == wide.assay_02.sum()
    assert table.correlation["assay_02"] == pytest.approx(
        np.corrcoef(wide.assay_02, wide.assay_03)[0, 1], rel=0.01
    )


def test_with_nothing_planted_a_false_finding_is_rare(described):
    found = pd.DataFrame(findings(screen(*described, seed, planted=False)) for seed in range(10))
    assert found["any chemotype"].sum() <= 1
    assert found["any odd assay"].sum() <= 1


def test_what_is_missing_is_named(library, ranker):
    for function in (hp.chemotypes, hp.assay_summary):
        with pytest.raises(hp.InputError, match="assay by assay"):
            function(ranker, library.compounds.head(20))
