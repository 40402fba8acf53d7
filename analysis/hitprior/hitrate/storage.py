"""A model as one netCDF file."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from hitprior import __version__
from hitprior.hitrate.diagnostics import Diagnostics
from hitprior.hitrate.domain import Domain
from hitprior.hitrate.fingerprint import FEWEST_STRUCTURES, FingerprintScore
from hitprior.hitrate.fitted import Fit
from hitprior.hitrate.terms import Specification
from hitprior.runtime.files import PathLike, replacing
from hitprior.screens import AssayScale
from hitprior_models import InputError, Prior
from hitprior_models.basis import Basis

FORMAT_VERSION = 2
_ATTRIBUTE = "hitprior"
_PLAIN_FIELDS = (
    "method",
    "log_likelihood",
    "n_compounds",
    "base_rate",
    "from_structure",
    "row_hashes",
    "seed",
    "assay_slope_sd",
    "backtested",
)


def save(fit: Fit, path: PathLike, data: bool) -> None:
    """Write the InferenceData, two groups of our own, and the rest as one JSON attribute."""
    if not data and fit.fingerprint is not None and fit.fingerprint.fewest_structures < FEWEST_STRUCTURES:
        raise InputError(
            "This model's fingerprint score is from file format 1, and its weights show which structures it "
            "was trained on. Fit the model again before you save it with data=False."
        )
    groups = {
        name: group.to_dataset()
        for name, group in (fit if data else fit.without_data()).idata.children.items()
    }
    groups["basis"] = xr.Dataset({"transform": (("monomial", "term"), fit.basis.transform)})
    if fit.fingerprint is not None:
        groups["fingerprint"] = fit.fingerprint.to_dataset()
    description = {
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "spec": asdict(fit.spec),
        "diagnostics": asdict(fit.diagnostics),
        "domain": asdict(fit.domain),
        "basis": {name: getattr(fit.basis, name) for name in ("names", "centre", "scale", "exponents")},
        "assay_scale": None if fit.assay_scale is None else asdict(fit.assay_scale),
        "caveats": fit.caveats,
        **{name: getattr(fit, name) for name in _PLAIN_FIELDS},
    }
    root = xr.Dataset(attrs={_ATTRIBUTE: json.dumps(description, default=lambda array: array.tolist())})
    # Compression brings a checksum with it, so damage inside an array is noticed too.
    encoding = {
        f"/{name}": {
            variable: {"zlib": True, "complevel": 1}
            for variable, values in group.data_vars.items()
            if values.ndim
        }
        for name, group in groups.items()
    }
    # Built in memory, because HDF5 crashes the process when a write to disk fails.
    tree = xr.DataTree.from_dict({"/": root, **groups})
    contents = bytes(tree.to_netcdf(engine="h5netcdf", encoding=encoding))
    with replacing(path) as scratch:
        scratch.write_bytes(contents)


def load(path: PathLike) -> Fit:
    """Read a model that `Fit.save` wrote. Nothing in the file is executed.

    Parameters
    ----------
    path
        The netCDF file. It is read whole and closed.

    Examples
    --------
    >>> import hitprior as hp
    >>> hp.fit(hp.prepare(hp.datasets.simulate(2000, 20, seed=1)), "logp").save("model.nc")
    >>> hp.load("model.nc").name
    'logp, degree 1'
    """
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"{path}: no such file.")
    try:
        tree = xr.load_datatree(file, engine="h5netcdf", phony_dims="access")
    except Exception as error:  # HDF5 reports damage under many types
        raise InputError(f"{path}: not a hitprior model, or cut short or damaged ({error}).") from error
    if _ATTRIBUTE not in tree.attrs:
        raise InputError(f"{path}: a netCDF file, but not a hitprior model. Models are written by Fit.save.")
    try:
        description = json.loads(tree.attrs[_ATTRIBUTE])
        groups = {name: group.to_dataset().drop_encoding() for name, group in tree.children.items()}
        if description["format_version"] == 1:
            _migrate_format_1(description, groups)
        if description["format_version"] <= FORMAT_VERSION:
            return _rebuild(description, groups)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the model is damaged ({type(error).__name__}: {error}).") from error
    raise InputError(
        f"{path}: written in format {description['format_version']} by a newer hitprior; "
        f"this one, {__version__}, reads formats up to {FORMAT_VERSION}. Upgrade hitprior."
    )


def _migrate_format_1(description: dict[str, Any], groups: dict[str, xr.Dataset]) -> None:
    """Fill in what format 2 added, so that the model keeps its predictions, BIC and LOO."""
    description["spec"]["offset_shape"] = "log_a"
    description["domain"]["limits"] = {}
    description["assay_slope_sd"] = None
    description["backtested"] = bool(description["caveats"])
    if scale := description["assay_scale"]:
        scale["blocks"] = [0] * len(scale["names"])
    if "fingerprint" in groups:
        groups["fingerprint"].attrs["fewest_structures"] = 1


def _rebuild(description: dict[str, Any], groups: dict[str, xr.Dataset]) -> Fit:
    spec, basis, scale, diagnostics = (
        description[name] for name in ("spec", "basis", "assay_scale", "diagnostics")
    )
    spec |= {name: tuple(spec[name]) for name in ("descriptors", "covariates")}
    transform, fingerprint = groups.pop("basis")["transform"].to_numpy(), groups.pop("fingerprint", None)
    exponents = np.array(basis["exponents"], dtype=np.int64).reshape(len(transform), len(basis["names"]))
    if missing := {"posterior", "optimum"} - set(groups):
        raise KeyError(*missing)
    return Fit(
        spec=Specification(**spec | {"prior": spec["prior"] and Prior(**spec["prior"])}),
        idata=xr.DataTree.from_dict(groups),
        diagnostics=Diagnostics(**diagnostics | {"problems": tuple(diagnostics["problems"])}),
        basis=Basis(
            tuple(basis["names"]), np.array(basis["centre"]), np.array(basis["scale"]), exponents, transform
        ),
        domain=Domain(**description["domain"]),
        assay_scale=scale
        and AssayScale(
            tuple(scale["names"]), np.array(scale["base_rates"]), scale["centre"], np.array(scale["blocks"])
        ),
        fingerprint=None if fingerprint is None else FingerprintScore.from_dataset(fingerprint),
        caveats=tuple(description["caveats"]),
        **{name: description[name] for name in _PLAIN_FIELDS},
    )
