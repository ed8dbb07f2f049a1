"""Compare two numbers in closed form, with no rounding."""

import sympy as sp

from metats.checks.algebra import identity, inequality
from metats.checks.calculus import OPERATIONS, evaluated
from metats.checks.check import FAILS, HOLDS, UNDECIDED, Check, in_words, shown, shown_apart
from metats.checks.domain import Domain
from metats.checks.enclosure import enclose
from metats.support.errors import InputError, InputTypeError

# The signs of left − right that each relation allows.
_ALLOWED = {"<": {-1}, "<=": {-1, 0}, "==": {0}, ">=": {0, 1}, ">": {1}, "!=": {-1, 1}}
_LATEX = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne"}


def _sign(left: sp.Expr, right: sp.Expr) -> int | None:
    """The sign of left − right, or None if it cannot be shown.

    SymPy's own comparison evaluates in floating point, and calls log(1 + 10⁻¹⁰) zero.
    """
    if left == right:
        return 0
    try:
        gap = enclose(left, {}) - enclose(right, {})
    except ArithmeticError:
        gap = None
    if gap is not None and 0 not in gap:
        return 1 if gap.a > 0 else -1
    if identity(left, right).outcome == HOLDS:
        return 0
    if inequality(left, right, strict=True).outcome == HOLDS:
        return -1
    if inequality(right, left, strict=True).outcome == HOLDS:
        return 1
    return None


def exact(
    left: sp.Expr | int,
    relation: str,
    right: sp.Expr | int,
    show: bool = True,
    *,
    what: str = "",
) -> Check:
    """Compare two closed forms without rounding.

    It takes the same route as `inequality`, so an integral, a sum or a limit may be passed
    unevaluated.

    Parameters
    ----------
    left : sympy.Expr or int
        A number with no float in it.
    relation : {"<", "<=", "==", ">=", ">"}
        How the two should compare.
    right : sympy.Expr or int
        Another such number.
    show : bool, optional
        Whether to show the two numbers even if the relation holds.
    what : str, optional
        What the left side is, such as "the determinant", so that the check can say it in words.

    Returns
    -------
    Check
        It is undecided if a side is not real, or if neither algebra nor interval arithmetic
        can compare the two.

    Raises
    ------
    TypeError
        If a side holds a float, or the difference depends on a symbol.

    Examples
    --------
    >>> exact(sp.sqrt(2), "<", sp.Rational(3, 2)).outcome
    'holds'
    """
    if relation not in _ALLOWED:
        raise InputError(f"relation must be one of {', '.join(_ALLOWED)}; got {relation!r}")
    left = sp.sympify(left, strict=True)
    right = sp.sympify(right, strict=True)
    if left.has(sp.Float) or right.has(sp.Float) or (left - right).free_symbols:
        raise InputTypeError("an exact check takes numbers without floats; use numeric")
    left = evaluated(left, Domain({}, {}))
    right = evaluated(right, Domain({}, {}))
    sides = sp.Tuple(left, right)
    if sides.has(*OPERATIONS):
        detail = "An integral, sum or limit has no closed form that numbers confirm."
        return Check(UNDECIDED, "exact", detail)
    if sides.has(sp.nan, sp.zoo, sp.I):
        return Check(UNDECIDED, "exact", "One side is not a real number.")
    sign = _sign(left, right)
    if sign is None:
        return Check(UNDECIDED, "exact", "The two sides could not be compared.")
    holds = sign in _ALLOWED[relation]
    said = in_words(left, relation, right, what or "the left side", holds)
    if not holds:
        return Check(FAILS, "exact", said)
    if not show:
        return Check(HOLDS, "exact")
    if what:
        return Check(HOLDS, "exact", said)
    if relation == "==":
        return Check(HOLDS, "exact", f"Here both sides are ${shown(left)}$.")
    written = _LATEX.get(relation, relation)
    first, second = shown_apart(left, right)
    return Check(HOLDS, "exact", f"Here ${first} {written} {second}$.")
