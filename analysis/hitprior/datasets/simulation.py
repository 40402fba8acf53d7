"""A screen drawn from a known model."""

from dataclasses import replace
from numbers import Integral

import numpy as np
import pandas as pd
from scipy import special, stats

from hitprior.screens import Screen, Source, read_screen
from hitprior.screens.screen import Results
from hitprior_models import InputError
from hitprior_models.arrays import FloatArray

# Of logP, Fsp3, heavy atoms and fMF, with the signs of the paper's Figure 2.
_CORRELATION = [[1, -0.3, 0.4, 0.1], [-0.3, 1, 0, -0.3], [0.4, 0, 1, 0.1], [0.1, -0.3, 0.1, 1]]
# For each descriptor: the shapes of a beta distribution, and the range that it is stretched over.
_MARGINS = {
    "logp": (6, 3.5, -2, 6),
    "fsp3": (2, 4.2, 0, 1),
    "heavy_atoms": (5.5, 5.8, 6, 45),
    "fmf": (7, 2.4, 0, 1),
}


def simulate(
    n_compounds: int = 1_300_000, n_assays: int = 102, *, seed: int = 0, counts_only: bool = False
) -> Screen:
    """Draw a screen shaped like that of Hansson et al., whose size is the default.

    The four descriptors are correlated, and lie inside the default protocol's limits. Each compound's
    ``true_rate`` is Beta(a, b). With u = (logP - 3) / 1.2, v = (Fsp3 - 0.3) / 0.18,
    w = (heavy atoms - 25) / 5.5 and z = (fMF - 0.75) / 0.13::

        log a = -0.2 + 0.25 u - 0.18 v + 0.12 w + 0.03 z + 0.04 u² - 0.03 u v
        log b =  3.9 - 0.15 u + 0.07 v

    A compound meets between half and all of the assays, which are alike. There are no structures.

    Parameters
    ----------
    n_compounds, n_assays
        The size of the screen.
    seed
        The same seed gives the same screen.
    counts_only
        Keep each compound's counts but not its single outcomes, which at full size take 500 MB.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(500, 10, seed=1))
    >>> len(library.compounds), len(library.assays), "true_rate" in library.compounds
    (500, 10, True)
    """
    for name, value, least in (("n_compounds", n_compounds, 1), ("n_assays", n_assays, 1), ("seed", seed, 0)):
        if not isinstance(value, Integral) or value < least:
            raise InputError(f"{name} must be a whole number of {least} or more, not {value!r}.")
    random = np.random.default_rng(seed)
    table = _descriptors(random, n_compounds)
    rates = random.beta(*_shapes(table))
    coverage = random.uniform(0.5, 1, n_compounds)
    n_active, n_tested = np.zeros((2, n_compounds), np.int64)
    results = {}
    for assay in range(n_assays):
        tested = random.random(n_compounds) < coverage
        tested[assay::n_assays] = True  # so that no compound goes untested
        active = tested & (random.random(n_compounds) < rates)
        n_active += active
        n_tested += tested
        if not counts_only:
            rows = np.flatnonzero(tested).astype(np.int32)
            results[f"assay_{assay + 1:0{len(str(n_assays))}}"] = Results(rows, active[rows].astype(np.int8))

    screen = read_screen(table.assign(n_active=n_active, n_tested=n_tested, true_rate=rates))
    understood = {"Files": f"none: simulated with seed {seed}", "Structures": "none"}
    screen = replace(screen, sources=(Source("simulated screen"),), understood=understood)
    if counts_only:
        return screen
    compounds = screen.compounds.drop(columns=["n_active", "n_tested"])
    return replace(screen, kind="wide", compounds=compounds, results=results)


def _descriptors(random: np.random.Generator, n_compounds: int) -> pd.DataFrame:
    """Draw from a Gaussian copula. Interpolation stands in for the beta quantile function, which is slow."""
    normal = random.multivariate_normal(np.zeros(4), _CORRELATION, n_compounds, method="cholesky")
    knots = np.linspace(-6, 6, 601)
    table = pd.DataFrame(
        {
            name: np.interp(column, knots, stats.beta.ppf(special.ndtr(knots), a, b, low, high - low))
            for (name, (a, b, low, high)), column in zip(_MARGINS.items(), normal.T, strict=True)
        }
    )
    return table.assign(heavy_atoms=table["heavy_atoms"].round().astype("int64"))


def _shapes(table: pd.DataFrame) -> tuple[FloatArray, FloatArray]:
    u, v, w, z = ((table[list(_MARGINS)].to_numpy(float) - [3, 0.3, 25, 0.75]) / [1.2, 0.18, 5.5, 0.13]).T
    log_a = -0.2 + 0.25 * u - 0.18 * v + 0.12 * w + 0.03 * z + 0.04 * u**2 - 0.03 * u * v
    return np.exp(log_a), np.exp(3.9 - 0.15 * u + 0.07 * v)
