"""Scalar identities and inequalities: refuted at a point, proved by SymPy, or undecided."""

import random
from collections.abc import Iterator, Mapping

import mpmath
import sympy as sp

from metats.audit.checks import FAILS, HOLDS, UNDECIDED, Check, shown
from metats.theory.symbols import latex

_TRIALS = [
    sp.Rational(x) for x in ["1", "2", "1/2", "3", "1/7", "10", "1/100", "0", "100", "-2"]
]
_UNDECIDED = Check(UNDECIDED, "symbolic", "SymPy could neither prove nor refute this.")


def _points(symbols: list[sp.Symbol], count: int) -> Iterator[list[sp.Rational]]:
    allowed = [
        [
            x
            for x in _TRIALS
            if all(getattr(x, f"is_{k}") == v for k, v in s.assumptions0.items())
        ]
        for s in symbols
    ]
    rng = random.Random(0)
    for index in range(count):
        simple = index < len(_TRIALS)
        yield [xs[index % len(xs)] if simple else rng.choice(xs) for xs in allowed]


def _refutation(
    left: sp.Expr, right: sp.Expr, where: Mapping[sp.Symbol, sp.Expr | int], equal: bool
) -> Check | None:
    """A rational point at which left > right, or at which they differ if `equal`."""
    symbols = sorted(left.free_symbols | right.free_symbols, key=str)
    sides = sp.lambdify(symbols, (left, right), "mpmath")
    for point in _points(symbols, 20 if equal else 120):
        with mpmath.workdps(60):
            try:
                a, b = map(mpmath.mpmathify, sides(*(mpmath.mpf(x.p) / x.q for x in point)))
            except ZeroDivisionError:
                continue
            if mpmath.im(a) or mpmath.im(b):
                return Check(UNDECIDED, "symbolic", "One side is not real on the whole domain.")
            gap = abs(a - b) if equal else a - b
            if not gap > 1e-40 * (1 + abs(a) + abs(b)):
                continue
        at = dict(zip(symbols, point, strict=True))
        slack = set().union(*(sp.sympify(e).free_symbols for e in where.values()))
        values = {x: sp.sympify(e).subs(at) for x, e in where.items()}
        values |= {x: value for x, value in at.items() if x not in slack or not x.is_Dummy}
        place = ", ".join(f"{latex(x)}={shown(e)}" for x, e in values.items() if e.is_number)
        lead = f"At ${place}$ the" if 0 < len(values) <= 5 else "At a test point the"
        return Check(
            FAILS,
            "exact",
            f"{lead} sides are ${shown(left.subs(at))}$ and ${shown(right.subs(at))}$.",
        )
    return None


def _prepared(side: sp.Expr | int, where: Mapping[sp.Symbol, sp.Expr | int]) -> sp.Expr:
    expression = sp.sympify(side, strict=True).doit().subs(where)
    if expression.has(sp.Float):
        raise TypeError("a symbolic check takes no floats; write fractions")
    return expression


def _unfinished(*sides: sp.Expr) -> bool:
    return any(side.has(sp.Integral, sp.Sum, sp.Limit, sp.nan, sp.zoo) for side in sides)


def identity(
    left: sp.Expr | int,
    right: sp.Expr | int,
    where: Mapping[sp.Symbol, sp.Expr | int] | None = None,
) -> Check:
    """Check that left = right for all values that the symbols' assumptions allow.

    Parameters
    ----------
    left, right : sympy.Expr or int
        The two sides, with no float in them.
    where : dict, optional
        Narrows the domain by substitution: `{n: 2 + j}`, with j ≥ 0, means n ≥ 2.

    Returns
    -------
    Check
        It fails at a rational point, holds by a proof, or is undecided.

    Raises
    ------
    TypeError
        If a side holds a float.

    Examples
    --------
    >>> x = sp.Symbol("x", nonnegative=True)
    >>> identity((x + 1) ** 2, x**2 + 2 * x + 1).outcome
    'holds'
    """
    a, b = _prepared(left, where or {}), _prepared(right, where or {})
    if _unfinished(a, b):
        return _UNDECIDED
    if a == b:
        return Check(HOLDS, "symbolic")
    if (found := _refutation(a, b, where or {}, equal=True)) is not None:
        return found
    for form in (sp.expand, sp.simplify, lambda e: sp.simplify(e.rewrite(sp.erf).expand())):
        if form(a - b) == 0:
            return Check(HOLDS, "symbolic")
    return _UNDECIDED


