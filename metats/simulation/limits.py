"""How large an experiment may be, and how many runs are played at once."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

RUN_BYTES = 4 * 2**30
RESULT_BYTES = 4 * 2**30
SWEEP_POINTS = 10_000
COMBINATIONS = 10_000_000

_BLOCK_BYTES = 32 * 2**20
_BLOCK_ROUNDS = 1_000_000


def _arm_numbers(experiment: Any) -> int:
    arms, dim = experiment.arms, experiment.model.dim
    if arms.kind == "fixed":
        return np.size(arms.vectors)
    if arms.kind == "polytope":
        width = 2**dim * (1 + arms.halfspaces)  # a generous guess at the number of vertices
    else:
        width = len(arms.counts) * max(arms.counts) if arms.counts else arms.count
    return width * dim * (experiment.rounds if arms.redraw == "round" else 1)


def run_bytes(experiment: Any) -> int:
    """About how much working memory one run needs."""
    model, agents = experiment.model, len(experiment.agents)
    history = (agents + 2) * (model.dim + 1) * experiment.rounds
    beliefs = 6 * agents * (model.components or 1) * (model.dim + 1) ** 2
    return 8 * (2 * _arm_numbers(experiment) + history + beliefs + agents * experiment.tasks)


def block_size(experiment: Any) -> int:
    """Runs to a block: enough to hide Python's overhead, few enough to stay small."""
    rounds = len(experiment.agents) * experiment.tasks * experiment.rounds
    return max(1, min(_BLOCK_BYTES // run_bytes(experiment), _BLOCK_ROUNDS // rounds, 500))


def check_run(experiment: Any) -> None:
    if (needed := run_bytes(experiment)) > RUN_BYTES:
        raise ValueError(
            f"one run would need {needed / 2**30:,.1f} GiB; the limit is {RUN_BYTES >> 30}: "
            "lower rounds, model.dim or the number of arms"
        )
    if math.prod(experiment.arms.counts or ()) > COMBINATIONS:
        raise ValueError(
            f"arms.counts give more than the limit of {COMBINATIONS:,} combinations"
        )


def check_result(points: int, agents: int, experiments: Sequence[Any]) -> None:
    cells = max(e.runs for e in experiments) * max(e.tasks for e in experiments)
    if (needed := 8 * points * agents * cells) > RESULT_BYTES:
        raise ValueError(
            f"the result would need {needed / 2**30:,.1f} GiB; the limit is "
            f"{RESULT_BYTES >> 30}: lower runs, tasks or the size of the sweep"
        )
