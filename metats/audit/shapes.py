"""Refuse values whose shape would let a sum or a mean go over nothing, or the wrong thing."""

from collections.abc import Sequence

import numpy as np
import sympy as sp

from metats.audit.evaluation import RUN_AXIS, value
from metats.audit.relation import Relation
from metats.audit.sample import Values, look_up
from metats.notation.operators import Expectation, Total, depends_on
from metats.notation.quantity import CHANCE, expanded
from metats.notation.symbols import latex
from metats.support.errors import InputError


def _refuse_unnamed_axes(symbol: sp.Symbol, values: Values) -> None:
    """Broadcasting would take a vector of samples for the rounds of one run."""
    value(symbol, values)  # it names a symbol that the family omits
    shape = np.shape(look_up(values, symbol))
    if len(shape) in (1, 2):
        raise InputError(
            f"{symbol.name} has shape {shape}, but a fact with a mean or a chance needs "
            f"(runs, tasks, rounds), such as ({shape[0]}, 1, 1)"
        )


def _length(operator: Expectation | Total, values: Values) -> int:
    """How many values a sum or a mean goes over. A lone value stands for all of them."""
    if isinstance(operator, Expectation):
        return value(operator.args[0], values).shape[RUN_AXIS]
    length = value(operator.args[0], values).shape[operator.axis]
    count = value(operator.of_one, values).item()
    if length not in (1, count):
        raise InputError(
            f"${latex(operator)}$ is given {length} terms, but {operator.of_one} is {count:g}"
        )
    return length


def refuse_wrong_shapes(fact: Relation, instances: Sequence[Values]) -> None:
    """Raise `InputError` unless these instances can test each sum and mean of the fact."""
    sides = expanded(sp.Tuple(fact.left, fact.right))
    if fact.chance is not None or sides.has(Expectation):
        for symbol in sorted(sides.free_symbols, key=str):
            if depends_on(symbol) & CHANCE:
                for values in instances:
                    _refuse_unnamed_axes(symbol, values)
    for operator in sp.ordered(sides.atoms(Expectation, Total)):
        if instances and max(_length(operator, values) for values in instances) == 1:
            raise InputError(
                f"every instance gives ${latex(operator)}$ a single value to go over, which "
                "cannot test it; return arrays of shape (runs, tasks, rounds)"
            )
