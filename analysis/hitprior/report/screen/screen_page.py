"""The report on a screen: Hansson's analysis, its checks, and the ranked compounds."""

import json
from collections.abc import Mapping
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior.chemistry.features import BITS, COMPUTED, FLAG_FEATURES
from hitprior.evaluation.followup import read_follow_up
from hitprior.fitting.storage import RANKER_FILE
from hitprior.ranking.writers import write_ranking
from hitprior.report.page.blocks import Page, Section
from hitprior.report.page.folder import report_folder, write_summary
from hitprior.report.page.phrases import counted, rate
from hitprior.report.page.provenance import provenance
from hitprior.report.page.render import render
from hitprior.report.screen.assay_sections import assay_section
from hitprior.report.screen.backtest_sections import backtest_section, trust_section
from hitprior.report.screen.cause_sections import causes_section, chemotype_section, main_figure
from hitprior.report.screen.check_sections import checks_section, diagnostics_section
from hitprior.report.screen.comparison_section import comparison_section
from hitprior.report.screen.compound_sections import compound_section
from hitprior.report.screen.confirmation_section import confirmation_section
from hitprior.report.screen.data_sections import data_section, first_look_section
from hitprior.report.screen.effect_sections import effects_section
from hitprior.report.screen.selection_sections import degree_section, stepwise_section
from hitprior.report.screen.spread_sections import spread_section
from hitprior.report.screen.summary import summary_of
from hitprior.runtime.outputs import PathLike, resolve_path
from hitprior.runtime.stopwatch import Stopwatch
from hitprior.runtime.text import listed
from hitprior.screens.collection import Collection
from hitprior.screens.describing import reusing
from hitprior.screens.protocol import Protocol
from hitprior.screens.screen import Screen
from hitprior.screens.stored import read_descriptions, write_library
from hitprior.workflows.screen_options import ReportOptions
from hitprior.workflows.screen_ranking import RankingStudy, run_ranking
from hitprior.workflows.screen_spread import FigureModels, figure_models
from hitprior.workflows.screen_study import Study, run_study
from hitprior_models import InputError


def screen_report(
    library: Collection,
    out: PathLike = "report",
    options: ReportOptions | None = None,
    *,
    executor: Executor | None = None,
) -> dict[str, Any]:
    """Write the report that ``hitprior report`` writes, and return what is in its ``summary.json``.

    The folder gets ``report.html``, ``summary.json``, ``model.nc``, ``ranking_model.nc``, ``ranked.csv``,
    ``tables/`` and ``figures/``. The page has every part that the screen allows, and says why any other is
    absent.

    Parameters
    ----------
    library
        What `hitprior.prepare` returned.
    out
        The folder. An earlier report in it is replaced only once the new one is complete.
    options
        Descriptors, covariates, follow-up outcomes and the seed.
    executor
        Where to work on structures. The default is every local core.

    Examples
    --------
    >>> import hitprior as hp
    >>> library = hp.prepare(hp.datasets.simulate(1500, 20, seed=1, counts_only=True))
    >>> summary = hp.report.screen_report(library, "report", hp.report.ReportOptions(descriptors="logp"))
    >>> summary["stepwise_order"], summary["model"]["degree"]
    (['logp'], 4)
    """
    if not isinstance(library, Collection):
        raise InputError(
            f"screen_report takes a Collection, not a {type(library).__name__}. Call hp.prepare first."
        )
    options = options or ReportOptions()
    with report_folder(out) as folder, describing_once(out, options, library.protocol):
        return write_screen_report(folder, library, options, {}, Stopwatch(), executor)


def describing_once(
    out: PathLike, options: ReportOptions, protocol: Protocol
) -> AbstractContextManager[None]:
    """Inside the block, parse a structure once at most, and not at all if the report in ``out`` has it."""
    return reusing(read_descriptions(resolve_path(out)), _features(options, protocol))


def _features(options: ReportOptions, protocol: Protocol) -> list[str]:
    named = [name for name in (*options.descriptors, *options.covariates) if name in COMPUTED]
    if protocol.ionisation is not None:
        named.append("ionisation")
    return list(dict.fromkeys([*DESCRIPTORS, BITS, *FLAG_FEATURES, *named]))


def write_screen_report(
    folder: Path,
    library: Collection,
    options: ReportOptions,
    layout: Mapping[str, Any],
    timed: Stopwatch,
    executor: Executor | None,
) -> dict[str, Any]:
    """Fill a report's scratch folder. ``layout`` holds the settings by which the input was read."""
    if options.confirmatory is not None:
        options = replace(options, confirmatory=read_follow_up(options.confirmatory))
    library = library.with_computed([*options.descriptors, *options.covariates], executor)
    study = run_study(library, options, timed)
    ranking = run_ranking(study, timed, executor)
    # Each of these models holds its training rows, so they wait until the backtest has freed its memory.
    with timed("effects"):
        models = figure_models(study.posterior, library, options)
    with timed("figures"):
        how, record = _provenance(study, layout)
        page = _page(study, ranking, models, how)
    with timed("page"):
        render(page, folder)
    with timed("model and ranked list"):
        write_ranking(ranking.ranked, folder / "ranked.csv")
        ranking.posterior.save(folder / "model.nc")
        ranking.ranker.save(folder / RANKER_FILE)
        write_library(ranking.library.with_features(_features(options, library.protocol), executor), folder)
    # Apart from the summary, which the same seed reproduces byte for byte.
    (folder / "timings.json").write_text(json.dumps(timed.seconds, indent=2) + "\n", encoding="utf-8")
    return write_summary(folder, page, summary_of(study, ranking) | record)


def _page(study: Study, ranking: RankingStudy, models: FigureModels, provenance: Section) -> Page:
    library = study.library
    decisions = [
        causes_section(study),
        compound_section(ranking),
        chemotype_section(ranking.chemotypes),
        assay_section(ranking.assays),
        trust_section(ranking),
    ]
    appendix = [
        data_section(library),
        first_look_section(study),
        stepwise_section(study),
        degree_section(study),
        effects_section(study),
        *([spread_section(study, study.spread, models)] if study.spread else []),
        *([confirmation_section(study.confirmation, ranking.confirmed)] if study.confirmation else []),
        comparison_section(study),
        checks_section(study),
        backtest_section(ranking.backtest),
        diagnostics_section(study),
        provenance,
    ]
    size = counted(len(library.compounds), "compound") + (
        f" in {counted(len(library.assays), 'assay')}" if library.assays else ""
    )
    files = listed((source.name for source in library.sources), 4)
    subtitle = f"{size}, after cleaning · {rate(study.posterior.base_rate)} of tests were hits · {files}"
    return Page("What makes a compound hit?", subtitle, decisions, lead=main_figure(study), appendix=appendix)


def _provenance(study: Study, layout: Mapping[str, Any]) -> tuple[Section, dict[str, Any]]:
    options, library = study.options, study.library
    settings = {
        "seed": options.seed,
        "method": options.method,
        "descriptors": study.candidates,
        "covariates": options.covariates,
        "assay_groups": options.groups(library),
        "protocol": {"name": library.protocol.name, **asdict(library.protocol)},
        "layout": layout,
    }
    checksums = {source.name: source.sha256 for source in library.sources if source.sha256}
    if isinstance(options.confirmatory, Screen):
        sources = options.confirmatory.sources
        checksums |= {f"{source.name} (follow-up)": source.sha256 for source in sources if source.sha256}
    return provenance(settings, checksums)
