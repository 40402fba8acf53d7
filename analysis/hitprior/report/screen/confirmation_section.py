"""Whether the trends survive follow-up."""

import pandas as pd

from hitprior import plot
from hitprior.evaluation.confirmation import Confirmation
from hitprior.plot import style
from hitprior.plot.style import series
from hitprior.report.page.blocks import Block, Facts, Heading, Interval, Paragraph, Section, Table
from hitprior.report.page.phrases import counted, picture


def confirmation_section(result: Confirmation, by_record: pd.DataFrame | None) -> Section:
    """Say whether the trends survive follow-up."""
    trends = result.trends
    sentences = {
        "holds": "The trend in {} holds among confirmed hits.",
        "reverses": "The trend in {} reverses among confirmed hits.",
        "unclear": "The trend in {} is not clear among confirmed hits.",
        "no primary trend": "Primary hits show no clear trend in {}.",
        "too few hits": "Too few hits were confirmed to judge the trend in {}.",
    }
    verdicts = [
        sentence.format(series(names))
        for verdict, sentence in sentences.items()
        if len(names := trends.index[trends["verdict"] == verdict])
    ]
    finding = (
        f"Of {counted(result.n_hits, 'primary hit')} in the assays that had follow-up, "
        f"{result.n_followed:,} were followed up and {result.n_confirmed / result.n_followed:.0%} of those "
        f"confirmed. {' '.join(verdicts)}"
    )
    blocks: list[Block] = [
        Paragraph(finding),
        Paragraph(
            "Follow-up is run on primary hits, and not on all of them. The confirmed rate therefore counts "
            "a bin's primary hits at the share that confirmed there, with the hits followed up weighted to "
            "match all hits by assay and by bin. It assumes that they are otherwise like the rest. An "
            "artefact that repeats in the follow-up assay also counts as confirmed."
        ),
        picture(
            "confirmation",
            lambda: plot.confirmation(result),
            "Primary and confirmed hit rates by fifth of each descriptor. The scale is logarithmic, so "
            "parallel lines mean that the trend survives follow-up. Bars are 90% intervals, for these "
            "assays.",
        ),
        Table(
            "confirmation",
            trends.reset_index(),
            "The hit rate in the highest fifth of each descriptor over that in the lowest, with no "
            "adjustment for the other descriptors. A trend holds if both 90% intervals lie on the same "
            "side of 1.",
            {
                "descriptor": "Descriptor",
                "primary": "Primary hits",
                "confirmed": "Confirmed hits",
                "verdict": "Verdict",
            },
            {"descriptor": style.name, "primary": ".2f", "confirmed": ".2f"},
            interval=Interval("confirmed", "confirmed_lower", "confirmed_upper"),
        ),
        Table("confirmation_rates", result.rates, "The numbers behind the figure.", folded=True),
        *([] if by_record is None else [_by_record_table(by_record)]),
        Heading("What became of the follow-up results"),
        Facts({fate: f"{number:,}" for fate, number in result.accounting.items() if number}),
    ]
    return Section("After follow-up", blocks, [finding])


def _by_record_table(table: pd.DataFrame) -> Table:
    return Table(
        "confirmed_by_record",
        table,
        "The hits that were followed up, in thirds by their estimated rate in the other assays.",
        {"third": "Third", "followed": "Followed up", "confirmed": "Confirmed"},
        {"followed": ",.0f", "confirmed": ".0%"},
    )
