"""What a fact is written in. Every symbol on the book's notation page can be imported too."""

import sympy as sp

from metats.notation.operators import GivenPrior, GivenTruth, Mean, Rounds, Tasks
from metats.notation.symbols import (
    ASSUMPTION_1,
    CONFIDENCE,
    RIGHT_MEAN,
    UNFORCED,
    UNIT_CONTEXTS,
)
from metats.notebook.sections import named_symbols
from metats.quantities.agents import LEARNERS, RIGHT_PRIOR, TRUE_COVARIANCE
from metats.theorems.numerical.diversity import STARVED
from metats.theorems.numerical.ingredients import ALPHA
from metats.theorems.numerical.second_order import EXCESS, LATER_ROUND, first_term
from metats.theorems.shorthands import TASK_INFORMATION, concavity

__all__ = [
    "ALPHA",
    "ASSUMPTION_1",
    "CONFIDENCE",
    "EXCESS",
    "LATER_ROUND",
    "LEARNERS",
    "RIGHT_MEAN",
    "RIGHT_PRIOR",
    "STARVED",
    "TASK_INFORMATION",
    "TRUE_COVARIANCE",
    "UNFORCED",
    "UNIT_CONTEXTS",
    "GivenPrior",
    "GivenTruth",
    "Mean",
    "Rounds",
    "Tasks",
    "concavity",
    "first_term",
]


def __getattr__(name: str) -> sp.Symbol:
    if name not in named_symbols():
        raise AttributeError(f"the book's notation has no symbol {name!r}")
    return named_symbols()[name]


def __dir__() -> list[str]:
    return [*__all__, *named_symbols()]
