"""The diversity report's sections on what the sets do in assays."""

from collections.abc import Mapping, Sequence

import pandas as pd

from hitprior.diversity import CompoundSets, HitRates, Performance
from hitprior.plot import style
from hitprior.plot.diversity_performance import entropy_bars, entropy_trend, rarefaction, set_hit_rates
from hitprior.plot.diversity_style import MEASURES
from hitprior.plot.style import series
from hitprior.report.page.blocks import Block, Heading, Interval, Note, Paragraph, Picture, Section, Table
from hitprior.runtime.text import quote, quoted
from hitprior.workflows.absent import Absent

_TOTALS = {
    "set": "Set",
    "n_compounds": "Tested",
    "n_hits": "Ever active",
    "n_profiles": "Profiles",
    **MEASURES,
}
_BITS = Interval("bits", "lower", "upper")


def performance_sections(
    sets: CompoundSets, performances: Mapping[str, Performance], collection: Sequence[str]
) -> list[Section]:
    """Return entropy as the paper has it, at equal size, and as added. The first kind of profile leads."""
    (kind, whole), *others = performances.items()
    blocks: list[Block] = [
        Paragraph(
            "A compound's profile is its pattern of outcomes over the assays, with a missing outcome "
            "counted as inactive. Entropy is high where a set spreads evenly over many profiles, and low "
            "where its compounds are inactive or all do the same. The weighted form halves the credit for "
            "each further hit."
        ),
        _totals("entropy", whole, f"on {kind} profiles over all assays"),
        *(_totals(f"entropy_{name}", other, "with both directions counted as one") for name, other in others),
    ]
    if sets.assay_warnings:
        coverage = sets.coverage.set_axis([f"share of {name}" for name in sets.coverage], axis=1)
        shares = dict.fromkeys(coverage, ".0%")
        coverage["shared"] = coverage.index.isin(sets.shared_assays)
        caption = "The share of each set's tested compounds that were tested in each assay."
        blocks += [
            Note(sets.assay_warnings[0]),
            Table("coverage", coverage.reset_index(), caption, formats=shares, folded=True),
        ]
        if whole.shared is None:
            return [Section("Performance diversity", blocks)]
        blocks.append(
            _totals("entropy_shared", whole.shared, "on the shared assays, as is the rest of this section")
        )
    fair, basis = (whole.shared, " on the shared assays") if whole.shared else (whole, "")
    blocks += [
        Heading("At equal size"),
        Picture(
            "entropy",
            entropy_bars(fair),
            "A larger set has more entropy for its size alone. Bars are the whole sets; points are the mean "
            "of random subsets of one size, and lines hold 90% of those subsets. Compare the points.",
        ),
        Table(
            "entropy_at_equal_size",
            _worded(fair.equal_size),
            "The points and lines of that figure. Hits alone are compared at an equal number of hits.",
            {"measure": "Measure", "set": "Set", "size": "Size", "bits": "Bits (90% of subsets)"},
            {"bits": ".3f"},
            interval=_BITS,
            folded=True,
        ),
        Picture(
            "rarefaction",
            rarefaction(fair),
            "The entropy of random subsets against their size, with a band that holds 90% of them. The dot "
            "is the whole set. A curve that still climbs there would gain from more compounds of the same "
            "kind.",
        ),
    ]
    findings = _equal_size_findings(fair.equal_size, basis)
    if len(fair.added):
        owned = " and ".join(map(quote, collection)) or "the other sets"
        blocks += [Heading("What each set adds"), _added(fair.added, owned)]
        if collection:
            findings.append(_best_candidate(fair.added, owned, basis))
        else:
            blocks.append(
                Paragraph(
                    "Each set joins a different collection here, so the table shows what retiring it would "
                    "lose. To rank candidates against each other, name the sets that you own with "
                    "the option collection."
                )
            )
    warnings = list(fair.warnings)
    if collection and not len(fair.added):
        warnings.append(f"No other set was tested, so what it would add to {quoted(collection)} is unknown.")
    return [Section("Performance diversity", blocks, findings, warnings)]


def trend_section(trends: Mapping[str, pd.DataFrame | Absent]) -> Section:
    """Return the paper's Figure 5C, for the properties named or else for logP and weight."""
    blocks: list[Block] = []
    if not trends:
        blocks.append(
            Note("The input has no structures. Name a numeric column with the option along for a trend.")
        )
    for number, (name, trend) in enumerate(trends.items(), 1):
        if isinstance(trend, Absent):
            blocks.append(Note(trend.reason))
            continue
        caption = (
            f"Entropy in windows of {trend.attrs['window']:,} of the {trend.attrs['n_compounds']:,} tested "
            f"compounds that have a {style.name(name)}, ranked by it, less that of the first window. "
            "Where only the solid line rises, the gain comes from more hits or broader ones, not from "
            f"variety among specific ones. Windows average {trend.mean_tested.min():.1f} to "
            f"{trend.mean_tested.max():.1f} tests per compound."
        )
        blocks += [
            Picture(f"entropy_trend_{number}", entropy_trend(trend), caption),
            Table(f"entropy_trend_{number}", trend, f"Each window along {style.name(name)}.", folded=True),
        ]
    return Section("Entropy along a property", blocks)


