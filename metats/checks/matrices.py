"""Matrix identities in every dimension, by expanding in symbols that do not commute."""

import math
import random
from collections.abc import Callable, Mapping
from dataclasses import replace

import sympy as sp
from sympy.matrices.exceptions import NonInvertibleMatrixError
from sympy.matrices.expressions.matexpr import MatrixElement

from metats.checks.check import FAILS, SOUND, UNDECIDED, Check, Formula
from metats.checks.domain import as_expression, refuse_namesakes, symbols_of
from metats.checks.enclosure import enclose
from metats.notation.symbols import d
from metats.support.errors import InputError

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


def _replace_functions(e: sp.Expr, value: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
    """Replace the traces, determinants and entries of matrices within a scalar."""
    if isinstance(e, sp.Trace | sp.Determinant | MatrixElement):
        return value(e)
    return e.func(*(_replace_functions(part, value) for part in e.args)) if e.args else e


def _expand(e: sp.Expr) -> sp.Expr:
    """A sum of products of symbols that do not commute, one for each matrix."""
    return sp.expand(_interpret(e, _noncommuting_symbol, _expand_power))


def _trace(matrix: sp.MatrixExpr) -> sp.Expr:
    """A trace is linear, and the same for every rotation of a product."""
    total = sp.S.Zero
    for term in sp.Add.make_args(_expand(matrix)):
        scalars, word = term.args_cnc()
        for _ in range(len(word) + 1):  # a rotation may cancel the two ends
            rotations = [sp.Mul(*word[i:], *word[:i]).args_cnc()[1] for i in range(len(word))]
            word = min(rotations, key=lambda w: (len(w), str(w)), default=[])
        total += sp.Mul(*scalars) * (sp.Symbol(f"tr {word}") if word else matrix.rows)
    return total


def _scalar_symbol(e: sp.Expr) -> sp.Expr:
    matrix = e.args[0]
    if isinstance(e, sp.Trace):
        return (_trace(matrix) + _trace(matrix.T)) / 2
    return sp.Symbol(f"{e.func.__name__} {matrix.shape} {_expand(matrix)} {e.args[1:]}")


def _noncommuting_symbol(e: sp.Expr) -> sp.Expr:
    if isinstance(e, sp.Identity):
        return sp.S.One
    if isinstance(e, sp.ZeroMatrix):
        return sp.S.Zero
    if not isinstance(e, sp.MatrixExpr):
        return _replace_functions(e, _scalar_symbol)
    name = str(e) if e.is_square else f"thin {e}"
    return sp.Symbol(name, commutative=False)


def _expand_power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    base = sp.expand(base)
    # (XY)⁻¹ = Y⁻¹X⁻¹ needs square factors, so any other inverse stays a single symbol.
    if any(str(x).startswith("thin ") for x in base.free_symbols):
        return sp.Symbol(f"({base})^{exponent}", commutative=False)
    return sp.expand(base**exponent)


def _example_numbers(difference: sp.MatrixExpr) -> dict[sp.Symbol, sp.Expr]:
    """Every dimension is 3, also where it is used as a number."""
    matrices = difference.atoms(sp.MatrixSymbol, sp.Identity, sp.ZeroMatrix)
    sizes = symbols_of(*(sp.S(size) for matrix in matrices for size in matrix.shape))
    numbers = dict.fromkeys(sizes, sp.Integer(3))
    for i, x in enumerate(symbols_of(difference)):
        if isinstance(x, sp.Symbol) and x not in numbers:
            prime = sp.Integer(sp.prime(i + 2))
            trials = (prime, -prime, 2 * prime, 1 / prime, sp.S.Zero)
            allowed = [value for value in trials if sp.check_assumptions(value, x)]
            if not allowed:
                raise NotImplementedError
            numbers[x] = allowed[0]
    return numbers


def _differ_on_an_example(difference: sp.MatrixExpr) -> bool:
    rng = random.Random(0)
    chosen: dict[sp.Expr, sp.Matrix] = {}

    def scalar(e: sp.Expr) -> sp.Expr:
        matrix = _interpret(e.args[0], example, power)
        if isinstance(e, MatrixElement):
            return matrix[e.i.xreplace(numbers), e.j.xreplace(numbers)]
        return matrix.trace() if isinstance(e, sp.Trace) else matrix.det()

    def power(base: sp.Matrix, exponent: sp.Expr) -> sp.Matrix:
        if not (exponent := example(exponent)).is_Integer:
            raise NotImplementedError
        return base**exponent

    def example(e: sp.Expr) -> sp.Expr | sp.Matrix:
        if not isinstance(e, sp.MatrixExpr):
            return _replace_functions(e, scalar).xreplace(numbers)
        if isinstance(e, sp.Transpose):
            return _interpret(e.arg, example, power).T
        rows, columns = (int(sp.S(size).xreplace(numbers)) for size in e.shape)
        if isinstance(e, sp.Identity):
            return sp.eye(rows, columns)
        if isinstance(e, sp.ZeroMatrix):
            return sp.zeros(rows, columns)
        if not isinstance(e, sp.MatrixSymbol):  # it is not free to take a random value
            raise NotImplementedError
        if e not in chosen:
            M = sp.Matrix(rows, columns, lambda *_: rng.randint(-9, 9))
            chosen[e] = M * M.T + sp.eye(rows) if isinstance(e, Symmetric) else M
        return chosen[e]

    numbers = _example_numbers(difference)
    return any(0 not in enclose(entry, {}) for entry in _interpret(difference, example, power))


def _matrix(side: sp.Expr) -> sp.MatrixExpr:
    side = as_expression(side)
    return side if side.is_Matrix else sp.MatMul(side, sp.Identity(1))


def matrix_identity(
    left: sp.MatrixExpr,
    right: sp.MatrixExpr,
    where: Mapping[sp.MatrixExpr, sp.MatrixExpr] | None = None,
) -> Check:
    """Check that left = right in every dimension, wherever the inverses exist.

    Parameters
    ----------
    left, right : sympy.MatrixExpr
        The two sides. They may hold traces, determinants and entries, or be such scalars.
    where : dict, optional
        Names sums that are inverted: `{V: G - P}` lets (V + P)⁻¹ cancel as G⁻¹.

    Returns
    -------
    Check
        It fails on a 3 × 3 example, holds if the expansion cancels, or is undecided. The
        expansion knows that a trace is linear and cyclic, but no law of determinants.

    Raises
    ------
    TypeError
        If a side is text, or holds a float.
    ValueError
        If the shapes differ, a key of `where` is in neither side, or two different symbols
        share a name.

    Examples
    --------
    >>> S, V = symmetric("S V")
    >>> matrix_identity(S * (V + S.I), S * V + identity_matrix).outcome
    'holds'
    >>> matrix_identity(S * V, V * S).outcome
    'fails'
    """
    found = _compared(left, right, where)
    return replace(found, formulas=(Formula(left, "==", right, where),))


def _compared(left: sp.Expr, right: sp.Expr, where: Mapping[sp.Expr, sp.Expr] | None) -> Check:
    left, right = _matrix(left), _matrix(right)
    named = {as_expression(x): as_expression(e) for x, e in (where or {}).items()}
    refuse_namesakes([left, right, *named, *named.values()])
    if left.shape != right.shape:
        raise InputError(f"the sides have the shapes {left.shape} and {right.shape}")
    for x in named:
        if not (left.has(x) or right.has(x)):
            raise InputError(f"`where` names {x}, which is in neither side")
    if left == right:
        return SOUND
    difference = sp.MatAdd(left, -right).xreplace(named)
    try:
        if _differ_on_an_example(difference):
            return Check(FAILS, "exact", "The sides differ on an example with 3 × 3 matrices.")
    except (ArithmeticError, IndexError, NotImplementedError, NonInvertibleMatrixError):
        return Check(UNDECIDED, "symbolic", "The sides could not be computed on an example.")
    if difference.shape == (1, 1):  # a number equals its transpose
        difference = sp.MatAdd(difference, difference.T)
    if _expand(difference) == 0:
        return SOUND
    return Check(UNDECIDED, "symbolic", "The expansion did not cancel.")
