from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hitprior as hp
from hitprior.chemistry.ionisation import ACIDS, BASES
from hitprior.screens.cleaning.replicates import resolve_replicates

# logP, heavy atoms and ionisation class, on both sides of each limit.
PROPERTIES = {
    "a": (-2.0, 6, "neutral"),
    "b": (6.0, 45, "Acidic"),
    "c": (2.0, 20, "base"),
    "d": (6.1, 20, "neutral"),
    "e": (2.0, 5, "neutral"),
    "f": (2.0, 20, "zwitterion"),
}
ROWS = st.lists(
    st.tuples(
        st.sampled_from("aabbccdef"),
        st.sampled_from("ABC"),
        st.sampled_from([1.0, 10.0, 10.0, 10.0]),
        st.sampled_from(["active", "inactive", "inactive", "inconclusive", "-1"]),
    ),
    min_size=12,
    max_size=60,
)


def plainly_cleaned(rows, protocol):
    hit = ("active", "-1")
    outcomes = defaultdict(dict)
    for assay in {row[1] for row in rows}:
        results = [row for row in rows if row[1] == assay]
        if protocol.drop_assays_without_actives and not any(row[3] in hit for row in results):
            continue
        levels = Counter(row[2] for row in results)
        common = min(levels, key=lambda level: (-levels[level], level))
        votes = defaultdict(list)
        for compound, _, level, label in results:
            own = {row[2] for row in results if row[0] == compound}
            if (
                level == common or len(own) == 1 or not protocol.common_concentration
            ) and label != "inconclusive":
                votes[compound].append(label in hit)
        if len(votes) > protocol.assay_size_above:
            for compound, hits in votes.items():
                outcomes[compound][assay] = sum(hits) > len(hits) / 2
    allowed = "abc" if protocol.ionisation else "abcf"
    return {
        compound: found
        for compound, found in outcomes.items()
        if compound in allowed and len(found) >= protocol.min_tested
    }


@given(ROWS, st.sampled_from(["default", "paper"]), st.booleans(), st.integers(0, 3), st.integers(1, 3))
def test_the_rules_match_a_plain_implementation_and_account_for_every_row(rows, name, common, size, least):
    protocol = replace(
        hp.Protocol.named(name), common_concentration=common, assay_size_above=size, min_tested=least
    )
    rows = [*rows, ("c", "A", 10.0, "inactive")]
    columns = ["id", "assay", "concentration", "outcome", "logp", "heavy_atoms", "ionisation"]
    table = pd.DataFrame([(*row, *PROPERTIES[row[0]]) for row in rows], columns=columns)
    screen = hp.read_screen(table, hp.Layout(minus_one="hit"))
    expected = plainly_cleaned(rows, protocol)
    if not expected:
        with pytest.raises(hp.InputError, match=r"The rule .* removed all"):
            hp.prepare(screen, protocol)
        return
    library = hp.prepare(screen, protocol)
    found = defaultdict(dict)
    for compound, assay, outcome in library.outcomes.itertuples(index=False):
        found[compound][assay] = outcome != 0
    assert found == expected
    table = library.compounds.set_index("compound_id")
    assert table.n_active.to_dict() == {compound: sum(hits.values()) for compound, hits in expected.items()}
    assert library.attrition.removed_outcomes.sum() + table.n_tested.sum() == len(rows)
    assert library.attrition.removed_compounds.sum() == len(library.rejected)
    assert sorted([*table.index, *library.rejected.compound_id]) == sorted({row[0] for row in rows})


