"""Evaluate integrals, sums and limits, and believe SymPy only where the numbers agree."""

import itertools

import mpmath
import sympy as sp

from metats.checks.check import FAILS, Check, shown_apart
from metats.checks.counterexample import Point, Sampler
from metats.checks.domain import Domain
from metats.checks.enclosure import enclose, iv

OPERATIONS = (sp.Integral, sp.Sum, sp.Product, sp.Limit)
_TOLERANCE = 1e-10
_FAILURES = (ArithmeticError, ValueError, TypeError, NameError, NotImplementedError)


def _as_mpf(number: sp.Expr) -> mpmath.mpf:
    return mpmath.mpf(float(number) if number.is_infinite else number.evalf(20))


def _pieces(f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> list[sp.Expr]:
    """The ends, and between them those kinks and jumps that can be solved for."""
    if not (low.is_comparable and high.is_comparable and low < high):
        return [low, high]
    switches = [part.args[0] for part in f.atoms(sp.Abs, sp.sign, sp.Heaviside)]
    switches += [part.lhs - part.rhs for part in f.atoms(sp.core.relational.Relational)]
    for part in f.atoms(sp.Min, sp.Max):
        switches += [a - b for a, b in itertools.combinations(part.args, 2)]
    cuts = set()
    for switch in switches:
        if switch.free_symbols == {x}:
            roots = sp.solveset(switch, x, sp.Interval.open(low, high))
            cuts |= set(roots) if isinstance(roots, sp.FiniteSet) else set()
    return [low, *sorted(cuts), high]


def closed_form(term: sp.Expr) -> sp.Expr:
    """SymPy's answer, not yet confirmed. An integral is taken piece by smooth piece."""
    if not isinstance(term, sp.Integral) or [len(limit) for limit in term.limits] != [3]:
        return term.doit()
    x, low, high = term.limits[0]
    total = sp.S.Zero
    for a, b in itertools.pairwise(_pieces(term.function, x, low, high)):
        f = term.function
        for part in sp.ordered(f.atoms(sp.Abs)):  # SymPy misses their changes of sign
            if part.free_symbols == {x} and (a + b).is_comparable and (a + b).is_finite:
                inner = part.args[0]
                if sp.solveset(inner, x, sp.Interval.open(a, b)) is sp.EmptySet:
                    f = f.xreplace({part: inner * sp.sign(inner.subs(x, (a + b) / 2))})
        total += sp.integrate(f, (x, a, b))
    return total


def _limit(term: sp.Limit) -> mpmath.mpf:
    """The value at the nearest approach at which the digits survive, from each side."""
    f, x, target, side = term.args
    # 1 approaches from above, and -1 from below.
    if target.is_infinite:
        ways = [-sp.sign(target)]
    else:
        ways = [1 if sign == "+" else -1 for sign in str(side)]
    ends = []
    for way in ways:
        values = []
        for bits in (20, 40, 60, 100, 2**20, 2**60):
            far = iv.pi * iv.mpf(2) ** bits
            at = -int(way) * far if target.is_infinite else enclose(target, {}) + way / far
            try:
                value = enclose(f, {x: at})
            except ArithmeticError:
                continue
            if value.delta < _TOLERANCE * (1 + abs(value).a):
                values.append(mpmath.mpf(value.mid))
        ends += values[-2:] if len(values) > 1 else [mpmath.nan]
    # Large values that still grow tenfold mean an infinite limit, if their signs agree.
    if all(abs(end) > 1e5 for end in ends) and abs(ends[-1]) > 10 * abs(ends[-2]):
        return ends[-1] * mpmath.inf if all(e * ends[0] > 0 for e in ends) else mpmath.nan
    return ends[-1] if all(abs(end - ends[-1]) < 1e-4 for end in ends) else mpmath.nan


def _compute(term: sp.Expr) -> mpmath.mpf:
    """A value that owes nothing to SymPy's calculus, or NaN if it did not converge."""
    if isinstance(term, sp.Limit):
        return _limit(term)
    if [len(limit) for limit in term.limits] != [3] or term.function.has(*OPERATIONS):
        return mpmath.nan
    x, low, high = term.limits[0]
    f = sp.lambdify(x, term.function, "mpmath")
    if isinstance(term, sp.Integral):
        ends = [_as_mpf(end) for end in _pieces(term.function, x, low, high)]
        if ends == [-mpmath.inf, mpmath.inf]:
            ends.insert(1, 0)
        value, error = mpmath.quad(f, ends, error=True)
        return value if error < _TOLERANCE * abs(value) / 10 + 1e-19 else mpmath.nan
    is_sum = isinstance(term, sp.Sum)
    if (high - low).is_finite:
        if not -1 <= high - low <= 10**4:
            return mpmath.nan
        terms = (f(mpmath.mpf(i)) for i in range(low, high + 1))
        return mpmath.fsum(terms) if is_sum else mpmath.fprod(terms)
    # Extrapolation gives a value even to a series that diverges.
    if not is_sum or not low.is_finite or abs(f(mpmath.mpf(10**12))) > 1e-6:
        return mpmath.nan
    return mpmath.nsum(f, [int(low), mpmath.inf])


def _compute_at(term: sp.Expr, point: Point) -> mpmath.mpf:
    try:
        with mpmath.workdps(20):
            return mpmath.mpf(_compute(term.subs(point)))
    except _FAILURES:
        return mpmath.nan


def _points(expressions: tuple[sp.Expr, ...], domain: Domain) -> list[Point]:
    """Up to six plain points of the domain."""
    sampler = Sampler(expressions, Domain({}, domain.intervals))
    points = []
    for point in sampler.plain_points():
        try:
            sampler.box(point)
        except ArithmeticError:
            continue
        if (exact := sampler.exact(point)) not in points:
            points.append(exact)
    return points if len(points) <= 6 else points[:3] + points[-3:]


def _is_confirmed(term: sp.Expr, closed: sp.Expr, domain: Domain) -> bool:
    agreements = []
    for point in _points((term,), domain):
        value = _compute_at(term, point)
        claimed = closed.subs(point).evalf(20)
        if not mpmath.isnan(value):
            if not claimed.is_Number or claimed is sp.nan:
                return False
            claimed = _as_mpf(claimed)
            is_close = abs(value - claimed) < _TOLERANCE * abs(value) + 1e-17
            agreements.append(value == claimed or is_close)
    return bool(agreements) and all(agreements)


def _outermost(e: sp.Basic) -> list[sp.Expr]:
    """The integrals, sums, products and limits that lie inside no other."""
    if isinstance(e, OPERATIONS):
        return [e]
    return [term for part in e.args for term in _outermost(part)]


def evaluated(side: sp.Expr, domain: Domain) -> sp.Expr:
    """Replace each integral, sum and limit by SymPy's closed form, if numbers confirm it.

    Parameters
    ----------
    side : sympy.Expr
        An expression, after the domain's substitutions.
    domain : Domain
        Where to compare, to ten digits, at up to six points.

    Returns
    -------
    sympy.Expr
        What is not confirmed stays as it was, as does anything nested or indefinite.

    Examples
    --------
    >>> t = sp.Symbol("t", real=True)
    >>> evaluated(sp.Integral(abs(sp.sin(2 * t)), (t, 0, 2 * sp.pi)), Domain({}, {}))
    4
    """
    confirmed = {}
    for term in _outermost(side):
        try:
            closed = closed_form(term)
        except (*_FAILURES, sp.PoleError):
            continue
        if not closed.has(*OPERATIONS) and _is_confirmed(term, closed, domain):
            confirmed[term] = closed
    return side.xreplace(confirmed)


def numeric_objection(
    left: sp.Expr, relation: str, right: sp.Expr, domain: Domain
) -> Check | None:
    """Refute by quadrature a relation whose integrals have no confirmed closed form."""
    terms = _outermost(sp.Tuple(left, right))
    # Only a finite range is safe: over an infinite one, the nodes can miss all the mass.
    if any(isinstance(t, sp.Limit) or sp.Tuple(*t.limits).has(sp.oo, -sp.oo) for t in terms):
        return None
    for point in _points((left, right), domain):
        values = {term: sp.sympify(_compute_at(term, point)) for term in terms}
        if sp.nan in values.values():
            continue
        a, b = (side.xreplace(values).subs(point).evalf(20) for side in (left, right))
        if a.is_Number and b.is_Number and a.is_finite and b.is_finite:
            gap = abs(a - b) if relation == "==" else a - b
            if gap > 1e-6 * (1 + abs(a) + abs(b) + sum(map(abs, values.values()))):
                first, second = shown_apart(a, b)
                return Check(FAILS, "numeric", f"The sides come to ${first}$ and ${second}$.")
    return None
