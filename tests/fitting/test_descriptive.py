import numpy as np
import pandas as pd
import pytest

import hitprior as hp
from hitprior.screens.binning import box_statistics


def test_boxes_equal_numpys_quantiles_and_rare_bins_are_left_out():
    random = np.random.default_rng(1)
    table = pd.DataFrame(
        {"x": random.normal(3, 1.3, 5000), "n_active": random.poisson(2, 5000), "n_tested": 50}
    )
    boxes = box_statistics(table, "x")
    inside = {left: table.n_active[(table.x > left) & (table.x <= left + 1)] / 50 for left in range(-3, 9)}
    assert boxes.left.tolist() == [left for left, rates in inside.items() if len(rates) >= 50]
    for box in boxes.itertuples():
        rates = inside[box.left]
        expected = [len(rates), rates.mean(), *np.quantile(rates, [0.05, 0.25, 0.5, 0.75, 0.95])]
        assert box[3:] == pytest.approx(expected)


def test_a_value_on_an_edge_belongs_to_the_bin_below_and_zero_to_the_first():
    tenths = pd.DataFrame({"fsp3": np.arange(11) / 10})
    boxes = box_statistics(tenths, "fsp3", "fsp3")
    assert boxes.n_compounds.tolist() == [2, *[1] * 9]
    assert boxes["mean"][1:].tolist() == pytest.approx(boxes.right[1:].tolist())


def test_a_constant_descriptor_has_one_box():
    assert box_statistics(pd.DataFrame({"x": [2.0, 2.0], "y": [1, 3]}), "x", "y")["mean"].tolist() == [2]


def test_text_is_no_descriptor():
    with pytest.raises(hp.InputError, match='no numeric column "name"'):
        box_statistics(pd.DataFrame({"name": ["a"], "y": [1]}), "name", "y")
