"""A model apart from its data: a family, the terms of each of its parameters, and a prior."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from hitprior.model.domain import Domain
from hitprior.model.encoded import Encoded
from hitprior.model.formula import parse_formula
from hitprior.model.terms.expression import Offset
from hitprior.model.terms.group import NEW_LEVEL, Group
from hitprior.model.terms.linear import Category, Linear
from hitprior.model.terms.offset import AssayOffset
from hitprior.model.terms.polynomial import Polynomial
from hitprior.model.terms.structure_score import FINGERPRINT, StructureScore
from hitprior.model.terms.term import Term
from hitprior.screens.compounds import Compounds
from hitprior_models import InputError, Prior
from hitprior_models.arrays import FloatArray
from hitprior_models.design.basis import Basis
from hitprior_models.design.groups import Groups
from hitprior_models.design.matrices import Design
from hitprior_models.families.beta_binomial import BetaBinomial, BetaShapes
from hitprior_models.families.family import Family, family_named

type Names = str | Sequence[str]

MAX_COEFFICIENTS = 2000
DEFAULT_PRIOR = Prior()


@dataclass(frozen=True, init=False, repr=False)
class Model:
    """A hit-rate model, for `fit`, `sample`, `build_model` and `backtest`.

    Parameters
    ----------
    mean
        A formula for the logit of the hit rate, such as ``"spline(logp, 4) + fsp3 * ionisation + (1 |
        vendor)"``.
    dispersion
        A formula for the spread between compounds: ``log(a + b)`` of a beta, or the log of a logit-normal's
        standard deviation.
    family
        ``"beta-binomial"``, ``"logit-normal"``, ``"heavy-tailed"``, ``"zero-inflated-beta-binomial"`` or
        ``"binomial"``.
    offset
        Allow for the assays in which each compound was tested, where the table has the column
        ``assay_offset``.
    prior
        Without one, `fit` gives the maximum-likelihood fit, and `sample` uses ``Prior()``.

    Examples
    --------
    >>> import hitprior as hp
    >>> hp.Model("logp * ionisation", dispersion="logp", family="logit-normal")
    Model(logp + ionisation + logp:ionisation, dispersion logp, logit-normal)
    """

    family: Family
    terms: tuple[tuple[Term, ...], ...]
    prior: Prior | None

    def __init__(
        self,
        mean: str | Sequence[Term],
        dispersion: str | Sequence[Term] = "1",
        *,
        family: str | Family = "beta-binomial",
        offset: bool = True,
        prior: Prior | None = None,
    ) -> None:
        family = family_named(family)
        mean, dispersion = _as_terms(mean), _as_terms(dispersion)
        if groups := [term for term in dispersion if isinstance(term, Group)]:
            raise InputError(f"{groups[0]} is in the dispersion, and a group can only be in the mean.")
        # A formula that has offset(assay_offset) must not get it twice.
        offset = offset and not any(
            "assay_offset" in term.predictors for term in mean if isinstance(term, Offset)
        )
        if dispersion and not family.has_spread:
            raise InputError(f"The {family} family has no dispersion to model.")
        given = [mean, dispersion, *[()] * len(family.parameters)]
        terms = tuple(
            (*own, *([AssayOffset(weight)] if offset and weight else []))
            for own, weight in zip(given, family.offset_weights, strict=False)
        )
        self._set(family=family, terms=terms, prior=prior)

    @classmethod
    def polynomial(
        cls,
        descriptors: Names,
        degree: int = 1,
        *,
        covariates: Names = (),
        family: str | Family = "beta-binomial",
        offset: bool = True,
        prior: Prior | None = None,
    ) -> "Model":
        """Return the model of Hansson et al., in which ``log a`` and ``log b`` are full polynomials.

        With another family, its level and its spread are. The arguments are those of `fit`.
        """
        names = (*as_names(descriptors), *as_names(covariates))
        for name in names:
            if not isinstance(name, str):
                raise InputError(f"Columns are named by text, not by {name!r}. Rename the column.")
            if names.count(name) > 1:
                raise InputError(f'"{name}" is named twice among the descriptors and covariates.')
        linear = [StructureScore() if name == FINGERPRINT else Linear(name) for name in as_names(covariates)]
        terms = [Polynomial(as_names(descriptors), degree), *linear]
        family = BetaShapes() if family == BetaShapes.name else family_named(family)
        return cls(terms, terms if family.has_spread else (), family=family, offset=offset, prior=prior)

    def __repr__(self) -> str:
        return f"Model({self.name})"

    @property
    def distinct_terms(self) -> list[Term]:
        """The simple terms of all parameters, each once."""
        return list(dict.fromkeys(part for terms in self.terms for term in terms for part in term.parts))

    @property
    def groups(self) -> dict[str, Group]:
        """The varying intercepts, by their columns."""
        return {term.name: term for term in self.terms[0] if isinstance(term, Group)}

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns that the terms read."""
        return tuple(dict.fromkeys(name for term in self.distinct_terms for name in term.predictors))

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """The levels of each categorical predictor, once they are learned. The first is the reference."""
        return {name: levels for term in self.distinct_terms for name, levels in term.levels.items()}

    @property
    def features(self) -> list[str]:
        """What the terms need computed from the structures."""
        return [name for term in self.distinct_terms for name in term.features]

    @property
    def uses_outcomes(self) -> bool:
        """Whether a term learns from the hits, as the fingerprint score does."""
        return any(term.uses_outcomes for term in self.distinct_terms)

    @property
    def offset_weights(self) -> FloatArray:
        """What an assay offset of 1 adds to each parameter."""
        return np.array(
            [sum(term.weight for term in terms if isinstance(term, AssayOffset)) for terms in self.terms]
        )

    @property
    def offset(self) -> bool:
        """Whether the model allows for the assays in which each compound was tested."""
        return bool(self.offset_weights.any())

    @property
    def main_polynomial(self) -> Polynomial | None:
        """The polynomial of a model in the paper's form, where level and spread have the same terms."""
        first, *others = (_with_columns(terms) for terms in self.terms[:2])
        is_paper_form = all(terms == first for terms in others) and self.family != BetaBinomial()
        is_paper_form &= all(type(term) in (Linear, Category, StructureScore) for term in first[1:])
        return first[0] if is_paper_form and first and isinstance(first[0], Polynomial) else None

    @property
    def descriptors(self) -> tuple[str, ...]:
        """The predictors of the main polynomial, or else every numeric predictor."""
        if self.main_polynomial is not None:
            return self.main_polynomial.descriptors
        return tuple(name for name in self.predictors if name not in self.levels)

    @property
    def covariates(self) -> tuple[str, ...]:
        """The other predictors."""
        return tuple(name for name in self.predictors if name not in self.descriptors)

    @property
    def degree(self) -> int | None:
        """The degree of the main polynomial."""
        return None if self.main_polynomial is None else self.main_polynomial.degree

    @property
    def n_parameters(self) -> int:
        """The number of coefficients, with one for each group's standard deviation."""
        return len(self.groups) + sum(1 + sum(term.n_columns for term in terms) for terms in self.terms)

    @property
    def name(self) -> str:
        """A short label, such as ``logp+fsp3, degree 2``."""
        if self.main_polynomial is not None:
            parts = [
                f"{'+'.join(self.descriptors)}, degree {self.degree}" if self.descriptors else "intercept"
            ]
            parts += [f"with {'+'.join(self.covariates)}"] if self.covariates else []
        else:
            mean, *others = (" + ".join(map(str, _with_columns(terms))) for terms in self.terms[:2])
            parts = [mean or "intercept", *(f"dispersion {terms}" for terms in others if terms)]
        return ", ".join(parts + ([] if self.family.name == BetaShapes.name else [self.family.name]))

    def replace(self, **changes: Any) -> "Model":
        """Return the model with another ``prior``, ``family`` or ``terms``."""
        changed = copy(self)
        changed._set(**changes)
        return changed

    def map_terms(self, change: Callable[[Term], Sequence[Term]]) -> "Model":
        """Return the model with each distinct term replaced by any number of others."""
        changed = {term: change(term) for term in self.distinct_terms}
        return self.replace(
            terms=tuple(
                tuple(new for term in terms for new in term.map_parts(changed.__getitem__))
                for terms in self.terms
            )
        )

    def with_polynomial(self, descriptors: Sequence[str], degree: int) -> "Model":
        """Return the model with another main polynomial."""
        main = self.main_polynomial
        other = Polynomial(tuple(descriptors), degree)
        return self.map_terms(lambda term: [other if term == main else term])

    def without(self, kind: type[Term]) -> "Model":
        """Return the model without the terms of one kind."""
        return self.map_terms(lambda term: [] if isinstance(term, kind) else [term])

    def encode(self, rows: Compounds) -> Encoded:
        """Return the rows as numbers, in an average assay."""
        codes = {name: values for term in self.distinct_terms for name, values in term.encode(rows).items()}
        return Encoded(codes, np.zeros(len(rows.compounds)))

    def design(self, rows: Encoded, bases: Sequence[Basis] = ()) -> Design:
        """Return the linear predictors of encoded rows, in the given bases or in new ones made from them."""
        keys = [_with_columns(terms) for terms in self.terms]
        made = {}
        for parameter, terms in enumerate(keys):
            if terms not in made:
                values = np.concatenate([np.empty((0, len(rows))), *(term.variables(rows) for term in terms)])
                basis = bases[parameter] if bases else _estimate_basis(terms, values)
                made[terms] = basis, basis.standardise(values)
        offsets = np.array(
            [sum((term.offset(rows) for term in terms), np.zeros(len(rows))) for terms in self.terms]
        )
        labels = {name: (*group.labels, NEW_LEVEL) for name, group in self.groups.items()}
        groups = Groups(labels, rows.matrix(list(labels)).astype(np.int64)) if labels else None
        return Design(
            tuple(made[key][0] for key in keys), tuple(made[key][1] for key in keys), offsets, groups
        )

    def domain(self, rows: Encoded, bases: Sequence[Basis]) -> Domain:
        """Return the limits of prediction, given the training rows."""
        return reduce(Domain.__and__, (term.domain(rows, bases) for term in self.distinct_terms), Domain())

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)
        if not isinstance(self.prior, Prior | None):
            raise InputError(f"prior must be an hp.Prior or None, not {self.prior!r}.")
        if "n_active" in self.predictors:
            raise InputError('"n_active" is what the model predicts, so it cannot be a predictor.')
        if self.n_parameters > MAX_COEFFICIENTS:
            raise InputError(
                f"{self.name} has {self.n_parameters:,} coefficients; the limit is {MAX_COEFFICIENTS:,}. "
                "Lower the degree, or use fewer descriptors or categories."
            )


