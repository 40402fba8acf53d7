"""How often a compound's interval holds its true rate, and the false entries among the frequent hitters."""

from itertools import product

import numpy as np

import hitprior as hp
from benchmarks.harness import quick, show
from benchmarks.screens import KINDS
from hitprior.ranking.retiring import FrequentHitters

if __name__ == "__main__":
    rows = []
    sizes = [(1000, 20)] if quick() else [(2000, 100), (20_000, 20), (20_000, 100)]
    for (kind, options), (n_compounds, n_assays) in product(KINDS.items(), sizes):
        covered, false = [], []
        for seed in range(1 if quick() else 5):
            library = hp.prepare(hp.datasets.simulate(n_compounds, n_assays, seed=seed, **options))
            ranker = hp.fit_ranker(library)
            ranking = hp.rank(ranker, library)
            covered.append(ranking["true_rate"].between(ranking["lower"], ranking["upper"]).mean())
            false += (FrequentHitters.of(ranker, ranking, 0.1, 0.05).table["true_rate"] <= 0.05).tolist()
        size = {"screen": kind, "compounds": n_compounds, "assays": n_assays}
        rows.append(
            {**size, "coverage": np.mean(covered), "listed": len(false), "false": np.mean(false or np.nan)}
        )
    show(
        "A ranker's 90% intervals (target: 0.87 to 0.93) and its lists at a false discovery rate of 0.1", rows
    )
