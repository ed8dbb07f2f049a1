"""Read the two sides and the `where` of a symbolic check, and refuse what makes no sense."""

import graphlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from metats.support.errors import InputError, InputTypeError

Where = Mapping[sp.Symbol, sp.Expr | sp.Interval | int]


def as_expression(value: object) -> sp.Expr:
    """A SymPy expression without floats. Text is refused, never evaluated."""
    if isinstance(value, str | bytes):
        raise InputTypeError(
            f"a symbolic check takes SymPy expressions, not the text {value!r}"
        )
    try:
        expression = sp.sympify(value, strict=True)
    except sp.SympifyError:
        expression = None
    if not isinstance(expression, sp.Expr):
        raise InputTypeError(f"a symbolic check takes SymPy expressions, not {value!r}")
    if expression.has(sp.Float):
        raise InputTypeError("a symbolic check takes no floats; write fractions")
    return expression


def symbols_of(*parts: sp.Basic) -> list[sp.Symbol]:
    """The free symbols, in an order that is the same in every run."""
    return sorted(set().union(*(part.free_symbols for part in parts)), key=sp.default_sort_key)


def refuse_namesakes(parts: Iterable[sp.Basic]) -> None:
    """SymPy takes two symbols of one name for strangers, and a reader never means that."""
    named: dict[str, sp.Symbol] = {}
    for x in symbols_of(*parts):
        if not x.is_Dummy and named.setdefault(x.name, x) != x:
            raise InputError(f"two symbols are named {x.name}, with different assumptions")


def natural_range(x: sp.Symbol) -> sp.Interval:
    """The interval to which a symbol's own assumptions confine it."""
    is_open = bool(x.is_nonzero and not x.is_integer)
    least = 1 if x.is_nonzero and x.is_integer else 0
    if x.is_nonnegative:
        return sp.Interval(least, sp.oo, left_open=is_open)
    if x.is_nonpositive:
        return sp.Interval(-sp.oo, -least, right_open=is_open)
    return sp.Interval(-sp.oo, sp.oo)


def _narrow(x: sp.Symbol, given: sp.Set) -> sp.Set:
    """The part of a given interval that the symbol's own assumptions allow."""
    span = given if given.free_symbols else given & natural_range(x)
    if x.is_integer and isinstance(span, sp.Interval):
        low = sp.floor(span.start) + 1 if span.left_open else sp.ceiling(span.start)
        high = sp.ceiling(span.end) - 1 if span.right_open else sp.floor(span.end)
        span = sp.Interval(low, high)
    is_point = isinstance(span, sp.FiniteSet)
    if span is sp.EmptySet or (is_point and x.is_integer and span.inf.is_integer is False):
        raise InputError(f"the interval for {x} is empty, or holds no value that {x} can take")
    return span


def from_slack(span: sp.Interval, integer: bool = False) -> tuple[sp.Expr, sp.Dummy]:
    """Sweep an interval with a slack t ≥ 0. A bounded one reaches its top only at t = ∞.

    The value is low + t, high − t, or high − (high − low)/(1 + t), by which ends are finite.
    """
    low, high = span.start, span.end
    if low == -sp.oo and high == sp.oo:
        t = sp.Dummy("t", integer=True) if integer else sp.Dummy("t", real=True)
        return t, t
    is_open = span.right_open if low == -sp.oo else span.left_open
    kind = {"positive" if is_open else "nonnegative": True}
    if low == -sp.oo or high == sp.oo:
        t = sp.Dummy("t", **kind, **({"integer": True} if integer else {}))
        return (low + t if high == sp.oo else high - t), t
    t = sp.Dummy("t", **kind)
    swept = high - (high - low) / (1 + t)
    return (sp.floor(swept + sp.S.Half, evaluate=False) if integer else swept), t


