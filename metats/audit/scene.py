"""Evaluate a formula on a *scene*: one instance, with a measured value for each symbol.

A value is a number, or an array that broadcasts to (run, task, round).
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Protocol

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike
from scipy import special

from metats.audit.operators import DEFINITIONS, Definitions, Expectation, Total
from metats.bandit.validate import Array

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
        raise ValueError(f"the family gives no value for {name}") from None
    values = values.reshape((1,) * (3 - values.ndim) + values.shape)
    if len(values) < groups:
        return values[None]
    return values[: len(values) // groups * groups].reshape(groups, -1, *values.shape[1:])


def value(
    formula: sp.Basic, scene: Scene, definitions: Definitions = DEFINITIONS, groups: int = 1
) -> Array:
    """The formula's values as (group, run, task, round). An expectation averages the runs."""

    def at(e: sp.Basic) -> Array:
        if e.is_Symbol:
            return at(definitions[e]) if e in definitions else measured(scene, e.name, groups)
        if e.is_Atom:
            return np.full((1, 1, 1, 1), 1.0 if e is sp.true else float(e))
        if isinstance(e, sp.Piecewise):
            holds, pieces = zip(*((at(c) > 0, at(x)) for x, c in e.args), strict=True)
            return np.select(holds, pieces, np.nan)
        # Rounding must not turn 1 − x/x into a tiny number, nor log(1 + that) into zero.
        if e.is_Mul and (below := [x for x in e.args if x.is_Pow and x.exp == -1]):
            above = math.prod((at(x) for x in e.args if x not in below), start=at(sp.S.One))
            return above / math.prod(at(x.base) for x in below)
        if isinstance(e, sp.log) and e.args[0].is_Add and 1 in e.args[0].args:
            return np.log1p(at(e.args[0] - 1))
        parts = [at(part) for part in e.args]
        if isinstance(e, Expectation):
            return parts[0].mean(axis=1, keepdims=True)
        if isinstance(e, Total):  # a value that happens not to vary stands for every term
            return parts[0].mean(axis=e.axis, keepdims=True) * at(e.of_one)
        if type(e) in _FOLDS:
            return functools.reduce(_FOLDS[type(e)], parts)
        if type(e) not in _FUNCTIONS:
            raise ValueError(f"a fact cannot hold {type(e).__name__}; measure it in the family")
        return _FUNCTIONS[type(e)](*parts)

    with np.errstate(all="ignore"):
        return at(formula)


def standard_error(by_group: Array) -> Array:
    if len(by_group) == 1:
        return np.zeros_like(by_group)
    return by_group.std(axis=0, ddof=1, keepdims=True) / np.sqrt(len(by_group))
