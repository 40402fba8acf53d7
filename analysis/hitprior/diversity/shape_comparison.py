"""Compare the three-dimensional shapes of sets, and of specific and promiscuous hits."""

from concurrent.futures import Executor
from dataclasses import dataclass
from hashlib import blake2b

import pandas as pd
from scipy import stats

from hitprior.chemistry.properties import COLUMNS
from hitprior.chemistry.shape import DISTANCES, ShapeSettings, describe_shapes
from hitprior.diversity.ks_tests import pairwise_tests
from hitprior.diversity.sets import SPECIFICITY, CompoundSets
from hitprior.runtime.display import Summarised, Summary
from hitprior_models import InputError

SAMPLE = 50


@dataclass(frozen=True, repr=False, eq=False)
class Shapes(Summarised):
    """The shapes of a sample of compounds, from `compare_shapes`.

    Attributes
    ----------
    compounds
        The columns of `describe_shapes`, with ``compound_id``, ``set``, ``specificity``, and whether the
        compound is ``in_set_sample`` and ``in_specificity_sample``.
    table
        For each set and specificity group: its size, how many were sampled, how many of those have a shape,
        and their median distances.
    tests
        Kolmogorov-Smirnov tests of each distance ``between`` sets, and between specificity groups, both
        overall and ``within`` each set. ``q_value`` is Benjamini and Hochberg's, over the whole table,
        and ``smaller`` names the group that is nearer to the shape.
    correlations
        Spearman's correlation of each 2-D descriptor with the PMI values, in the sets' samples.
    warnings
        Why any sampled compound has no shape.
    """

    compounds: pd.DataFrame
    table: pd.DataFrame
    tests: pd.DataFrame
    correlations: pd.DataFrame
    warnings: tuple[str, ...]

    @property
    def sphere_agreement(self) -> float:
        """Spearman's correlation between the alpha-shape and the PMI distance from a sphere."""
        both = self.sample("set")[["sphere", "alpha_sphere"]]
        return float(both.corr("spearman").iloc[0, 1])

    def sample(self, by: str) -> pd.DataFrame:
        """Return the compounds with a shape that stand for their ``"set"`` or their ``"specificity"``."""
        if by not in ("set", "specificity"):
            raise InputError(f'by must be "set" or "specificity", not {by!r}.')
        return _with_shape(self.compounds, by)

    def _summary(self) -> Summary:
        table = self.table.drop(columns="by").set_index("group").round(3)
        return Summary("Median distances from the canonical shapes", warnings=self.warnings, table=table)


def compare_shapes(
    sets: CompoundSets,
    sample: int | None = SAMPLE,
    settings: ShapeSettings | None = None,
    *,
    executor: Executor | None = None,
) -> Shapes:
    """Compare sets, and specificity groups, by their distances from a rod, a disc and a sphere.

    Parameters
    ----------
    sets
        From `compound_sets`.
    sample
        How many compounds to draw at random from each set, or ``None`` for all. Hits are rare, so half as
        many are also drawn from each specificity group. A larger sample contains a smaller one.
    settings
        The time limit, the cache and the seed.
    executor
        Where to run. The default is every local core.

    Examples
    --------
    >>> import hitprior as hp, pandas as pd
    >>> table = pd.DataFrame({"smiles": ["c1ccccc1", "CC(C)(C)C"], "set": ["flat", "round"]})
    >>> settings = hp.diversity.ShapeSettings(cache="shapes")
    >>> shapes = hp.diversity.compare_shapes(hp.diversity.compound_sets(table), settings=settings)
    >>> shapes.table.sphere.round(2).tolist()
    [0.71, 0.0]
    """
    if sample is not None and sample < 1:
        raise InputError(f"The sample for shapes must be 1 or more, not {sample}.")
    settings = settings or ShapeSettings()
    descriptors = sets.described()
    usable = sets.compounds.loc[descriptors.index, ["compound_id", "smiles", "set", "specificity"]]
    usable["specificity"] = usable.specificity.cat.set_categories(SPECIFICITY[1:])
    drawn = _draw(usable, len(usable) * 2 if sample is None else sample, settings.seed)
    compounds = drawn.join(describe_shapes(drawn.smiles, settings, executor=executor).drop(columns="smiles"))
    of_sets = _with_shape(compounds, "set")
    pmi = ["npr1", "npr2", "rod", "disc", "sphere"]
    correlations = descriptors.join(of_sets[pmi], how="inner").corr("spearman").loc[list(COLUMNS), pmi]
    return Shapes(
        compounds,
        _medians(compounds, usable),
        _tests(compounds),
        correlations.dropna(how="all").rename_axis("descriptor").reset_index(),
        _failures(compounds),
    )


def _draw(usable: pd.DataFrame, sample: int, seed: int) -> pd.DataFrame:
    # Ordered by a hash, so that neither the order of rows nor the size of the sample undoes the cache.
    sort_keys = [
        int.from_bytes(blake2b(f"{seed} {text}".encode(), digest_size=7).digest()) for text in usable.smiles
    ]
    shuffled = usable.assign(lot=sort_keys).sort_values(["lot", "compound_id"])
    drawn = usable.assign(
        in_set_sample=shuffled.groupby("set").cumcount() < sample,
        in_specificity_sample=shuffled.groupby("specificity").cumcount() < sample / 2,
    )
    return drawn[drawn.in_set_sample | drawn.in_specificity_sample]


def _with_shape(compounds: pd.DataFrame, by: str) -> pd.DataFrame:
    return compounds[compounds[f"in_{by}_sample"] & (compounds.status == "ok")]


def _medians(compounds: pd.DataFrame, usable: pd.DataFrame) -> pd.DataFrame:
    parts = {}
    for by in ("set", "specificity"):
        groups = compounds[compounds[f"in_{by}_sample"]].groupby(by)
        sizes = {"n_compounds": usable.groupby(by).size(), "n_sampled": groups.size()}
        counts = pd.DataFrame(sizes | {"n_shapes": groups.sphere.count()})
        parts[by] = counts.join(groups[list(DISTANCES)].median()).rename(index=str)
    return pd.concat(parts, names=["by", "group"]).reset_index()


def _tests(compounds: pd.DataFrame) -> pd.DataFrame:
    comparisons = [(by, None, _with_shape(compounds, by)) for by in ("set", "specificity")]
    # Within one set, the hits of either sample are a fair draw from their group.
    comparisons += [("specificity", name, members) for name, members in compounds.groupby("set")]
    tests = pd.concat(
        [
            pairwise_tests(rows[distance], rows[by]).assign(between=by, within=within, distance=distance)
            for by, within, rows in comparisons
            for distance in DISTANCES
        ],
        ignore_index=True,
    ).astype({"within": "str"})
    tests = tests[[*tests.columns[-3:], *tests.columns[:-3]]]
    return tests.assign(q_value=stats.false_discovery_control(tests.p_value))


def _failures(compounds: pd.DataFrame) -> tuple[str, ...]:
    return tuple(
        f"No shape for {len(failed):,} of the {len(compounds):,} sampled compounds: {reason} "
        f"({', '.join(f'{size:,} in {name}' for name, size in failed.groupby('set').size().items())})."
        for reason, failed in compounds[compounds.status != "ok"].groupby("status")
    )
