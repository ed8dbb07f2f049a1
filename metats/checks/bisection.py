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
def _derivative(e: sp.Expr, x: sp.Symbol) -> sp.Expr:
    return sp.factor_terms(e.diff(x))


def _has_sign_at(e: sp.Expr, x: sp.Symbol, end: sp.Expr, strict: bool) -> bool:
    value = bounds(e, {x: (end, end)})
    if value is None or value.b < 0:
        return False
    if value.a > 0 or strict:
        return value.a > 0
    return value.a == 0 or (end.is_finite and sp.expand(e.xreplace({x: end})) == 0)


def _is_settled(e: sp.Expr, cell: Cell, strict: bool, order: int) -> bool:
    """By its enclosure, or because it only rises from an end at which it has the sign."""
    if (value := bounds(e, cell)) is None:
        return False
    if value.a > 0 or (value.a == 0 and not strict):
        return True
    if not order or value.b < 0:
        return False
    ((x, (low, high)),) = cell.items()
    if _has_sign_at(e, x, low, strict) and _is_settled(
        _derivative(e, x), cell, False, order - 1
    ):
        return True
    return _has_sign_at(e, x, high, strict) and _is_settled(
        -_derivative(e, x), cell, False, order - 1
    )


def _cut(low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """A simple number near the middle, since sides tend to touch at simple numbers."""
    if low < 0 < high:
        return sp.S.Zero
    if high == sp.oo:
        return sp.Max(1, 2 * low)
    if low == -sp.oo:
        return sp.Min(-1, 2 * high)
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
    # How many derivatives may be used. They help only with one symbol.
    order = 4 if len(box) == 1 and is_smooth and not e.has(sp.Min, sp.Max) else 0
    pending = [(box, 0)]
    for _ in range(_CELLS):
        cell, depth = pending.pop()
        if not _is_settled(e, cell, strict, order):
            if depth > 14 * len(box):
                return False
            x = list(cell)[depth % len(cell)]  # the symbols take turns
            low, high = cell[x]
            cut = _cut(low, high)
            if not low < cut < high:
                return False
            pending.append((cell | {x: (cut, high)}, depth + 1))
            pending.append((cell | {x: (low, cut)}, depth + 1))
        if not pending:
            return True
    return False
