"""Prove a sign on a box with numeric ends, by interval arithmetic on ever smaller cells."""

import functools

import sympy as sp

from metats.checks.enclosure import Enclosure, enclose, iv

Cell = dict[sp.Symbol, tuple[sp.Expr, sp.Expr]]

SMOOTH = (sp.exp, sp.erf, sp.erfc, sp.sin, sp.cos, sp.atan, sp.sinh, sp.cosh, sp.tanh)
_CELLS = 200


def bounds(e: sp.Expr, cell: Cell) -> Enclosure | None:
    """Enclose an expression on a closed cell, unless it may be undefined there."""
    try:
        box = {x: iv.mpf([enclose(a, {}).a, enclose(b, {}).b]) for x, (a, b) in cell.items()}
        return enclose(e, box)
    except ArithmeticError:
        return None


@functools.lru_cache(256)
def _slope(e: sp.Expr, x: sp.Symbol) -> sp.Expr:
    return sp.factor_terms(e.diff(x))


def _at_end(e: sp.Expr, x: sp.Symbol, end: sp.Expr, strict: bool) -> bool:
    value = bounds(e, {x: (end, end)})
    if value is None or value.b < 0:
        return False
    if value.a > 0 or strict:
        return value.a > 0
    return value.a == 0 or (end.is_finite and sp.expand(e.xreplace({x: end})) == 0)


def _settled(e: sp.Expr, cell: Cell, strict: bool, order: int) -> bool:
    """By its enclosure, or because it only rises from an end at which it has the sign."""
    if (value := bounds(e, cell)) is None:
        return False
    if value.a > 0 or (value.a == 0 and not strict):
        return True
    if not order or value.b < 0:
        return False
    ((x, (low, high)),) = cell.items()
    return any(
        _at_end(e, x, end, strict) and _settled(way * _slope(e, x), cell, False, order - 1)
        for end, way in [(low, 1), (high, -1)]
    )


def _cut(low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """A simple number near the middle, since sides tend to touch at simple numbers."""
    if low < 0 < high:
        return sp.S.Zero
    if high == sp.oo or low == -sp.oo:
        return sp.Max(1, 2 * low) if high == sp.oo else sp.Min(-1, 2 * high)
    a, b = float(low), float(high)
    middle = sp.Rational((a + b) / 2)
    simple = (middle.limit_denominator(q) for q in (1, 2, 4, 16, 256))
    return next((c for c in simple if abs(float(c) - (a + b) / 2) < (b - a) / 3), middle)


def signed_on_cells(e: sp.Expr, box: Cell, strict: bool) -> bool:
    """Try to prove that e ≥ 0, or e > 0 if `strict`, on a closed box.

    Parameters
    ----------
    e : sympy.Expr
        With one symbol it may touch zero, at an end or at a simple fraction.
    box : dict
        Two numbers, perhaps infinite, for each symbol.
    strict : bool
        Whether zero is excluded.

    Returns
    -------
    bool
        False means only that 200 cells gave no proof.

    Examples
    --------
    >>> x = sp.Symbol("x", real=True)
    >>> signed_on_cells(x - sp.sin(x), {x: (sp.S.Zero, sp.pi)}, strict=False)
    True
    """
    is_smooth = all(isinstance(f, (*SMOOTH, sp.log, sp.tan)) for f in e.atoms(sp.Function))
    order = 4 if len(box) == 1 and is_smooth and not e.has(sp.Min, sp.Max) else 0
    pending = [(box, 0)]
    for _ in range(_CELLS):
        cell, depth = pending.pop()
        if not _settled(e, cell, strict, order):
            if depth > 14 * len(box):
                return False
            x = list(cell)[depth % len(cell)]
            low, high = cell[x]
            cut = _cut(low, high)
            if not low < cut < high:
                return False
            pending += [(cell | {x: ends}, depth + 1) for ends in [(cut, high), (low, cut)]]
        if not pending:
            return True
    return False
