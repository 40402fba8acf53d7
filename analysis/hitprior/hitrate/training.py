"""The rows that a model is fitted to, checked and encoded."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from hashlib import sha256

import numpy as np
import pandas as pd

from hitprior.hitrate.categories import is_flag, levels_of
from hitprior.hitrate.computed import COMPUTED, matches_structures, with_computed
from hitprior.hitrate.fingerprint import FingerprintScore
from hitprior.hitrate.terms import FINGERPRINT, Family, Names, Specification, as_names, column
from hitprior.screens import AssayScale, Collection
from hitprior.screens.numbers import MOST_TESTS
from hitprior.screens.offset_error import error_columns, without_offsets
from hitprior_models import InputError, Prior
from hitprior_models.arrays import BoolArray, FloatArray
from hitprior_models.basis import Basis
from hitprior_models.regression import Regression

type Data = Collection | pd.DataFrame


@dataclass(frozen=True, eq=False)
class Training:
    """A specification with its rows: ``codes`` is predictors × rows, as `Specification.encode` gives them.

    ``candidates`` are the descriptors as they were named. One that is a 0/1 column is among the
    specification's covariates.
    """

    spec: Specification
    table: pd.DataFrame
    codes: FloatArray
    y: FloatArray
    n: FloatArray
    offset: FloatArray
    candidates: tuple[str, ...]
    library: Collection | None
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
        table, candidates = compounds_of(data), as_names(descriptors)
        has_offset = bool(offset) and "assay_offset" in table.columns
        spec = Specification(candidates, degree, as_names(covariates), has_offset, prior, family)
        table = with_computed(table, spec.predictors)
        y, n = read_counts(table)
        if FINGERPRINT in spec.covariates:
            table, fingerprint = _with_fingerprint(table, has_offset, fingerprint)
        elif fingerprint is not None:
            raise InputError('A fingerprint score is used only with covariates=["fingerprint"].')
        linear = [name for name in candidates if is_flag(column(table, name))]
        covariates = (*spec.covariates, *linear)
        spec = replace(
            spec,
            descriptors=tuple(name for name in candidates if name not in linear),
            covariates=covariates,
            levels={name: found for name in covariates if (found := levels_of(column(table, name)))},
        )
        codes, _ = spec.encode(table)
        for name, values in zip(spec.predictors, codes, strict=True):
            remedy = " Give it a value or leave the row out; a category goes in as a covariate."
            _refuse(table, ~np.isfinite(values), name, "has no usable value", remedy)
        offsets = _numbers(table, "assay_offset") if has_offset else np.zeros(len(table))
        library = data if isinstance(data, Collection) else None
        return cls(spec, table, codes, y, n, offsets, candidates, library, fingerprint)

    @property
    def assay_scale(self) -> AssayScale | None:
        """The base rates behind the offset, if the model has one and they are known."""
        return self.library.assay_scale if self.library and self.spec.offset else None

    @property
    def outcomes(self) -> pd.DataFrame | None:
        """The outcomes of these very rows, if they are known."""
        outcomes = self.library.outcomes if self.library else None
        if outcomes is None or not outcomes["compound_id"].cat.categories.equals(
            pd.Index(self.table["compound_id"])
        ):
            return None
        return outcomes

    @property
    def offset_error_components(self) -> FloatArray:
        """Components × rows: the error of the assay offsets."""
        names = error_columns(self.table) if self.spec.offset else []
        return np.reshape([_numbers(self.table, name) for name in names], (len(names), len(self.y)))

    def narrowed(self, candidates: tuple[str, ...], degree: int) -> "Training":
        """Return the same rows under a model in some of the candidates."""
        left_out = set(self.candidates) - set(candidates)
        spec = replace(
            self.spec,
            descriptors=tuple(name for name in candidates if name in self.spec.descriptors),
            degree=degree,
            covariates=tuple(name for name in self.spec.covariates if name not in left_out),
            levels={name: levels for name, levels in self.spec.levels.items() if name not in left_out},
        )
        kept = [self.spec.predictors.index(name) for name in spec.predictors]
        return replace(self, spec=spec, codes=self.codes[kept], candidates=candidates)

    def regression(self) -> Regression:
        """Make the basis, and return the problem to solve."""
        spec, values = self.spec, self.spec.expand(self.codes)
        basis = Basis.estimate(values, spec.variable_names, spec.degree, len(values) - len(spec.descriptors))
        offsets = spec.shape_offsets(self.offset)
        return Regression(
            basis, basis.standardise(values), self.y, self.n, offsets, spec.binomial, spec.prior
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
        """Say of each predictor that hitprior can compute whether the training values are its own."""
        names = [name for name in self.spec.predictors if name in COMPUTED]
        recorded = self.library.computed if self.library else ()
        return {name: name in recorded for name in names} | matches_structures(self.table, names)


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
    _refuse(table, n > MOST_TESTS, "n_tested", f"is above the limit of {MOST_TESTS:,}")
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
        score, values = FingerprintScore.train(table if has_offset else without_offsets(table))
        return table.assign(fingerprint=values), score
    return scored(table, score), score


def scored(table: pd.DataFrame, score: FingerprintScore | None) -> pd.DataFrame:
    """Return the table with the fingerprint score as a column, if the model has one."""
    if score is None or (FINGERPRINT in table.columns and pd.api.types.is_float_dtype(table[FINGERPRINT])):
        return table
    return table.assign(fingerprint=score.score(column(table, "smiles").tolist()))
