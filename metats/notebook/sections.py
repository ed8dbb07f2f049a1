"""The book's symbols, grouped as its notation page shows them."""

from collections.abc import Mapping
from functools import cache
from types import ModuleType

import sympy as sp

from metats.notation import symbols
from metats.notation.quantity import Quantity
from metats.quantities import (
    of_a_round,
    of_a_task,
    of_an_untried_arm,
    of_the_meta_posterior,
    of_the_observer,
)
from metats.theorems import shorthands
from metats.theorems.index import REPAIR_MODULES
from metats.theorems.numerical import (
    diversity,
    ingredients,
    lower,
    plans,
    random_contexts,
    second_order,
)

_MODULES: dict[str, tuple[ModuleType, ...]] = {
    "Indices and free values": (symbols,),
    "The shorthands of the repaired bounds": (shorthands, *REPAIR_MODULES),
    "One round": (of_a_round,),
    "One task": (of_a_task,),
    "The meta-posterior": (of_the_meta_posterior,),
    "The second-order bound": (ingredients, second_order),
    "Random contexts": (diversity, random_contexts),
    "The lower bounds": (of_the_observer, lower, plans, of_an_untried_arm),
}


@cache
def sections() -> Mapping[str, list[Quantity]]:
    """Each public quantity, under the heading of the first module that has it."""
    seen: set[Quantity] = set()
    found: dict[str, list[Quantity]] = {heading: [] for heading in _MODULES}
    for heading, modules in _MODULES.items():
        for module in modules:
            for name, each in vars(module).items():
                if isinstance(each, Quantity) and each.name == name and each not in seen:
                    seen.add(each)
                    found[heading].append(each)
    return found


def named_symbols() -> Mapping[str, sp.Symbol]:
    quantities = {x.name: x for section in sections().values() for x in section}
    return {**symbols.SYMBOLS, **quantities}
