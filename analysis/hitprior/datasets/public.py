"""Public screens: the bundled one, and two that are fetched once and checked against a pinned SHA-256."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pooch

from hitprior.screens.reading.reader import read_screen
from hitprior.screens.screen import Screen
from hitprior_models import InputError

BUNDLED = Path(__file__).with_name("pubchem25_sample50k.csv.gz")
BUNDLED_CREDIT = (
    "The example's outcomes are by the depositors of NCBI PubChem BioAssay, as curated by Hesse, Boldini and "
    "Sieber (doi:10.1021/acs.jcim.4c01547)."
)

_TIMEOUT_SECONDS = 30
# Each set is a range of ids. The compounds after the last range are not in the paper of 2011.
_CLEMONS_SETS = {"CC": 6152, "NP": 8629, "DC′": 14592}


@dataclass(frozen=True)
class _Download:
    address: str
    sha256: str

    @property
    def name(self) -> str:
        return self.address.rpartition("/")[2]


_TOXCAST = _Download(
    "https://raw.githubusercontent.com/deepchem/deepchem/fbe3b911a94a6eb8c84c1a9e7ac67a472c49ea80"
    "/examples/toxcast/processing/toxcast_data.csv.gz",
    "56041515e0bb63c1787a26ecdbeb2bd7ae1f538681caa1b03f768853cf81b1a7",
)
_CLEMONS = _Download(
    "https://raw.githubusercontent.com/VCG/upset/5921fff260973f29c9a53a86da5f226a5ad73a93"
    "/data/compounds/CpdsVsProteinTable.txt",
    "e468edf7a2a5cafdf3a8545fbdee38c5d2799aab41ab8a5295f997cfc4855d9c",
)


def pubchem() -> Screen:
    """Return the bundled screen: 50,000 compounds in 25 PubChem assays.

    The outcomes are those of the depositors of NCBI PubChem BioAssay, as curated by Hesse, Boldini and
    Sieber (doi:10.1021/acs.jcim.4c01547). ``CREDIT.txt``, beside the file, has the credit and licence.

    Examples
    --------
    >>> import hitprior as hp
    >>> screen = hp.datasets.pubchem()
    >>> len(screen.compounds), len(screen.assays), screen.n_hits
    (50000, 25, 8337)
    """
    return read_screen(BUNDLED)


def toxcast() -> Screen:
    """Return ToxCast: 8,615 compounds in 617 endpoints, from the US EPA as packaged by DeepChem (MIT).

    The file is taken from the folder in ``HITPRIOR_DATA`` or from its ``screens/``. Failing that, it is
    downloaded once into your cache.

    Examples
    --------
    >>> import hitprior as hp
    >>> len(hp.datasets.toxcast().assays)
    617
    """
    return read_screen(_fetch(_TOXCAST))


def clemons() -> Screen:
    """Return the binding of 15,252 compounds to 100 proteins, from Clemons et al. 2010.

    The source is doi:10.1073/pnas.1012741107, in the copy kept by UpSet (MIT). The column ``set`` is
    ``CC`` (commercial), ``NP`` (natural products) or ``DC′`` (academic synthesis), and is missing for the
    660 compounds that the diversity paper of 2011 leaves out. The file is found as for `toxcast`.

    Examples
    --------
    >>> import hitprior as hp
    >>> hp.datasets.clemons().compounds["set"].value_counts(sort=False).to_dict()
    {'CC': 6152, 'NP': 2477, 'DC′': 5963}
    """
    screen = read_screen(_fetch(_CLEMONS))
    ids = np.asarray(screen.compounds["compound_id"], dtype=int)
    compounds = screen.compounds.copy()
    compounds.insert(
        2, "set", pd.cut(ids, [0, *_CLEMONS_SETS.values()], labels=list(_CLEMONS_SETS)).as_unordered()
    )
    return replace(screen, compounds=compounds)


def _fetch(download: _Download) -> Path:
    cache = Path(pooch.os_cache("hitprior"))
    named = [Path(folder).expanduser()] if (folder := os.environ.get("HITPRIOR_DATA")) else []
    # pooch.create(env=...) would download over a file in the user's own folder whose checksum differs.
    for place in [*named, *(folder / "screens" for folder in named)]:
        if (path := place / download.name).is_file():
            if pooch.file_hash(path) != download.sha256:
                raise InputError(
                    f"{path} is not the published file: its SHA-256 should be {download.sha256}. "
                    f"Replace it with {download.address}"
                )
            return path
    try:
        downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
        pooch.retrieve(download.address, download.sha256, download.name, cache, downloader=downloader)
    except (OSError, ValueError) as error:
        if (response := getattr(error, "response", None)) is not None:
            response.close()  # pooch leaves a refused request's connection open
        cause = "what arrived had another checksum" if isinstance(error, ValueError) else type(error).__name__
        raise InputError(
            f"{download.name} could not be downloaded ({cause}). Fetch it from {download.address} "
            f"and put it in {cache}, or in a folder that you name in HITPRIOR_DATA."
        ) from error
    return cache / download.name
