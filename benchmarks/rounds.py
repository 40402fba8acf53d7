"""Screening in rounds, with each past assay in turn as the new one, beside three peers."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier

import hitprior as hp
from benchmarks.harness import measure, quick, show
from benchmarks.screens import pubchem
from hitprior.campaign.forecast import Hits
from hitprior.campaign.planning import EXPLORE
from hitprior.campaign.replaying import as_new_assay, play
from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior.model.fingerprint_rows import Fingerprints
from hitprior.model.neighbours import nearest_similarity
from hitprior.ranking.deck import Deck
from hitprior.screens.outcomes import counts

SCHEDULES = {"10% in five rounds": [0.02] * 5, "35% in three": [0.15, 0.1, 0.1]}
FEWEST_HITS, FEWEST_TESTED, FOLDED_BITS = 50, 1000, 1024

type Peer = Callable[[np.ndarray, np.ndarray], np.ndarray]


def peers(fingerprints: Fingerprints, descriptors: pd.DataFrame, hit: np.ndarray) -> dict[str, Peer]:
    """Return functions that score the compounds left, given those screened."""
    bits = fingerprints.design.tocoo()
    folded = sparse.csr_array(
        (np.ones(bits.nnz), (bits.row, bits.col % FOLDED_BITS)), (len(hit), FOLDED_BITS)
    )
    features = sparse.hstack(
        [folded.astype(bool), sparse.csr_array(descriptors.fillna(0).to_numpy(float))], "csr", np.float32
    )

    def forest(screened: np.ndarray, left: np.ndarray) -> np.ndarray:
        model = RandomForestClassifier(class_weight="balanced", random_state=0, n_jobs=-1)
        return model.fit(features[screened], hit[screened]).predict_proba(features[left])[:, -1]

    def similarity(screened: np.ndarray, left: np.ndarray) -> np.ndarray:
        return nearest_similarity(fingerprints.take(left), fingerprints.take(screened[hit[screened] > 0]))

    return {"random forest": forest, "similarity": similarity}


def after_a_random_round(peer: Peer, n_compounds: int, sizes: np.ndarray) -> np.ndarray:
    order, done = np.random.default_rng(0).permutation(n_compounds), sizes[0]
    for size in sizes[1:]:
        order[done:] = order[done:][np.argsort(-peer(order[:done], order[done:]), kind="stable")]
        done += size
    return order[:done]


def intervals_held(rounds: list[tuple[np.ndarray, Hits, Hits]], hit: np.ndarray) -> list[dict[str, object]]:
    found = np.array([hit[rows].sum() for rows, *_ in rounds])
    return [
        {"round": "later" if number else "first", "hits of": kind, "held": hits.lower <= count <= hits.upper}
        for number, (_, own, left) in enumerate(rounds)
        for kind, hits, count in [
            ("the round", own, found[number]),
            ("the rest", left, hit.sum() - found[: number + 1].sum()),
        ]
    ]


def campaigns(name: str, library: hp.Collection, most_assays: int) -> None:
    library = library.described()
    deck, found, covered = Deck.of(hp.fit_ranker(library), library), [], []
    n_hits, n_tested = counts(library.outcomes, "assay")
    assays = np.array(library.assays)[
        n_hits >= 5 if quick() else (n_hits >= FEWEST_HITS) & (n_tested >= FEWEST_TESTED)
    ]
    for assay in assays[:: -(-len(assays) // most_assays)]:
        learner, hit = as_new_assay(deck.ranker, deck.rows, assay)
        others = peers(
            deck.fingerprints.take(learner.scored.index.to_numpy()), learner.scored[list(DESCRIPTORS)], hit
        )
        for schedule, shares in SCHEDULES.items():
            sizes = (np.array(shares) * len(hit)).astype(int)
            rounds = play(learner, hit, sizes, EXPLORE, 0)
            chosen = {
                "ours": np.concatenate([rows for rows, *_ in rounds]),
                "fixed ranking": np.argsort(-learner.offset)[: sizes.sum()],
                **{peer: after_a_random_round(score, len(hit), sizes) for peer, score in others.items()},
            }
            scaffolds = learner.scored["scaffold"].where(hit > 0)
            for method, rows in chosen.items():
                shares_found = {
                    "hits": hit[rows].sum() / hit.sum(),
                    "scaffolds": scaffolds.iloc[rows].nunique() / scaffolds.nunique(),
                }
                found.append({"assay": assay, "schedule": schedule, "method": method, **shares_found})
            covered += intervals_held(rounds, hit)
    table = pd.DataFrame(found)
    means = table.groupby(["schedule", "method"], sort=False)[["hits", "scaffolds"]].mean().reset_index()
    show(f"{name}: mean share found over {table.assay.nunique()} assays", means.to_dict("records"))
    coverage = pd.DataFrame(covered).groupby(["round", "hits of"]).held.agg(["size", "mean"]).reset_index()
    show("90% intervals that held (target for a later round: 0.8 to 0.97)", coverage.to_dict("records"))


def exploration(library: hp.Collection) -> None:
    library = library.described()
    deck, found = Deck.of(hp.fit_ranker(library), library), []
    for assay in library.assays[::2]:
        learner, hit = as_new_assay(deck.ranker, deck.rows, assay)
        sizes = np.full(5, int(0.02 * len(hit)))
        for explore in (0, EXPLORE, 0.25):
            chosen = np.concatenate([rows for rows, *_ in play(learner, hit, sizes, explore, 0)])
            found.append({"explore": explore, "hits": hit[chosen].sum() / hit.sum()})
    shares = pd.DataFrame(found).groupby("explore").hits.agg(["size", "mean", "min"]).reset_index()
    show(
        "Share of an assay's hits found in 10% of the deck, by the share explored", shares.to_dict("records")
    )


def speed(library: hp.Collection) -> None:
    library = library.described()
    history, new = library.with_assays(library.assays[1:]), library.with_assays(library.assays[:1]).compounds
    results = new[new.n_tested > 0].sample(frac=0.1, random_state=0).rename(columns={"n_active": "outcome"})
    ranker = hp.fit_ranker(history)
    run = measure(lambda: hp.next_round(ranker, history, results[["compound_id", "outcome"]], 1000))
    row = {
        "compounds": len(library.compounds),
        "screened": len(results),
        "seconds": run.seconds,
        "GB": run.peak_gb,
    }
    show("One round on described compounds (target: 30 s and 2 GB)", [row])


if __name__ == "__main__":
    full = pubchem()
    speed(full)
    campaigns("PubChem", full if quick() else hp.prepare(hp.datasets.pubchem()), 1 if quick() else 25)
    if not quick():
        campaigns("Clemons", hp.prepare(hp.datasets.clemons()), 100)
        campaigns("ToxCast", hp.prepare(hp.datasets.toxcast()), 75)
        exploration(hp.prepare(hp.datasets.pubchem()))
