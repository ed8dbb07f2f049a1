"""How large an experiment may be, and how many runs are played at once."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Protocol

from metats.bandit.lanes import EIGHT, ONE, Width
from metats.simulation.arms import Arms
from metats.simulation.tables import ModelTable
from metats.support.errors import InputError

RUN_BYTES = 4 * 2**30
RESULT_BYTES = 4 * 2**30
SWEEP_POINTS = 10_000
BLOCKS = 1_000_000

_TILE_BYTES = 256 * 2**20
_BLOCK_BYTES = 48 * 2**20
_BLOCK_ROUNDS = 2_500_000
_BLOCK_RUNS = 512


class Sizes(Protocol):
    """What the limits read of an experiment."""

    @property
    def model(self) -> ModelTable: ...
    @property
    def agents(self) -> Sequence[str]: ...
    @property
    def runs(self) -> int: ...
    @property
    def tasks(self) -> int: ...
    @property
    def rounds(self) -> int: ...
    def arm_source(self) -> Arms: ...


def run_bytes(experiment: Sizes) -> int:
    """About how much working memory one run needs."""
    model = experiment.model
    agents = len(experiment.agents)
    history = (agents + 2) * (model.dim + 1) * experiment.rounds
    beliefs = 6 * agents * (model.components or 1) * (model.dim + 1) ** 2
    arms = experiment.arm_source().size
    return 8 * (2 * arms + history + beliefs + agents * experiment.tasks)


def lanes_for(experiment: Sizes) -> Width:
    """Eight runs share each instruction, unless eight would take too much memory."""
    return EIGHT if len(EIGHT) * run_bytes(experiment) <= _TILE_BYTES else ONE


def block_size(experiment: Sizes) -> int:
    """Runs to a block: enough to hide Python's overhead, few enough to stay small."""
    rounds = len(experiment.agents) * experiment.tasks * experiment.rounds
    most = min(_BLOCK_BYTES // run_bytes(experiment), _BLOCK_ROUNDS // rounds, _BLOCK_RUNS)
    width = len(lanes_for(experiment))
    return max(1, most // width) * width


def check_run(experiment: Sizes) -> None:
    if (needed := run_bytes(experiment)) > RUN_BYTES:
        raise InputError(
            f"one run would need {needed / 2**30:,.1f} GiB; the limit is {RUN_BYTES >> 30}: "
            "lower rounds, model.dim or the number of arms"
        )


def check_result(points: int, agents: int, experiments: Sequence[Sizes]) -> None:
    cells = max(e.runs for e in experiments) * max(e.tasks for e in experiments)
    if (needed := 8 * points * agents * cells) > RESULT_BYTES:
        raise InputError(
            f"the result would need {needed / 2**30:,.1f} GiB; the limit is "
            f"{RESULT_BYTES >> 30}: lower runs, tasks or the size of the sweep"
        )


def check_records(numbers: int) -> None:
    if (needed := 8 * numbers) > RESULT_BYTES:
        raise InputError(
            f"with these records the result would need {needed / 2**30:,.1f} GiB; the limit is "
            f"{RESULT_BYTES >> 30}: record less, or lower runs"
        )


def check_blocks(points: Sequence[Sizes]) -> None:
    # Exact, since `runs` may be too large for a float.
    count = sum(math.ceil(Fraction(point.runs, block_size(point))) for point in points)
    if count > BLOCKS:
        raise InputError(
            f"this would take {count:,} blocks of runs; the limit is {BLOCKS:,}: lower runs, "
            "tasks, rounds or the size of the sweep"
        )
