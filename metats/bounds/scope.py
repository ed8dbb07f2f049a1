"""What a bound speaks of. Chains, simulations and statements all read it from here."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol, Self

import sympy as sp

# The table of agents would load Numba, so this is typed here. A test holds it to the table.
_TOLD_THE_TRUTH = ("OracleTS",)


class HasScope(Protocol):
    """The parts of a bound that decide what it speaks of."""

    agent: str
    quantity: str
    failure_probability: sp.Expr | None

    @property
    def mentions(self) -> set[str]: ...


class OverMeans(Enum):
    """How a bound treats μ*, the mean of the tasks."""

    AVERAGED = auto()  # over the meta-prior
    EACH = auto()  # it holds whatever μ* is
    MOST = auto()  # μ* is drawn, and its draw is part of the chance of failure


@dataclass(frozen=True)
class Scope:
    """The tasks, the values of μ* and the version of its agent that a bound covers."""

    means: OverMeans
    is_total: bool  # over m tasks, and not in one
    is_offset: bool  # the agent's prior mean is moved by ε
    is_forced: bool  # the agent forces q rounds

    @classmethod
    def of(cls, bound: HasScope) -> Self:
        mentions = bound.mentions
        if bound.failure_probability is not None:
            means = OverMeans.MOST
        elif bound.agent in _TOLD_THE_TRUTH or "mu_star_norm" in mentions:
            means = OverMeans.EACH
        else:
            means = OverMeans.AVERAGED
        return cls(
            means,
            is_total="m" in mentions,
            is_offset="epsilon" in mentions or bound.quantity == "reward gap",
            is_forced="q" in mentions,
        )
