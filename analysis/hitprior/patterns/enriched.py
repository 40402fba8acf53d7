"""Scaffolds and substructures that hit more than their descriptors explain, in several assays."""

from collections import Counter
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from rdkit import Chem
from scipy import sparse, stats

from hitprior.chemistry.batches import map_structures
from hitprior.chemistry.depiction import Drawing, svg_of
from hitprior.chemistry.features import BITS
from hitprior.chemistry.fingerprints import N_BITS, fragments_of_bit
from hitprior.chemistry.parents import parent
from hitprior.fitting.ranker import Ranker
from hitprior.model.terms.structure_score import fingerprints_of
from hitprior.patterns.excess import Expected
from hitprior.ranking.candidates import CandidateSource
from hitprior.ranking.deck import Deck
from hitprior.runtime.display import Summarised, Summary
from hitprior.screens.compounds import Compounds
from hitprior.screens.outcomes import hits_in, sum_over_compounds
from hitprior_models import InputError
from hitprior_models.arrays import IntArray
from hitprior_models.inference.predictive import interval_ends, require_fraction

_FEWEST_COMPOUNDS = 5
_MOST_LISTED = 30
_LEAST_RATIO = 1.5
# A bit of more compounds than this is taken to be one fragment; in a rarer one, other fragments would matter.
_MOST_REREAD = 1500
_MEMBERS_AT_A_TIME = 2_000_000
_COLUMNS = [
    "kind",
    "smiles",
    "n_compounds",
    "n_active",
    "expected",
    "ratio",
    "lower",
    "upper",
    "n_assays",
    "pains",
    "example",
]


@dataclass(frozen=True, eq=False, repr=False)
class Chemotypes(Summarised):
    """The result of `chemotypes`.

    Attributes
    ----------
    table
        Up to 30, the clearest first: the ``kind`` ("scaffold" or "substructure") and its ``smiles``;
        ``n_compounds``; their hits ``n_active``, and those ``expected`` of their descriptors and assays; the
        shrunken ``ratio`` with ``lower`` and ``upper``; ``n_assays``, in which they have over twice the
        expected hits; ``pains``, the filter if PAINS flags most of them; and an ``example``.
    drawings
        An SVG document for each row: the scaffold, or the example with the substructure highlighted.
    warnings
        What could not be judged.
    """

    table: pd.DataFrame
    drawings: list[Drawing]
    warnings: list[str]

    def _summary(self) -> Summary:
        shown = self.table.drop(columns="example").round(2) if len(self.table) else None
        return Summary(f"Chemotypes: {len(self.table):,}", warnings=self.warnings, table=shown)


