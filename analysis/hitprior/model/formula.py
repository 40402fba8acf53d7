"""From a formula to terms.

formulaic expands the operators, and Python's own parser reads each call. Nothing is evaluated by either: a
call becomes a term, or an expression of the few functions that hitprior applies itself.
"""

import ast
import re
from collections.abc import Iterable

from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser, DefaultOperatorResolver
from formulaic.parser import types as parsed

from hitprior.model.terms.expression import FUNCTIONS, Expression, Offset, Transformed
from hitprior.model.terms.group import Group
from hitprior.model.terms.interaction import Interaction
from hitprior.model.terms.linear import Category, Linear
from hitprior.model.terms.polynomial import Polynomial
from hitprior.model.terms.spline import Spline
from hitprior.model.terms.structure_score import FINGERPRINT, StructureScore
from hitprior.model.terms.term import Term
from hitprior_models import InputError

_SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_SYMBOLS_OF_TESTS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "=="}
_USAGE = {
    "spline": "spline(logp, 4)",
    "poly": "poly(logp, fsp3, degree=3)",
    "offset": "offset(x)",
    "C": "C(plate)",
}
_INTERCEPT = parsed.Term([parsed.Factor("1", eval_method="literal")])


def parse_formula(formula: str) -> list[Term]:
    """Return the terms of a formula's right-hand side, main effects first. The intercept is implied."""
    return _Formula(formula).terms()


class _Operators(DefaultOperatorResolver):
    @property
    def operators(self) -> list[parsed.Operator]:
        bar = parsed.Operator("|", arity=2, precedence=-50, to_terms=_group_terms)
        return [bar, *(operator for operator in super().operators if operator.symbol not in "|.")]


def _group_terms(left: Iterable[parsed.Term], right: Iterable[parsed.Term]) -> parsed.OrderedSet[parsed.Term]:
    # formulaic starts each side of a bar with an intercept.
    right = [term for term in right if term != _INTERCEPT]
    if list(left) != [_INTERCEPT] or not right or any(len(term.factors) > 1 for term in right):
        raise InputError(
            "a group is written (1 | vendor), in brackets: an intercept that varies by one column"
        )
    return parsed.OrderedSet(
        parsed.Term(
            [parsed.Factor(f"1 | {term.factors[0].expr}", eval_method="python", token=term.factors[0].token)]
        )
        for term in right
    )


