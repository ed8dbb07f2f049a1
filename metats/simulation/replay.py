"""Tell whether numbers came from the code as it now is, by playing a few of their runs again.

A user's code may read any file or module, so no list of its sources could be whole.
"""

import math
from collections.abc import Sequence

import numpy as np

from metats.simulation import probes
from metats.simulation.cutting import Block
from metats.simulation.user_code import UserCode
from metats.support.arrays import Array

# Regret changes only when a choice does, so one short run could miss an edit.
_ROUNDS = 20_000
_MOST_RUNS = 32

UNREPEATABLE = (
    "your code gives other numbers each time that a run is played; "
    "take all its randomness from seed or rng"
)


def sample_of(blocks: Sequence[Block], most_points: int | None = None) -> list[Block]:
    """The first runs of a block of each point, or of points that are spread over the sweep."""
    firsts = list({block.point: block for block in reversed(blocks)}.values())
    if most_points and len(firsts) > most_points:
        places = np.linspace(0, len(firsts) - 1, most_points, dtype=int)
        firsts = [firsts[place] for place in places]
    rounds = sum(x.experiment.tasks * x.experiment.rounds for x in firsts)
    runs = min(math.ceil(_ROUNDS / max(rounds, 1)), _MOST_RUNS)
    return [block._replace(runs=block.runs[:runs]) for block in firsts]


def regrets(sample: Sequence[Block], own: UserCode) -> list[Array]:
    """Those of each block, as (run, task, agent)."""
    return [block.play({"regret": probes.regret}, own)["regret"] for block in sample]


def agree(ours: Sequence[Array], theirs: Sequence[Array]) -> bool:
    """Up to the rounding of another kind of machine."""
    pairs = zip(ours, theirs, strict=True)
    return all(np.allclose(x, y, rtol=1e-9, atol=1e-12 * np.abs(x).max()) for x, y in pairs)
