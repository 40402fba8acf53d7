"""The rows that a model is fitted to, checked and encoded."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from hashlib import sha256

import numpy as np
import pandas as pd

from hitprior.chemistry.features import COMPUTED
from hitprior.io.count_rules import require_valid_counts
from hitprior.model.encoded import Encoded
from hitprior.model.specification import Model
from hitprior.model.terms.term import Term
from hitprior.runtime.text import quoted
from hitprior.screens.assays.base_rates import AssayScale
from hitprior.screens.assays.offset_error import error_columns, without_offsets
from hitprior.screens.collection import Collection
from hitprior.screens.compounds import Compounds, Data, as_compounds, column
from hitprior_models import InputError
from hitprior_models.arrays import BoolArray, FloatArray
from hitprior_models.design.basis import Basis
from hitprior_models.inference.regression import Regression


@dataclass(frozen=True, eq=False)
class Training:
    """A model with its rows. ``spec`` is the model once its terms have learned from them."""

    model: Model
    spec: Model
    rows: Compounds
    encoded: Encoded
    y: FloatArray
    n: FloatArray
    learned: dict[Term, Sequence[Term]]

    @classmethod
    def read(cls, data: Data, model: Model, known: Iterable[Term] = ()) -> "Training":
        """Check every value that the model uses. No row is left out: a bad one is an error.

        A term that equals one of ``known`` is replaced by it, and learns nothing.
        """
        rows = as_compounds(data)
        y, n = _counts(rows.compounds)
        rows = rows.with_computed(model.predictors).with_features(model.features)
        needed = [name for term in model.distinct_terms if not term.features for name in term.predictors]
        if missing := [name for name in needed if name not in rows.compounds]:
            raise InputError(_about_missing_column(missing[0], rows.compounds))
        if not model.offset and "assay_offset" not in model.predictors:
            rows = replace(rows, compounds=without_offsets(rows.compounds))
        has_offset = model.offset and "assay_offset" in rows.compounds
        offsets = _numbers(rows.compounds, "assay_offset") if has_offset else np.zeros(len(y))
        learned: dict[Term, Sequence[Term]] = {term: [term] for term in known}
        spec = _learn(model, rows, learned)
        codes = spec.encode(rows).codes
        for name, values in codes.items():
            remedy = " Give it a value or leave the row out; text goes in as a covariate or a plain term."
            _refuse(rows.compounds, ~np.isfinite(values), name, "has no usable value", remedy)
        return cls(model, spec, rows, Encoded(codes, offsets), y, n, learned)

    def under(self, model: Model) -> "Training":
        """Return the same rows under another model, which has no predictor that this one lacks."""
        return replace(self, model=model, spec=_learn(model, self.rows, self.learned))

    def regression(self, bases: Sequence[Basis] = ()) -> Regression:
        """Return the problem to solve, in the given bases or in new ones."""
        return Regression(
            self.spec.family, self.spec.design(self.encoded, bases), self.y, self.n, self.spec.prior
        )

    @property
    def assay_scale(self) -> AssayScale | None:
        """The base rates behind the offset, if the model has one and they are known."""
        return self.rows.assay_scale if isinstance(self.rows, Collection) and self.spec.offset else None

    @property
    def outcomes(self) -> pd.DataFrame | None:
        """The outcomes of these very rows, if they are known."""
        outcomes = self.rows.outcomes
        if outcomes is None:
            return None
        is_aligned = outcomes["compound_id"].cat.categories.equals(
            pd.Index(self.rows.compounds["compound_id"])
        )
        return outcomes if is_aligned else None

    @property
    def offset_error_components(self) -> FloatArray:
        """Components × rows: the error of the assay offsets."""
        names = error_columns(self.rows.compounds) if self.spec.offset else []
        return np.reshape([_numbers(self.rows.compounds, name) for name in names], (len(names), len(self.y)))

    def row_hashes(self) -> dict[str, str]:
        """Return digests that show whether two fits have the same rows in the same order."""
        # Rises and falls survive a change of units, and tell apart rows that have the same counts.
        scores = {name for term in self.spec.distinct_terms if term.uses_outcomes for name in term.predictors}
        orders = {
            f"order of {name}": _digest(np.diff(self.encoded.codes[name]) > 0)
            for name in self.spec.descriptors
            if name not in scores
        }
        return {"counts": _digest(np.array([self.y, self.n], dtype="<i4")), **orders}


def require_same_rows(first: str, one: Mapping[str, str], second: str, other: Mapping[str, str]) -> None:
    """Raise `InputError` if two sets of `Training.row_hashes` disagree."""
    if differing := [key for key in one if key in other and one[key] != other[key]]:
        raise InputError(
            f"{first} and {second} do not have the same rows in the same order: they differ in the "
            f"{differing[0]}. Use one table, in which different descriptors have different names."
        )


def _digest(values: np.ndarray) -> str:
    return sha256(values.tobytes()).hexdigest()


def _learn(model: Model, rows: Compounds, learned: dict[Term, Sequence[Term]]) -> Model:
    for term in model.distinct_terms:
        if term not in learned:
            learned[term] = term.learn(rows)
    spec = model.map_terms(learned.__getitem__)
    roles: dict[str, str] = {}
    for term in spec.distinct_terms:
        for name in term.predictors:
            role = f"a {term.kind}" if name in term.levels else "a number"
            if roles.setdefault(name, role) != role:
                raise InputError(
                    f'"{name}" is both {roles[name]} and {role} in this model. Use it in one way. '
                    "On its own, a column of text or of 0 and 1 is a category."
                )
    return spec


def _about_missing_column(name: str, table: pd.DataFrame) -> str:
    message = f'The table has no column "{name}".'
    if name in COMPUTED:
        message += ' hitprior can compute it from structures, but there is no column "smiles".'
    elif alike := get_close_matches(name.lower(), [*map(str, table.columns), *COMPUTED], 1):
        message += f' Did you mean "{alike[0]}"?'
    return f"{message} It has {quoted(table.columns)}."


def _counts(table: pd.DataFrame) -> tuple[FloatArray, FloatArray]:
    y, n = _numbers(table, "n_active"), _numbers(table, "n_tested")
    if table.empty:
        raise InputError("The table has no rows.")
    _refuse(table, n == 0, "n_tested", "is 0", " Leave out compounds that were never tested.")
    require_valid_counts(y, n, ["n_active", "n_tested"], partial(_place, table))
    return y, n


def _numbers(table: pd.DataFrame, name: str) -> FloatArray:
    values = np.array(pd.to_numeric(column(table, name), errors="coerce").to_numpy(float, na_value=np.nan))
    _refuse(table, ~np.isfinite(values), name, "is not a number")
    return values


def _refuse(table: pd.DataFrame, bad: BoolArray, name: str, fault: str, remedy: str = "") -> None:
    if bad.any():
        first = int(bad.argmax())
        value = table[name if name in table else "smiles"].iloc[first]
        raise InputError(
            f'"{name}" {fault} in {bad.sum():,} of {len(bad):,} rows; '
            f"the first is {_place(table, first)}, with {value}.{remedy}"
        )


def _place(table: pd.DataFrame, row: int) -> str:
    return (
        f'compound "{table["compound_id"].iloc[row]}"'
        if "compound_id" in table
        else f"row {table.index[row]}"
    )
