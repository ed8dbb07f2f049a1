"""Read numbers, and evaluate formulas and relations at them, to 50 digits."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache
from numbers import Rational
from typing import Any, SupportsFloat

import mpmath
import sympy as sp

from metats.support.errors import InputError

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


def in_domain(symbol: sp.Symbol, value: Number) -> mpmath.mpf:
    number = as_number(value, symbol.name)
    wrong_sign = (symbol.is_positive and number <= 0) or (symbol.is_nonnegative and number < 0)
    if wrong_sign or (symbol.is_integer and not mpmath.isint(number)):
        kind = "whole number" if symbol.is_integer else "number"
        if symbol.is_nonnegative:
            kind = f"{'positive' if symbol.is_positive else 'non-negative'} {kind}"
        raise InputError(f"{symbol.name} must be a {kind}, got {value}")
    return number


def as_constant(value: Number, name: str) -> sp.Expr:
    """The number exactly as it was written: 0.1 is 1/10."""
    as_number(value, name)
    if isinstance(value, sp.Expr):
        return value
    numerator, _, denominator = str(value).partition("/")
    return sp.Rational(Fraction(numerator) / Fraction(denominator or 1))


@cache
def names_in(expression: sp.Basic) -> frozenset[str]:
    return frozenset(map(str, expression.free_symbols))


@cache
def _compile(expression: sp.Expr) -> tuple[list[str], Callable[..., mpmath.mpf], bool]:
    """Its arguments, its function, and whether it has a sum or a product."""
    symbols = sorted(expression.free_symbols, key=str)
    function = sp.lambdify(symbols, expression, "mpmath", docstring_limit=0)
    return list(map(str, symbols)), function, expression.has(sp.Sum, sp.Product)


def real_value(expression: sp.Expr, values: Precise) -> mpmath.mpf | None:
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


def status_of(relation: sp.Rel, values: Precise) -> str:
    if not names_in(relation) <= values.keys():
        return "unchecked"
    left = real_value(relation.lhs, values)
    right = real_value(relation.rhs, values)
    if left is None or right is None:
        return "fails"
    sign = 1 if left > right else -1
    if mpmath.almosteq(left, right, 1e-14, 0):  # the values may have been floats
        sign = 0
    return "holds" if relation.func(sign, 0) else "fails"
