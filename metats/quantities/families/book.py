"""What marks a family as the book's own."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from metats.audit.family import Family
from metats.support.prose import listed, spelled_agent


class BookFamily(Family):
    """Its values come from the book's code, so it can vouch for the book's quantities."""

    @property
    def agents(self) -> Sequence[object]:
        """Those that play in it."""
        return self._ranges["agent"]

    @cache  # noqa: B019, since the book's families live as long as the process
    def played_by(self, *agents: str) -> "BookFamily":
        """The same kind of problems for other agents, each with as many draws as one here."""
        return BookFamily(
            f"{self.description}, played by {listed([spelled_agent(x) for x in agents])}",
            self._make,
            self._ranges | {"agent": list(agents)},
            draws=len(agents) * self._draws // len(self.agents),
            climbs=self.climbs,
            tolerance=self.tolerance,
            rounding=self.rounding,
            simulated=self.simulated,
        )


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()
