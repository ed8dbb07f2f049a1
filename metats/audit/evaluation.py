"""Evaluate a formula, with its sums and means, on the values of one instance."""

import functools
from collections.abc import Callable

import numpy as np
import sympy as sp
from sympy.printing.numpy import SciPyPrinter

from metats.audit.sample import Values, look_up
from metats.notation.operators import Expectation, Linear, Total
from metats.notation.quantity import Definitions, is_shorthand
from metats.support.arrays import Array
from metats.support.errors import InputError

GROUPS = 20  # of runs, whose spread gives a simulated value's error
RUN_AXIS = 1  # after that of the groups
_ROUNDING = 1e-12

_ELEMENTARY = (sp.exp, sp.log, sp.erf, sp.erfc, sp.Abs, sp.ceiling, sp.floor, sp.Piecewise)


def measured(values: Values, symbol: sp.Symbol, groups: int = 1) -> Array:
    """A symbol's values as (group, run, task, round), where any axis may have length 1."""
    try:
        array = np.asarray(look_up(values, symbol), dtype=float)
    except KeyError:
        raise InputError(f"the family gives no value for {symbol.name}") from None
    array = array.reshape((1,) * (3 - array.ndim) + array.shape)
    if len(array) < groups:
        return array[None]
    whole_groups = array[: len(array) // groups * groups]
    return whole_groups.reshape(groups, -1, *array.shape[1:])


class _Printer(SciPyPrinter):
    """NumPy code, in which a sum or a mean goes along its axis."""

    def __init__(self, arguments: dict[sp.Symbol, sp.Symbol]) -> None:
        super().__init__({"fully_qualified_modules": False})
        self._arguments = arguments

    def _mean(self, inside: sp.Expr, axis: int) -> str:
        mean = self._module_format("numpy.mean")
        return f"{mean}({self._print(inside)}, axis={axis}, keepdims=True)"

    def _print(self, part: sp.Basic, **settings: object) -> str:
        if isinstance(part, sp.Symbol):
            return self._arguments[part].name
        if isinstance(part, Expectation):
            return self._mean(part.args[0], RUN_AXIS)
        if isinstance(part, Total):  # a value that happens not to vary stands for every term
            return f"({self._print(part.of_one)} * {self._mean(part.args[0], part.axis)})"
        if isinstance(part, sp.log) and part.args[0].is_Add and 1 in part.args[0].args:
            return f"{self._module_format('numpy.log1p')}({self._print(part.args[0] - 1)})"
        return super()._print(part, **settings)


@functools.lru_cache(2**14)
def _function(formula: sp.Expr) -> tuple[list[sp.Symbol], Callable[..., Array]]:
    """Its arguments and its function. A fact is evaluated thousands of times."""
    for part in formula.atoms(sp.Function, sp.Sum, sp.Integral):
        if not isinstance(part, (Linear, *_ELEMENTARY)):
            name = type(part).__name__
            raise InputError(f"a fact cannot hold {name}; measure it in the family")
    counts = [total.of_one for total in formula.atoms(Total)]
    symbols = sorted(formula.free_symbols.union(counts), key=str)
    # A user's symbol may have any name, such as "mean", so the code has names of its own.
    arguments = {symbol: sp.Symbol(f"_x{i}") for i, symbol in enumerate(symbols)}
    printer = _Printer(arguments)
    function = sp.lambdify(
        list(arguments.values()), formula, "numpy", printer, docstring_limit=0
    )
    return symbols, function


def value(
    formula: sp.Expr, values: Values, changed: Definitions | None = None, groups: int = 1
) -> Array:
    """The formula's values as (group, run, task, round). An expectation averages the runs.

    A shorthand stands for its own definition, unless `changed` gives it another.
    """

    @functools.cache
    def of_symbol(symbol: sp.Symbol) -> Array:
        if changed and symbol in changed:
            return of_formula(changed[symbol])
        if is_shorthand(symbol):
            return of_formula(symbol.definition)
        return measured(values, symbol, groups)

    def of_formula(part: sp.Expr) -> Array:
        symbols, function = _function(part)
        return np.array(function(*map(of_symbol, symbols)), dtype=float, ndmin=4, copy=None)

    with np.errstate(all="ignore"):
        return of_formula(formula)


def is_met(hypothesis: sp.Rel, values: Values) -> Array:
    """Where a hypothesis holds. A weak inequality is allowed its rounding error."""
    if not hypothesis.is_Relational:
        return np.full((1, 1, 1, 1), bool(hypothesis))
    left = value(hypothesis.lhs, values)
    right = value(hypothesis.rhs, values)
    margin = _ROUNDING * abs(right)
    with np.errstate(invalid="ignore"):
        return {
            "<=": left <= right + margin,
            ">=": left >= right - margin,
            "<": left < right,
            ">": left > right,
            "==": left == right,
            "!=": left != right,
        }[hypothesis.rel_op]


def standard_error(by_group: Array) -> Array:
    """s / √N, for the deviation s of N groups' values."""
    if len(by_group) == 1:
        return np.zeros_like(by_group)
    return by_group.std(axis=0, ddof=1, keepdims=True) / np.sqrt(len(by_group))
