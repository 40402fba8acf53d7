"""The usual names of columns."""

import re
from collections.abc import Sequence
from functools import lru_cache

from hitprior.io.layout import Layout


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# For each role, in order of preference, as `key` writes them.
USUAL = {
    "id": _names(
        "compoundid pubchemcid pubchemcompoundcid cid cpdid cmpdid idcpd moleculeid molid moleculechemblid "
        "molchemblid chemblid catalogid catalogueid corporateid regid registrationid compoundnumber "
        "compoundno compound cmpd cpd id identifier idnumber zincid substanceid pubchemsid "
        "pubchemsubstanceid sid sampleid"
    ),
    "smiles": _names(
        "smiles canonicalsmiles isomericsmiles pubchemextdatasourcesmiles cpdsmiles compoundsmiles cxsmiles "
        "smilesstring smile smi structure"
    ),
    # An id goes before a title, which several assays may share.
    "assay": _names("assayid aid pubchemaid assaychemblid assayno assaynumber assaycode assay assayname"),
    "outcome": _names(
        "outcome pubchemactivityoutcome activityoutcome activityflag activitylabel active isactive hit ishit "
        "hitcall hitc result activity label call"
    ),
    "concentration": _names(
        "concentration conc dose testconcentration screeningconcentration compoundconcentration"
    ),
    "n_active": _names("nactive nactives nhits nhit numactive numhits hits actives timesactive hitcount"),
    "n_tested": _names("ntested ntests nassays numtested numassays tested tests timestested testcount"),
    "logp": ("logp",),
    "fsp3": _names("fsp3 fractioncsp3"),
    "heavy_atoms": _names("heavyatoms heavyatomcount hac hev"),
    "fmf": ("fmf",),
    "ionisation": _names("ionisation ionization ionisationclass ionizationclass ionclass molecularspecies"),
    "assay_offset": ("assayoffset",),
}
# These serve only where nothing above does, and only if the cells look right for the role.
COMPOUND_NAMES = _names("compoundname moleculename name molecule title")
TARGETS = _names("targetid target targetname protein endpoint screenid screen experiment")
READOUTS = _names(
    "readout value standardvalue pchemblvalue inhibition percentinhibition pctinhibition response signal "
    "zscore bscore score pic50 ic50 pec50 ec50 ac50"
)
RELATIONS = _names("standardrelation relation qualifier operator modifier")
READOUT_UNITS = _names("standardunits units unit")
CONCENTRATION_UNITS = _names("concentrationunit concentrationunits concunit concunits doseunit doseunits")
CIDS = _names("pubchemcid pubchemcompoundcid cid")
SIDS = _names("pubchemsid pubchemsubstanceid sid")


@lru_cache(1 << 16)
def key(name: str) -> str:
    """Return a name without case, spaces, punctuation or a unit in brackets."""
    name = re.sub(r"\s*[(\[][^()\[\]]*[)\]]\s*$", "", name) if name[:1] not in "([" else name
    return re.sub(r"[\W_]+", "", re.sub(r"^\s*#\s*(?=active|hit|test|assays)", "n", name.casefold()))


def is_named_like_a_flag(name: str) -> bool:
    """Say whether a name is of the kind ``is_natural_product``."""
    return bool(re.match(r"(?i:is|has)[_ ]|(is|has)[A-Z]", name)) and not re.search("activ|hit", name, re.I)


def landmarks(layout: Layout) -> set[str]:
    """Return the names by which a header is recognised."""
    roles = ("id", "smiles", "assay", "n_active", "n_tested", "logp")
    named = {key(name) for role in roles if (name := getattr(layout, f"{role}_column"))}
    return {"outcome", "compoundname", *named, *(name for role in roles for name in USUAL[role])}


def matches(name: str, patterns: Sequence[str]) -> bool:
    """Say whether a name is among the patterns, in any case, where ``*`` stands for any text."""
    exact, wildcards = _compiled(tuple(patterns))
    return name.casefold() in exact or any(pattern.fullmatch(name) for pattern in wildcards)


@lru_cache(64)
def _compiled(patterns: tuple[str, ...]) -> tuple[set[str], list[re.Pattern[str]]]:
    tidy = [" ".join(pattern.split()) for pattern in patterns]
    wildcards = [".*".join(map(re.escape, pattern.split("*"))) for pattern in tidy if "*" in pattern]
    return {pattern.casefold() for pattern in tidy}, [re.compile(text, re.I | re.S) for text in wildcards]
