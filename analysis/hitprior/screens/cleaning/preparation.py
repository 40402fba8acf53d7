"""Apply a protocol to a screen."""

from concurrent.futures import Executor
from dataclasses import replace

import pandas as pd

from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior.chemistry.parents import NO_STRUCTURE
from hitprior.runtime.advice import advice
from hitprior.screens.assays.base_rates import AssayScale
from hitprior.screens.assays.offset_error import with_offsets, without_offsets
from hitprior.screens.cleaning.attrition import Cleaning
from hitprior.screens.cleaning.property_rules import Described, apply_property_rules
from hitprior.screens.cleaning.replicates import active_or_inactive, at_common_concentration, by_majority
from hitprior.screens.collection import Collection
from hitprior.screens.compounds import Compounds
from hitprior.screens.protocol import Protocol
from hitprior.screens.screen import NO_ID, Screen
from hitprior_models import InputError
from hitprior_models.arrays import BoolArray

_NOTABLE_LOSS = 0.05
_LEADING = ["compound_id", "smiles", "n_active", "n_tested", *DESCRIPTORS, "ionisation", "assay_offset"]


def prepare(
    screen: Screen, protocol: Protocol | str = "default", *, executor: Executor | None = None
) -> Collection:
    """Clean a screen, count each compound's hits and compute its descriptors.

    Parameters
    ----------
    screen
        What `read_screen` returned.
    protocol
        ``"default"``, ``"paper"`` for every rule of Hansson et al., or a `Protocol` of your own.
    executor
        Where to compute descriptors. By default, on every local core.

    Returns
    -------
    Collection
        The compounds kept, with what each rule removed and why.

    Examples
    --------
    >>> import pandas as pd
    >>> import hitprior as hp
    >>> table = pd.DataFrame({"smiles": ["NCCc1ccccc1.Cl", "CO"], "n_active": [3, 0], "n_tested": [40, 35]})
    >>> library = hp.prepare(hp.read_screen(table))
    >>> library.compounds.logp.round(4).tolist()
    [1.1878]
    >>> library.rejected.reason.tolist()
    ['heavy_atoms is 2']
    """
    if not isinstance(screen, Screen):
        raise InputError(f"prepare takes a Screen, not a {type(screen).__name__}. Call read_screen first.")
    protocol = protocol if isinstance(protocol, Protocol) else Protocol.named(protocol)
    if screen.kind == "structures":
        raise InputError(f"{screen.files}: " + screen.why_no_outcomes)
    cleaning = Cleaning(screen)
    warnings = list(screen.warnings)
    if screen.kind != "counts":
        _apply_assay_rules(cleaning, protocol)
    elif protocol.drop_assays_without_actives or protocol.assay_size_above:
        warnings.append("A table of counts names no assays, so the rules on assays were not applied.")

    status = screen.compounds["status"]
    cleaning.keep_usable("usable rows", (status == "ok").to_numpy(), status, "Fix the input.")
    # Before the descriptors, which a compound with too few tests does not need.
    cleaning.keep_compounds("compounds with an outcome", cleaning.tested > 0, "not tested", "Give outcomes.")
    if (least := protocol.min_tested) > 1:
        reasons = "n_tested is " + pd.Series(cleaning.tested).astype("str")
        most = cleaning.tested[cleaning.kept].max()
        remedy = f"The most is {most:,}. " + advice(
            "Lower {Protocol.min_tested}, or use the default protocol."
        )
        cleaning.keep_compounds(
            f"tested in at least {least:,} assays", cleaning.tested >= least, reasons, remedy
        )
    properties = apply_property_rules(cleaning, protocol, executor)

    if (n_unusable := cleaning.faults.total()) > _NOTABLE_LOSS * len(screen.compounds):
        ((reason, count),) = cleaning.faults.most_common(1)
        hint = " The option structures names a second file that has them." if reason == NO_STRUCTURE else ""
        warnings.append(
            f"{n_unusable:,} of {len(screen.compounds):,} compounds could not be used, most often "
            f"({count:,}) for this reason: {reason}.{hint}"
        )
    has_enough = (cleaning.tested >= protocol.min_tested) | (protocol.min_tested <= 1)
    is_aside = ~cleaning.kept & has_enough & (status != NO_ID).to_numpy()
    kept, set_aside = _kept_and_aside(cleaning, properties, is_aside)
    scale = None
    compounds, outcomes = kept.compounds.drop(columns="status"), kept.outcomes
    if not protocol.assay_offset:
        compounds = without_offsets(compounds)
    elif outcomes is not None:
        scale = AssayScale.estimate(outcomes)
        compounds = with_offsets(compounds, outcomes, scale)
    merged = (
        {"Repeated compounds": f"{screen.merged_rows:,} rows merged into an earlier one"}
        if screen.merged_rows
        else {}
    )
    return Collection(
        compounds=_tidy_columns(compounds),
        outcomes=outcomes,
        attrition=cleaning.attrition(),
        rejected=cleaning.rejected(),
        set_aside=set_aside,
        protocol=protocol,
        sources=screen.sources,
        assay_scale=scale,
        understood={
            **screen.understood,
            **merged,
            "Descriptors": properties.origin,
            "Protocol": protocol.name,
        },
        has_ids=screen.has_ids,
        notes=(*warnings, *properties.warnings),
        computed=(*screen.computed, *properties.computed),
    )


def _kept_and_aside(
    cleaning: Cleaning, described: Described, is_aside: BoolArray
) -> tuple[Compounds, Compounds | None]:
    whole = cleaning.with_records(described.compounds)
    if not is_aside.any():
        return whole.take(cleaning.kept), None
    aside = whole.take(is_aside)
    # Some of these were removed before their descriptors were computed.
    return whole.take(cleaning.kept), replace(
        aside, compounds=aside.compounds.drop(columns=described.computed)
    )


def _apply_assay_rules(cleaning: Cleaning, protocol: Protocol) -> None:
    if protocol.drop_assays_without_actives:
        cleaning.change_results(
            "assays with an active",
            lambda results: results if results.hits().any() else None,
            ": no result is active. Check the labels or the threshold.",
        )
    if protocol.common_concentration:
        cleaning.change_results("one concentration per compound and assay", at_common_concentration, ".")
    cleaning.change_results(
        "labelled active or inactive",
        active_or_inactive,
        ". " + advice("Name the labels with {Layout.active} and {Layout.inactive}."),
    )
    cleaning.change_results("replicates settled by majority", by_majority, ".")
    if size := protocol.assay_size_above:
        largest = max(map(len, cleaning.results.values()))
        cleaning.change_results(
            f"assays with more than {size:,} compounds",
            lambda results: results if len(results) > size else None,
            f" (the largest has {largest:,}). "
            + advice("Use the default protocol, or lower {Protocol.assay_size_above}."),
        )


def _tidy_columns(compounds: pd.DataFrame) -> pd.DataFrame:
    if "heavy_atoms" in compounds and (compounds["heavy_atoms"] % 1 == 0).all():
        compounds["heavy_atoms"] = compounds["heavy_atoms"].astype("int64")
    for name in compounds.select_dtypes("category"):
        compounds[name] = compounds[name].cat.remove_unused_categories()
    leading = [name for name in _LEADING if name in compounds]
    return compounds[[*leading, *compounds.columns.drop(leading)]]
