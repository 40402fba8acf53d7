from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import stats

import hitprior as hp
from hitprior.diversity import profile_entropy, weighted_profile_entropy


def by_definition(rows):
    return stats.entropy(list(Counter(map(tuple, rows)).values()), base=2)


def test_the_papers_example_of_a_hundred_specific_compounds():
    same_protein = np.tile(np.eye(100)[0], (100, 1))
    assert profile_entropy(same_protein) == 0
    assert profile_entropy(np.eye(100)) == pytest.approx(np.log2(100))
    assert weighted_profile_entropy(np.eye(100)) == pytest.approx(np.log2(100) / 2)
    assert weighted_profile_entropy(1 - np.eye(100)) < 1e-20


def test_signed_profiles_with_missing_values():
    nan = np.nan
    signed = np.array([[0, 0], [nan, 0], [1, 0], [1, nan], [-1, 0], [0, -1], [1, -1], [-1, 1]])
    # Counts 2, 2, 1, 1, 1, 1 of 8. With one hit: 2, 1, 1 of 4. With two: 1, 1.
    assert profile_entropy(signed) == 2.5
    assert profile_entropy(signed, hits_only=True) == pytest.approx(np.log2(6) - 1 / 3)
    assert weighted_profile_entropy(signed) == 1.5 / 2 + 1 / 4
    # As binary profiles, counts 2, 3, 1, 2.
    assert profile_entropy(np.abs(signed)) == pytest.approx(stats.entropy([2, 3, 1, 2], base=2))
    assert profile_entropy(pd.DataFrame(signed).astype("Int8")) == 2.5


@given(arrays(np.int8, array_shapes(min_dims=2, max_dims=2, max_side=30), elements=st.integers(-1, 1)))
def test_both_entropies_equal_their_definitions(matrix):
    hits = np.count_nonzero(matrix, axis=1)
    weighted = sum(0.5**m * by_definition(matrix[hits == m]) for m in np.unique(hits))
    assert profile_entropy(matrix) == pytest.approx(by_definition(matrix), abs=1e-9)
    assert weighted_profile_entropy(matrix) == pytest.approx(weighted, abs=1e-9)


def test_a_matrix_of_several_blocks_equals_the_definition():
    matrix = np.random.default_rng(0).random((4_000, 600)) < 0.001
    assert profile_entropy(matrix) == pytest.approx(by_definition(np.packbits(matrix, axis=1)))


def test_without_hits_there_is_no_entropy_of_hits():
    assert profile_entropy(np.zeros((3, 2))) == 0
    assert np.isnan(profile_entropy(np.zeros((3, 2)), hits_only=True))


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0, 1], [0.4, 0]], "row 1, column 0 holds 0.4"),
        ([[0, 2]], "holds 2"),
        ([0, 1, 1], "must be a matrix"),
        ([[0, 1], [1]], "must be a matrix"),
        (np.empty((0, 3)), "must be a matrix"),
        (pd.DataFrame({"smiles": ["CCO"], "kinase": [1]}), "assays' columns alone"),
    ],
)
def test_anything_but_a_matrix_of_outcomes_is_refused(matrix, message):
    with pytest.raises(hp.InputError, match=message):
        profile_entropy(matrix)
