"""Entropy at equal size, and the entropy that one set adds to others. Sets are counts of profiles."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hitprior.diversity.entropy import MEASURES, Profiles
from hitprior_models.arrays import FloatArray, IntArray

_DRAWS = 200
_CURVE_POINTS = 8
_ESTIMATE = ["bits", "lower", "upper"]


@dataclass(frozen=True)
class Rarefier:
    """Draws random subsets of the sets, without replacement."""

    profiles: Profiles
    counts: Mapping[str, IntArray]
    prob: float
    seed: int

    def at_equal_size(self, size: int | None) -> pd.DataFrame:
        """Return each measure of each set at one size. Hits alone are compared at an equal number of hits."""
        rows = []
        for measure in MEASURES:
            pools = self._pools(measure)
            common = self._common_size(measure, size)
            rows += [
                [name, measure, common, *self._estimate(pool, common, measure)]
                for name, pool in pools.items()
            ]
        return pd.DataFrame(rows, columns=["set", "measure", "size", *_ESTIMATE])

    def curves(self) -> pd.DataFrame:
        """Return each measure of each set at sizes up to its own."""
        rows = []
        for measure in MEASURES:
            for name, pool in self._pools(measure).items():
                if total := pool.sum():
                    sizes = np.unique(np.ceil(np.geomspace(0.02, 1, _CURVE_POINTS) * total)).astype(int)
                    rows += [[name, measure, size, *self._estimate(pool, size, measure)] for size in sizes]
        return pd.DataFrame(rows, columns=["set", "measure", "size", *_ESTIMATE])

    def added(self, collection: Sequence[str] | None, size: int | None) -> pd.DataFrame:
        """Return what each candidate adds to the collection, which by default is all the other sets."""
        common = self._common_size("entropy", size)
        rows = []
        for name, candidate in self.counts.items():
            members = [other for other in self.counts if other != name] if collection is None else collection
            if name in members or not members:
                continue
            base = np.sum([self.counts[member] for member in members], axis=0)
            before, after = self.profiles.entropies(base), self.profiles.entropies(base + candidate)
            new = np.count_nonzero((candidate > 0) & (base == 0) & (self.profiles.hits > 0))
            present = (base + candidate).nonzero()[0]
            among = Profiles(self.profiles.kind, self.profiles.hits[present])
            held = base[present]
            draws = [among.entropies(held + subset) for subset in self._subsets(candidate[present], common)]
            for measure in MEASURES:
                gains = np.array([draw[measure] for draw in draws]) - before[measure]
                whole = after[measure] - before[measure]
                rows.append([name, measure, new, whole, common, *self._summarise(gains)])
        return pd.DataFrame(rows, columns=["set", "measure", "new_profiles", "whole_set", "size", *_ESTIMATE])

    def _pools(self, measure: str) -> Mapping[str, IntArray]:
        if measure != "hits_entropy":
            return self.counts
        return {name: counts * (self.profiles.hits > 0) for name, counts in self.counts.items()}

    def _common_size(self, measure: str, size: int | None) -> int:
        if size is not None and measure != "hits_entropy":
            return size
        # Half, because the smallest set at its own size has just one subset, and so no interval.
        totals = [int(pool.sum()) for pool in self._pools(measure).values() if pool.any()]
        return -(-min(totals, default=0) // 2)

    def _estimate(self, pool: IntArray, size: int, measure: str) -> list[float]:
        present = pool.nonzero()[0]
        among = Profiles(self.profiles.kind, self.profiles.hits[present])
        subsets = self._subsets(pool[present], size)
        return self._summarise(np.array([among.entropies(subset)[measure] for subset in subsets]))

    def _subsets(self, pool: IntArray, size: int) -> Iterator[IntArray]:
        if 0 < size <= pool.sum():
            generator = np.random.default_rng(self.seed)
            for _ in range(_DRAWS if size < pool.sum() else 1):
                yield generator.multivariate_hypergeometric(pool, size)

    def _summarise(self, draws: FloatArray) -> list[float]:
        if not len(draws):
            return [np.nan] * 3
        return [float(draws.mean()), *np.quantile(draws, [(1 - self.prob) / 2, (1 + self.prob) / 2])]
