"""Observed hit rates by bin, beside what the model expects of the same compounds."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hitprior.model.fitted import FittedModel, require_fit
from hitprior.model.specification import Names, as_names
from hitprior.screens.compounds import output_name
from hitprior_models import InputError

_COUNTS = ["n_compounds", "n_active", "n_tested"]


def observed_rates(fit: FittedModel, descriptors: Names, bins: int = 12) -> pd.DataFrame:
    """Bin the training compounds by one or more of the model's descriptors.

    Unlike an effect, a bin's rate also reflects whatever else its compounds have in common.

    Parameters
    ----------
    fit
        A fit with its training rows.
    descriptors
        Those to bin by. A category has a bin for each level.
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
    require_fit(fit)
    names = as_names(descriptors)
    regression = fit.regression()
    if not names or bins < 1 or any(name not in fit.spec.predictors for name in names):
        raise InputError(
            "Name one or more of the model's predictors "
            f"({', '.join(fit.spec.predictors)}), and 1 or more bins."
        )
    training = fit.training_rows()
    values = {name: training.codes[name] for name in names}
    at_average = fit.design(replace(training, assay_offset=np.zeros(len(training)))).values(fit.estimate)
    expected = {
        "as_tested": regression.n * regression.mean_rates(fit.estimate),
        "at_average": regression.n * fit.family.mean_rate(at_average),
    }
    rows = pd.DataFrame(
        {
            "n_compounds": 1,
            "n_active": regression.y.astype(int),
            "n_tested": regression.n.astype(int),
            **expected,
        }
    )
    ranges = fit.domain.ranges
    cells = [
        np.digitize(values[name], np.linspace(ranges[name].lower, ranges[name].upper, bins + 1)[1:-1])
        if name in ranges
        else values[name]
        for name in names
    ]
    totals = rows.groupby(cells).sum()
    table = pd.DataFrame(values).groupby(cells).mean()
    for name in fit.spec.levels.keys() & names:
        table[name] = np.array(fit.spec.levels[name])[table[name].round().astype(int)]
    table = table.rename(columns=lambda name: output_name(name, [*_COUNTS, "observed", "expected"]))
    table[_COUNTS] = totals[_COUNTS]
    table["observed"] = totals["n_active"] / totals["n_tested"] * totals["at_average"] / totals["as_tested"]
    table["expected"] = totals["at_average"] / totals["n_tested"]
    return table.reset_index(drop=True)
