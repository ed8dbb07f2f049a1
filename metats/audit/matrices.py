"""Matrix identities in every dimension, by expanding in symbols that do not commute."""

import math
import random
from collections.abc import Callable, Mapping

import sympy as sp

from metats.audit.checks import FAILS, HOLDS, UNDECIDED, Check
from metats.theory.symbols import d

identity_matrix = sp.Identity(d)


class Symmetric(sp.MatrixSymbol):
    """A symmetric matrix, which an identity may invert."""

    def _eval_transpose(self) -> "Symmetric":
        return self


def symmetric(names: str) -> list[Symmetric]:
    """Make symmetric d × d matrices, which an identity may invert.

    Parameters
    ----------
    names : str
        Their names, separated by spaces.

    Returns
    -------
    list of sympy.MatrixSymbol

    Examples
    --------
    >>> S, V = symmetric("S V")
    >>> (S * V).T
    V*S
    """
    return [Symmetric(name, d, d) for name in names.split()]


def vectors(names: str) -> list[sp.MatrixSymbol]:
    """Make column vectors of length d.

    Parameters
    ----------
    names : str
        Their names, separated by spaces.

    Returns
    -------
    list of sympy.MatrixSymbol

    Examples
    --------
    >>> (b,) = vectors("b")
    >>> b.shape
    (d, 1)
    """
    return [sp.MatrixSymbol(name, d, 1) for name in names.split()]


def _interpret(
    e: sp.Expr, leaf: Callable[[sp.Expr], sp.Expr], power: Callable[[sp.Expr, sp.Expr], sp.Expr]
) -> sp.Expr:
    """Evaluate sums, products and powers, leaving the symbols to `leaf`."""
    if isinstance(e, sp.MatPow):
        return power(_interpret(e.base, leaf, power), e.exp)
    if isinstance(e, sp.MatAdd | sp.MatMul):
        first, *rest = (_interpret(part, leaf, power) for part in e.args)
        return sum(rest, first) if isinstance(e, sp.MatAdd) else math.prod(rest, start=first)
    return leaf(e)


def _letter(e: sp.Expr) -> sp.Expr:
    if isinstance(e, sp.Identity | sp.ZeroMatrix):
        return sp.Integer(isinstance(e, sp.Identity))
    if not isinstance(e, sp.MatrixExpr):
        return e
    return sp.Symbol(("" if e.is_square else "thin ") + str(e), commutative=False)


def _word_power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    base = sp.expand(base)
    # (XY)⁻¹ = Y⁻¹X⁻¹ needs square factors, so any other inverse stays a single letter.
    if any(str(letter).startswith("thin ") for letter in base.free_symbols):
        return sp.Symbol(f"({base})^{exponent}", commutative=False)
    return sp.expand(base**exponent)


def _differ_on_an_example(difference: sp.MatrixExpr) -> bool:
    rng = random.Random(0)
    chosen: dict[sp.Expr, sp.Matrix] = {}

    def example(e: sp.Expr) -> sp.Expr | sp.Matrix:
        if not isinstance(e, sp.MatrixExpr):
            return e.subs({x: sp.prime(i + 2) for i, x in enumerate(scalars)})
        if isinstance(e, sp.Transpose):
            return _interpret(e.arg, example, pow).T
        rows, columns = (int(size) if size.is_number else 3 for size in map(sp.S, e.shape))
        if isinstance(e, sp.Identity | sp.ZeroMatrix):
            return sp.eye(rows, columns) * int(isinstance(e, sp.Identity))
        if e not in chosen:
            M = sp.Matrix(rows, columns, lambda *_: rng.randint(-9, 9))
            chosen[e] = M * M.T + sp.eye(rows) if isinstance(e, Symmetric) else M
        return chosen[e]

    scalars = sorted((x for x in difference.free_symbols if isinstance(x, sp.Symbol)), key=str)
    return not _interpret(difference, example, pow).is_zero_matrix


def matrix_identity(
    left: sp.MatrixExpr,
    right: sp.MatrixExpr,
    where: Mapping[sp.MatrixExpr, sp.MatrixExpr] | None = None,
) -> Check:
    """Check that left = right in every dimension, wherever the inverses exist.

    Parameters
    ----------
    left, right : sympy.MatrixExpr
        The two sides.
    where : dict, optional
        Names sums that are inverted: `{V: G - P}` lets (V + P)⁻¹ cancel as G⁻¹.

    Returns
    -------
    Check
        It fails on a 3 × 3 example, holds if the expansion cancels, or is undecided.

    Examples
    --------
    >>> S, V = symmetric("S V")
    >>> matrix_identity(S * (V + S.I), S * V + identity_matrix).outcome
    'holds'
    >>> matrix_identity(S * V, V * S).outcome
    'fails'
    """
    difference = sp.MatAdd(left, -right).xreplace(dict(where or {}))
    if _differ_on_an_example(difference):
        return Check(FAILS, "exact", "The sides differ on an example with 3 × 3 matrices.")
    if difference.shape == (1, 1):  # a number equals its transpose
        difference = sp.MatAdd(difference, difference.T)
    if sp.expand(_interpret(difference, _letter, _word_power)) == 0:
        return Check(HOLDS, "symbolic")
    return Check(UNDECIDED, "symbolic", "The expansion did not cancel.")