def as_names(names: Names) -> tuple[str, ...]:
    """Return one name or several as a tuple."""
    return (names,) if isinstance(names, str) else tuple(names)


def as_model(given: Names | Model, prior: Prior | None, offset: bool, **shorthand: tuple[Any, Any]) -> Model:
    """Return the Model that a function's arguments stand for.

    ``shorthand`` has each argument of `Model.polynomial` with its default. A Model's own prior is replaced
    only by one that the caller gave.
    """
    if not isinstance(given, Model):
        return Model.polynomial(
            given, prior=prior, offset=offset, **{name: pair[0] for name, pair in shorthand.items()}
        )
    if changed := [name for name, (value, default) in shorthand.items() if value != default]:
        raise InputError(
            f"A Model has its own {' and '.join(changed)}. Give them to the Model, not beside it."
        )
    if given.prior is None or (prior is not None and prior is not DEFAULT_PRIOR):
        given = given.replace(prior=prior)
    return given if offset else given.without(AssayOffset)


def _as_terms(given: str | Sequence[Term]) -> Sequence[Term]:
    if isinstance(given, str):
        return parse_formula(given)
    terms = [term for term in given if isinstance(term, Term)] if isinstance(given, Sequence) else None
    if terms is None or len(terms) < len(given):
        raise InputError(f'A formula is text, such as "logp + fsp3", not {given!r}.')
    return terms


def _with_columns(terms: Sequence[Term]) -> tuple[Term, ...]:
    return tuple(term for term in terms if not isinstance(term, AssayOffset))


def _estimate_basis(terms: Sequence[Term], values: FloatArray) -> Basis:
    exponents = block_diag(np.empty((0, 0), np.int64), *(term.exponents for term in terms))
    return Basis.estimate(values, [name for term in terms for name in term.variable_names], exponents)