def _signed(gap: sp.Expr, strict: bool) -> bool:
    for form in (lambda e: e, sp.expand, sp.factor, sp.simplify):
        shaped = form(gap)
        if shaped.is_positive if strict else shaped.is_nonnegative:
            return True
    if len(gap.free_symbols) == 1 and gap.is_polynomial():
        (x,) = gap.free_symbols
        polynomial = sp.Poly(gap, x)
        if x.is_real and polynomial.domain.is_Numerical and polynomial.count_roots() == 0:
            return bool(polynomial.LC() > 0)
    return False


def _grows_from_zero(gap: sp.Expr, x: sp.Symbol, depth: int = 3) -> bool:
    """Non-negative at x = 0, with a slope that is non-negative directly or by this test."""
    if not depth or not x.is_nonnegative or not _signed(gap.subs(x, 0), False):
        return False
    slope = gap.diff(x)
    return _signed(slope, False) or _grows_from_zero(slope, x, depth - 1)


def inequality(
    left: sp.Expr | int,
    right: sp.Expr | int,
    where: Mapping[sp.Symbol, sp.Expr | int] | None = None,
    *,
    strict: bool = False,
    along: sp.Symbol | None = None,
) -> Check:
    """Check that left ≤ right for all values that the symbols' assumptions allow.

    The proof is by sign, by squaring both sides, or by differentiating.

    Parameters
    ----------
    left, right : sympy.Expr or int
        The two sides, with no float in them.
    where : dict, optional
        Narrows the domain by substitution: `{n: 2 + j}`, with j ≥ 0, means n ≥ 2.
    strict : bool, optional
        Whether to check left < right instead.
    along : sympy.Symbol, optional
        A non-negative symbol in which to differentiate. Both sides must be smooth in it.

    Returns
    -------
    Check
        It fails at a rational point, holds by a proof, or is undecided.

    Raises
    ------
    TypeError
        If a side holds a float.

    Examples
    --------
    >>> x = sp.Symbol("x", nonnegative=True)
    >>> inequality(sp.log(1 + x), x, along=x).outcome
    'holds'
    """
    a, b = _prepared(left, where or {}), _prepared(right, where or {})
    if _unfinished(a, b):
        return _UNDECIDED
    if (found := _refutation(a, b, where or {}, equal=False)) is not None:
        return found
    if along is not None:
        proved = not strict and _grows_from_zero(b - a, along)
    else:
        gain = sp.Add(*(term for term in sp.Add.make_args(b - a) if term.is_nonnegative))
        proved = _signed(b - a, strict) or _signed(gain**2 - (gain - b + a) ** 2, strict)
    return Check(HOLDS, "symbolic") if proved else _UNDECIDED


def mutants(expression: sp.Expr) -> Iterator[sp.Expr]:
    """The expression with one of its numbers, exponents included, raised by a hundredth."""
    if expression.is_Rational or expression is sp.pi:
        yield expression * sp.Rational(101, 100)
    for i, argument in enumerate(expression.args):
        for changed in mutants(argument):
            yield expression.func(*expression.args[:i], changed, *expression.args[i + 1 :])


def rejects_mutants(
    derived: sp.Expr, printed: sp.Expr, point: Mapping[sp.Symbol, sp.Expr | float]
) -> Check:
    """Check that two formulas agree at a point, and that altering any number would part them.

    A mutant is `printed` with one number, exponents included, raised by a hundredth.

    Parameters
    ----------
    derived, printed : sympy.Expr
        Our formula, and the one to mutate.
    point : dict
        A value for each symbol.

    Returns
    -------
    Check

    Examples
    --------
    >>> x = sp.Symbol("x")
    >>> rejects_mutants(2 * x**2, 2 * x**2, {x: 3}).detail
    '2 of 2 mutants are rejected.'
    """
    floats = {x: sp.Float(sp.sympify(value), 40) for x, value in point.items()}
    target = derived.xreplace(floats).evalf(40)

    def same(expression: sp.Expr) -> bool:
        return bool(abs(expression.xreplace(floats).evalf(40) - target) <= 1e-25 * abs(target))

    caught = [not same(mutant) for mutant in mutants(printed)]
    outcome = HOLDS if same(printed) and caught and all(caught) else FAILS
    return Check(outcome, "numeric", f"{sum(caught)} of {len(caught)} mutants are rejected.")
