"""Look up the symbols and shorthands in which the bounds are written."""

from collections.abc import Callable, Mapping

import sympy as sp
from numpy.typing import ArrayLike

from metats.bounds.bound import Bound
from metats.notation.operators import Mean, Rounds
from metats.notation.quantity import BY_ROUND, Measurement, Quantity
from metats.notebook.sections import named_symbols
from metats.quantities.runs import Runs
from metats.support.errors import InputError


def _named(name: str, known: Mapping[str, sp.Expr], what: str) -> sp.Expr:
    # Case matters in mathematics (K is not k), so no near miss is forgiven.
    if name not in known:
        raise InputError(f"unknown {what} {name!r}: there are {', '.join(known) or 'none'}")
    return known[name]


def symbols(names: str) -> list[sp.Symbol]:
    """Get the symbols that the bounds share, with their assumptions.

    SymPy tells symbols of one name apart by their assumptions, so substituting for a plain
    `sympy.Symbol("n")` in a bound's formula would silently do nothing.

    Parameters
    ----------
    names : str
        Names from the book's notation, separated by spaces. The shorthands of the repaired
        bounds and the quantities of their proofs are among them.

    Returns
    -------
    list of sympy.Symbol
        One for each name, even if there is only one.

    Raises
    ------
    ValueError
        If a name is not in the notation.

    Examples
    --------
    >>> n, v = symbols("n v")
    >>> n.is_integer, v.is_positive
    (True, True)
    """
    return [_named(name, named_symbols(), "symbol") for name in names.split()]


def over_rounds(term: sp.Expr) -> sp.Expr:
    """Write the sum of a term over the rounds of a task, for a line of a chain.

    Parameters
    ----------
    term : sympy.Expr
        Made of symbols from `symbols`.

    Returns
    -------
    sympy.Expr
        Factors that are the same in every round come out of the sum.

    Examples
    --------
    >>> v, shift = symbols("v shift")
    >>> over_rounds(v * shift + 1)
    n + v*Rounds(shift)
    """
    return Rounds(term)


def mean(term: sp.Expr) -> sp.Expr:
    """Write the mean of a term over everything that is random, for a line of a chain.

    Parameters
    ----------
    term : sympy.Expr
        Made of symbols from `symbols`.

    Returns
    -------
    sympy.Expr
        Factors that are not random come out of the mean.

    Examples
    --------
    >>> v, shift = symbols("v shift")
    >>> mean(v * shift + 1)
    v*Mean(shift) + 1
    """
    return Mean(term)


def definition(bound: Bound, name: str) -> sp.Expr:
    """Get what one of a bound's shorthands or named constants stands for.

    Parameters
    ----------
    bound : Bound
        The bound that defines the shorthand.
    name : str
        The shorthand or constant, as `bound.describe()` spells it.

    Returns
    -------
    sympy.Expr
        The definition as the bound states it, which may use its other shorthands.

    Raises
    ------
    ValueError
        If the bound has no such shorthand.

    Examples
    --------
    >>> import metats as mt
    >>> definition(mt.get_bound("wrong-mean"), "D")
    epsilon*sqrt(lambda_max)/v
    >>> definition(mt.get_bound("lemma-4"), "rate")
    7/8
    """
    known = bound.definitions | bound.constants
    return _named(name, {str(x): e for x, e in known.items()}, "shorthand")


def quantity(
    name: str,
    latex: str,
    *,
    signed: bool = False,
    measure: Callable[[Runs], ArrayLike] | None = None,
) -> sp.Symbol:
    r"""Make a symbol for something that a fact is about, and that a family measures.

    Parameters
    ----------
    name : str
        The key under which a family returns its value.
    latex : str
        How it is shown.
    signed : bool
        Whether it may be negative. Otherwise a fact refuses a negative value for it.
    measure : callable, optional
        Computes it from the book's simulated runs, as an array of shape (runs, tasks, rounds).
        `runs[symbol]` gives any of the book's quantities, and `runs.pulled` the contexts that
        were pulled. A fact about it and the book's quantities then needs no family. For a
        symbol of a bound, leave this out, and give the function to `Bound` in `measures`.

    Returns
    -------
    sympy.Symbol

    Examples
    --------
    >>> quantity("least_of_sum", r"\lambda_{\min}(A+B)").is_nonnegative
    True
    """
    measurement = None if measure is None else Measurement(measure, Runs)
    if signed:
        return Quantity(name, latex, varies=BY_ROUND, measurement=measurement, real=True)
    return Quantity(name, latex, varies=BY_ROUND, measurement=measurement)
