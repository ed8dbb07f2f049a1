"""Scalar identities and inequalities: refuted at a point, proved, or undecided."""

from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from metats.checks.calculus import OPERATIONS, evaluated, numeric_objection
from metats.checks.check import SOUND, UNDECIDED, Check, Formula
from metats.checks.counterexample import objection
from metats.checks.domain import Domain, Where, as_expression, read_domain, refuse_namesakes
from metats.checks.signs import is_signed
from metats.support.errors import InputTypeError

_UNDECIDED = Check(UNDECIDED, "symbolic", "SymPy could neither prove nor refute this.")
_UNCONFIRMED = Check(
    UNDECIDED, "symbolic", "An integral, sum or limit has no closed form that numbers confirm."
)


def _side(value: sp.Expr | int) -> sp.Expr:
    side = as_expression(value)
    if side.is_Matrix:
        raise InputTypeError("this check takes scalars; use matrix_identity for matrices")
    if side.has(sp.Derivative, sp.Subs) and not side.has(*OPERATIONS):
        return side.doit()  # SymPy's derivatives are trusted, unlike its integrals
    return side


def _decide(
    left: sp.Expr,
    relation: str,
    right: sp.Expr,
    where: Where | None,
    proves: Callable[[sp.Expr, Domain], bool],
) -> Check:
    """Search first: a proof counts only if nothing was found, and it costs more."""
    domain = read_domain([left, right], where)
    a = domain.substituted(left)
    b = domain.substituted(right)
    if any(side.has(sp.nan, sp.zoo) for side in (a, b)):
        return _UNDECIDED
    if left == right and relation != "<":
        return SOUND
    # Substituting can make SymPy choose a Min or Max wrongly, so search before it.
    searched = left, relation, right, domain
    if sp.Tuple(a, b).has(*OPERATIONS) or not all(x.is_Symbol for x in domain.substitutions):
        a = evaluated(a, domain)
        b = evaluated(b, domain)
        if sp.Tuple(a, b).has(*OPERATIONS):
            found = numeric_objection(a, relation, b, domain)
            return _UNCONFIRMED if found is None else found
        searched = a, relation, b, Domain({}, domain.intervals)
    if (found := objection(*searched)) is not None:
        return found
    if a == b and relation != "<":
        return SOUND
    return SOUND if proves(b - a, domain) else _UNDECIDED


def _vanishes(gap: sp.Expr, domain: Domain) -> bool:
    def both_signs() -> bool:
        return is_signed(gap, domain.intervals) and is_signed(-gap, domain.intervals)

    forms = (sp.expand, sp.simplify, lambda e: sp.simplify(e.rewrite(sp.erf).expand()))
    return any(form(gap) == 0 for form in forms) or both_signs()


def identity(left: sp.Expr | int, right: sp.Expr | int, where: Where | None = None) -> Check:
    """Check that left = right for all real values that the symbols' assumptions allow.

    It holds if a numeric search finds no counterexample and SymPy reduces the difference to
    zero. Poles are passed over. Pass an `Integral`, `Sum` or `Limit` unevaluated, and its
    closed form is confirmed numerically; what SymPy evaluated before the call cannot be.

    Parameters
    ----------
    left, right : sympy.Expr or int
        The two sides, with no float in them.
    where : dict, optional
        Narrows the domain, by intervals such as `{x: Interval(0, 1)}` and by substitutions:
        `{n: 2 + j}`, with j ≥ 0, means n ≥ 2.

    Returns
    -------
    Check
        It fails at a point, holds by a proof, or is undecided.

    Raises
    ------
    TypeError
        If a side or a domain is text, or holds a float.
    ValueError
        If a key of `where` has no tie to either side, two different symbols share a name,
        or an interval is empty.

    Examples
    --------
    >>> x = sp.Symbol("x", nonnegative=True)
    >>> identity((x + 1) ** 2, x**2 + 2 * x + 1).outcome
    'holds'
    >>> identity(sp.Min(x, 1000), x).outcome
    'fails'
    """
    found = _decide(_side(left), "==", _side(right), where, _vanishes)
    return replace(found, formulas=(Formula(sp.S(left), "==", sp.S(right), where),))


def inequality(
    left: sp.Expr | int,
    right: sp.Expr | int,
    where: Where | None = None,
    *,
    strict: bool = False,
    along: sp.Symbol | None = None,
) -> Check:
    """Check that left ≤ right for all real values that the symbols' assumptions allow.

    It holds if a numeric search finds no counterexample and there is a proof: by the signs of
    the parts, by cases, by squaring, by derivatives where the sides are smooth, or by interval
    arithmetic in up to three symbols. Poles are passed over. A true inequality is often
    undecided if its sides touch inside the domain, or if it is true only for integers.

    Parameters
    ----------
    left, right : sympy.Expr or int
        The two sides, with no float in them.
    where : dict, optional
        Narrows the domain, by intervals such as `{x: Interval(0, 1)}` and by substitutions:
        `{n: 2 + j}`, with j ≥ 0, means n ≥ 2. An interval's ends may hold other symbols.
    strict : bool, optional
        Whether to check left < right instead.
    along : sympy.Symbol, optional
        The symbol in which to differentiate first. It is only a hint.

    Returns
    -------
    Check
        It fails at a point, holds by a proof, or is undecided.

    Raises
    ------
    TypeError
        If a side or a domain is text or holds a float, or `along` is not a symbol.
    ValueError
        If a key of `where` has no tie to either side, two different symbols share a name,
        or an interval is empty.

    Examples
    --------
    >>> x = sp.Symbol("x", nonnegative=True)
    >>> inequality(sp.log(1 + x), x).outcome
    'holds'
    >>> inequality(x, 2 * sp.log(1 + x), {x: sp.Interval(0, 1)}).outcome
    'holds'
    """
    a = _side(left)
    b = _side(right)
    if along is not None:
        if not isinstance(along, sp.Symbol):
            raise InputTypeError(f"`along` is a symbol, not {along!r}")
        refuse_namesakes([a, b, along])

    def proves(gap: sp.Expr, domain: Domain) -> bool:
        return is_signed(gap, domain.intervals, strict, along)

    relation = "<" if strict else "<="
    found = _decide(a, relation, b, where, proves)
    return replace(found, formulas=(Formula(sp.S(left), relation, sp.S(right), where),))