def rates_section(rates: HitRates) -> Section:
    """Return each set's hit rate, before and after adjusting for descriptors."""
    adjustment = series(rates.descriptors)
    text = "A beta-binomial model gives each set's mean hit rate in the average assay."
    if adjustment:
        text += (
            f" The adjusted rate is what the set would have if its {adjustment} were those of all the sets "
            "together. A difference that survives is one that these descriptors do not explain."
        )
    table = rates.table
    ratios = [
        f"{row.ratio:.2f} ({row.ratio_lower:.2f} to {row.ratio_upper:.2f})" for row in table.itertuples()
    ]
    compared = pd.Series(ratios).mask(table["ratio"].isna(), "cannot be compared")
    table = table.assign(compared=compared.mask(table["set"] == rates.reference, "reference"))
    blocks: list[Block] = [
        Paragraph(text),
        Picture(
            "hit_rates",
            set_hit_rates(rates),
            "Posterior medians with 90% credible intervals. They apply to these assays only: other assays "
            "could order the sets differently.",
        ),
        Table(
            "hit_rates",
            table,
            "The observed rate is active outcomes over all outcomes. The ratio compares a set with the "
            "reference; an interval that holds 1 leaves the difference open.",
            {
                "set": "Set",
                "adjusted": "Adjusted",
                "observed": "Observed",
                "hit_rate": "Hit rate (90%)",
                "compared": "Ratio (90%)",
            },
            {"observed": ".2%", "hit_rate": ".2%"},
            interval=Interval("hit_rate", "lower", "upper"),
        ),
    ]
    findings = []
    others = table[table["set"] != rates.reference].dropna(subset="ratio")
    # The sets that differ most from the reference, so that many sets do not flood the findings.
    for name in others[~others.adjusted].sort_values("ratio", key=lambda ratio: ratio + 1 / ratio)["set"][
        ::-1
    ][:3]:
        before, *after = others.compared[others["set"] == name]
        adjusted = f", and {after[0]} times after adjusting for {adjustment}" if after else ""
        findings.append(
            f"The hit rate of {quote(name)} is {before} times that of {quote(rates.reference)}{adjusted}."
        )
    return Section("Hit rates", blocks, findings, rates.warnings)


def _totals(name: str, performance: Performance, basis: str) -> Table:
    caption = f"Entropy in bits, {basis}. The count of distinct profiles includes the inactive one."
    return Table(name, performance.table, caption, _TOTALS, dict.fromkeys(MEASURES, ".3f"))


def _added(added: pd.DataFrame, owned: str) -> Table:
    return Table(
        "added_entropy",
        _worded(added.sort_values("measure", kind="stable")),
        f"The change in entropy, in bits, when a set joins {owned}: whole, and as a random subset of one "
        "size. It is below 0 where the set dilutes them. New profiles are patterns of activity that they "
        "lack.",
        {
            "measure": "Measure",
            "set": "Set",
            "new_profiles": "New profiles",
            "whole_set": "Whole set",
            "size": "Size",
            "bits": "At that size (90% of subsets)",
        },
        {"whole_set": "+z.3f", "bits": "+z.3f"},
        interval=_BITS,
    )


def _worded(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(measure=table.measure.map(MEASURES))


def _equal_size_findings(equal_size: pd.DataFrame, basis: str) -> list[str]:
    ranked = equal_size.query("measure == 'entropy'").dropna().sort_values("bits", ascending=False)
    if len(ranked) < 2 or not ranked.bits.any():
        return []
    first, second = ranked.iloc[0], ranked.iloc[1]
    lead = "clear of" if first.lower > second.upper else "with an interval that overlaps that of"
    return [
        f"At {first['size']:,} compounds each, {quote(first['set'])} has the most profile entropy{basis}, "
        f"{first.bits:.2f} bits, {lead} {quote(second['set'])} ({second.bits:.2f})."
    ]


def _best_candidate(added: pd.DataFrame, owned: str, basis: str) -> str:
    weighted = added.query("measure == 'weighted_entropy'")
    best = weighted.sort_values("bits", ascending=False).iloc[0]
    if not best.bits > 0:
        return f"At {best['size']:,} compounds, no candidate raises the weighted entropy of {owned}{basis}."
    rank = ", the most of any candidate" if len(weighted) > 1 else ""
    return (
        f"Added to {owned}, {best['size']:,} compounds of {quote(best['set'])} raise the weighted "
        f"entropy{basis} by {best.bits:.2f} bits ({best.lower:z.2f} to {best.upper:z.2f}){rank}."
    )
