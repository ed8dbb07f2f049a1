"""A bound, written once: its LaTeX and its numbers both come from one SymPy expression."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from numbers import Rational
from typing import Any, SupportsFloat, TypedDict

import mpmath
import sympy as sp
from sympy.core.function import AppliedUndef

from metats.bounds.statement import stated
from metats.notation.symbols import MEANINGS, SYMBOLS
from metats.support.errors import InputError, InputTypeError
from metats.support.prose import as_text
from metats.support.spelling import resolve

QUANTITIES = ("regret", "reward gap", "prior error", "meta error", "width sum")
_DIGITS = 50

Number = SupportsFloat | str  # text is a decimal or a fraction, such as "2/25"
Values = Mapping[str, Number]
Keywords = dict[str, Any]  # numbers to pass with **, beside keywords of other types
Precise = Mapping[str, mpmath.mpf]


def as_number(value: Number, name: str) -> mpmath.mpf:
    """A number or a fraction such as "2/25", read to 50 digits and never evaluated."""
    try:
        if isinstance(value, sp.Rational):
            value = f"{value.p}/{value.q}"
        elif isinstance(value, Rational):
            value = str(value)
        parts = value.split("/", 1) if isinstance(value, str) else [repr(float(value))]
        if not all(math.isfinite(float(part)) for part in parts):
            raise ValueError
        with mpmath.workdps(_DIGITS):
            denominator = parts[1] if len(parts) == 2 else 1
            return mpmath.mpf(parts[0]) / mpmath.mpf(denominator)
    except (ValueError, TypeError, ZeroDivisionError):
        raise InputError(f"{name} must be a finite number or fraction, got {value!r}") from None


def _in_domain(symbol: sp.Symbol, value: Number) -> mpmath.mpf:
    number = as_number(value, symbol.name)
    wrong_sign = (symbol.is_positive and number <= 0) or (symbol.is_nonnegative and number < 0)
    if wrong_sign or (symbol.is_integer and not mpmath.isint(number)):
        sign = "positive" if symbol.is_positive else "non-negative"
        kind = "whole number" if symbol.is_integer else "number"
        raise InputError(f"{symbol.name} must be a {sign} {kind}, got {value}")
    return number


def _constant(value: Number, name: str) -> sp.Expr:
    as_number(value, name)
    return value if isinstance(value, sp.Expr) else sp.Rational(Fraction(str(value)))


@cache
def _names(expression: sp.Basic) -> frozenset[str]:
    return frozenset(map(str, expression.free_symbols))


@cache
def _compile(expression: sp.Expr) -> tuple[list[str], Callable[..., mpmath.mpf], bool]:
    """Its arguments, its function, and whether it has a sum or a product."""
    symbols = sorted(expression.free_symbols, key=str)
    function = sp.lambdify(symbols, expression, "mpmath", docstring_limit=0)
    return list(map(str, symbols)), function, expression.has(sp.Sum, sp.Product)


def _real(expression: sp.Expr, values: Precise) -> mpmath.mpf | None:
    """The expression's value, or None where it is not a finite real number."""
    names, function, has_limits = _compile(expression)
    if has_limits:  # they must be Python's integers
        values = {name: int(x) if mpmath.isint(x) else x for name, x in values.items()}
    with mpmath.workdps(_DIGITS):
        try:
            value = mpmath.mpc(function(*(values[name] for name in names)))
        except (ZeroDivisionError, TypeError, OverflowError):
            return None
        is_real = abs(value.imag) <= 1e-20 * abs(value.real) and math.isfinite(value.real)
        return value.real if is_real else None


def _status(relation: sp.Rel, values: Precise) -> str:
    if not _names(relation) <= values.keys():
        return "unchecked"
    left = _real(relation.lhs, values)
    right = _real(relation.rhs, values)
    if left is None or right is None:
        return "fails"
    sign = 1 if left > right else -1
    if mpmath.almosteq(left, right, 1e-14, 0):  # the values may have been floats
        sign = 0
    return "holds" if relation.func(sign, 0) else "fails"


