"""The report that compares sets of compounds."""

from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import pandas as pd

from hitprior.diversity import CompoundSets
from hitprior.diversity.rates import HitRates
from hitprior.report.page.blocks import Block, Facts, Note, Page, Paragraph, Section, Table
from hitprior.report.page.folder import report_folder, write_page
from hitprior.report.page.provenance import provenance
from hitprior.report.sets.performance_sections import performance_sections, rates_section, trend_section
from hitprior.report.sets.purchase_sections import purchase_section
from hitprior.report.sets.shape_sections import shape_section
from hitprior.report.sets.space_sections import properties_section, spaces_section
from hitprior.runtime.outputs import PathLike
from hitprior.runtime.text import quoted
from hitprior.workflows.absent import Absent
from hitprior.workflows.set_study import DiversityOptions, SetStudy, run_set_study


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
    study = run_set_study(sets, options, executor)
    given = vars(options) | {
        "ranker": options.ranker and getattr(options.ranker, "name", str(options.ranker))
    }
    chosen = {name: "default" if value in (None, ()) else value for name, value in given.items()}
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
        [
            *([purchase_section(study.purchase)] if study.purchase else []),
            _sets_section(sets),
            *_structure_sections(study),
            *_assay_sections(study),
            how,
        ],
        headline,
    )
    return write_page(folder, page, _summary(study) | record)


def _summary(study: SetStudy) -> dict[str, Any]:
    results: dict[str, Any] = {
        "n_compounds": len(study.sets.compounds),
        "sets": study.sets.table.to_dict("records"),
    }
    if main := next(iter(study.performances.values()), None):
        results["entropy"] = main.table.to_dict("records")
        results["entropy_on_shared_assays"] = main.shared and main.shared.table.to_dict("records")
    if isinstance(study.rates, HitRates):
        results["hit_rates"] = study.rates.table.to_dict("records")
    if study.properties:
        results |= {
            "rules": study.properties.rules.to_dict("records"),
            "most_alike": study.properties.most_alike,
        }
    if study.purchase:
        results["purchase"] = study.purchase.table.to_dict("records")
    if study.shapes:
        results["shapes"] = study.shapes.table.to_dict("records")
    return results


def _assay_sections(study: SetStudy) -> list[Section]:
    owned = study.options.collection
    if study.performances:
        sections = [*performance_sections(study.sets, study.performances, owned), trend_section(study.trends)]
    else:
        have = "no outcomes" if study.rates is None else "only counts of hits"
        note = Note(f"Profile entropy needs each assay's outcomes, and the input has {have}.")
        unanswered = f"What the other sets would add to {quoted(owned)} is unknown. {note.text}"
        sections = [Section("Performance diversity", [note], warnings=[unanswered] if owned else [])]
    if isinstance(study.rates, Absent):
        sections.append(Section("Hit rates", [Note(f"Hit rates cannot be estimated. {study.rates.reason}")]))
    elif study.rates:
        sections.append(rates_section(study.rates))
    return sections


def _structure_sections(study: SetStudy) -> list[Section]:
    if study.properties is None:
        note = Note(
            "Properties, chemical spaces and shape need structures, and the input has none that are usable."
        )
        return [Section("Properties and shape", [note])]
    no_shapes = Section("Shape", [Note("Shape was left out, since the sample for it was set to 0.")])
    shapes = shape_section(study.shapes) if study.shapes else no_shapes
    return [properties_section(study.sets, study.properties), spaces_section(study.spaces), shapes]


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