class _Formula:
    """A formula in which each name in backticks has been replaced by an identifier, and ``^`` by ``**``."""

    def __init__(self, given: str) -> None:
        self.given = given
        self.names: dict[str, str] = {}
        self.text = re.sub(
            "`([^`]*)`", lambda found: self.names.setdefault(found[1], f"_name_{len(self.names)}_"), given
        )
        self.text = self.text.replace("^", "**")

    def terms(self) -> list[Term]:
        if self.text.partition("~")[0].strip() and "~" in self.text:
            raise self._error("the response is always n_active of n_tested, so give only what follows the ~")
        try:
            found = list(DefaultFormulaParser(_Operators(), feature_flags=set()).get_terms(self.text).root)
        except InputError as error:
            raise self._error(str(error)) from None
        except (FormulaicError, SyntaxError, RecursionError, ValueError) as error:
            cause, _, marked = re.sub(r"\x1b\[[\d;]*m", "", getattr(error, "msg", str(error))).partition(
                "\n\n"
            )
            raise self._error(cause, marked.replace("⧛", "»").replace("⧚", "«")) from None
        if _INTERCEPT not in found:
            raise self._error("every model has an intercept, so take out the 0 or the - 1")
        products = [tuple(map(self._factor, term.factors)) for term in found if term != _INTERCEPT]
        present = set(map(frozenset, products))
        # A spline or a polynomial holds the straight line too.
        curves = [
            factors[0]
            for factors in products
            if len(factors) == 1 and isinstance(factors[0], Spline | Polynomial)
        ]
        present |= {frozenset([Linear(name)]) for curve in curves for name in curve.predictors}
        terms = [factors[0] for factors in products if len(factors) == 1]
        for factors in sorted((factors for factors in products if len(factors) > 1), key=len):
            if alone := [factor for factor in factors if isinstance(factor, Group | Offset)]:
                raise self._error(f"{alone[0]} cannot be part of an interaction")
            terms.append(
                Interaction(
                    factors, tuple(frozenset(factors) - {factor} not in present for factor in factors)
                )
            )
        return list(dict.fromkeys(terms))

    def _factor(self, factor: parsed.Factor) -> Term:
        try:
            if factor.eval_method is parsed.Factor.EvalMethod.LOOKUP:
                name = self._name(factor.expr)
                return StructureScore() if name == FINGERPRINT else Linear(name)
            return self._call(ast.parse(factor.expr, mode="eval").body)
        except (InputError, SyntaxError, RecursionError) as error:
            token = factor.token
            start, end = (
                (token.source_start or 0, (token.source_end or 0) + 1) if token else (0, len(self.text))
            )
            raise self._error(
                str(error), f"{self.text[:start]}»{self.text[start:end]}«{self.text[end:]}"
            ) from None

    def _call(self, node: ast.expr) -> Term:
        label = self._restore(ast.unparse(node)).replace(" ** ", "**")
        match node:
            case ast.BinOp(ast.Constant(1), ast.BitOr(), ast.Name(name)):
                return Group(self._name(name))
            case ast.Call(ast.Name("C"), [ast.Name(name)], []):
                return Category(self._name(name))
            case ast.Call(ast.Name("offset"), [argument], []):
                return Offset(label, self._expression(argument))
            case ast.Call(ast.Name("spline"), [ast.Name(name), ast.Constant(int(df))], []) | ast.Call(
                ast.Name("spline"), [ast.Name(name)], [ast.keyword("df", ast.Constant(int(df)))]
            ):
                return Spline(self._name(name), df)
            case ast.Call(ast.Name("poly"), [*columns, ast.Constant(int(degree))], []) | ast.Call(
                ast.Name("poly"), columns, [ast.keyword("degree", ast.Constant(int(degree)))]
            ) if columns and all(isinstance(each, ast.Name) for each in columns):
                return Polynomial(tuple(self._name(ast.unparse(each)) for each in columns), degree)
            case ast.Call(ast.Name(function)) if function in _USAGE:
                raise InputError(
                    f"{function} is written like {_USAGE[function]}, with plain names of columns"
                )
        return Transformed(label, self._expression(node))

    def _expression(self, node: ast.expr) -> Expression:
        match node:
            case ast.Name(name):
                return self._name(name)
            case ast.Constant(int(number) | float(number)) if abs(number) < 1e300:
                return float(number)
            case ast.UnaryOp(ast.USub(), operand):
                return ("-", 0.0, self._expression(operand))
            case ast.BinOp(left, operator, right) if type(operator) in _SYMBOLS:
                return (_SYMBOLS[type(operator)], self._expression(left), self._expression(right))
            case ast.Compare(left, [test], [right]) if type(test) in _SYMBOLS_OF_TESTS:
                return (_SYMBOLS_OF_TESTS[type(test)], self._expression(left), self._expression(right))
            case ast.Call(ast.Name(function), [argument], []) if function in FUNCTIONS:
                return (function, self._expression(argument))
        raise InputError(
            f"{ast.unparse(node)} is not something that a formula can compute. It has numbers, columns, "
            f"arithmetic, comparisons, the functions {', '.join(FUNCTIONS)} of one argument, and the terms "
            f"{', '.join(_USAGE)}"
        )

    def _name(self, identifier: str) -> str:
        return next((name for name, stand_in in self.names.items() if stand_in == identifier), identifier)

    def _restore(self, text: str) -> str:
        return re.sub(r"_name_\d+_", lambda found: f"`{self._name(found[0])}`", text)

    def _error(self, cause: str, marked: str = "") -> InputError:
        return InputError(
            f'In the formula "{self._restore(marked) or self.given}": {self._restore(cause).rstrip(".?")}.'
        )