@dataclass(frozen=True)
class Domain:
    """What a `where` means: substitutions, and then intervals for the symbols that remain.

    A substitution comes before those of the symbols in its value. An interval comes after
    those that its ends depend on.
    """

    substitutions: dict[sp.Expr, sp.Expr]
    intervals: dict[sp.Symbol, sp.Interval]

    def substituted(self, expression: sp.Expr) -> sp.Expr:
        # Given a dict, SymPy would go by the order of the names.
        return expression.subs(list(self.substitutions.items()))


def _refuse_unused_keys(sides: Sequence[sp.Expr], given: Mapping[sp.Expr, sp.Basic]) -> None:
    # {λ: c + a, ρ: c + e} says that c is below both, so a key may be tied in by its value.
    reached = set(symbols_of(*sides))
    unused = dict(given)
    while tied := [x for x, e in unused.items() if reached.intersection(symbols_of(x, e))]:
        for x in tied:
            reached.update(symbols_of(x, unused.pop(x)))
    if unused:
        raise InputError(f"`where` names {next(iter(unused))}, which is in neither side")


def _in_order(substitutions: dict[sp.Expr, sp.Expr]) -> dict[sp.Expr, sp.Expr]:
    """Each key comes after those that bring it in, and after the larger keys that hold it."""
    earlier = {
        x: [y for y, value in substitutions.items() if y != x and (value.has(x) or y.has(x))]
        for x in sorted(substitutions, key=sp.default_sort_key)
    }
    try:
        return {x: substitutions[x] for x in graphlib.TopologicalSorter(earlier).static_order()}
    except graphlib.CycleError:
        raise InputError("the substitutions depend on each other in a circle") from None


def _make_domain(given: dict[sp.Expr, sp.Basic]) -> Domain:
    substitutions = _in_order({x: e for x, e in given.items() if not isinstance(e, sp.Set)})
    intervals = {}
    for x, span in given.items():
        if x in substitutions:
            continue
        is_point = isinstance(span, sp.FiniteSet) and len(span) == 1
        if not x.is_Symbol or not (is_point or span is sp.EmptySet or span.is_Interval):
            raise InputTypeError(f"a domain is one Interval for one symbol, not {span} for {x}")
        if span.has(sp.Float):
            raise InputTypeError("a symbolic check takes no floats; write fractions")
        span = _narrow(x, span.subs(list(substitutions.items())))
        if span.is_Interval:
            intervals[x] = span
        else:  # SymPy turns Interval(1, 1) into a set of one point
            others = {y: e.subs(x, span.inf) for y, e in given.items()}
            return _make_domain(others | {x: span.inf})
    needs = {x: [y for y in intervals if span.has(y)] for x, span in intervals.items()}
    try:
        order = list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError:
        raise InputError("the ends of the intervals depend on each other in a circle") from None
    return Domain(substitutions, {x: intervals[x] for x in order})


def read_domain(sides: Sequence[sp.Expr], where: Where | None) -> Domain:
    """Validate a `where` against the sides that it is to narrow.

    Parameters
    ----------
    sides : list of sympy.Expr
        The sides of the check.
    where : dict or None
        An expression or a `sympy.Interval` for each of some symbols.

    Returns
    -------
    Domain
        Each interval is cut down to what its symbol's assumptions allow.

    Raises
    ------
    TypeError
        If an entry is text, holds a float, or is a set other than an interval.
    ValueError
        If a key has no tie to the sides, two symbols share a name, or an interval is empty.

    Examples
    --------
    >>> n = sp.Symbol("n", positive=True, integer=True)
    >>> read_domain([n], {n: sp.Interval.open(-3, 5)}).intervals
    {n: Interval(1, 4)}
    """
    if not isinstance(where, Mapping | None):
        raise InputTypeError("`where` is a dict from symbols to expressions or intervals")
    given = {
        as_expression(x): e if isinstance(e, sp.Set) else as_expression(e)
        for x, e in (where or {}).items()
    }
    refuse_namesakes([*sides, *given, *given.values()])
    _refuse_unused_keys(sides, given)
    return _make_domain(given)
