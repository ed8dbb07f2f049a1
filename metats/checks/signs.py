"""Prove that an expression is non-negative, by rules that are each plainly sound.

SymPy only rewrites here. Its sign test for a sum tries just the least values of the symbols,
and so calls 1/(m + n) − 10⁻⁶ positive; it is asked about nothing but a bare symbol.
"""

import itertools
import math
from collections.abc import Iterator, Mapping

import sympy as sp

from metats.checks.bisection import SMOOTH, Cell, bounds, signed_on_cells
from metats.checks.domain import from_slack, natural_range, symbols_of

_SIGN_OF_ARGUMENT = (sp.erf, sp.atan, sp.sinh, sp.tanh, sp.sign)
_CASES = (sp.Min, sp.Max, sp.Abs, sp.Piecewise, sp.ceiling, sp.floor)
# Effort is counted in the nodes of the goals, not timed, so that answers repeat.
_EFFORT = 2000
_DEPTH = 5  # of reductions from one goal to others
_TERMS = 400  # the most in an expansion


def _count_terms(e: sp.Expr) -> int:
    """At most how many terms an expansion would have."""
    if e.is_Add:
        return sum(map(_count_terms, e.args))
    if e.is_Mul:
        return math.prod(map(_count_terms, e.args))
    if e.is_Pow and e.exp.is_Rational:
        power = max(1, abs(e.exp.p) // e.exp.q)
        if power > 40:  # even one such term makes factoring slow
            return _TERMS + 1
        count = math.comb(_count_terms(e.base) + power - 1, power)
        return count if e.exp >= 1 or count > _TERMS else 1
    return 1


def _is_product(e: sp.Expr) -> bool:
    return not e.as_coeff_Mul()[1].is_Add


def _can_factor(e: sp.Expr) -> bool:
    """SymPy's factoring is randomised, and with many unknowns it can run for minutes."""
    roots = {p for p in e.atoms(sp.Pow) if not p.exp.is_Integer}
    unknowns = roots | e.atoms(sp.Symbol, sp.Function, sp.NumberSymbol)
    return _count_terms(e) <= 12 and len(unknowns) <= 3


def _logs_and_powers(e: sp.Expr, x: sp.Symbol) -> list[sp.Expr] | None:
    """The logarithms and powers that are smooth in x only if their arguments are positive.

    None if some other part may have a jump, a kink or a pole.
    """
    parts = []
    for part in sp.preorder_traversal(e):
        if part == x or not part.has(x) or part.is_Add or part.is_Mul:
            continue
        if part.is_Pow and part.exp.is_Integer and part.exp > 0:
            continue
        if part.is_Pow or isinstance(part, sp.log):
            parts.append(part)
        elif not isinstance(part, SMOOTH):
            return None
    return parts


def _natural_box(e: sp.Expr) -> Cell:
    return {x: natural_range(x).args[:2] for x in symbols_of(e)}


def _is_seen_negative(e: sp.Expr) -> bool:
    """A few points spare the search for a proof of what is false."""
    box = _natural_box(e)
    for sizes in [(1,), (sp.Rational(1, 64),), (64,), (8, sp.S.Half**3), (sp.S.Half**3, 8)]:
        point = {x: (sp.S(size), sp.S(size)) for x, size in zip(box, itertools.cycle(sizes))}
        if (value := bounds(e, point)) is not None and value.b < 0:
            return True
    return False


class _Prover:
    """Every symbol is a positive, a non-negative or a real number, and nothing else."""

    def __init__(self, along: sp.Symbol | None) -> None:
        self.along = along
        self.effort = _EFFORT
        # For a goal and its strictness: whether it was proved, and at what depth it was tried.
        self.answers: dict[tuple[sp.Expr, bool], tuple[bool, int]] = {}

    def signed(self, e: sp.Expr, strict: bool = False, depth: int = _DEPTH) -> bool:
        """Whether e is shown to be real and ≥ 0, or > 0, wherever it is defined."""
        proved, tried = self.answers.get((e, strict), (False, -1))
        if not proved and tried < depth:
            proved = self._by_shape(e, strict, depth) or self._by_argument(e, strict, depth)
            self.answers[e, strict] = proved, depth
        return proved

    def is_real(self, e: sp.Expr) -> bool:
        if isinstance(e, sp.log) or (e.is_Pow and not e.exp.is_Integer):
            return self.signed(e.args[0]) and all(map(self.is_real, e.args[1:]))
        if isinstance(e, sp.Piecewise):
            return all(self.is_real(branch) for branch, _ in e.args)
        if e.is_Add or e.is_Mul or e.is_Pow or isinstance(e, (*SMOOTH, *_CASES, sp.sign)):
            return all(map(self.is_real, e.args))
        return e.is_Symbol or bounds(e, _natural_box(e)) is not None

    def _by_shape(self, e: sp.Expr, strict: bool, depth: int) -> bool:
        def signed(part: sp.Expr, strictly: bool = strict) -> bool:
            return self.signed(part, strictly, depth)

        if e.is_Symbol or e.is_Rational:
            return bool(e.is_positive if strict else e.is_nonnegative)
        if e.is_Add:
            if all(self.signed(term, False, 0) for term in e.args):
                return not strict or any(signed(term) for term in e.args)
            return False
        if e.is_Mul:
            flips = [factor for factor in e.args if not signed(factor)]
            return len(flips) % 2 == 0 and all(self._negative(f, strict, depth) for f in flips)
        if e.is_Pow and e.exp.is_Integer and e.exp.is_even:
            is_enough = not strict or e.exp < 0 or signed(e.base) or signed(-e.base)
            return is_enough and self.is_real(e.base)
        if e.is_Pow:
            is_divisor = e.exp.is_Rational and e.exp < 0
            return signed(e.base, strict and not is_divisor) and self.is_real(e.exp)
        if isinstance(e, sp.exp | sp.erfc | sp.cosh):
            return self.is_real(e)
        if isinstance(e, sp.log):
            return signed(e.args[0] - 1)
        if isinstance(e, sp.Min):
            return all(map(signed, e.args))
        if isinstance(e, sp.Max):
            return any(map(signed, e.args))
        if isinstance(e, sp.Abs):
            return not strict
        return isinstance(e, (*_SIGN_OF_ARGUMENT, sp.ceiling)) and signed(e.args[0])

    def _negative(self, factor: sp.Expr, strict: bool, depth: int) -> bool:
        if factor.is_Pow and factor.exp.is_Integer and factor.exp.is_odd:
            return self._negative(factor.base, strict, depth)
        if isinstance(factor, sp.log):
            return self.signed(factor.args[0], False, depth) and self.signed(
                1 - factor.args[0], strict, depth
            )
        return bool(factor.is_Add or factor.is_Rational) and self.signed(-factor, strict, depth)

    def _by_argument(self, e: sp.Expr, strict: bool, depth: int) -> bool:
        value = bounds(e, _natural_box(e))
        if value is not None and (value.a > 0 or (value.a == 0 and not strict)):
            return True
        if not depth or self.effort <= 0 or not e.has(sp.Add) or _is_seen_negative(e):
            return False
        self.effort -= sum(1 for _ in sp.preorder_traversal(e))
        if e.is_polynomial() and len(e.free_symbols) == 1 and _by_roots(e, strict):
            return True
        if not e.is_Add:
            return False
        for goals in self._reductions(e, strict, depth - 1):
            if all(self.signed(goal, strictly, depth - 1) for goal, strictly in goals):
                return True
            if self.effort <= 0:
                break
        return False

    def _reductions(
        self, e: sp.Expr, strict: bool, depth: int
    ) -> Iterator[list[tuple[sp.Expr, bool]]]:
        """Lists of goals, each of which would be enough."""
        # Take out a common factor.
        if _is_product(pulled := sp.factor_terms(e)):
            yield [(pulled, strict)]
        # Split into cases.
        if cases := [part for part in sp.preorder_traversal(e) if isinstance(part, _CASES)]:
            for goals in self._cases(e, cases[0], depth):
                yield [(goal, strict) for goal in goals]
        # Expand, and read the sign from the terms.
        if _count_terms(e) <= _TERMS and self.signed(sp.expand(e), strict, 0):
            yield []
        # Clear the denominator, or else factor.
        top, bottom = sp.fraction(sp.together(e))
        if _count_terms(top) <= _TERMS and not bottom.is_number:
            yield [(bottom, False), (sp.expand(top), strict)]
        elif _can_factor(e) and _is_product(factored := sp.factor(e)):
            yield [(factored, strict)]
        # Square away a root: if a ≥ 0, then a² − b² ≥ 0 gives a − b ≥ 0.
        if any(p.exp.is_Rational and p.exp.q == 2 and p.free_symbols for p in e.atoms(sp.Pow)):
            gain = sp.Add(*(term for term in e.args if self.signed(term, False, depth)))
            squares = gain**2 - (gain - e) ** 2
            if gain not in (0, e) and _count_terms(squares) <= _TERMS and self.is_real(e):
                yield [(sp.expand(squares), strict)]
        # Split a real symbol at zero, or differentiate in a non-negative one.
        symbols = sorted(symbols_of(e), key=lambda x: (x != self.along, e.count(x)))
        for x in symbols[:4]:
            if not x.is_nonnegative:
                t = sp.Dummy("t", nonnegative=True)
                yield [(e.xreplace({x: t}), strict), (e.xreplace({x: -t}), strict)]
            elif not e.is_polynomial(x) or not e.diff(x).has(x):
                yield from self._from_zero(e, x, strict)

    def _from_zero(
        self, e: sp.Expr, x: sp.Symbol, strict: bool
    ) -> Iterator[list[tuple[sp.Expr, bool]]]:
        """The mean value theorem: if e(0) ≥ 0 and e′ ≥ 0, then e ≥ 0 for x ≥ 0."""
        inside = x if x.is_positive else sp.Dummy("t", positive=True)
        if self._is_smooth(e, x):
            start = e.xreplace({x: sp.S.Zero})
            slope = e.xreplace({x: inside}).diff(inside)
            yield [(start, strict), (slope, False)]
            if strict and x.is_positive:
                yield [(start, False), (slope, True)]
        elif x.is_positive and e.has(sp.log):  # start from 1 instead, in both directions
            beyond = 1 + sp.Dummy("t", nonnegative=True)
            yield [(sp.expand_log(e.xreplace({x: y})), strict) for y in (beyond, 1 / beyond)]

    def _is_smooth(self, e: sp.Expr, x: sp.Symbol) -> bool:
        """Continuous for x ≥ 0 and differentiable for x > 0: no jump, kink or pole."""
        if (parts := _logs_and_powers(e, x)) is None:
            return False
        inside = sp.Dummy("t", positive=True)
        closed = sp.Dummy("t", nonnegative=True)
        for part in parts:
            may_start_at_zero = part.is_Pow and part.exp.is_Rational and part.exp > 0
            base = part.args[0].xreplace({x: inside if may_start_at_zero else closed})
            if not self.signed(base, True, 2):
                return False
        return True

    def _cases(self, e: sp.Expr, part: sp.Expr, depth: int) -> Iterator[list[sp.Expr]]:
        """Remove one Min, Max, Abs, Piecewise or rounding."""
        if isinstance(part, sp.ceiling | sp.floor):
            fraction = 1 - 1 / (1 + sp.Dummy("t", nonnegative=True))
            way = 1 if isinstance(part, sp.ceiling) else -1
            yield [e.xreplace({part: part.args[0] + way * fraction})]
            return
        if isinstance(part, sp.Piecewise):
            yield [e.xreplace({part: branch}) for branch, _ in part.args]
            return
        if not self.is_real(part):
            return
        options = (part.args[0], -part.args[0]) if isinstance(part, sp.Abs) else part.args
        # A minimum is an option less something, and a maximum an option plus something.
        way = -1 if isinstance(part, sp.Min) else 1
        for option in options:
            yield [e.xreplace({part: option + way * sp.Dummy("t", nonnegative=True)})]
            if way < 0 and self.signed(part, False, depth):
                yield [
                    e.xreplace({part: option / (1 + sp.Dummy("t", nonnegative=True))}),
                    e.xreplace({part: sp.S.Zero}),
                ]
        yield [e.xreplace({part: option}) for option in options]


def _by_roots(e: sp.Expr, strict: bool) -> bool:
    """Sturm's count, for a polynomial with rational coefficients."""
    (x,) = e.free_symbols
    polynomial = sp.Poly(e, x) if _count_terms(e) <= _TERMS else None
    if polynomial is None or not (polynomial.domain.is_ZZ or polynomial.domain.is_QQ):
        return False
    low = 0 if x.is_nonnegative else None
    for factor, power in polynomial.sqf_list()[1]:
        harmless = low == 0 and factor.eval(0) == 0 and (x.is_positive or not strict)
        allowed_roots = 1 if harmless else 0
        may_break_the_sign = strict or power % 2 == 1
        if may_break_the_sign and factor.count_roots(low) > allowed_roots:
            return False
    return bool(polynomial.LC() > 0)


def _on_slacks(
    e: sp.Expr, spans: Mapping[sp.Symbol, sp.Interval], strict: bool, along: sp.Symbol | None
) -> bool:
    """Write each symbol through a slack, last first, since ends depend on earlier symbols."""
    goals = [e]
    for x, span in reversed(list(spans.items())):
        swept, slack = from_slack(span)
        along = slack if x == along else along
        has_top = span.start != -sp.oo and not span.right_open
        values = [span.end, swept] if has_top else [swept]
        goals = list(dict.fromkeys(g.xreplace({x: v}) for g in goals for v in values))
        if len(goals) > 64:
            return False
    return all(_Prover(along).signed(goal, strict) for goal in goals)


def _by_concavity(
    e: sp.Expr, x: sp.Symbol, spans: Mapping[sp.Symbol, sp.Interval], strict: bool
) -> bool:
    """A concave function is least at an end."""
    low, high = spans[x].args[:2]
    if low == -sp.oo or high == sp.oo or any(span.has(x) for span in spans.values()):
        return False
    closed = {**spans, x: sp.Interval(low, high)}
    parts = _logs_and_powers(e, x)
    return (
        parts is not None
        and all(_on_slacks(part.args[0], closed, True, None) for part in parts)
        and all(_on_slacks(e.xreplace({x: end}), spans, strict, None) for end in (low, high))
        and _on_slacks(-e.diff(x, 2), spans, False, None)
    )


def _on_numbers(e: sp.Expr, spans: Mapping[sp.Symbol, sp.Interval], strict: bool) -> bool:
    box = {x: spans[x].args[:2] for x in symbols_of(e)}
    if not 0 < len(box) <= 3 or any(spans[x].free_symbols for x in box):
        return False
    for x, (low, high) in box.items():
        if x.is_integer and len(box) == 1 and high - low < 32:
            values = (e.xreplace({x: sp.Integer(i)}) for i in range(low, high + 1))
            return all(_Prover(None).signed(value, strict) for value in values)
    return signed_on_cells(e, box, strict)


def _on_half_lines(
    e: sp.Expr, x: sp.Symbol, spans: Mapping[sp.Symbol, sp.Interval], strict: bool
) -> bool:
    """Forgetting one end helps when the order of two symbolic ends is not known."""
    low, high, left_open, right_open = spans[x].args
    halves = sp.Interval(low, sp.oo, left_open), sp.Interval(-sp.oo, high, True, right_open)
    return bool(spans[x].free_symbols) and any(
        _on_slacks(e, {**spans, x: half}, strict, None) for half in halves
    )


def is_signed(
    e: sp.Expr,
    intervals: Mapping[sp.Symbol, sp.Interval],
    strict: bool = False,
    along: sp.Symbol | None = None,
) -> bool:
    """Try to prove that e ≥ 0, or e > 0 if `strict`, wherever it is defined.

    Parameters
    ----------
    e : sympy.Expr
        Its symbols are taken to be real.
    intervals : dict
        Intervals for some symbols, each after those that its ends depend on.
    strict : bool, optional
        Whether zero is excluded.
    along : sympy.Symbol, optional
        The symbol in which to differentiate first.

    Returns
    -------
    bool
        False means only that no proof was found. Integers are treated as reals, unless
        there are at most 32 of them.

    Examples
    --------
    >>> x = sp.Symbol("x", real=True)
    >>> is_signed(2 * sp.log(1 + x) - x, {x: sp.Interval(0, 1)})
    True
    """
    free = [x for x in symbols_of(e, *intervals.values()) if x not in intervals]
    spans = {x: natural_range(x) for x in free} | dict(intervals)
    cells_first = len(e.free_symbols) == 1 and bool(intervals)  # the likelier to succeed
    return (
        (cells_first and _on_numbers(e, spans, strict))
        or _on_slacks(e, spans, strict, along)
        or any(_by_concavity(e, x, spans, strict) for x in intervals)
        or any(_on_half_lines(e, x, spans, strict) for x in intervals)
        or (not cells_first and _on_numbers(e, spans, strict))
    )