@dataclass(frozen=True)
class Evaluation:
    """A bound at given values. A term that is not a real number there is None, never NaN.

    Attributes
    ----------
    value : float or None
        The sum of the terms.
    terms : dict
        Each term by name.
    hypotheses : dict
        For each one, "holds", "fails", or "unchecked" if a value that it needs was not given.
    failure_probability : float or None
        The chance with which the bound may fail, if it has one.
    """

    value: float | None
    terms: dict[str, float | None]
    hypotheses: dict[str, str]
    failure_probability: float | None

    @property
    def failed(self) -> list[str]:
        """The hypotheses that these values break."""
        return [name for name, status in self.hypotheses.items() if status == "fails"]


class Description(TypedDict):
    name: str
    bounds: str
    terms: dict[str, str]
    where: dict[str, str]
    constants: dict[str, str]
    hypotheses: dict[str, str]
    failure_probability: str | None
    symbols: dict[str, str]


class Bound:
    """An upper bound on something that the simulator can measure.

    Call it with a value for each symbol to get a number. In a notebook it shows as mathematics.

    Parameters
    ----------
    name : str
        What to call it.
    terms : sympy.Expr or dict
        The formula, or named terms to be added. Symbols are matched by name with those of the
        book's notation, and are in the paper's units.
    hypotheses : list or dict of SymPy relations
        What the bound assumes.
    constants : dict, optional
        Default values of further symbols, which a user may change.
    definitions : dict, optional
        Shorthands that the terms use, such as the paper's u₁.
    quantity : str
        "regret" (over m tasks), "reward gap" (between two prior means epsilon apart), "prior
        error" or "meta error" (in every task s at once), or "width sum".
    agent : str
        Whose quantity it is.
    failure_probability : sympy.Expr or float, optional
        The chance that the bound may fail. For regret that chance is over μ*. With none, the
        bound is on the average over μ*, unless it is about OracleTS or mentions `mu_star_norm`:
        it must then hold for every μ*.

    Raises
    ------
    ValueError
        If a symbol or the quantity is unknown, a constant has a symbol's name, a formula is a
        relation or is undefined, or a hypothesis is not a relation.
    TypeError
        If a formula is text. Text is never evaluated.

    Examples
    --------
    >>> import sympy as sp, metats as mt
    >>> m, n, c = sp.symbols("m n c")
    >>> guess = mt.Bound("guess", c * m * sp.sqrt(n), constants={c: 2}, hypotheses=[n >= 4])
    >>> guess(m=3, n=16), guess(m=3, n=16, c="1/4")
    (24.0, 3.0)
    """

    def __init__(
        self,
        name: str,
        terms: sp.Expr | Mapping[str, sp.Expr],
        *,
        hypotheses: Mapping[str, sp.Rel] | Iterable[sp.Rel] = (),
        constants: Mapping[sp.Symbol | str, Number] | None = None,
        definitions: Mapping[sp.Symbol, sp.Expr] | None = None,
        quantity: str = "regret",
        agent: str = "MetaTSLB",
        failure_probability: sp.Expr | float | None = None,
    ) -> None:
        self.name = name
        self.agent = agent
        self.quantity = resolve(quantity, QUANTITIES, "quantity")
        own = [sp.Symbol(c) if isinstance(c, str) else c for c in constants or {}]
        for argument, names in {"constants": own, "definitions": definitions or {}}.items():
            if taken := sorted(set(map(str, names)) & SYMBOLS.keys()):
                raise InputError(
                    f"{argument}: {taken[0]} is the {MEANINGS[taken[0]]}; choose another name"
                )
        if not isinstance(agent, str):
            raise InputTypeError(f"agent must be a name, got {agent!r}")
        self._symbols = SYMBOLS | {str(x): x for x in [*own, *(definitions or {})]}
        self.constants = {
            symbol: _constant(value, str(symbol))
            for symbol, value in zip(own, (constants or {}).values(), strict=True)
        }
        self.definitions = {
            x: self._formula(e, "definitions") for x, e in (definitions or {}).items()
        }
        named = terms if isinstance(terms, Mapping) else {"bound": terms}
        self.terms = {label: self._formula(term, "terms") for label, term in named.items()}
        if isinstance(hypotheses, sp.Basic | bool):
            hypotheses = [hypotheses]
        if not isinstance(hypotheses, Mapping):
            hypotheses = {str(relation): relation for relation in hypotheses}
        if any(isinstance(relation, bool) for relation in hypotheses.values()):
            raise InputError(
                "hypotheses: Python turned one into True or False; for == and !=, write "
                "sympy.Eq(d, 2) and sympy.Ne(d, 2)"
            )
        relations = {
            label: self._match_symbols(relation) for label, relation in hypotheses.items()
        }
        self.hypotheses = {k: r for k, r in relations.items() if r is not sp.true}
        if not all(isinstance(r, sp.Rel) for r in self.hypotheses.values()):
            raise InputError("hypotheses must be relations that can hold, such as k >= 2")
        given = failure_probability
        self.failure_probability = (
            None if given is None else self._formula(given, "failure_probability")
        )
        if self.failure_probability is not None and self.failure_probability.is_negative:
            raise InputError(f"failure_probability cannot be negative, got {given}")
        self._expanded: dict[sp.Basic, sp.Basic] = {}
        if any(self._expand(x).has(*self.definitions) for x in self.definitions):
            raise InputError("definitions: a shorthand is defined in terms of itself")
        if "s" in self.needs and not self.quantity.endswith("error"):
            raise InputError(f"s is one task's index, but {self.quantity} is a total: use m")

    def _formula(self, expression: object, argument: str) -> sp.Expr:
        formula = self._match_symbols(expression)
        undefined = sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I
        limits = formula.atoms(sp.Sum, sp.Product, sp.Integral)  # these may run to infinity
        plain = formula.xreplace(dict.fromkeys(limits, sp.S.One))
        if not isinstance(formula, sp.Expr) or formula.is_Matrix:
            raise InputError(
                f"{argument} must be a formula, such as the right side of {formula}"
            )
        if plain.has(*undefined) or formula.atoms(AppliedUndef):
            raise InputError(f"{argument} must be a finite real formula, got {formula}")
        return formula

    def _match_symbols(self, expression: object) -> sp.Basic:
        """Replace each symbol by the book's or the bound's own of that name."""
        if not isinstance(expression, sp.Basic | int | float | Fraction):
            raise InputTypeError(f"a bound is made of SymPy expressions, got {expression!r}")
        formula = sp.sympify(expression, strict=True)
        for name in set(map(str, formula.free_symbols)) - set(self._symbols):
            # Case matters in mathematics (K is not k), so even a near miss is refused.
            near = resolve(name, self._symbols, "symbol")
            raise InputError(f"unknown symbol {name!r}: did you mean {near!r}?")
        return formula.xreplace({x: self._symbols[str(x)] for x in formula.free_symbols})

    def _expand(self, expression: sp.Basic) -> sp.Basic:
        if expression not in self._expanded:
            whole = expression
            for _ in self.definitions:
                whole = whole.xreplace(self.definitions)
            self._expanded[expression] = whole
        return self._expanded[expression]

    def formula(self, *terms: str, **constants: sp.Expr | int | Fraction) -> sp.Expr:
        """Write the bound out, with no shorthands or named constants.

        Parameters
        ----------
        *terms : str
            The terms to add. By default, all of them.
        **constants
            New values for constants.

        Returns
        -------
        sympy.Expr

        Raises
        ------
        KeyError
            If there is no such term or constant.

        Examples
        --------
        >>> import metats as mt
        >>> mt.get_bound("lemma-6").formula()
        sqrt(n - 1)/sqrt(theta) + 1/sqrt(lambda_min)
        """
        total = self._expand(sp.Add(*(self.terms[name] for name in terms or self.terms)))
        changed = {self._symbols[name]: value for name, value in constants.items()}
        return total.subs(self.constants | changed)

    @cached_property
    def needs(self) -> list[str]:
        """The symbols that a value requires."""
        used = set().union(*(self._expand(term).free_symbols for term in self.terms.values()))
        return [name for name, x in SYMBOLS.items() if x in used - set(self.constants)]

    @property
    def mentions(self) -> set[str]:
        """The symbols in the formula, the hypotheses or the failure probability."""
        parts = [*self.hypotheses.values(), self.failure_probability or sp.S.Zero]
        return {*self.needs, *(x for part in parts for x in _names(self._expand(part)))}

    def spelled(self, values: Values) -> Keywords:
        """Put values under the proper names of their symbols.

        Parameters
        ----------
        values : dict
            Values by name, in any case or punctuation.

        Returns
        -------
        dict

        Raises
        ------
        ValueError
            If a name is neither a symbol nor a constant of this bound.

        Examples
        --------
        >>> import metats as mt
        >>> mt.get_bound("lemma-6").spelled({"lambda-min": 2})
        {'lambda_min': 2}
        """
        known = [*SYMBOLS, *(x.name for x in self.constants)]
        names = [x if x in known else resolve(x, known, "symbol") for x in values]
        if len(set(names)) < len(names):
            raise InputError(f"{max(names, key=names.count)} is given twice")
        return dict(zip(names, values.values(), strict=True))

    def evaluate(self, **values: Number) -> Evaluation:
        """Evaluate the bound term by term, and see which hypotheses hold.

        Parameters
        ----------
        **values
            A number, or a fraction as text, for each symbol in `needs`. Others are used to
            check hypotheses, or to change constants.

        Returns
        -------
        Evaluation

        Raises
        ------
        ValueError
            If a value is missing, unknown, or outside its symbol's domain.

        Examples
        --------
        >>> import metats as mt
        >>> found = mt.get_bound("lemma-6").evaluate(n=5, theta="1/4", lambda_min=1)
        >>> found.value, found.hypotheses
        (5.0, {'Assumption 1': 'unchecked'})
        """
        numbers = {x.name: as_number(default, x.name) for x, default in self.constants.items()}
        for name, value in self.spelled(values).items():
            numbers[name] = _in_domain(self._symbols[name], value)
        if missing := [name for name in self.needs if name not in numbers]:
            raise InputError(f"{self.name} needs a value for {', '.join(missing)}")

        def at(expression: sp.Basic | None) -> float | None:
            whole = None if expression is None else self._expand(expression)
            if whole is None or not _names(whole) <= numbers.keys():
                return None
            return None if (found := _real(whole, numbers)) is None else float(found)

        terms = {name: at(term) for name, term in self.terms.items()}
        reals = [term for term in terms.values() if term is not None]
        statuses = {k: _status(self._expand(r), numbers) for k, r in self.hypotheses.items()}
        if len(reals) < len(terms) and "fails" not in statuses.values():
            statuses["every term is a finite real number"] = "fails"
        total = sum(reals) if len(reals) == len(terms) else None
        return Evaluation(total, terms, statuses, at(self.failure_probability))

    def __call__(self, **values: Number) -> float:
        """The bound's value. Outside its hypotheses this is an error, never NaN."""
        found = self.evaluate(**values)
        if found.failed or found.value is None:
            raise InputError(f"{self.name} does not apply; it needs: {'; '.join(found.failed)}")
        return found.value

    def describe(self) -> Description:
        """Give the formula and its symbols as plain text.

        Returns
        -------
        dict
            What `metats bound NAME --json` prints.

        Examples
        --------
        >>> import metats as mt
        >>> mt.get_bound("lemma-4").describe()["constants"]["floor"]
        '2/175'
        """
        chance = self.failure_probability
        return {
            "name": self.name,
            "bounds": f"{self.quantity} of {self.agent}",
            "terms": {name: str(term) for name, term in self.terms.items()},
            "where": {str(x): str(e) for x, e in self.definitions.items()},
            "constants": {str(x): str(value) for x, value in self.constants.items()},
            "hypotheses": {name: str(relation) for name, relation in self.hypotheses.items()},
            "failure_probability": None if chance is None else str(chance),
            "symbols": {name: MEANINGS[name] for name in self.needs},
        }

    def _repr_markdown_(self) -> str:
        return stated(self, as_text(self.name), names_constants=True)

    def __repr__(self) -> str:
        return f"Bound({self.name!r}, {sp.Add(*self.terms.values())})"
