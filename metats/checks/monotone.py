"""Whether a line rises or falls with one of its parts, so that the part may be bounded."""

from functools import cache

import sympy as sp

from metats.checks.signs import is_signed
from metats.notation.operators import Linear

RISES, FALLS = 1, -1
_INCREASING = (sp.Add, sp.Min, sp.Max, sp.exp, sp.log, sp.erf, Linear)


@cache
def is_nonnegative(e: sp.Expr) -> bool:
    """SymPy's own test can be wrong, so it is asked only of fractions and symbols."""
    if e.is_Symbol or e.is_Number:
        return bool(e.is_nonnegative)
    if e.is_Pow:  # a root counts, since a line is real wherever its hypotheses hold
        return abs(e.exp) == sp.S.Half or bool(e.exp.is_even) or is_nonnegative(e.base)
    if isinstance(e, sp.Max) and any(map(is_nonnegative, e.args)):
        return True
    if isinstance(e, sp.erf | Linear | sp.Mul | sp.Add | sp.Min):
        if all(map(is_nonnegative, e.args)):
            return True
        if not e.is_Add:
            return False
    return isinstance(e, sp.exp | sp.Abs) or (not e.has(Linear) and is_signed(e, {}))


def _common(slopes: list[int | None]) -> int | None:
    return slopes[0] if len(set(slopes)) == 1 else None


def slope(e: sp.Expr, x: sp.Symbol) -> int | None:
    """RISES or FALLS, weakly, by the rules for sums, products and powers; else None."""
    if e == x:
        return RISES
    varying = [part for part in e.args if part.has(x)]
    direction = _common([slope(part, x) for part in varying]) if varying else None
    if direction is None:
        return None
    if isinstance(e, _INCREASING):
        return direction
    if e.is_Pow and e.exp.is_number and (is_nonnegative(e.base) or e.exp == sp.S.Half):
        return direction if e.exp > 0 else -direction
    if e.is_Pow and not e.exp.has(x) and is_nonnegative(e.base) and is_nonnegative(e.exp):
        return direction
    if e.is_Mul and (len(varying) == 1 or all(map(is_nonnegative, varying))):
        fixed = sp.Mul(*(part for part in e.args if part not in varying))
        if is_nonnegative(fixed):
            return direction
        if is_nonnegative(-fixed):
            return -direction
    return None