def chemotypes(
    ranker: Ranker,
    library: CandidateSource,
    *,
    fdr: float = 0.05,
    prob: float = 0.9,
    executor: Executor | None = None,
) -> Chemotypes:
    """Find the scaffolds and substructures whose compounds hit more often than their descriptors explain.

    A chemotype has five compounds or more, and a ratio that is clearly above 1.5. Its excess must be
    significant both without its best assay and without its best compound. One whose hits mostly belong to
    those listed before it is left out.

    Parameters
    ----------
    ranker
        From `fit_ranker`. Its descriptors are those that are allowed for.
    library
        A Collection or a report's folder, with structures and with outcomes assay by assay.
    fdr, prob
        The false discovery rate, and the mass of the intervals.
    executor
        Where to work on structures. By default, on every local core.

    Examples
    --------
    >>> import hitprior as hp, numpy as np, pandas as pd
    >>> rings = ["c1ccccc1", "c1ccncc1", "C1CCCCC1", "c1ccsc1", "C1CCOC1", "c1ccc(O)c(O)c1"]
    >>> smiles = pd.Series([f"{end}{'C' * n}{ring}" for ring in rings for n in range(1, 9) for end in "NOF"])
    >>> rates = np.where(smiles.str.contains("s"), 0.3, 0.02)[:, None]
    >>> table = pd.DataFrame(1 * (np.random.default_rng(0).random((144, 20)) < rates)).add_prefix("assay_")
    >>> library = hp.prepare(hp.read_screen(table.assign(smiles=smiles)))
    >>> hp.chemotypes(hp.fit_ranker(library, "heavy_atoms"), library).table.n_compounds.tolist()
    [24]
    """
    require_fraction("fdr", fdr)
    ends = interval_ends(prob)
    library = Deck.of(ranker, library, executor).rows
    if library.outcomes is None or not library.has_structures:
        raise InputError("Chemotypes need structures, and outcomes assay by assay.")
    table = library.compounds
    library = library.take(
        (table["status"] == "ok") & (table["n_tested"] > 0) & library.features[BITS].notna()
    )
    null = Expected.of(ranker, library)
    if null.by_group.shape[1] < 2:
        return Chemotypes(
            pd.DataFrame(columns=_COLUMNS), [], ["Chemotypes are judged in two or more unlike assays."]
        )
    scaffold, scaffolds = pd.factorize(library.features["scaffold"].replace("", None))
    members = _members(library, scaffold)
    tried = np.flatnonzero(np.diff(members.indptr) >= _FEWEST_COMPOUNDS)
    pieces = np.array_split(tried, min(members.nnz // _MEMBERS_AT_A_TIME, len(tried)) or 1)
    tests = pd.concat([null.test(members[piece], ends) for piece in pieces]).set_axis(tried)
    passes = (stats.false_discovery_control(tests["p"]) <= fdr) & (tests["lower"] > _LEAST_RATIO)
    rows = []
    drawings = []
    is_covered = np.zeros(len(null.hits), bool)
    for number in tests[passes].sort_values(["p", "ratio"], ascending=[True, False]).index:
        own = members.indices[members.indptr[number] : members.indptr[number + 1]]
        if null.hits[own] @ is_covered[own] > null.hits[own].sum() / 2:
            continue
        own = own[np.argsort(-null.hits[own], kind="stable")]
        if number < N_BITS:
            own, smiles, drawing = _fragment(library.compounds["smiles"], own, number)
        else:
            smiles = scaffolds[number - N_BITS]
            drawing = svg_of(Chem.MolFromSmiles(smiles), {})
        row = null.test(
            sparse.csr_array((np.ones(len(own), bool), own, [0, len(own)]), (1, len(null.hits))), ends
        ).iloc[0]
        if (
            len(own) >= _FEWEST_COMPOUNDS
            and row["lower"] > _LEAST_RATIO
            and row["p"] <= tests["p"][passes].max()
        ):
            kind = "substructure" if number < N_BITS else "scaffold"
            rows.append({"kind": kind, "smiles": smiles, **row, **_describe(library, own, null)})
            drawings.append(drawing)
            is_covered[own] = True
        if len(rows) == _MOST_LISTED:
            break
    return Chemotypes(pd.DataFrame(rows, columns=_COLUMNS).astype({"n_active": int}), drawings, [])


def _members(library: Compounds, scaffold: IntArray) -> sparse.csr_array:
    """Return chemotypes × compounds: a row for each bit of the fingerprint, and then for each scaffold."""
    by_bit = fingerprints_of(library).design.astype(bool, copy=False).T.tocsr()
    has_rings = np.flatnonzero(scaffold >= 0)
    cells = np.array([scaffold[has_rings], has_rings], np.int32)
    by_scaffold = sparse.csr_array(
        (np.ones(len(has_rings), bool), cells), (scaffold.max() + 1, len(scaffold))
    )
    return sparse.vstack([by_bit, by_scaffold], "csr")


def _fragment(smiles: pd.Series, rows: IntArray, bit: int) -> tuple[IntArray, str, Drawing]:
    """Return those of a bit's compounds that have the fragment of its best ones, and that fragment."""
    read = rows if len(rows) <= _MOST_REREAD else rows[:50]
    found: list[Any] = map_structures(
        partial(fragments_of_bit, bit=bit), smiles.iloc[read], description="Chemotypes"
    )
    ((number, _),) = Counter(
        number for own in found[: max(len(found) // 5, 5)] for number in own
    ).most_common(1)
    has_it = np.array([number in own for own in found])
    example = parent(smiles.iloc[read[has_it][0]])
    atoms = found[has_it.argmax()][number]
    text = Chem.MolFragmentToSmiles(example, atoms, isomericSmiles=False)
    return np.append(read[has_it], rows[len(read) :]), text, svg_of(example, dict.fromkeys(atoms, True))


def _describe(rows: Compounds, own: IntArray, null: Expected) -> dict[str, Any]:
    assert rows.outcomes is not None
    is_member = np.isin(np.arange(len(null.hits)), own)
    seen = sum_over_compounds(hits_in(rows.outcomes), is_member.astype(float))
    due = null.factors * sum_over_compounds(rows.outcomes, null.rates * is_member)
    alerts = rows.features["pains_filter"].iloc[own].replace("", None).dropna()
    return {
        "n_compounds": len(own),
        "n_assays": int(np.sum(seen > 2 * due)),
        "pains": alerts.mode().iloc[0] if len(alerts) > len(own) / 2 else "",
        "example": rows.compounds["compound_id"].iloc[own[0]],
    }
