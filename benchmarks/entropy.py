"""Profile entropy and its window trend at 100,000 and a million compounds: time should grow about tenfold."""

from functools import partial

import numpy as np
from scipy import stats

import hitprior as hp
from benchmarks.harness import Measured, measure, quick, show

ASSAYS = 50


def by_sorting(matrix: np.ndarray) -> float:
    return stats.entropy(np.unique(np.packbits(matrix, axis=1), axis=0, return_counts=True)[1], base=2)


def run(n_compounds: int) -> dict[str, Measured]:
    screen = hp.datasets.simulate(n_compounds, ASSAYS, seed=1)
    sets = hp.diversity.compound_sets(screen, "fsp3", parts=2)
    hits = sets.outcomes[sets.outcomes.outcome != 0]
    matrix = np.zeros((n_compounds, ASSAYS), dtype=np.int8)
    matrix[hits.compound_id.cat.codes, hits.assay.cat.codes] = 1
    steps = {
        "np.unique on packed rows": partial(by_sorting, matrix),
        "profile_entropy": partial(hp.diversity.profile_entropy, matrix),
        "weighted_profile_entropy": partial(hp.diversity.weighted_profile_entropy, matrix),
        "entropy_trend": partial(hp.diversity.entropy_trend, sets, "logp"),
    }
    runs = {
        name: min((measure(step) for _ in range(3)), key=lambda each: each.seconds)
        for name, step in steps.items()
    }
    np.testing.assert_allclose(runs["profile_entropy"].value, runs["np.unique on packed rows"].value)
    return runs


def main() -> None:
    fewer, more = (1_000, 10_000) if quick() else (100_000, 1_000_000)
    small, large = run(fewer), run(more)
    rows = [
        {
            "work": name,
            f"seconds at {fewer:,}": small[name].seconds,
            f"seconds at {more:,}": large[name].seconds,
            "growth": large[name].seconds / small[name].seconds,
            "peak GB": large[name].peak_gb,
        }
        for name in small
    ]
    show(f"Entropy of simulated compounds in {ASSAYS} assays, best of three (linear growth is 10)", rows)


if __name__ == "__main__":
    main()
