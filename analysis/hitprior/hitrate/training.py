"""The rows that a model is fitted to, checked and encoded."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from hashlib import sha256

import numpy as np
import pandas as pd

from hitprior.chemistry import DESCRIPTORS, describe
from hitprior.hitrate.fingerprint import FingerprintScore
from hitprior.hitrate.terms import FINGERPRINT, Family, Names, Specification, as_names, column, levels_of
from hitprior.screens import AssayScale, Collection
from hitprior_models import InputError, Prior
from hitprior_models.arrays import BoolArray, FloatArray
from hitprior_models.basis import Basis
from hitprior_models.regression import Regression

type Data = Collection | pd.DataFrame

MAX_TESTS = 1_000_000
_STRUCTURES_CHECKED = 20


@dataclass(frozen=True, eq=False)
class Training:
    """A specification with its rows: ``codes`` is predictors × rows, as `Specification.encode` gives them."""

    spec: Specification
    table: pd.DataFrame
    codes: FloatArray
    y: FloatArray
    n: FloatArray
    offset: FloatArray
    assay_scale: AssayScale | None
    fingerprint: FingerprintScore | None

    @classmethod
    def read(
        cls,
        data: Data,
        descriptors: Names,
        degree: int,
        covariates: Names = (),
        offset: bool = True,
        prior: Prior | None = None,
        family: Family = "beta-binomial",
        fingerprint: FingerprintScore | None = None,
    ) -> "Training":
        """Check every value that the model uses. No row is left out: a bad one is an error."""
        table = compounds_of(data)
        has_offset = bool(offset) and "assay_offset" in table.columns
        spec = Specification(as_names(descriptors), degree, as_names(covariates), has_offset, prior, family)
        y, n = read_counts(table)
        if FINGERPRINT in spec.covariates:
            table, fingerprint = _with_fingerprint(table, has_offset, fingerprint)
        elif fingerprint is not None:
            raise InputError('A fingerprint score is used only with covariates=["fingerprint"].')
        levels = {name: found for name in spec.covariates if (found := levels_of(column(table, name)))}
        spec = replace(spec, levels=levels)
        codes, _ = spec.encode(table)
        for name, values in zip(spec.predictors, codes, strict=True):
            remedy = " Give it a value or leave the row out; a category goes in as a covariate."
            _refuse(table, ~np.isfinite(values), name, "has no usable value", remedy)
        offsets = _numbers(table, "assay_offset") if has_offset else np.zeros(len(table))
        scale = data.assay_scale if isinstance(data, Collection) and has_offset else None
        return cls(spec, table, codes, y, n, offsets, scale, fingerprint)

    def narrowed(self, descriptors: tuple[str, ...], degree: int) -> "Training":
        """Return the same rows under a model in some of the descriptors."""
        spec = replace(self.spec, descriptors=descriptors, degree=degree)
        kept = [self.spec.predictors.index(name) for name in spec.predictors]
        return replace(self, spec=spec, codes=self.codes[kept])

    def regression(self) -> Regression:
        """Make the basis, and return the problem to solve."""
        spec, values = self.spec, self.spec.expand(self.codes)
        basis = Basis.estimate(values, spec.variable_names, spec.degree, len(values) - len(spec.descriptors))
        return Regression(
            basis, basis.standardise(values), self.y, self.n, self.offset, spec.binomial, spec.prior
        )

    def row_hashes(self) -> dict[str, str]:
        """Return digests by which two fits of the same rows, in the same order, know each other."""
        # Rises and falls survive a change of units, and tell apart rows that have the same counts.
        orders = {
            f"order of {name}": _digest(np.diff(values) > 0)
            for name, values in zip(self.spec.descriptors, self.codes, strict=False)
        }
        return {"counts": _digest(np.array([self.y, self.n], dtype="<i4")), **orders}

    def from_structure(self) -> dict[str, bool]:
        """Say of each standard descriptor whether it is hitprior's own, where structures can show it."""
        names = [name for name in self.spec.predictors if name in DESCRIPTORS]
        if not names or "smiles" not in self.table.columns:
            return {}
        rows = self.table.iloc[:: max(len(self.table) // _STRUCTURES_CHECKED, 1)].reset_index(drop=True)
        computed = describe(rows["smiles"]).query("status == 'ok'")
        given = rows.loc[computed.index, names].astype(float)
        return {
            name: bool(np.allclose(given[name], computed[name].astype(float), atol=0.01))
            for name in names
            if len(computed)
        }


def compounds_of(data: Data) -> pd.DataFrame:
    """Return a collection's compounds, or a table as it is."""
    if isinstance(data, Collection):
        return data.compounds
    if not isinstance(data, pd.DataFrame):
        raise InputError(
            f"Expected a Collection or a DataFrame, not a {type(data).__name__}. "
            "hp.prepare(hp.read_screen(path)) makes a Collection."
        )
    return data


def read_counts(table: pd.DataFrame) -> tuple[FloatArray, FloatArray]:
    """Return the checked hits and tests of every row."""
    y, n = _numbers(table, "n_active"), _numbers(table, "n_tested")
    if table.empty:
        raise InputError("The table has no rows.")
    for name, counts in (("n_active", y), ("n_tested", n)):
        _refuse(
            table, (counts < 0) | (counts != np.floor(counts)), name, "is not a whole number of 0 or more"
        )
    _refuse(table, n == 0, "n_tested", "is 0", " Leave out compounds that were never tested.")
    _refuse(table, n > MAX_TESTS, "n_tested", f"is above the limit of {MAX_TESTS:,}")
    _refuse(table, y > n, "n_active", "is above n_tested")
    return y, n


def require_same_rows(first: str, one: Mapping[str, str], second: str, other: Mapping[str, str]) -> None:
    """Raise `InputError` if two sets of `Training.row_hashes` disagree."""
    if differing := [key for key in one if key in other and one[key] != other[key]]:
        raise InputError(
            f"{first} and {second} do not have the same rows in the same order: they differ in the "
            f"{differing[0]}. Use one table, in which different descriptors have different names."
        )


def _digest(values: np.ndarray) -> str:
    return sha256(values.tobytes()).hexdigest()


def _numbers(table: pd.DataFrame, name: str) -> FloatArray:
    values = np.array(pd.to_numeric(column(table, name), errors="coerce").to_numpy(float, na_value=np.nan))
    _refuse(table, ~np.isfinite(values), name, "is not a number")
    return values


def _refuse(table: pd.DataFrame, bad: BoolArray, name: str, fault: str, remedy: str = "") -> None:
    if bad.any():
        first = int(bad.argmax())
        where = (
            f'compound "{table["compound_id"].iloc[first]}"'
            if "compound_id" in table
            else f"row {table.index[first]}"
        )
        raise InputError(
            f'"{name}" {fault} in {bad.sum():,} of {len(bad):,} rows; '
            f"the first is {where}, with {table[name].iloc[first]}.{remedy}"
        )


def _with_fingerprint(
    table: pd.DataFrame, has_offset: bool, score: FingerprintScore | None
) -> tuple[pd.DataFrame, FingerprintScore]:
    if score is None:
        column(table, "smiles")
        score, values = FingerprintScore.train(
            table if has_offset else table.drop(columns="assay_offset", errors="ignore")
        )
        return table.assign(fingerprint=values), score
    return scored(table, score), score


def scored(table: pd.DataFrame, score: FingerprintScore | None) -> pd.DataFrame:
    """Return the table with the fingerprint score as a column, if the model has one."""
    if score is None or (FINGERPRINT in table.columns and pd.api.types.is_float_dtype(table[FINGERPRINT])):
        return table
    return table.assign(fingerprint=score.score(column(table, "smiles").tolist()))
