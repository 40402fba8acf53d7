"""What a new assay's results say of the compounds that it has not tested.

This is a ridge logistic regression whose prior is the ranker. Draws from its posterior are optima under a
random prior mean and random weights of the rows.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit

from hitprior.model.fingerprint_score import FEWEST_STRUCTURES, WEIGHT_SCALE
from hitprior.model.terms.structure_score import FINGERPRINT
from hitprior.ranking.deck import Deck
from hitprior.ranking.ranked_table import Criteria
from hitprior.ranking.scoring import ranked_predictors, score
from hitprior.screens.assays.likeness import alike_groups
from hitprior.screens.outcomes import hit_matrix, sum_over_assays
from hitprior_models.arrays import FloatArray, IntArray
from hitprior_models.inference.ridge import ridge_logistic
from hitprior_models.kernels.sparse_logistic import WIDTH, Singles

# The prior standard deviations of the coefficients, by the kind of feature.
_SCALES = {"ranker": 0.4, "descriptors": 0.3, "assay scores": 0.15, "fingerprint": 1.5, "past hits": 0.7}
# The prior on past hits is narrowed where a compound has more than this many on average. Otherwise their sum
# would explain any result of a frequent hitter, and nothing would be learned of the other compounds.
_MOST_PAST_HITS = 3
# The log of a new assay's base rate varies about this much.
BASE_RATE_SD = 1.0


@dataclass(frozen=True, eq=False)
class Learner:
    """A deck's scores, in its own order, and its features, each scaled to a prior sd of 1."""

    scored: pd.DataFrame
    offset: FloatArray
    features: sparse.csr_array

    @classmethod
    def of(cls, deck: Deck) -> "Learner":
        """Score the deck, and learn what each past assay liked."""
        scored = score(deck.ranker, deck.rows, Criteria())
        base = logit(deck.ranker.base_rate)
        log_odds = np.nan_to_num(logit(scored["hit_rate"].to_numpy(float)) - base)
        numbers = (
            ranked_predictors(deck.ranker, scored)
            .drop(columns=FINGERPRINT, errors="ignore")
            .select_dtypes("number")
        )
        descriptors = _standardised(numbers.to_numpy(float, na_value=np.nan))
        common = deck.fingerprints.structures_by_bit(np.ones(len(deck), bool)) >= FEWEST_STRUCTURES
        bits = deck.fingerprints.design
        blocks = {"ranker": log_odds[:, None], "descriptors": descriptors, "fingerprint": bits}
        if (outcomes := deck.rows.outcomes) is not None and len(outcomes):
            structure = sparse.hstack(
                [sparse.csr_array(_SCALES["descriptors"] * descriptors), WEIGHT_SCALE * bits[:, common]],
                "csr",
                np.float32,
            )
            hits = hit_matrix(outcomes)
            hits /= np.sqrt(max(hits.nnz / len(deck) / _MOST_PAST_HITS, 1))
            blocks |= {"past hits": hits, "assay scores": _assay_scores(outcomes, structure)}
        parts = [
            sparse.csr_array(block, dtype=np.float32) * np.float32(_SCALES[name])
            for name, block in blocks.items()
        ]
        return cls(scored, base + log_odds, sparse.hstack(parts, "csr"))

    def log_odds(self, rows: IntArray, hit: FloatArray, seed: int) -> Singles:
        """Return each compound's log odds of a hit: the estimate in the first column, and draws after it."""
        rng = np.random.default_rng(seed)
        weights = rng.standard_normal((self.features.shape[1], WIDTH), np.float32)
        levels = BASE_RATE_SD * rng.standard_normal(WIDTH)
        weights[:, 0] = levels[0] = 0
        average = sparse.csr_array(self.features.mean(axis=0)[None])
        levels -= (average @ weights)[0]
        if len(rows):
            # One more row, an average compound with one hit at the usual rate, is the prior on the base rate.
            rate = expit(self.offset).mean()
            design = sparse.vstack([self.features[rows], average], "csr")
            counts = rng.exponential(size=(WIDTH, len(rows) + 1))
            counts[0] = 1
            counts[:, -1] = 1 / rate
            offsets = (design @ weights + levels).T + np.append(self.offset[rows], logit(rate))
            rates = np.tile(np.append(hit, rate), (WIDTH, 1))
            used = np.unique(self.features[rows].indices)
            targets = np.stack([counts, rates, offsets], axis=1, dtype=np.float32)
            fitted = ridge_logistic(design[:, used], np.ones(len(used)), targets)[:, 0]
            weights[used] += fitted[:, 1:].T
            levels += fitted[:, 0]
        return self.features @ weights + (self.offset[:, None] + levels).astype(np.float32)


def _assay_scores(outcomes: pd.DataFrame, structure: sparse.csr_array) -> FloatArray:
    """Return a structure score for each past assay or, where there are many, for each group of them."""
    groups = alike_groups(outcomes, WIDTH)
    hits = hit_matrix(outcomes)
    targets = np.zeros((len(groups), 3, structure.shape[0]), np.float32)
    for target, group in zip(targets, groups, strict=True):
        members = outcomes["assay"].cat.categories.isin(group).astype(float)
        tested = sum_over_assays(outcomes, members)
        target[0] = tested > 0
        target[1] = hits @ members / np.maximum(tested, 1)
    fitted = ridge_logistic(structure, np.ones(structure.shape[1]), targets)
    return _standardised(structure @ fitted[:, 0, 1:].T.astype(np.float32))


def _standardised(values: FloatArray) -> FloatArray:
    table = pd.DataFrame(values)
    return np.nan_to_num(((table - table.mean()) / table.std().clip(lower=1e-6)).to_numpy())
