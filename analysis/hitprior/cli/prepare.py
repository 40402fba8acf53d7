"""``hitprior prepare``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hitprior.cli.computing import Jobs, Scheduler, computing
from hitprior.cli.options import takes_layout, takes_protocol
from hitprior_models import InputError

if TYPE_CHECKING:
    from hitprior.io.layout import Layout
    from hitprior.screens.protocol import Protocol


@takes_protocol
@takes_layout
def command(
    screen: Annotated[list[Path], typer.Argument(help="Files or folders of outcomes or counts.")],
    *,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The compounds kept, as .csv or .parquet.")],
    layout: "Layout",
    protocol: "Protocol",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Clean a screen, and write its counts and descriptors. Rejected compounds go in a file beside them."""
    from hitprior.io.csv_writer import write_csv
    from hitprior.io.paths import check_not_input
    from hitprior.runtime.outputs import replace_all_on_success
    from hitprior.screens.cleaning.preparation import prepare
    from hitprior.screens.reading.reader import read_screen

    if out.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"--out {out}: the name must end in .csv or .parquet.")
    rejected = out.with_name(f"{out.stem}_rejected.csv")
    for path in (out, rejected):
        check_not_input(path, screen, layout)
    with (
        computing(jobs, scheduler) as executor,
        replace_all_on_success(out, rejected) as (new_out, new_rejected),
    ):
        library = prepare(read_screen(screen, layout), protocol, executor=executor)
        if out.suffix.lower() == ".csv":
            write_csv(library.compounds, new_out)
        else:
            library.compounds.to_parquet(new_out, index=False)
        write_csv(library.rejected, new_rejected)
    print(library)
    print(f"\nWrote {len(library.compounds):,} compounds to {out}")
    print(f"Wrote {len(library.rejected):,} rejected compounds, each with its reason, to {rejected}")
