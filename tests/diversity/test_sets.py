import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import hitprior as hp
from hitprior.diversity import (
    ShapeSettings,
    chemical_space,
    compare_properties,
    compare_shapes,
    compound_sets,
)

CHAINS = ["C" * length + end for length in range(1, 7) for end in ("O", "N", "C(=O)O", "c1ccccc1")]


def test_every_row_is_in_a_set_or_counted():
    table = pd.DataFrame(
        {
            "smiles": ["CCO", "CC O", "CCN", "CCC", "C" * 60],
            "set": ["a", "a", None, "b", "b"],
            "kinase": [1, 1, 0, None, 0],
        }
    )
    sets = compound_sets(table)
    assert sets.table.drop(columns="set").to_numpy().tolist() == [[2, 1, 2, 2], [2, 2, 1, 0]]
    assert sets.left_out[["smiles", "reason"]].to_numpy().tolist() == [["CCN", "with no set"]]
    assert len(sets.warnings) == 3
    assert repr(sets).startswith("Warning")
    assert sets.compounds.specificity.tolist() == ["specific", "specific", np.nan, "inactive"]


def test_sets_labelled_0_and_1_are_no_assay():
    sets = compound_sets(
        pd.DataFrame({"smiles": ["CO", "CN"], "natural": [0, 1], "kinase": [1, 0]}), "natural"
    )
    assert sets.names == ["0", "1"]
    assert sets.compounds.n_tested.tolist() == [1, 1]


def test_specificity_groups_can_be_moved():
    counts = pd.DataFrame({"smiles": CHAINS[:6], "set": "a", "n_active": [0, 1, 2, 5, 6, 30], "n_tested": 50})

    def initials(**options):
        return "".join(name[:3] + " " for name in compound_sets(counts, **options).compounds.specificity)

    assert initials() == "ina spe int int pro pro "
    assert initials(specificity=(3, 10)) == "ina spe spe int int pro "


def test_a_dict_keeps_a_compound_in_each_of_its_sets_with_its_own_outcomes():
    ours = pd.DataFrame({"id": ["x", "y"], "smiles": ["CO", "CN"], "A": [1, 0], "B": [1, 0]})
    theirs = pd.DataFrame({"id": ["x"], "smiles": ["CO"], "B": [0], "C": [1]})
    sets = compound_sets({"ours": ours, "vendor": pd.DataFrame({"smiles": ["CCC"]}), "theirs": theirs})
    assert sets.names == ["ours", "vendor", "theirs"]
    assert sets.shared_assays == ["B"]
    assert sets.with_assays(["B"]).compounds.n_active.tolist() == [1, 0, 0, 0]
    assert sets.with_assays(["C"]).compounds.n_active.tolist() == [0, 0, 0, 1]


def test_a_split_keeps_equal_values_together_and_counts_the_missing():
    table = pd.DataFrame({"smiles": CHAINS[:7], "price": [1, 1, 1, 1, 5.5, 9, None]})
    sets = compound_sets(table, "price", parts=3)
    assert dict(zip(sets.names, sets.table.n_compounds, strict=True)) == {"price ≤ 1": 4, "price > 1": 2}
    assert sets.left_out.reason.tolist() == ["with no value of price"]


def test_only_chooses_and_orders_the_sets():
    sets = compound_sets(pd.DataFrame({"smiles": CHAINS[:3], "set": list("abc")}), only=["c", "a"])
    assert sets.names == ["c", "a"]
    assert sets.descriptors.oxygens.tolist() == [1, 2]
    assert len(sets.left_out) == 1


