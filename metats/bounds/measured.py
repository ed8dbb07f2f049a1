"""A symbol of the user's own, which carries the function that measures it from a problem."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from numbers import Real
from typing import Any, SupportsFloat

import numpy as np
import sympy as sp

from metats.notation.quantity import Measurement, Quantity, is_shorthand
from metats.support.arrays import Array
from metats.support.errors import InputError, InputTypeError

# The model is a `GaussianModel`. To import that class would load Numba.
Measure = Callable[[Any, Array], SupportsFloat]


class MeasureError(InputError):
    """The user's function gave no value for a problem."""


class Problem:
    """A true model, in real units, and the contexts (round, arm, d) that its tasks share."""

    def __init__(self, model: Any, contexts: Array) -> None:
        self.model = model
        self.contexts = contexts


@dataclass(frozen=True, eq=False)
class _Checked:
    """The user's function. Bounds, facts and chains all call it through here."""

    symbol: sp.Symbol  # as it was given, with its assumptions
    function: Measure

    def __call__(self, problem: Problem) -> float:
        try:
            # With copies, it cannot change the problem that everything else is measured on.
            found = self.function(deepcopy(problem.model), problem.contexts.copy())
        except Exception as error:
            raise self._refusal(f"raised {error!r}", problem) from error
        number = found[()] if isinstance(found, np.ndarray) else found
        if not isinstance(number, Real | np.bool_ | sp.Number) or not math.isfinite(number):
            shown = " ".join(f"{number!s:.40}".split())
            raise self._refusal(f"gave {shown} in place of one finite number", problem)
        value = float(number)
        if not sp.check_assumptions(sp.Rational(value), self.symbol):
            raise self._refusal(f"gave {value:g}, against the symbol's assumptions,", problem)
        return value

    def _refusal(self, what: str, problem: Problem) -> MeasureError:
        n, k, d = problem.contexts.shape
        return MeasureError(
            f"the function that measures {self.symbol} {what} on a problem with d = {d}, "
            f"k = {k} and n = {n}; mend it, or rule such problems out by a hypothesis"
        )


def is_own(symbol: object) -> bool:
    """Whether it is a symbol that `measures=` made."""
    measurement = getattr(symbol, "measurement", None)
    return measurement is not None and measurement.sample_type is Problem


def own_symbol(given: sp.Symbol | str, function: Measure) -> sp.Symbol:
    """The symbol with its function. The same two always make an equal symbol."""
    symbol = sp.Symbol(given) if isinstance(given, str) else given
    if not isinstance(symbol, sp.Symbol) or not callable(function):
        raise InputTypeError(
            "measures must map each symbol to a function f(model, contexts); "
            f"got {given!r}: {function!r}"
        )
    has_measurement = getattr(symbol, "measurement", None) is not None
    if is_shorthand(symbol) or (has_measurement and not is_own(symbol)):
        raise InputError(
            f"measures: {symbol} already has a definition or a measure; use a new symbol"
        )
    # A second function makes a second symbol, so a fact about one says nothing of the other.
    measurement = Measurement(_Checked(symbol, function), Problem, serial=id(function))
    assumptions = symbol.assumptions0 | {"real": True}
    return Quantity(symbol.name, sp.latex(symbol), measurement=measurement, **assumptions)