def test_the_papers_rules_all_run_and_the_number_of_tests_comes_before_the_structures():
    smiles = [
        "NCCc1ccccc1",
        "OC(=O)c1ccccc1",
        "NC(Cc1ccccc1)C(=O)O",
        "C[N+](C)(C)c1ccccc1",
        "CO",
        "C" * 30,
        "?",
    ]
    table = pd.DataFrame({"smiles": smiles} | {f"A{assay}": 1 for assay in range(15)}).assign(hitless=0)
    table.loc[1, "A0"] = None
    with pytest.raises(
        hp.InputError, match=r'"assays with more than 100,000 compounds" removed all 15 .*has 7\)'
    ):
        hp.prepare(hp.read_screen(table), "paper")
    library = hp.prepare(hp.read_screen(table), replace(hp.Protocol.named("paper"), assay_size_above=5))
    removed = library.attrition.set_index("rule").removed_compounds
    assert list(removed[removed > 0].items()) == [
        ("tested in at least 15 assays", 1),
        ("usable structure", 1),
        ("heavy atoms from 6 to 45", 1),
        ("logP from -2 to 6", 1),
        ("ionisation neutral or acid or base", 2),
    ]
    assert library.compounds.n_tested.tolist() == [15]
    assert "assay_offset" not in library.compounds


@pytest.mark.parametrize(
    ("replicates", "outcome"), [([1, 0], 0), ([-1, -1, 0], -1), ([1, -1, 0], 1), ([-1, 1, -1], -1)]
)
def test_replicates_keep_the_sign_of_most_hits(replicates, outcome):
    table = pd.DataFrame({"id": "a", "assay": "A", "outcome": replicates})
    assert resolve_replicates(
        hp.read_screen(table, hp.Layout(minus_one="hit"))
    ).outcomes.outcome.tolist() == [outcome]


@pytest.mark.parametrize("smiles", ["", "CC O", "CCOé", "*c1ccccc1", "[Na+].[Cl-]"])
def test_an_unusable_structure_is_rejected_with_its_line(write, smiles):
    library = hp.prepare(hp.read_screen(write(f"smiles,A\nCCCCCCO,1\n{smiles},0\n")))
    assert library.rejected[["source", "line", "rule"]].to_numpy().tolist() == [
        ["screen.csv", 3, "usable structure"]
    ]


def test_your_own_logp_replaces_the_computed_one_and_is_never_mixed_with_it(wide):
    library = hp.prepare(hp.read_screen(wide.assign(LogP=[3.5, 7.0, None, 1.0])))
    assert library.compounds.logp.tolist() == [3.5, 1.0]
    assert library.rejected.reason.tolist() == ["logp is 7", "no value for logp"]
    assert "logp from your columns; fsp3, heavy_atoms, fmf computed" in str(library)
    named = hp.prepare(hp.read_screen(wide, hp.Layout(logp_column="logD")))
    assert named.compounds.logp.tolist() == wide.logD.tolist()


def test_descriptors_need_no_structures(wide):
    library = hp.prepare(hp.read_screen(wide.drop(columns="smiles")))
    assert library.compounds.logD.tolist() == wide.logD.tolist()
    assert any("logp" in warning for warning in library.warnings)


def test_a_compound_tested_once_keeps_its_result_at_any_concentration():
    table = pd.DataFrame({"id": range(1000), "logp": 2.0, "assay": "A", "outcome": np.arange(1000) % 7 == 0})
    library = hp.prepare(hp.read_screen(table.assign(concentration=[10.0] * 700 + [12.5] * 300)))
    assert library.compounds.n_tested.tolist() == [1] * 1000


def test_concentrations_that_differ_by_a_few_per_cent_are_one():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": np.arange(10_000) % 1000, "assay": np.arange(10_000) // 2000, "logp": 2.0})
    screen = hp.read_screen(table.assign(outcome=1, concentration=rng.normal(10, 0.15, 10_000)))
    removed = hp.prepare(screen).attrition.set_index("rule").removed_outcomes
    assert removed[removed > 0].to_dict() == {"replicates settled by majority": 5000}
    assert resolve_replicates(screen).unused == {"results merged with their replicates": 5000}


