"""Run the analyses behind the report on sets of compounds."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import pandas as pd

from hitprior import diversity
from hitprior.chemistry.shape import ShapeSettings
from hitprior.diversity.performance import Performance
from hitprior.diversity.property_comparison import Properties
from hitprior.diversity.rates import HitRates
from hitprior.diversity.sets import CompoundSets, known_names
from hitprior.diversity.shape_comparison import SAMPLE, Shapes
from hitprior.diversity.spaces import SPACES, ChemicalSpace
from hitprior.fitting.ranker import Ranker
from hitprior.runtime.advice import Message
from hitprior.runtime.outputs import PathLike
from hitprior.workflows.absent import Absent, attempt
from hitprior.workflows.purchase import Purchase, compare_for_purchase
from hitprior_models import InputError

MOST_SETS = 24


@dataclass(frozen=True, kw_only=True)
class DiversityOptions:
    """The choices in a diversity report.

    Parameters
    ----------
    shape_sample
        How many compounds of each set get conformers. 0 leaves shape out.
    time_limit, cache
        The seconds allowed for one molecule's conformers, and the folder in which shapes are kept.
    along
        The properties along which to follow entropy. The default is logP and molecular weight.
    window
        The compounds in each window of those trends. The default is a fifth of them.
    equal_size
        The size at which entropies are compared. The default is half of the smallest set.
    collection
        The sets that you own. By default each set is added to all the others.
    ranker
        A ranker, or a report's folder, to predict each set's hit rate. Without a ``collection``, the sets are
        compared with that report's compounds.
    adjust_for
        The descriptors for which hit rates are adjusted. The default is logP, Fsp3 and heavy atoms.
    seed
        Seeds every random step.
    """

    shape_sample: int = SAMPLE
    time_limit: float = ShapeSettings.seconds
    cache: PathLike | None = None
    along: Sequence[str] = ()
    window: int | None = None
    equal_size: int | None = None
    collection: Sequence[str] = ()
    ranker: Ranker | PathLike | None = None
    adjust_for: Sequence[str] = ()
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("along", "collection", "adjust_for"):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        self.shape_settings()

    def shape_settings(self) -> ShapeSettings:
        """Return the settings for conformers."""
        return ShapeSettings(self.time_limit, self.cache, self.seed)


@dataclass(frozen=True, eq=False)
class SetStudy:
    """Every result of the report. A part is empty or ``None`` where the input lacks what it needs.

    ``performances`` is by kind of profile, the main one first. ``trends`` is by property.
    """

    sets: CompoundSets
    options: DiversityOptions
    performances: dict[str, Performance]
    trends: dict[str, pd.DataFrame | Absent]
    rates: HitRates | Absent | None
    properties: Properties | None
    spaces: dict[str, ChemicalSpace | Absent]
    shapes: Shapes | None
    purchase: Purchase | None


def run_set_study(sets: CompoundSets, options: DiversityOptions, executor: Executor | None) -> SetStudy:
    """Compare the sets. Conformers come last, so that a mistaken option is refused before the slow work."""
    check_number_of_sets(len(sets.names))
    known_names(options.collection, sets.names)
    performances, trends, rates, properties, spaces, shapes = {}, {}, None, None, {}, None
    purchase = None
    if sets.table.n_structures.any():
        purchase = compare_for_purchase(sets, options.collection, options.ranker, options.seed, executor)
    if sets.compounds.n_tested.any():
        if sets.outcomes is not None:
            for kind in ("signed", "binary") if (sets.outcomes["outcome"] < 0).any() else ("binary",):
                performances[kind] = diversity.compare_performance(
                    sets,
                    signed=kind == "signed",
                    size=options.equal_size,
                    collection=options.collection,
                    seed=options.seed,
                )
            usual = [
                name
                for name in ("logp", "molecular_weight")
                if name in sets.compounds or name in sets.descriptors
            ]
            for name in options.along or usual:
                trend = partial(diversity.entropy_trend, sets, name, window=options.window, seed=options.seed)
                # What the user asked for by name must not be left out quietly.
                trends[name] = trend() if options.along or options.window is not None else attempt(trend)
        estimate = partial(diversity.hit_rates, sets, options.adjust_for or None, seed=options.seed)
        rates = estimate() if options.adjust_for else attempt(estimate)
    if sets.table.n_structures.any():
        properties = diversity.compare_properties(sets)
        spaces = {name: attempt(partial(diversity.chemical_space, sets, name)) for name in SPACES}
        if options.shape_sample:
            shapes = diversity.compare_shapes(
                sets, options.shape_sample, options.shape_settings(), executor=executor
            )
    return SetStudy(sets, options, performances, trends, rates, properties, spaces, shapes, purchase)


def check_number_of_sets(n_sets: int) -> None:
    """Refuse more sets than a report can show."""
    if n_sets > MOST_SETS:
        raise InputError(
            f"There are {n_sets:,} sets, and a report can show {MOST_SETS}. Choose among them with "
            + Message(
                "only=, or split by a property with parts=.",
                "--set, or split by a property with --split-by.",
                ["only"],
            )
        )
