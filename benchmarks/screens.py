"""The screens that the benchmarks share: kinds of simulated ones, and the public ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, logit

import hitprior as hp
from benchmarks.harness import data_folder, quick

# Arguments of hp.datasets.simulate.
KINDS: dict[str, dict[str, Any]] = {
    "alike assays": {},
    "sub-libraries, alike assays": {"sub_libraries": 2},
    "sub-libraries, unlike assays": {"sub_libraries": 2, "base_rate_sd": 1.0},
    "the same, with a heavy tail": {"sub_libraries": 2, "base_rate_sd": 1.0, "frequent_hitters": 0.01},
    "the same, with tastes": {"sub_libraries": 2, "base_rate_sd": 1.0, "slope_sd": 0.15},
}
_LEVELS = (np.arange(400) + 0.5) / 400


@dataclass(frozen=True)
class UnlikeAssays:
    """Assays for a benchmark with a truth of its own. A fifth meet every compound, and the rest one half."""

    log_odds: np.ndarray
    meets: np.ndarray

    @classmethod
    def draw(cls, rng: np.random.Generator, n_assays: int) -> "UnlikeAssays":
        """Give the log odds a standard deviation of 1."""
        number = np.arange(n_assays)
        return cls(rng.normal(-0.5, 1, n_assays), (number < n_assays // 5) | (number % 2 == [[0], [1]]))

    def screen(self, table: pd.DataFrame, rates: np.ndarray, rng: np.random.Generator) -> hp.Collection:
        """Test the compounds. The halves are those below and above the median of the table's first column."""
        half = (table.iloc[:, 0] > table.iloc[:, 0].median()).to_numpy(int)
        hits = rng.random((len(table), len(self.log_odds))) < expit(logit(rates)[:, None] + self.log_odds)
        outcomes = pd.DataFrame(np.where(self.meets[half], hits, np.nan), table.index).add_prefix("assay_")
        layout = hp.Layout(assays="assay_*")
        return hp.prepare(hp.read_screen(table.join(outcomes), layout))

    def mean_rate(self, log_a: np.ndarray, log_b: np.ndarray) -> np.ndarray:
        """Return the true mean rate in the average assay, for compounds with these shapes."""
        log_odds = logit(stats.beta.ppf(_LEVELS[:, None], np.exp(log_a), np.exp(log_b)))
        by_assay = expit(log_odds[..., None] + self.log_odds).mean(axis=0)
        return expit(np.mean([logit(by_assay[:, meets].mean(axis=1)) for meets in self.meets], axis=0))


def public_screens() -> Iterator[tuple[str, hp.Collection]]:
    """Yield ToxCast, Clemons, and the PubChem compounds with 15 tests or more."""
    if not quick():
        yield "ToxCast", hp.prepare(hp.datasets.toxcast())
        yield "Clemons", hp.prepare(hp.datasets.clemons())
    yield "PubChem", pubchem()


def pubchem() -> hp.Collection:
    name = "pubchem25_sample50k.csv.gz" if quick() else "pubchem25_matrix.csv.gz"
    table = pd.read_csv(data_folder() / "screens" / name, nrows=2500 if quick() else None)
    return hp.prepare(hp.read_screen(table[table.iloc[:, 1:].count(axis=1) >= 15]))