def test_the_inputs_own_logp_is_used_only_if_complete():
    table = pd.DataFrame({"smiles": ["NCCc1ccccc1"] * 2, "set": "a", "logp": [9.0, 8.0]})
    assert compound_sets(table).descriptors.logp.tolist() == [9, 8]
    gappy = compound_sets(table.assign(logp=[9.0, None]))
    assert gappy.descriptors.logp.tolist() == [1.1878] * 2
    assert "gaps" in gappy.warnings[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"column": "library"}, 'no column "library"'),
        ({"column": "price"}, "holds measurements"),
        ({"column": "set", "parts": 2}, "no numeric property"),
        ({"column": "bromines", "parts": 2}, "varies too little"),
        ({"only": ["c"]}, 'no set "c"'),
        ({"specificity": (6, 2)}, "in order"),
    ],
)
def test_a_mistaken_choice_is_named(options, message):
    with pytest.raises(hp.InputError, match=message):
        compound_sets(
            pd.DataFrame({"smiles": ["CO", "CN"], "set": ["a", "b"], "price": [1.5, 2.5]}), **options
        )


def test_each_missing_kind_of_input_is_named():
    structures = compound_sets(pd.DataFrame({"smiles": ["CO", "CN"], "set": ["a", "b"]}))
    with pytest.raises(hp.InputError, match="each assay's outcomes"):
        hp.diversity.compare_performance(structures)
    with pytest.raises(hp.InputError, match="tested compounds"):
        hp.diversity.hit_rates(structures)
    with pytest.raises(hp.InputError, match="usable structure"):
        compare_properties(compound_sets(pd.DataFrame({"id": ["x"], "set": ["a"], "kinase": [1]})))


def test_a_space_matches_scikit_learn():
    sets = compound_sets(pd.DataFrame({"smiles": CHAINS, "set": "a"}))
    space = chemical_space(sets)
    pca = PCA(2, whiten=True)
    expected = pca.fit_transform(scale(sets.descriptors[space.coefficients.index]))
    np.testing.assert_allclose(space.explained[:2], pca.explained_variance_ratio_)
    np.testing.assert_allclose(space.coefficients.iloc[:, :2].abs(), np.abs(pca.components_.T), atol=1e-9)
    np.testing.assert_allclose(space.scores.t2, np.square(expected).sum(axis=1))


def test_a_shape_sample_ignores_row_order_and_grows_by_adding(tmp_path):
    table = pd.DataFrame({"smiles": CHAINS[:12], "set": ["a", "b"] * 6})

    def sampled(rows, size):
        with hp.limit_jobs(1):
            shapes = compare_shapes(compound_sets(rows), size, ShapeSettings(cache=tmp_path))
        assert shapes.table.n_sampled.tolist() == [size, size]
        return set(shapes.compounds.smiles)

    assert sampled(table, 2) == sampled(table[::-1], 2) < sampled(table, 3)


def test_a_trend_that_comes_from_the_sets_shows_overall_and_not_within_them(tmp_path):
    # Shape follows the set alone, and the round set has most of the specific hits.
    table = pd.DataFrame(
        {
            "smiles": ["c1ccccc1"] * 40 + ["CC(C)(C)C"] * 40 + ["OC1C[C@H]2CC[C@H]1C2"],
            "set": ["flat"] * 40 + ["round"] * 41,
            "n_active": [1] * 5 + [9] * 35 + [1] * 35 + [9] * 5 + [0],
            "n_tested": 20,
        }
    )
    with hp.limit_jobs(1):
        shapes = compare_shapes(compound_sets(table), None, ShapeSettings(cache=tmp_path))
    tests = shapes.tests.query("between == 'specificity' & distance == 'sphere'")
    assert tests["first"].tolist() == ["specific"] * 3
    assert tests.ks.tolist() == pytest.approx([0.75, 0, 0])
    assert tests.smaller.iloc[0] == "specific"
    assert tests.within.tolist() == [np.nan, "flat", "round"]
    assert shapes.correlations.set_index("descriptor").sphere["fsp3"] == pytest.approx(-1)
    assert shapes.table.n_shapes.tolist() == [40] * 4
    assert "1 in round" in shapes.warnings[0]
