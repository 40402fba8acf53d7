"""The hits that descriptors and assays explain, and the test of an excess over them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.special import expit

from hitprior.fitting.entry_points import fit
from hitprior.fitting.ranker import Ranker
from hitprior.model.specification import Model
from hitprior.model.terms.structure_score import FINGERPRINT
from hitprior.screens.assays.likeness import alike_groups
from hitprior.screens.compounds import Compounds
from hitprior.screens.outcomes import counts, hit_matrix, sum_over_assays, sum_over_compounds
from hitprior_models import Prior
from hitprior_models.arrays import FloatArray

_ASSAY_GROUPS = 25
# Ratios are shrunk toward 1 as if this many hits had been both seen and expected.
_PRIOR_HITS = 2.0


@dataclass(frozen=True, eq=False)
class Expected:
    """The hits, and those expected if descriptors and assays were all that mattered.

    A compound's chance in an assay is its ``rates`` times the assay's ``factors``. ``spread`` is the squared
    coefficient of variation between compounds that have the same descriptors.
    """

    hits: FloatArray
    expected: FloatArray
    by_group: sparse.csr_array
    expected_by_group: np.ndarray
    rates: FloatArray
    factors: FloatArray
    spread: float

    @classmethod
    def of(cls, ranker: Ranker, rows: Compounds) -> "Expected":
        """Fit a binomial model that is quadratic in the ranker's descriptors."""
        assert rows.outcomes is not None
        names = [name for name in ranker.spec.predictors if name != FINGERPRINT]
        table, outcomes = rows.with_computed(names).compounds, rows.outcomes
        curved = [name for name in names if name not in ranker.spec.levels and table[name].nunique() > 2][:4]
        model = Model.polynomial(
            curved, 2, covariates=[name for name in names if name not in curved], family="binomial"
        )
        mode = fit(table, model, prior=Prior())
        rates = expit(mode.design(mode.training_rows().take(np.arange(len(table)))).values(mode.mode)[0])
        factors = counts(outcomes, "assay")[0] / np.maximum(sum_over_compounds(outcomes, rates), 1e-300)
        groups = np.array(
            [outcomes["assay"].cat.categories.isin(group) for group in alike_groups(outcomes, _ASSAY_GROUPS)]
        )
        by_group = np.array(
            [rates * sum_over_assays(outcomes, factors * group) for group in groups], np.float32
        ).T
        hits = table["n_active"].to_numpy(float)
        expected = by_group.sum(axis=1, dtype=float)
        spread = max(np.sum((hits - expected) ** 2 - expected) / np.sum(expected**2), 0.01)
        return cls(
            hits,
            expected,
            hit_matrix(outcomes) @ sparse.csr_array(groups.T),
            by_group,
            rates,
            factors,
            spread,
        )

    def test(self, members: sparse.csr_array, ends: list[float]) -> pd.DataFrame:
        """Return the hits, the ratio and the p-value of each row's compounds."""
        members = members.astype(np.float32)
        hits = members @ self.hits
        expected = np.maximum(members @ self.expected, 1e-9)
        # Hits are negative binomial, and the more so the fewer compounds they come from.
        size = expected**2 / np.maximum(self.spread * (members @ self.expected**2), 1e-300)
        by_group = (members @ self.by_group).toarray()
        due = members @ self.expected_by_group
        best = np.arange(len(hits)), ((by_group - due) / np.sqrt(due + 1)).argmax(axis=1)
        best_compound = members.multiply(self.hits).max(axis=1).toarray()
        reduced = [
            (hits - by_group[best], np.maximum(expected - due[best], 1e-9)),
            (hits - best_compound, expected),
        ]
        p = np.max([stats.nbinom.sf(seen - 1, size, size / (size + mean)) for seen, mean in reduced], axis=0)
        worth = 1 / (1 + expected / size)
        shape, rate = _PRIOR_HITS + worth * hits, _PRIOR_HITS + worth * expected
        # The spread between its compounds grows with a chemotype's rate, so the interval allows for that.
        count = 1 / (1 / (_PRIOR_HITS + hits) + 1 / (_PRIOR_HITS + size))
        lower, upper = stats.gamma.ppf(np.array(ends)[:, None], count, scale=shape / rate / count)
        return pd.DataFrame(
            {
                "n_active": hits,
                "expected": expected,
                "ratio": shape / rate,
                "lower": lower,
                "upper": upper,
                "p": p,
            }
        )
