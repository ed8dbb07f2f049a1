"""Evaluate a formula on a *scene*: one instance, with a measured value for each symbol.

A value is a number, or an array that broadcasts to (run, task, round).
"""

import functools
import operator
from collections.abc import Callable
from typing import Protocol

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike
from scipy import special

from metats.notation.operators import DEFINITIONS, Definitions, Expectation, Total
from metats.support.arrays import Array
from metats.support.errors import InputError

GROUPS = 20  # of runs, whose spread gives a simulated value's error
_ROUNDING = 1e-12

_FOLDS: dict[type, Callable[[Array, Array], Array]] = {
    sp.Add: operator.add,
    sp.Mul: operator.mul,
    sp.Pow: np.power,
    sp.Min: np.minimum,
    sp.Max: np.maximum,
}
_FUNCTIONS: dict[type, Callable[..., Array]] = {
    sp.exp: np.exp,
    sp.log: np.log,
    sp.erf: special.erf,
    sp.erfc: special.erfc,
    sp.Abs: np.abs,
    sp.ceiling: np.ceil,
    sp.floor: np.floor,
    sp.LessThan: lambda a, b: a <= b + _ROUNDING * abs(b),
    sp.GreaterThan: lambda a, b: a >= b - _ROUNDING * abs(b),
    sp.StrictLessThan: operator.lt,
    sp.StrictGreaterThan: operator.gt,
    sp.Equality: operator.eq,
    sp.Unequality: operator.ne,
}


class Scene(Protocol):
    def __getitem__(self, name: str, /) -> ArrayLike: ...


def measured(scene: Scene, name: str, groups: int = 1) -> Array:
    """A symbol's values as (group, run, task, round), where any axis may have length 1."""
    try:
        values = np.asarray(scene[name], dtype=float)
    except KeyError:
        raise InputError(f"the family gives no value for {name}") from None
    values = values.reshape((1,) * (3 - values.ndim) + values.shape)
    if len(values) < groups:
        return values[None]
    return values[: len(values) // groups * groups].reshape(groups, -1, *values.shape[1:])


_Symbols = Callable[[sp.Symbol], Array]
_Compiled = Callable[[_Symbols], Array]


def _constant(number: float) -> _Compiled:
    array = np.full((1, 1, 1, 1), number)
    array.flags.writeable = False  # every evaluation shares it
    return lambda symbols: array


def _applied(function: Callable[..., Array], *formulas: sp.Basic) -> _Compiled:
    parts = [_compiled(formula) for formula in formulas]
    return lambda symbols: function(*[part(symbols) for part in parts])


def _chosen(*cases: Array) -> Array:
    """The first piece whose condition holds, from pieces and conditions in turn."""
    return np.select([holds > 0 for holds in cases[1::2]], cases[::2], np.nan)


def _quotient(above: list[sp.Basic], below: list[sp.Basic]) -> _Compiled:
    def divided(*parts: Array) -> Array:
        top, bottom = parts[: len(above)], parts[len(above) :]
        return functools.reduce(operator.mul, top) / functools.reduce(operator.mul, bottom)

    return _applied(divided, *above, *below)


@functools.lru_cache(2**14)
def _compiled(e: sp.Basic) -> _Compiled:
    """A function of the symbols' values. A fact is evaluated thousands of times."""
    if e.is_Symbol:
        return lambda symbols: symbols(e)
    if e.is_Atom:
        return _constant(1.0 if e is sp.true else float(e))
    if isinstance(e, sp.Piecewise):
        return _applied(_chosen, *(part for case in e.args for part in case))
    # Rounding must not turn 1 − x/x into a tiny number, nor log(1 + that) into zero.
    if e.is_Mul and (below := [x for x in e.args if x.is_Pow and x.exp == -1]):
        above = [x for x in e.args if x not in below]
        return _quotient(above or [sp.S.One], [x.base for x in below])
    if isinstance(e, sp.log) and e.args[0].is_Add and 1 in e.args[0].args:
        return _applied(np.log1p, e.args[0] - 1)
    if isinstance(e, Expectation):
        return _applied(lambda x: x.mean(axis=1, keepdims=True), *e.args)
    if isinstance(e, Total):  # a value that happens not to vary stands for every term
        return _applied(lambda x, n: x.mean(axis=e.axis, keepdims=True) * n, *e.args, e.of_one)
    if fold := _FOLDS.get(type(e)):
        return _applied(lambda *parts: functools.reduce(fold, parts), *e.args)
    if type(e) not in _FUNCTIONS:
        raise InputError(f"a fact cannot hold {type(e).__name__}; measure it in the family")
    return _applied(_FUNCTIONS[type(e)], *e.args)


class _Values(dict[sp.Symbol, Array]):
    """Each symbol's values, found when a formula first asks for them."""

    def __init__(self, scene: Scene, definitions: Definitions, groups: int) -> None:
        self._scene, self._definitions, self._groups = scene, definitions, groups

    def __missing__(self, symbol: sp.Symbol) -> Array:
        if symbol in self._definitions:
            self[symbol] = _compiled(self._definitions[symbol])(self.__getitem__)
        else:
            self[symbol] = measured(self._scene, symbol.name, self._groups)
        return self[symbol]


def value(
    formula: sp.Basic, scene: Scene, definitions: Definitions = DEFINITIONS, groups: int = 1
) -> Array:
    """The formula's values as (group, run, task, round). An expectation averages the runs."""
    with np.errstate(all="ignore"):
        return _compiled(formula)(_Values(scene, definitions, groups).__getitem__)


def standard_error(by_group: Array) -> Array:
    if len(by_group) == 1:
        return np.zeros_like(by_group)
    return by_group.std(axis=0, ddof=1, keepdims=True) / np.sqrt(len(by_group))
