"""Observed hit rates by bin, beside what the model expects of the same compounds."""

import numpy as np
import pandas as pd
from scipy.special import expit

from hitprior.hitrate.fitted import Fit
from hitprior.hitrate.terms import Names, as_names, output_name
from hitprior_models import InputError

_COUNTS = ["n_compounds", "n_active", "n_tested"]


def observed_rates(fit: Fit, descriptors: Names, bins: int = 12) -> pd.DataFrame:
    """Bin the training compounds by one or more of the model's descriptors.

    Unlike an effect, a bin's rate also reflects whatever else its compounds have in common.

    Parameters
    ----------
    fit
        A fit with its training rows.
    descriptors
        Those to bin by.
    bins
        Equal steps over each one's 0.5% to 99.5% range. The end bins take the compounds beyond.

    Returns
    -------
    DataFrame
        A row for each bin that has compounds: its mean descriptors, ``n_compounds``, ``n_active``,
        ``n_tested``, and the ``observed`` and ``expected`` rates. With an offset, both are put on the scale
        of an average assay.

    Examples
    --------
    >>> import hitprior as hp
    >>> mle = hp.fit(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)), "logp")
    >>> int(hp.observed_rates(mle, "logp").n_compounds.sum()) == mle.n_compounds
    True
    """
    names, regression = as_names(descriptors), fit.regression()
    if not names or bins < 1 or any(name not in fit.domain.median for name in names):
        raise InputError(
            "Name one or more of the model's numeric predictors "
            f"({', '.join(fit.domain.median)}), and 1 or more bins."
        )
    values = {name: fit.training_codes()[fit.spec.predictors.index(name)] for name in names}
    logits = np.subtract(*regression.log_shapes(fit.estimate))
    expected = {
        "as_tested": regression.n * expit(logits),
        "at_average": regression.n * expit(logits - np.subtract(*regression.offsets)),
    }
    rows = pd.DataFrame(
        {
            "n_compounds": 1,
            "n_active": regression.y.astype(int),
            "n_tested": regression.n.astype(int),
            **expected,
        }
    )
    cells = [
        np.digitize(values[name], np.linspace(fit.domain.lower[name], fit.domain.upper[name], bins + 1)[1:-1])
        for name in names
    ]
    totals, table = rows.groupby(cells).sum(), pd.DataFrame(values).groupby(cells).mean()
    table = table.rename(columns=lambda name: output_name(name, [*_COUNTS, "observed", "expected"]))
    table[_COUNTS] = totals[_COUNTS]
    table["observed"] = totals["n_active"] / totals["n_tested"] * totals["at_average"] / totals["as_tested"]
    table["expected"] = totals["at_average"] / totals["n_tested"]
    return table.reset_index(drop=True)
