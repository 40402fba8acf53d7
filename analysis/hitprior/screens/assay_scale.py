"""The offset that allows for the assays a compound met."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from hitprior.screens.outcomes import counts, mean_over_assays
from hitprior_models.arrays import FloatArray

# With this many hits' worth of the overall rate in every assay, one compound's own result moves a
# base rate by at most a fifth, however small the assay.
_PRIOR_HITS = 5.0


@dataclass(frozen=True, eq=False)
class AssayScale:
    """The assays' base rates, and the centring that makes the average compound's offset 0.

    Attributes
    ----------
    names, base_rates
        Each assay's hit rate, shrunk toward the overall rate.
    centre
        The mean over compounds of the logit of their assays' mean base rate.
    average_rate
        The base rate whose offset is 0, which an unknown assay is given.

    Examples
    --------
    >>> import pandas as pd
    >>> import hitprior as hp
    >>> table = pd.DataFrame({"logp": [1.5, 2.5, 3.5], "easy": [1, 1, None], "hard": [None, 0, 0]})
    >>> library = hp.prepare(hp.read_screen(table))
    >>> library.assay_scale.offsets(library.outcomes)[[0, 2]].round(2).tolist()
    [0.34, -0.34]
    """

    names: tuple[str, ...]
    base_rates: FloatArray
    centre: float
    average_rate: float

    @classmethod
    def estimate(cls, outcomes: pd.DataFrame) -> "AssayScale":
        """Return the scale of a table of outcomes, as `Collection.outcomes` has them."""
        active, tested = counts(outcomes, "assay")
        overall = (active.sum() + 0.5) / (tested.sum() + 1)
        rates = (active + _PRIOR_HITS) / (tested + _PRIOR_HITS / overall)
        centre = np.nanmean(logit(mean_over_assays(outcomes, rates))) if len(outcomes) else logit(overall)
        return cls(tuple(outcomes["assay"].cat.categories), rates, float(centre), float(expit(centre)))

    def offsets(self, outcomes: pd.DataFrame) -> FloatArray:
        """Return each compound's centred logit of its assays' mean base rate, or 0 if it is untested."""
        known = pd.Series(self.base_rates, index=list(self.names), dtype=float)
        rates = known.reindex(outcomes["assay"].cat.categories, fill_value=self.average_rate).to_numpy()
        return np.nan_to_num(logit(mean_over_assays(outcomes, rates)) - self.centre)

    def unknown(self, outcomes: pd.DataFrame) -> list[str]:
        """Return the assays with outcomes that this scale has no base rate for."""
        _, tested = counts(outcomes, "assay")
        return sorted(set(outcomes["assay"].cat.categories[tested > 0]) - set(self.names))
