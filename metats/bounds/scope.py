"""What a bound speaks of. Chains, simulations and statements all read it from here."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from metats.bounds.bound import Bound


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
    def of(cls, bound: "Bound") -> Self:
        mentions = bound.mentions
        if bound.failure_probability is not None:
            means = OverMeans.MOST
        elif bound.agent == "OracleTS" or "mu_star_norm" in mentions:
            means = OverMeans.EACH
        else:
            means = OverMeans.AVERAGED
        return cls(
            means,
            is_total="m" in mentions,
            is_offset="epsilon" in mentions or bound.quantity == "reward gap",
            is_forced="q" in mentions,
        )