@pytest.mark.parametrize(
    ("levels", "kept"), [([1, 10.1, 100], 10.1), ([3, 20, 100], 20), ([20, 5], 5), ([None, 50], 50)]
)
def test_of_several_concentrations_the_nearest_to_the_assays_usual_one_is_kept(levels, kept):
    usual = [(f"c{row}", 10.0, 0) for row in range(5)]
    rows = [*usual, *(("series", level, int(level == kept)) for level in levels)]
    settled = resolve_replicates(
        hp.read_screen(pd.DataFrame(rows, columns=["id", "dose", "outcome"]).assign(assay="A"))
    )
    assert settled.compounds.n_active.tolist() == [0, 0, 0, 0, 0, 1]
    assert settled.unused == {"results at a compound's other concentrations": len(levels) - 1}


def test_a_compound_in_two_files_is_counted_once_and_its_merging_is_no_removal(tmp_path):
    table = pd.DataFrame({"id": range(80), "logp": [2.0] * 77 + [9.0] * 3})
    table.assign(A=[1, 0, 0, 0] * 20).to_csv(tmp_path / "a.csv", index=False)
    table.assign(B=0).to_csv(tmp_path / "b.csv", index=False)
    library = hp.prepare(hp.read_screen(tmp_path))
    assert (library.attrition.compounds[0], library.attrition.removed_compounds.sum()) == (80, 3)
    assert "80 rows merged" in repr(library)


def test_an_assay_of_one_compound_does_not_leak_its_result():
    table = pd.DataFrame({"logp": 1.0, "large": [1] * 20 + [0] * 1978 + [None] * 2})
    table.loc[1998, "won"], table.loc[1999, "lost"] = 1, 0
    won, lost = hp.prepare(hp.read_screen(table)).compounds.assay_offset[-2:]
    assert won == pytest.approx(lost, abs=1e-6)


def test_an_unknown_assay_counts_as_average_and_is_reported(wide):
    scale = hp.prepare(hp.read_screen(wide)).assay_scale
    outcomes = resolve_replicates(hp.read_screen(pd.DataFrame({"id": ["x", "y"], "new": [1, None]}))).outcomes
    assert scale.offsets(outcomes) == pytest.approx([0, 0], abs=1e-12)
    assert scale.unknown(outcomes) == ["new"]


def test_fewer_assays_equal_reading_only_those(wide):
    library = hp.prepare(hp.read_screen(wide))
    expected = hp.prepare(hp.read_screen(wide.drop(columns="GPCR")))
    pd.testing.assert_frame_equal(library.with_assays(["protease", "kinase"]).compounds, expected.compounds)
    untested = library.with_assays(["GPCR"]).compounds.iloc[3]
    assert (untested.n_tested, untested.assay_offset) == (0, 0)
    with pytest.raises(hp.InputError, match='No assay is named "ion"'):
        library.with_assays(["ion"])


def test_taken_rows_keep_their_outcomes(wide):
    taken = hp.prepare(hp.read_screen(wide)).take([3, 1])
    assert taken.compounds.compound_id.tolist() == taken.outcomes.compound_id.cat.categories.tolist()
    assert taken.outcomes.to_numpy().tolist() == [
        ["1E5", "GPCR", 0],
        ["Café", "kinase", 1],
        ["1E5", "protease", 0],
    ]


@pytest.mark.parametrize("fields", [{"logp": (6, -2)}, {"heavy_atoms": 5}, {"min_tested": 0}])
def test_a_protocol_that_cannot_be_meant_is_refused(fields):
    with pytest.raises(hp.InputError, match=next(iter(fields))):
        hp.Protocol(**fields)


def test_the_manual_gives_the_smarts_in_use(pytestconfig):
    page = (pytestconfig.rootpath / "docs" / "cleaning.md").read_text(encoding="utf-8")
    assert [smarts for smarts in [*ACIDS.values(), *BASES.values()] if f"`{smarts}`" not in page] == []
