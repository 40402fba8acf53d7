"""A screen drawn from a known model."""

from dataclasses import replace
from numbers import Integral, Real

import numpy as np
import pandas as pd
from scipy import special, stats

from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior.io.paths import Source
from hitprior.screens.reading.reader import read_screen
from hitprior.screens.screen import Results, Screen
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
_FREQUENT_HITTER_ODDS = 10
_SHARED_ASSAYS = 0.2


def simulate(
    n_compounds: int = 1_300_000,
    n_assays: int = 102,
    *,
    seed: int = 0,
    counts_only: bool = False,
    base_rate_sd: float = 0.0,
    slope_sd: float = 0.0,
    sub_libraries: int = 1,
    frequent_hitters: float = 0.0,
) -> Screen:
    """Draw a screen shaped like that of Hansson et al., whose size is the default.

    The four descriptors are correlated, and lie inside the default protocol's limits. Each compound's
    own rate is Beta(a, b). With u = (logP - 3) / 1.2, v = (Fsp3 - 0.3) / 0.18,
    w = (heavy atoms - 25) / 5.5 and z = (fMF - 0.75) / 0.13::

        log a = -0.2 + 0.25 u - 0.18 v + 0.12 w + 0.03 z + 0.04 u² - 0.03 u v
        log b =  3.9 - 0.15 u + 0.07 v

    A compound is tested in between half and all of the assays that are open to it. By default these are
    alike; the last four arguments make the screen more like a real one. The column ``true_rate`` is a
    compound's chance of a hit, averaged over the assays in proportion to the compounds that they are open to.
    There are no structures, and the descriptors stand for hitprior's own.

    Parameters
    ----------
    n_compounds, n_assays
        The size of the screen.
    seed
        The same seed gives the same screen.
    counts_only
        Keep each compound's counts but not its single outcomes, which at full size take 500 MB.
    base_rate_sd
        Each assay multiplies every compound's odds by a factor whose log has this standard deviation.
        Public screens have about 1.
    slope_sd
        Each assay adds slopes of its own in u and v to the log odds, with this standard deviation.
    sub_libraries
        Cut the compounds by logP into this many parts, named in the column ``sub_library``. A fifth of the
        assays are open to every compound, and each of the others to one part only.
    frequent_hitters
        The share of compounds whose odds are multiplied by 10, which makes the tail heavier than a beta's.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(500, 10, seed=1))
    >>> len(library.compounds), len(library.assays), "true_rate" in library.compounds
    (500, 10, True)
    """
    _check(n_compounds, n_assays, seed, sub_libraries, base_rate_sd, slope_sd, frequent_hitters)
    random = np.random.default_rng(seed)
    table = _descriptors(random, n_compounds)
    standardised = ((table.to_numpy(float) - [3, 0.3, 25, 0.75]) / [1.2, 0.18, 5.5, 0.13]).T
    rates = random.beta(*_shapes(*standardised))
    coverage = random.uniform(0.5, 1, n_compounds)
    # Streams of their own, so that one seed has the same assays whatever the number of compounds.
    for_assays, for_tail = random.spawn(2)
    effects = for_assays.normal(size=(n_assays, 3)) * [base_rate_sd, slope_sd, slope_sd]
    boost = np.where(for_tail.random(n_compounds) < frequent_hitters, _FREQUENT_HITTER_ODDS, 1)
    part = (table["logp"].rank(method="first").to_numpy(int) - 1) * sub_libraries // n_compounds
    n_shared = max(round(_SHARED_ASSAYS * n_assays), 1) if sub_libraries > 1 else n_assays
    weights = np.where(np.arange(n_assays) < n_shared, 1, 1 / sub_libraries)

    n_active, n_tested = np.zeros((2, n_compounds), np.int64)
    true_rate = rates.copy()
    results = {}
    for assay, (level, *slopes) in enumerate(effects):
        tested = random.random(n_compounds) < coverage
        if assay < n_shared:
            tested[assay::n_shared] = True  # so that no compound goes untested
        else:
            tested &= part == (assay - n_shared) * sub_libraries // (n_assays - n_shared)
        odds_ratio = boost * np.exp(level - base_rate_sd**2 / 2 + slopes @ standardised[:2])
        chances = rates * odds_ratio / (1 + rates * (odds_ratio - 1))
        true_rate += (chances - rates) * weights[assay] / weights.sum()
        active = tested & (random.random(n_compounds) < chances)
        n_active += active
        n_tested += tested
        if not counts_only and tested.any():
            rows = np.flatnonzero(tested).astype(np.int32)
            results[f"assay_{assay + 1:0{len(str(n_assays))}}"] = Results(rows, active[rows].astype(np.int8))

    if sub_libraries > 1:
        table["sub_library"] = np.char.add("part ", (part + 1).astype(str))
    screen = read_screen(table.assign(n_active=n_active, n_tested=n_tested, true_rate=true_rate))
    understood = {"Files": f"none: simulated with seed {seed}", "Structures": "none"}
    screen = replace(
        screen,
        sources=(Source("simulated screen"),),
        understood=understood,
        computed=DESCRIPTORS,
        has_ids=True,
    )
    if counts_only:
        return screen
    compounds = screen.compounds.drop(columns=["n_active", "n_tested"])
    return replace(screen, kind="wide", compounds=compounds, results=results)


def _check(
    n_compounds: int, n_assays: int, seed: int, parts: int, base_rate_sd: float, slope_sd: float, share: float
) -> None:
    whole = {"n_compounds": n_compounds, "n_assays": n_assays, "seed": seed, "sub_libraries": parts}
    for name, value in whole.items():
        least = 0 if name == "seed" else 1
        if not isinstance(value, Integral) or value < least:
            raise InputError(f"{name} must be a whole number of {least} or more, not {value!r}.")
    bounded = {"base_rate_sd": (base_rate_sd, 5), "slope_sd": (slope_sd, 5), "frequent_hitters": (share, 1)}
    for name, (number, most) in bounded.items():
        if not isinstance(number, Real) or not 0 <= float(number) <= most:
            raise InputError(f"{name} must be a number from 0 to {most}, not {number!r}.")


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


def _shapes(u: FloatArray, v: FloatArray, w: FloatArray, z: FloatArray) -> tuple[FloatArray, FloatArray]:
    log_a = -0.2 + 0.25 * u - 0.18 * v + 0.12 * w + 0.03 * z + 0.04 * u**2 - 0.03 * u * v
    return np.exp(log_a), np.exp(3.9 - 0.15 * u + 0.07 * v)
