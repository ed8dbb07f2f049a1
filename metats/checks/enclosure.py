"""Interval arithmetic on SymPy expressions: bounds that rounding cannot falsify."""

import functools
import operator
from collections.abc import Callable, Mapping

import mpmath
import sympy as sp
from mpmath import libmp
from mpmath.ctx_iv import MPIntervalContext
from mpmath.ctx_iv import ivmpf as Enclosure

# Private contexts leave the precision of the user's mpmath alone.
iv = MPIntervalContext()
iv.prec = 256
_mp = mpmath.mp.clone()
_mp.prec = 288
_ROUNDING = 1 + iv.mpf([-1, 1]) / 2**250
_HUGE = 400  # bits: the exponential of more would not fit in memory


class NotReal(ArithmeticError):
    """A root or logarithm of a number that is certainly negative."""


def _ends(x: Enclosure) -> tuple[tuple, tuple]:
    return x._mpi_


def _not_huge(x: Enclosure) -> Enclosure:
    if any(exponent + bits > _HUGE for _, _, exponent, bits in _ends(x)):
        raise OverflowError
    return x


def _times(x: Enclosure, y: Enclosure) -> Enclosure:
    if (_is_infinite(x) or _is_infinite(y)) and (0 in x or 0 in y):
        return iv.mpf([-iv.inf, iv.inf])  # 0 · ∞ may be anything
    return x * y


def _is_infinite(x: Enclosure) -> bool:
    low, high = _ends(x)
    return low == libmp.finf or high == libmp.fninf


def _not_negative(x: Enclosure) -> Enclosure:
    low, high = map(libmp.mpf_sign, _ends(x))
    if low < 0:
        raise NotReal if high < 0 else ArithmeticError
    return x


def _not_zero(x: Enclosure) -> Enclosure:
    low, high = map(libmp.mpf_sign, _ends(x))
    if low <= 0 <= high:
        raise ZeroDivisionError
    return x


@functools.lru_cache(4096)
def _log(x: Enclosure) -> Enclosure:
    return iv.log(_not_zero(_not_negative(x)))


@functools.lru_cache(4096)
def _exp(x: Enclosure) -> Enclosure:
    return iv.exp(_not_huge(x))


def _power(x: Enclosure, y: Enclosure) -> Enclosure:
    """x^y = exp(y log x), but for a whole power of a negative x, or an x that may be 0."""
    if x.a < 0 and y.a == y.b and abs(y) < 2**64 and y == int(y):
        return _not_zero(x) ** int(y)
    if x.a == 0 and y.a > 0:
        return iv.mpf([0, _power(x.b, y).b if x.b > 0 else 0])
    return _exp(_times(y, _log(x)))


@functools.lru_cache(4096)
def _half_power(x: Enclosure, numerator: int, denominator: int) -> Enclosure:
    """x^(numerator/denominator), where the denominator is 1 or 2."""
    if denominator == 2:
        x = iv.sqrt(_not_negative(x))
    if numerator < 0:
        x = _not_zero(x)
    return x if numerator == 1 else x**numerator


def _monotone(f: Callable, rounding: Enclosure = _ROUNDING) -> Callable:
    @functools.lru_cache(1024)
    def enclosed(x: Enclosure) -> Enclosure:
        ends = [f(_mp.mpf(end)) for end in {_not_huge(x).a, x.b}]
        return iv.mpf([min(ends), max(ends)]) * rounding

    return enclosed


def _extreme(pick: Callable) -> Callable:
    return lambda *xs: iv.mpf([pick(x.a for x in xs), pick(x.b for x in xs)])


def _gamma(x: Enclosure) -> Enclosure:
    if x.a <= 0 or x.b == iv.inf:
        raise ArithmeticError
    return iv.gamma(_not_huge(x))


_UNIT = iv.mpf([-1, 1])


def _within(x: Enclosure, limits: Enclosure) -> Enclosure:
    return iv.mpf([max(x.a, limits.a), min(x.b, limits.b)])


