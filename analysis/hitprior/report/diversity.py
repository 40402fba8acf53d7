"""The report that compares sets of compounds."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from hitprior import diversity
from hitprior.diversity import CompoundSets, ShapeSettings
from hitprior.diversity.sets import known_names
from hitprior.diversity.shapes import SAMPLE
from hitprior.report.diversity_performance import performance_sections, rates_section, trend_section
from hitprior.report.diversity_shapes import shape_section
from hitprior.report.diversity_spaces import properties_section, spaces_section
from hitprior.report.folder import report_folder, write_page
from hitprior.report.page import Block, Facts, Note, Page, Paragraph, Section, Table
from hitprior.report.provenance import provenance
from hitprior.runtime.files import PathLike
from hitprior.screens.wording import quoted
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
    adjust_for
        The descriptors for which hit rates are adjusted. The default is logP, Fsp3 and heavy atoms.
    seed
        Seeds every random step.

    Examples
    --------
    >>> import hitprior as hp
    >>> hp.report.DiversityOptions(shape_sample=300, along=["psa"]).shape_sample
    300
    """

    shape_sample: int = SAMPLE
    time_limit: float = ShapeSettings.seconds
    cache: PathLike | None = None
    along: Sequence[str] = ()
    window: int | None = None
    equal_size: int | None = None
    collection: Sequence[str] = ()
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


def diversity_report(
    sets: CompoundSets,
    out: PathLike,
    options: DiversityOptions | None = None,
    *,
    executor: Executor | None = None,
) -> dict[str, Any]:
    """Write ``report.html``, ``summary.json``, ``tables/`` and ``figures/``, and return the summary.

    The report has every part that the input allows, and says why any other is absent.

    Parameters
    ----------
    sets
        From `hp.diversity.compound_sets`; up to 24 of them.
    out
        The folder. An earlier report in it is replaced only once the new one is complete.
    options
        The sample for shapes, the seed and the like.
    executor
        Where to make conformers. The default is every local core.

    Examples
    --------
    >>> import hitprior as hp, pandas as pd
    >>> sets = hp.diversity.compound_sets(pd.DataFrame({"smiles": ["CCO", "CCN"], "set": ["a", "b"]}))
    >>> hp.report.diversity_report(sets, "sets", hp.report.DiversityOptions(shape_sample=0))["n_compounds"]
    2
    """
    with report_folder(out) as folder:
        return write_diversity(folder, sets, options or DiversityOptions(), {}, executor)


def write_diversity(
    folder: Path,
    sets: CompoundSets,
    options: DiversityOptions,
    reading: dict[str, Any],
    executor: Executor | None,
) -> dict[str, Any]:
    """Fill a report's scratch folder. ``reading`` holds the settings by which the input was read."""
    check_number_of_sets(len(sets.names))
    known_names(options.collection, sets.names)
    results: dict[str, Any] = {"n_compounds": len(sets.compounds), "sets": _records(sets.table)}
    # Conformers come last, so that a mistaken option is refused before the slow work.
    in_assays = _assay_sections(sets, options, results)
    of_structures = _structure_sections(sets, options, results, executor)
    chosen = {name: "default" if value in (None, ()) else value for name, value in asdict(options).items()}
    settings = reading | chosen | {"split_by": sets.split_by, "specificity": sets.specificity}
    del settings["cache"]
    how, record = provenance(
        settings, {source.name: source.sha256 for source in sets.sources if source.sha256}
    )
    headline = {"compounds": f"{len(sets.compounds):,}", "sets": f"{len(sets.names):,}"}
    if sets.outcomes is not None and len(sets.outcomes):
        headline["assays"] = f"{len(sets.coverage):,}"
    if sets.table.n_tested.any():
        headline["compounds ever active"] = f"{sets.table.n_hits.sum():,}"
    page = Page(
        "How the compound sets compare",
        "Properties, shape and performance diversity, after Clemons et al., PNAS 2011",
        [_sets_section(sets), *of_structures, *in_assays, how],
        headline,
    )
    return write_page(folder, page, results | record)


def check_number_of_sets(n_sets: int) -> None:
    """Refuse more sets than a report can show."""
    if n_sets > MOST_SETS:
        raise InputError(
            f"There are {n_sets:,} sets, and a report can show {MOST_SETS}. Choose among them with "
            "--set, or, if the column is a property, use --split-by."
        )


