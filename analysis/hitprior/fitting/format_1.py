"""Convert a model file of format 1 (version 0.1), so that it keeps its predictions, BIC and LOO."""

import numpy as np
import xarray as xr

from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior.chemistry.features import COMPUTED
from hitprior.model.terms.term import Record


def convert_format_1(old: Record, groups: dict[str, xr.Dataset]) -> Record:
    """Return the description in format 2, and take the groups that it replaces out of ``groups``."""
    spec, domain, scale, diagnostics = old["spec"], old["domain"], old["assay_scale"], old["diagnostics"]
    descriptors = spec["descriptors"]
    score = groups.pop("fingerprint", None)
    transform = groups.pop("basis")["transform"].to_numpy()
    n_variables = len(old["basis"]["names"])

    def terms(learned: bool) -> Record:
        shared = [{"kind": "polynomial", "columns": descriptors, "degree": spec["degree"]}]
        for name in spec["covariates"]:
            if name == "fingerprint" and score is not None:
                weights = {key: score[key].to_numpy() for key in ("weights", "intercepts")}
                shared.append(
                    {"kind": "fingerprint", **(weights | {"fewest_structures": 1} if learned else {})}
                )
            elif learned and name in spec["levels"]:
                shared.append({"kind": "category", "column": name, "levels": spec["levels"][name]})
            else:
                shared.append({"kind": "linear", "column": name})
        # Format 1 added the offset to log a. A refit takes it from log b, as any new fit does.
        added, taken = (
            [{"kind": "assay-offset", "weight": weight}] * spec["offset"] for weight in (1.0, -1.0)
        )
        if spec["family"] == "binomial":
            return {"logit": shared + added}
        return (
            {"log_a": shared + added, "log_b": shared}
            if learned
            else {"log_a": shared, "log_b": shared + taken}
        )

    def basis(size: int) -> Record:
        """Return the basis in the first variables, which is the leading block of the whole."""
        n_terms = len(transform) - (n_variables - size)
        exponents = np.array(old["basis"]["exponents"], dtype=np.int64).reshape(len(transform), n_variables)
        return {
            "variables": old["basis"]["names"][:size],
            "mean": np.array(old["basis"]["centre"][:size]),
            "sd": np.array(old["basis"]["scale"][:size]),
            "exponents": exponents[:n_terms, :size],
            "transform": transform[:n_terms, :n_terms],
        }

    # Covariates were not clamped, and descriptors are clamped by their region.
    ranges = {
        name: {
            "lower": domain["lower"][name],
            "typical": typical,
            "upper": domain["upper"][name],
            "min": -np.inf,
            "max": np.inf,
        }
        for name, typical in (domain["median"] | domain["centre"]).items()
    }
    region: Record = {
        key: np.array([domain[key][name] for name in descriptors]) for key in ("lower", "upper", "centre")
    }
    region |= {"basis": basis(len(descriptors)), "max_leverage": domain["leverage_limit"]}
    prior = spec["prior"]
    # Version 0.1 computed none of these, so a column of such a name was the user's own.
    own_columns = set(descriptors + spec["covariates"]) & (set(COMPUTED) - {*DESCRIPTORS, "ionisation"})
    return old | {
        "format_version": 2,
        "rdkit_version": None,
        "family": "binomial" if spec["family"] == "binomial" else "beta-binomial-shapes",
        "prior": prior
        and {
            "intercept_sd": prior["intercept_scale"],
            "term_sd": prior["term_scale"],
            "decay": prior["decay"],
            "group_sd": 1.0,
            "terms": [],
        },
        "terms": terms(learned=False),
        "fitted_terms": terms(learned=True),
        "bases": [basis(n_variables)],
        "basis_of_parameter": [0] * len(terms(learned=False)),
        "ranges": ranges,
        "regions": [region] if descriptors else [],
        "assays": scale
        and {
            "names": scale["names"],
            "base_rates": np.array(scale["base_rates"]),
            "mean_logit": scale["centre"],
            "blocks": np.zeros(len(scale["names"]), np.int64),
        },
        "diagnostics": diagnostics
        | {"largest_parameter": diagnostics["largest_log_shape"], "r_eff": diagnostics["efficiency"]},
        "assay_slope_sd": None,
        "backtested": bool(old["caveats"]),
        "computed_by_hitprior": dict.fromkeys(own_columns, False) | old["from_structure"],
        "row_digests": old["row_hashes"],
    }
