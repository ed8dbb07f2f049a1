"""Evaluate a formula on arrays."""

from collections.abc import Callable
from functools import cache

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike
from scipy import special

from metats.support.arrays import Array


@cache
def _function(formula: sp.Expr) -> tuple[list[str], Callable[..., Array]]:
    symbols = sorted(formula.free_symbols, key=str)
    return list(map(str, symbols)), sp.lambdify(
        symbols, formula, [{"erfc": special.erfc}, "numpy"], docstring_limit=0
    )


def evaluate(formula: sp.Expr, **values: ArrayLike) -> Array:
    names, function = _function(formula)
    with np.errstate(divide="ignore"):
        return np.asarray(function(*(np.asarray(values[name], float) for name in names)))