def _assay_sections(sets: CompoundSets, options: DiversityOptions, results: dict[str, Any]) -> list[Section]:
    tested = sets.compounds[sets.compounds.n_tested > 0]
    if sets.outcomes is None or tested.empty:
        have = "only counts of hits" if len(tested) else "no outcomes"
        note = Note(f"Profile entropy needs each assay's outcomes, and the input has {have}.")
        unanswered = f"What the other sets would add to {quoted(options.collection)} is unknown. {note.text}"
        sections = [
            Section("Performance diversity", [note], warnings=[unanswered] if options.collection else [])
        ]
    else:
        kinds = (
            {"signed": True, "binary": False} if (sets.outcomes["outcome"] < 0).any() else {"binary": False}
        )
        performances = {
            kind: diversity.compare_performance(
                sets, signed=signed, size=options.equal_size, collection=options.collection, seed=options.seed
            )
            for kind, signed in kinds.items()
        }
        sections = [
            *performance_sections(sets, performances, options.collection),
            trend_section(sets, options.along, options.window, options.seed),
        ]
        main = next(iter(performances.values()))
        results["entropy"] = _records(main.table)
        results["entropy_on_shared_assays"] = main.shared and _records(main.shared.table)
    if len(tested):
        try:
            rates = diversity.hit_rates(sets, options.adjust_for or None, seed=options.seed)
        except InputError as error:
            if options.adjust_for:
                raise
            return [*sections, Section("Hit rates", [Note(f"Hit rates cannot be estimated. {error}")])]
        sections.append(rates_section(rates))
        results["hit_rates"] = _records(rates.table)
    return sections


def _structure_sections(
    sets: CompoundSets, options: DiversityOptions, results: dict[str, Any], executor: Executor | None
) -> list[Section]:
    if not sets.table.n_structures.any():
        note = Note(
            "Properties, chemical spaces and shape need structures, and the input has none that are usable."
        )
        return [Section("Properties and shape", [note])]
    properties = diversity.compare_properties(sets)
    results |= {"rules": _records(properties.rules), "most_alike": properties.most_alike}
    sections = [properties_section(sets, properties), spaces_section(sets)]
    if not options.shape_sample:
        return [
            *sections,
            Section("Shape", [Note("Shape was left out, since the sample for it was set to 0.")]),
        ]
    shapes = diversity.compare_shapes(sets, options.shape_sample, options.shape_settings(), executor=executor)
    results["shapes"] = _records(shapes.table)
    return [*sections, shape_section(shapes)]


def _sets_section(sets: CompoundSets) -> Section:
    origin = (
        f"The sets are the compounds split at the quantiles of {sets.split_by}. " if sets.split_by else ""
    )
    columns = {"set": "Set", "n_compounds": "Compounds", "n_structures": "With a usable structure"}
    caption = "How many compounds of each set enter each comparison."
    table = sets.table
    if table.n_tested.any():
        groups = pd.crosstab(sets.compounds["set"], sets.compounds.specificity, dropna=False)
        hits = ["specific", "intermediate", "promiscuous"]
        table = table.join(groups[hits], on="set")
        columns |= {"n_tested": "Tested", "n_hits": "Ever active"} | {
            name: name.capitalize() for name in hits
        }
        intermediate, promiscuous = sets.specificity
        caption += (
            f" A specific compound was active in fewer than {intermediate} assays, a promiscuous one in "
            f"{promiscuous} or more, and an intermediate one in between."
        )
    blocks: list[Block] = [
        Paragraph(
            f"{origin}No property window applies, since extreme compounds are part of a set's diversity. "
            "Structures are reduced to their uncharged parents."
        ),
        Table("sets", table, caption, columns),
    ]
    unusable = (
        sets.compounds[sets.compounds.status != "ok"] if "smiles" in sets.compounds else sets.compounds[:0]
    )
    unusable = unusable.filter(["compound_id", "smiles", "status"]).rename(columns={"status": "reason"})
    if len(listed := pd.concat([unusable, sets.left_out])):
        caption = "The compounds that are in no set or lack a usable structure, each with its reason."
        blocks.append(Table("left_out", listed, caption, folded=True))
    blocks.append(Facts(sets.understood))
    return Section("The sets", blocks, warnings=sets.warnings)


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.to_dict("records")
