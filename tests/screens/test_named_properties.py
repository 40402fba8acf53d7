import pandas as pd
import pytest

import hitprior as hp
from hitprior.screens.reading.reader import read_chunks


@pytest.mark.parametrize("name", ["covalent", "active", "assay", "hits", "dose", "LogP", "set*"])
def test_a_named_property_takes_no_other_role(name):
    table = pd.DataFrame({"smiles": ["CCO", "CCN"], name: [1, 0], "settled": [0, 1], "B": [0, 0]})
    properties = [name, "absent"]
    (chunk,) = read_chunks(table, None, 10, properties=properties)
    for screen in (hp.read_screen(table, properties=properties), chunk):
        assert screen.assays == ["B", "settled"]
        assert screen.compounds[name].tolist() == [1, 0]


def test_a_named_property_is_not_matched_by_a_pattern_of_assays():
    table = pd.DataFrame({"smiles": ["CCO", "CCN"], "plate": [1, 2], "p38": [70.0, 3.0], "logp": [1.5, 2.0]})
    screen = hp.read_screen(table, hp.Layout(assays="p*", active_above=50), properties=["plate", "logp"])
    assert screen.assays == ["p38"]
    assert screen.compounds[["plate", "logp"]].to_numpy().tolist() == [[1, 1.5], [2, 2.0]]


def test_a_named_property_of_a_long_table_is_not_its_outcome():
    table = pd.DataFrame({"id": list("aabb"), "assay": list("ABAB"), "active": [1, 1, 0, 0], "call": 0})
    screen = hp.read_screen(table, properties=["active"])
    assert (screen.n_hits, screen.compounds.active.tolist()) == (0, [1, 0])