_erf = _monotone(_mp.erf)
_tanh = _monotone(_mp.tanh)
_RULES: dict[type, Callable[..., Enclosure]] = {
    sp.Add: lambda *xs: functools.reduce(operator.add, xs),
    sp.Mul: lambda *xs: functools.reduce(_times, xs),
    sp.Pow: _power,
    sp.exp: _exp,
    sp.log: _log,
    sp.Abs: abs,
    sp.Min: _extreme(min),
    sp.Max: _extreme(max),
    sp.sin: lambda x: iv.sin(_not_huge(x)),
    sp.cos: lambda x: iv.cos(_not_huge(x)),
    sp.tan: lambda x: iv.sin(_not_huge(x)) / _not_zero(iv.cos(x)),
    sp.cosh: lambda x: (_exp(x) + _exp(-x)) / 2,
    sp.sinh: _monotone(_mp.sinh),
    sp.atan: _monotone(_mp.atan),
    sp.tanh: lambda x: _within(_tanh(x), _UNIT),
    sp.erf: lambda x: _within(_erf(x), _UNIT),
    sp.erfc: _monotone(_mp.erfc),
    sp.floor: _monotone(_mp.floor, iv.mpf(1)),
    sp.ceiling: _monotone(_mp.ceil, iv.mpf(1)),
    sp.sign: _monotone(_mp.sign, iv.mpf(1)),
    sp.gamma: _gamma,
    sp.factorial: lambda x: _gamma(x + 1),
    sp.binomial: lambda n, k: _gamma(n + 1) / _gamma(k + 1) / _gamma(n - k + 1),
}
_CONSTANTS = {sp.pi: +iv.pi, sp.E: +iv.e, sp.oo: iv.inf, -sp.oo: -iv.inf}


@functools.lru_cache(4096)
def _fraction(numerator: int, denominator: int) -> Enclosure:
    return iv.mpf(numerator) / denominator


def _is_met(condition: sp.Basic, known: dict[sp.Expr, Enclosure]) -> bool:
    if condition in (sp.true, sp.false):
        return bool(condition)
    if isinstance(condition, sp.And | sp.Or):
        join = all if isinstance(condition, sp.And) else any
        return join(_is_met(part, known) for part in condition.args)
    if not condition.is_Relational:
        raise ArithmeticError
    gap = _enclose(condition.lhs, known) - _enclose(condition.rhs, known)
    # The condition must come out the same for every sign that the gap may have.
    is_possible = {-1: gap.a < 0, 0: 0 in gap, 1: gap.b > 0}
    answers = {bool(condition.func(sign, 0)) for sign in is_possible if is_possible[sign]}
    if len(answers) > 1:
        raise ArithmeticError
    return answers.pop()


def _at_a_point(f: Callable[[sp.Expr], sp.Expr], x: Enclosure) -> Enclosure:
    """Any other function, on an interval too narrow for it to turn in."""
    if not (abs(x).b < 1000 and x.delta <= abs(x).a / 2**200):
        raise ArithmeticError
    values = [f(sp.Float(_mp.mpf(end), 90)).evalf(90) for end in (x.a, x.b)]
    if not all(value.is_Number and value.is_finite for value in values):
        raise ArithmeticError
    ends = [_mp.mpf(value) for value in values]
    return iv.mpf([min(ends), max(ends)]) * _ROUNDING + _UNIT / 2**250


def _compute(e: sp.Expr, known: dict[sp.Expr, Enclosure]) -> Enclosure:
    if e.is_Rational:
        return _fraction(e.p, e.q)
    if e.is_Pow and e.exp.is_Rational and e.exp.q <= 2:
        return _half_power(_enclose(e.base, known), e.exp.p, e.exp.q)
    if e.func in _RULES:
        return _RULES[e.func](*(_enclose(part, known) for part in e.args))
    if e in _CONSTANTS:
        return _CONSTANTS[e]
    if isinstance(e, sp.Piecewise):
        for branch, condition in e.args:
            if _is_met(condition, known):
                return _enclose(branch, known)
    if isinstance(e, sp.Heaviside):
        return _enclose(e.rewrite(sp.Piecewise), known)
    if e.is_Function and len(e.args) == 1:
        return _at_a_point(e.func, _enclose(e.args[0], known))
    raise NotReal if e is sp.I else ArithmeticError


def _enclose(e: sp.Expr, known: dict[sp.Expr, Enclosure]) -> Enclosure:
    if (found := known.get(e)) is None:
        found = known[e] = _compute(e, known)
    return found


def enclose(expression: sp.Expr, box: Mapping[sp.Symbol, Enclosure]) -> Enclosure:
    """Bound an expression over a box, which may be a point or reach to infinity.

    Parameters
    ----------
    expression : sympy.Expr
        Made of elementary functions, erf, erfc, gamma, Min, Max, Piecewise and rounding.
        Other functions of one argument are bounded only at a point.
    box : dict
        An interval for each symbol.

    Returns
    -------
    mpmath interval
        It contains every value. For erf and others that mpmath cannot enclose, this trusts
        250 of the 288 bits that it computes.

    Raises
    ------
    ArithmeticError
        If the box may hold a pole or a value that is not real, or a function is unknown.

    Examples
    --------
    >>> x = sp.Symbol("x")
    >>> enclose(x**2 + 1, {x: iv.mpf([-1, 2])}) == iv.mpf([1, 5])
    True
    """
    return _enclose(expression, dict(box))
