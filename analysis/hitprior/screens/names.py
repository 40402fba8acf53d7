"""The usual names of columns."""

import re
from collections.abc import Sequence

from hitprior.screens.layout import Layout


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# For each role, in order of preference, as `key` writes them.
USUAL = {
    "id": _names(
        "compoundid pubchemcid pubchemcompoundcid cid cpdid cmpdid idcpd moleculeid molid moleculechemblid "
        "chemblid catalogid catalogueid corporateid regid registrationid compoundnumber compoundno compound "
        "cmpd cpd id identifier idnumber zincid substanceid pubchemsid pubchemsubstanceid sid sampleid"
    ),
    "smiles": _names(
        "smiles canonicalsmiles isomericsmiles pubchemextdatasourcesmiles cpdsmiles compoundsmiles cxsmiles "
        "smilesstring smile smi structure"
    ),
    "assay": _names("assay assayid assayname aid pubchemaid assaychemblid"),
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
# These serve only where nothing above does, and the cells bear them out.
COMPOUND_NAMES = _names("compoundname moleculename name molecule title")
TARGETS = _names("target targetid targetname protein endpoint screen screenid experiment")
READOUTS = _names(
    "readout value standardvalue pchemblvalue inhibition percentinhibition pctinhibition response signal "
    "zscore bscore score pic50 ic50 pec50 ec50 ac50"
)
RELATIONS = _names("standardrelation relation qualifier operator modifier")
READOUT_UNITS = _names("standardunits units unit")
CONCENTRATION_UNITS = _names("concentrationunit concentrationunits concunit concunits doseunit doseunits")
CIDS = _names("pubchemcid pubchemcompoundcid cid")
SIDS = _names("pubchemsid pubchemsubstanceid sid")

_PROPERTY = re.compile(
    r"[a-z]{0,2}log[pds]\d*|mw|mwdesalted|molwt|(mol|molecular)weight|(exact)?mass|t?psa|hb[ad]|qed|pka|"
    r"(n|num)?(h?donors|h?acceptors|rings|aromaticrings|rotbonds|rotatablebonds|stereocent(re|er)s)|"
    r"(n|num)?(ro5|lipinski)violations|(formal)?charge|pains|purity|similarity|price|amount|instock|available|"
    r"(plate|batch|lot|well|replicate)(id|no|number)?|row|col|column|index|year|rank|set|library|source|"
    r"vendor|supplier|series|cluster|fold|split|status|comments?|notes?|hitrate|indomain|total|"
    r"conc|concentration|dose|naturalproduct|stereo(chemistry)?|chiral(ity)?|qc|salt"
)


def key(name: str) -> str:
    """Return a name without case, spaces, punctuation or a unit in brackets."""
    name = re.sub(r"\s*[(\[][^()\[\]]*[)\]]\s*$", "", name) if name[:1] not in "([" else name
    return re.sub(r"[\W_]+", "", re.sub(r"^\s*#\s*(?=active|hit|test|assays)", "n", name.casefold()))


def is_flag(name: str) -> bool:
    """Say whether a name is of the kind ``is_natural_product``."""
    return bool(re.match(r"(?i:is|has)[_ ]|(is|has)[A-Z]", name)) and not re.search("activ|hit", name, re.I)


def is_property(name: str) -> bool:
    """Say whether a name is that of a property or a flag, and so of no assay."""
    # In capitals, pKa is a kinase.
    return is_flag(name) or (bool(_PROPERTY.fullmatch(key(name))) and name != "PKA")


def landmarks(layout: Layout) -> set[str]:
    """Return the names by which a header is recognised."""
    roles = ("id", "smiles", "assay", "n_active", "n_tested", "logp")
    named = {key(name) for role in roles if (name := getattr(layout, f"{role}_column"))}
    return {"outcome", "compoundname", *named, *(name for role in roles for name in USUAL[role])}


def matches(name: str, patterns: Sequence[str]) -> bool:
    """Say whether a name is among the patterns, in any case, where ``*`` stands for any text."""
    return any(
        re.fullmatch(".*".join(map(re.escape, " ".join(pattern.split()).split("*"))), name, re.IGNORECASE)
        for pattern in patterns
    )
