"""The paper's figures, on the paper's compounds."""

import numpy as np
import pytest

import hitprior as hp


@pytest.fixture(scope="module")
def sets(data_dir):
    return hp.diversity.compound_sets(hp.datasets.clemons())


def test_counts_are_the_papers(sets):
    assert sets.names == ["CC", "NP", "DC′"]
    assert sets.table.n_compounds.tolist() == [6152, 2477, 5963]
    assert sets.table.n_hits.tolist() == [1415, 324, 1406]
    assert len(sets.left_out) == 660
    unreadable = sets.compounds.compound_id[sets.compounds.status != "ok"]
    assert unreadable.astype(int).tolist() == [4899, 5169, 5341, 9621, 10518, 14574, 14578]
    hits = sets.compounds.n_active
    assert round(100 * (sets.compounds.specificity == "inactive").mean(), 1) == 78.4
    assert (100 * hits[hits > 0].value_counts(normalize=True)[[1, 2]]).round(1).tolist() == [65.3, 13.2]


def test_entropies_match_the_reference(sets):
    performance = hp.diversity.compare_performance(sets)
    table = performance.table
    assert table.n_profiles.tolist() == [654, 112, 422]
    np.testing.assert_allclose(table.entropy, [2.675578, 1.357070, 2.521705], atol=1e-6, rtol=0)
    np.testing.assert_allclose(table.hits_entropy, [8.250010, 6.096425, 7.352983], atol=1e-6, rtol=0)
    np.testing.assert_allclose(table.weighted_entropy, [5.997735, 4.098111, 5.855734], atol=1e-6, rtol=0)
    assert not performance.warnings


@pytest.mark.parametrize(
    ("name", "digits", "by_rdkit"),
    [
        ("molecular_weight", 0, [314, 457, 510]),
        ("logp", 1, [3.2, 1.6, 4.0]),
        ("psa", 0, [72, 137, 100]),
        ("donors", 1, [0.9, 4.1, 1.6]),
        ("acceptors", 1, [3.8, 8.3, 6.0]),
        ("rotatable_bonds", 1, [3.4, 5.5, 8.3]),
    ],
)
def test_mean_properties_match_rdkits(sets, name, digits, by_rdkit):
    # The reference is rounded, and is for the structures with their salts: allow one in its last digit.
    means = hp.diversity.compare_properties(sets).table.query("property == @name")["mean"]
    np.testing.assert_allclose(means, by_rdkit, atol=10.0**-digits, rtol=0)


def test_filters_and_most_alike_pairs(sets):
    properties = hp.diversity.compare_properties(sets)
    np.testing.assert_allclose(100 * properties.rules.rule_of_five, [99.9, 71.2, 72.5], atol=0.1, rtol=0)
    np.testing.assert_allclose(100 * properties.rules.veber, [99.9, 61.8, 70.1], atol=0.1, rtol=0)
    # The paper: for five of the six, DC′ is more like CC or NP than those two are like each other.
    assert (properties.pairs.query("most_alike")["second"] == "DC′").sum() == 5


@pytest.mark.parametrize("components", [2, 3])
def test_promiscuous_binders_lie_centrally(sets, components):
    space = hp.diversity.chemical_space(sets, components=components)
    assert round(space.explained.head(3).sum(), 2) == 0.93
    test = space.centrality.query("first == 'specific' & second == 'promiscuous'").iloc[0]
    assert test.p_value < 0.0099
    assert test.smaller == "promiscuous"


def test_carbon_oxygen_and_nitrogen_dominate_the_atom_counts(sets):
    coefficients = hp.diversity.chemical_space(sets, "atoms").coefficients
    assert coefficients.iloc[:, :3].abs().idxmax().tolist() == ["carbons", "oxygens", "nitrogens"]


def test_both_entropies_rise_with_logp(sets):
    last = hp.diversity.entropy_trend(sets, "logp").iloc[-1]
    assert last.entropy_change > 0
    assert last.weighted_entropy_change > 0
