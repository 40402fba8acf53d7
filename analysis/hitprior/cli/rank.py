"""``hitprior rank``."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from hitprior.cli.computing import Jobs, Scheduler, computing
from hitprior.cli.options import takes_layout
from hitprior.runtime.advice import for_command_line
from hitprior_models import InputError

if TYPE_CHECKING:
    import pandas as pd

    from hitprior.io.layout import Layout
    from hitprior.model.fitted import FittedModel
    from hitprior.screens.screen import Screen

_SHOWN = [
    "rank",
    "compound_id",
    "n_active",
    "n_tested",
    "prior_rate",
    "hit_rate",
    "lower",
    "upper",
    "p_frequent",
]
_ROWS_SHOWN = 10


@takes_layout
def command(
    model: Annotated[Path, typer.Argument(help="A report's folder, or a model file.")],
    candidates: Annotated[
        list[Path], typer.Argument(help="Files or folders of compounds, with or without outcomes.")
    ],
    *,
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE", help="A .csv, .parquet, .xlsx or .sdf file; with --stream and no --top, a folder."
        ),
    ],
    prefer: Annotated[
        Literal["active", "selective"],
        typer.Option(help="First the likeliest hitters, or those with the lowest upper bound."),
    ] = "active",
    threshold: Annotated[
        float, typer.Option(help="p_frequent is the chance that a rate exceeds this.")
    ] = 0.05,
    prob: Annotated[float, typer.Option(help="The mass of the intervals.")] = 0.9,
    hits_of: Annotated[
        str | None,
        typer.Option(metavar="ASSAY", help="Rank this assay's hits by their record in the others."),
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(min=1, metavar="K", help="Write only the best K, and say how many hits to expect."),
    ] = None,
    per_scaffold: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="With --top, take at most N of one scaffold.")
    ] = None,
    fdr: Annotated[
        float | None,
        typer.Option(metavar="RATE", help="Write only the frequent hitters, at this false discovery rate."),
    ] = None,
    explain: Annotated[
        bool,
        typer.Option("--explain", help="Add the shares of the log odds, and the substructures behind them."),
    ] = False,
    stream: Annotated[
        bool, typer.Option("--stream", help="Read a large catalogue in pieces, and resume if interrupted.")
    ] = False,
    layout: "Layout",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Rank compounds by hit rate, from their structure and any screening history."""
    import hitprior as hp
    from hitprior.chemistry.features import FLAG_FEATURES
    from hitprior.io.paths import check_not_input
    from hitprior.ranking.budget import Budget
    from hitprior.ranking.inputs import with_flags
    from hitprior.ranking.ranked_table import Criteria
    from hitprior.ranking.retiring import FrequentHitters
    from hitprior.ranking.scoring import rank_by
    from hitprior.ranking.writers import writer_for
    from hitprior.runtime.outputs import replace_on_success
    from hitprior.screens.describing import reusing
    from hitprior.screens.stored import read_descriptions

    if per_scaffold is not None and top is None:
        raise InputError("--per-scaffold needs a number to take: give --top.")
    if stream and (hits_of is not None or explain or fdr is not None):
        raise InputError("--hits-of, --explain and --fdr work on a whole table. Leave out --stream.")
    if fdr is not None and (top is not None or prefer != "active"):
        raise InputError("--fdr chooses the compounds and their order, so leave out --top and --prefer.")
    if not stream:
        writer_for(out)
        check_not_input(out, candidates, layout)
    criteria: dict[str, Any] = {"prefer": prefer, "threshold": threshold, "prob": prob}
    # Taken before the work, so that a busy output is refused at once. A stream holds its own.
    with (
        computing(jobs, scheduler) as executor,
        nullcontext(out) if stream else replace_on_success(out) as scratch,
        # A report's own compounds come with their descriptions.
        nullcontext() if candidates == [model] else reusing(read_descriptions(model)),
    ):
        fit = hp.load(model)
        if stream:
            result = hp.rank_catalogue(
                fit,
                candidates,
                out,
                top=top,
                per_scaffold=per_scaffold,
                layout=layout,
                executor=executor,
                **criteria,
            )
            print(result)
            ranking, n_written = result.top, result.n_rows
        else:
            flags = FLAG_FEATURES if top is None else Budget(top, per_scaffold).flags
            found = _read(candidates, layout, fit, hits_of)
            ranking = rank_by(fit, found, Criteria(**criteria), hits_of, flags, executor)
            print(ranking.heading().text())
            if fdr is not None:
                frequent = FrequentHitters.of(fit, ranking, fdr, threshold)
                own = list(map(for_command_line, frequent.warnings[len(ranking.warnings) :]))
                print(replace(frequent.heading(), warnings=own).text())
                ranking = frequent.table
        if top is not None and ranking is not None:
            chosen = hp.pick(fit, ranking, top, per_scaffold=per_scaffold, prob=prob)
            best = chosen.compounds if stream else with_flags(chosen.compounds, executor)
            # Its other warnings are the ranking's, printed above.
            own = [text for text in chosen.warnings if text not in ranking.warnings]
            print(replace(chosen, compounds=best, warnings=own))
            ranking = best.assign(rank=range(1, len(best) + 1))
        if not stream:
            hp.write_ranking(_with_shares(fit, ranking) if explain else ranking, scratch)
    if ranking is not None:
        n_written = len(ranking)
        first = ranking[_SHOWN].head(_ROWS_SHOWN)
        print("\n" + first.to_string(index=False, float_format="{:.3g}".format, max_colwidth=30))
    print(f"\nWrote {n_written:,} compounds to {out}")


def _read(paths: list[Path], layout: "Layout", fit: "FittedModel", hits_of: str | None) -> "Screen | Path":
    from hitprior.ranking.candidates import check_history
    from hitprior.screens.reading.reader import read_screen
    from hitprior.screens.stored import as_report_folder

    if len(paths) == 1 and as_report_folder(paths[0]):
        return paths[0]
    screen = read_screen(paths, layout, properties=fit.spec.predictors)
    check_history(screen, layout, fit, hits_of)
    return screen


def _with_shares(fit: "FittedModel", ranking: "pd.DataFrame") -> "pd.DataFrame":
    from hitprior.ranking.explanation import explain
    from hitprior.screens.compounds import rename_clashing

    shares = explain(fit, ranking).drop(columns="compound_id").add_prefix("share_")
    shares = shares.rename(columns={"share_substructures": "substructures"})
    return rename_clashing(ranking, shares.columns).assign(**shares)
