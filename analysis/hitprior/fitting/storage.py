"""A fitted model as one netCDF file: its InferenceData, a JSON description, and the arrays of that.

The file's field names are spelled out here and in each term's record, so that renaming a class or an
attribute cannot change the format.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from hitprior import __version__
from hitprior.fitting.format_1 import convert_format_1
from hitprior.model.diagnostics import Diagnostics
from hitprior.model.domain import Domain, Range
from hitprior.model.fingerprint_score import FEWEST_STRUCTURES
from hitprior.model.fitted import FittedModel
from hitprior.model.specification import Model
from hitprior.model.terms.structure_score import StructureScore
from hitprior.model.terms.term import Record, freeze, term_from_record
from hitprior.runtime.outputs import PathLike, replace_on_success
from hitprior.screens.assays.base_rates import AssayScale
from hitprior_models import InputError, Prior
from hitprior_models.design.basis import Basis
from hitprior_models.design.region import Region

FORMAT_VERSION = 2
RANKER_FILE = "ranking_model.nc"
_ATTRIBUTE = "hitprior"
_IDENTIFYING = ("scaffold", "smiles", "compound_id")
_ARRAYS = "arrays"
# Each name in the file, with the attribute that holds its value.
_FIT = {
    **{name: name for name in ("method", "log_likelihood", "n_compounds", "base_rate", "seed")},
    **{name: name for name in ("rdkit_version", "backtested", "assay_slope_sd")},
    "computed_by_hitprior": "from_structure",
    "row_digests": "row_hashes",
}
_LISTS = {name: name for name in ("caveats", "record_prior", "assay_folds")}
_PRIOR = {
    "intercept_sd": "intercept_scale",
    "term_sd": "term_scale",
    "decay": "decay",
    "group_sd": "group_scale",
}
_RANGE = {"lower": "lower", "typical": "typical", "upper": "upper", "min": "least", "max": "greatest"}
_BASIS = {"mean": "centre", "sd": "scale", "exponents": "exponents", "transform": "transform"}
_REGION = {"lower": "lower", "upper": "upper", "centre": "centre", "max_leverage": "leverage_limit"}
_ASSAYS = {"base_rates": "base_rates", "mean_logit": "centre", "blocks": "blocks"}
_DIAGNOSTICS = {
    **{name: name for name in ("iterations", "remaining_gain", "smallest_curvature", "largest_parameter")},
    **{name: name for name in ("near_boundary", "spread_limit", "r_hat", "ess_bulk", "ess_tail")},
    **{name: name for name in ("divergences", "pareto_k", "effective_size", "r_eff")},
}


def write_model(fit: FittedModel, path: PathLike, data: bool) -> None:
    """Write the file, with or without the training rows."""
    fit = fit if data else _for_sharing(fit)
    groups = {name: group.to_dataset() for name, group in fit.idata.children.items()}
    arrays: dict[int, tuple[str, np.ndarray]] = {}

    def refer_to(array: np.ndarray) -> dict[str, str]:
        return {"array": arrays.setdefault(id(array), (f"array_{len(arrays)}", array))[0]}

    root = xr.Dataset(attrs={_ATTRIBUTE: json.dumps(_describe(fit), default=refer_to)})
    groups[_ARRAYS] = xr.Dataset(
        {
            name: ([f"{name}_axis_{axis}" for axis in range(array.ndim)], array)
            for name, array in arrays.values()
        }
    )
    # Compression brings a checksum with it, so damage inside an array is noticed too.
    encoding = {
        f"/{name}": {
            variable: {"zlib": True, "complevel": 1}
            for variable, values in group.data_vars.items()
            if values.ndim and values.size
        }
        for name, group in groups.items()
    }
    # Built in memory, because HDF5 crashes the process when a write to disk fails.
    tree = xr.DataTree.from_dict({"/": root, **groups})
    contents = bytes(tree.to_netcdf(engine="h5netcdf", encoding=encoding))
    with replace_on_success(path) as scratch:
        scratch.write_bytes(contents)


def read_model(path: PathLike) -> dict[str, Any]:
    """Return the fields of the `FittedModel` in a file."""
    file = Path(path).expanduser()
    file = file / RANKER_FILE if (file / RANKER_FILE).is_file() else file
    if file.is_dir():
        raise InputError(
            f"{path}: this folder has no {RANKER_FILE}. Name a report's folder, or a model file."
        )
    if not file.is_file():
        raise InputError(f"{path}: no such file.")
    try:
        tree = xr.load_datatree(file, engine="h5netcdf", phony_dims="access")
    except Exception as error:  # HDF5 reports damage under many types
        raise InputError(f"{path}: not a hitprior model, or cut short or damaged ({error}).") from error
    if _ATTRIBUTE not in tree.attrs:
        raise InputError(f"{path}: a netCDF file, but not a hitprior model. Models are written by Fit.save.")
    groups = {name: group.to_dataset().drop_encoding() for name, group in tree.children.items()}
    arrays = groups.pop(_ARRAYS, xr.Dataset())
    try:
        description = json.loads(
            tree.attrs[_ATTRIBUTE],
            object_hook=lambda record: (
                arrays[record["array"]].to_numpy() if isinstance(record.get("array"), str) else record
            ),
        )
        if description["format_version"] == 1:
            description = convert_format_1(description, groups)
        if description["format_version"] <= FORMAT_VERSION:
            return _rebuild(description, groups)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the model is damaged ({type(error).__name__}: {error}).") from error
    raise InputError(
        f"{path}: written in format {description['format_version']} by a newer hitprior; "
        f"this one, {__version__}, reads formats up to {FORMAT_VERSION}. Upgrade hitprior."
    )


def _for_sharing(fit: FittedModel) -> FittedModel:
    """Return the model without what would show its training compounds."""
    if secret := [name for name in fit.spec.levels if name in _IDENTIFYING]:
        raise InputError(
            f'The levels of "{secret[0]}" are stored with the model, and reveal its compounds. '
            "To share it with data=False, fit it to labels that stand for them."
        )
    if fit.fingerprint is None:
        return fit.without_data()
    if fit.fingerprint.fewest_structures < FEWEST_STRUCTURES:
        raise InputError(
            "This model's fingerprint score is from file format 1, and its weights show which structures it "
            "was trained on. Fit the model again before you save it with data=False."
        )
    pooled = StructureScore(fit.fingerprint.pooled())
    spec = fit.spec.map_terms(lambda term: [pooled if isinstance(term, StructureScore) else term])
    return replace(fit.without_data(), spec=spec)


def _describe(fit: FittedModel) -> Record:
    distinct = list(dict.fromkeys(fit.bases))
    prior = fit.spec.prior
    return {
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "family": fit.family.key,
        "prior": prior and {**_store(prior, _PRIOR), "terms": list(prior.terms.items())},
        "terms": _store_terms(fit.model),
        "fitted_terms": _store_terms(fit.spec),
        "bases": [_store_basis(basis) for basis in distinct],
        "basis_of_parameter": [distinct.index(basis) for basis in fit.bases],
        "ranges": {name: _store(limits, _RANGE) for name, limits in fit.domain.ranges.items()},
        "regions": [
            {"basis": _store_basis(region.basis), **_store(region, _REGION)}
            for region in fit.domain.regions.values()
        ],
        "assays": fit.assay_scale and {"names": fit.assay_scale.names, **_store(fit.assay_scale, _ASSAYS)},
        "diagnostics": {"problems": fit.diagnostics.problems, **_store(fit.diagnostics, _DIAGNOSTICS)},
        **_store(fit, _LISTS),
        **_store(fit, _FIT),
    }


def _rebuild(description: Record, groups: dict[str, xr.Dataset]) -> dict[str, Any]:
    if missing := {"posterior", "optimum"} - set(groups):
        raise KeyError(*missing)
    prior, assays, diagnostics = description["prior"], description["assays"], description["diagnostics"]
    empty = Model(
        (),
        family=description["family"],
        prior=prior and Prior(**_restore(prior, _PRIOR), terms=dict(freeze(prior["terms"]))),
    )
    bases = [_restore_basis(record) for record in description["bases"]]
    regions = [
        Region(_restore_basis(each["basis"]), **_restore(each, _REGION)) for each in description["regions"]
    ]
    ranges = {name: Range(**_restore(record, _RANGE)) for name, record in description["ranges"].items()}
    return {
        "model": _restore_terms(empty, description["terms"]),
        "spec": _restore_terms(empty, description["fitted_terms"]),
        "idata": xr.DataTree.from_dict(groups),
        "bases": tuple(bases[number] for number in description["basis_of_parameter"]),
        "domain": Domain(ranges, {region.basis.names: region for region in regions}),
        "assay_scale": assays and AssayScale(tuple(assays["names"]), **_restore(assays, _ASSAYS)),
        "diagnostics": Diagnostics(tuple(diagnostics["problems"]), **_restore(diagnostics, _DIAGNOSTICS)),
        **{attribute: freeze(description.get(name, [])) for name, attribute in _LISTS.items()},
        **_restore(description, _FIT),
    }


def _store(value: object, names: dict[str, str]) -> Record:
    return {name: getattr(value, attribute) for name, attribute in names.items()}


def _restore(record: Record, names: dict[str, str]) -> dict[str, Any]:
    return {attribute: record[name] for name, attribute in names.items()}


def _store_basis(basis: Basis) -> Record:
    return {"variables": basis.names, **_store(basis, _BASIS)}


def _restore_basis(record: Record) -> Basis:
    return Basis(tuple(record["variables"]), **_restore(record, _BASIS))


def _store_terms(model: Model) -> Record:
    return {
        name: [term.to_record() for term in terms]
        for name, terms in zip(model.family.parameters, model.terms, strict=True)
    }


def _restore_terms(model: Model, records: Record) -> Model:
    return model.replace(
        terms=tuple(tuple(map(term_from_record, records[name])) for name in model.family.parameters)
    )
