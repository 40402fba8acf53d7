"""The report on a screen: Hansson's analysis, its checks, and the ranked compounds."""

import json
import warnings
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from hitprior.hitrate.computed import collection_with_computed
from hitprior.hitrate.followup import read_follow_up
from hitprior.plot import style
from hitprior.ranking import write_ranking
from hitprior.report import screen_checks, screen_data, screen_effects, screen_selection, screen_spread
from hitprior.report.folder import report_folder, write_summary
from hitprior.report.options import ReportOptions
from hitprior.report.page import Page, Section
from hitprior.report.provenance import provenance
from hitprior.report.ranking import ranking_part
from hitprior.report.render import render
from hitprior.report.stopwatch import Stopwatch
from hitprior.report.study import Study, run_study
from hitprior.report.wording import rate
from hitprior.runtime.files import PathLike
from hitprior.runtime.progress import progress
from hitprior.screens import Collection, Screen
from hitprior.screens.wording import listed
from hitprior_models import ConvergenceWarning, InputError


def screen_report(
    library: Collection,
    out: PathLike = "report",
    options: ReportOptions | None = None,
    *,
    executor: Executor | None = None,
) -> dict[str, Any]:
    """Write the report that ``hitprior report`` writes, and return what is in its ``summary.json``.

    The folder gets ``report.html``, ``summary.json``, ``model.nc``, ``ranked.csv``, ``tables/`` and
    ``figures/``. The page has every part that the screen allows, and says why any other is absent.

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
    with report_folder(out) as folder:
        return write_screen_report(folder, library, options or ReportOptions(), {}, Stopwatch(), executor)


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
    library = collection_with_computed(library, [*options.descriptors, *options.covariates], executor)
    with warnings.catch_warnings():
        # The page tells of each fit that has not converged.
        warnings.simplefilter("ignore", ConvergenceWarning)
        study = run_study(library, options, timed)
        with timed("backtest and ranking"):
            ranking = ranking_part(library, study.posterior, seed=options.seed, executor=executor)
        with timed("effects and figures"), progress("Drawing", None):
            ratios = screen_effects.ratios(study)
            how, record = _provenance(study, layout)
            page = _page(
                study,
                [*_sections(study, ratios), *ranking.sections, screen_checks.diagnostics_section(study), how],
            )
    with timed("page"), progress("Writing the report", None):
        render(page, folder)
    with timed("model and ranked list"):
        write_ranking(ranking.ranked, folder / "ranked.csv")
        ranking.posterior.save(folder / "model.nc")
        if ranking.model.fingerprint is not None:
            ranking.model.save(folder / "ranking_model.nc")
    # Apart from the summary, which the same seed reproduces byte for byte.
    (folder / "timings.json").write_text(json.dumps(timed.seconds, indent=2) + "\n", encoding="utf-8")
    return write_summary(folder, page, _summary(study, ratios) | ranking.summary | record)


def _sections(study: Study, ratios: pd.DataFrame) -> list[Section]:
    return [
        screen_data.data_section(study.library),
        screen_data.first_look_section(study),
        screen_selection.stepwise_section(study),
        screen_selection.degree_section(study),
        screen_effects.effects_section(study, ratios),
        *([screen_spread.spread_section(study)] if study.posterior.spec.descriptors else []),
        *([screen_data.confirmation_section(study.confirmation)] if study.confirmation else []),
        screen_selection.comparison_section(study),
        screen_checks.checks_section(study),
    ]


def _page(study: Study, sections: list[Section]) -> Page:
    library, kept = study.library, study.posterior.spec.descriptors
    headline = {"compounds": f"{len(library.compounds):,}"}
    if library.assays:
        headline["assays"] = f"{len(library.assays):,}"
    headline["of tests were hits"] = rate(study.posterior.base_rate)
    if kept:
        headline["descriptors chosen, in order"] = " › ".join(map(style.name, study.stepwise.order or kept))
    subtitle = f"{listed((source.name for source in library.sources), 4)} · {library.protocol.name} protocol"
    return Page("What makes a compound hit?", subtitle, sections, headline)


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


def _summary(study: Study, ratios: pd.DataFrame) -> dict[str, Any]:
    library, fit = study.library, study.posterior
    return {
        "n_compounds": len(library.compounds),
        "n_assays": len(library.assays) or None,
        "n_tests": library.compounds["n_tested"].sum(),
        "n_hits": library.compounds["n_active"].sum(),
        "n_removed": len(library.rejected),
        "stepwise_order": study.stepwise.order,
        "order_survival": study.order_survival,
        "lowest_bic": asdict(study.by_bic[0]),
        "model": {
            "descriptors": fit.spec.descriptors,
            "degree": fit.spec.degree,
            "bic": fit.bic,
            "converged": fit.converged,
            "covariates": fit.spec.covariates,
            "offset": fit.spec.offset,
            "method": fit.method,
            "diagnostics": asdict(fit.diagnostics),
        },
        "effects": ratios.to_dict("records"),
        "comparison": _records(study.comparison),
        "misfits": study.checks.misfits,
        "confirmation": study.confirmation and _records(study.confirmation.trends),
    }


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return pd.DataFrame(table).reset_index().to_dict("records")
