"""Run an experiment, and label its result."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from metats import __version__
from metats.bandit import validate
from metats.bandit.validate import Array
from metats.simulation.block import Rules, rule_names
from metats.simulation.experiment import Experiment
from metats.simulation.workers import Block, blocks_of, play_blocks

RESULT_FORMAT = 1


def simulate(
    experiment: Experiment, jobs: int = 1, *, rules: Rules | None = None, client: Any = None
) -> xr.Dataset:
    """Run an experiment. The numbers do not depend on `jobs` or `client`.

    Args:
        experiment: What to run.
        jobs: How many processes to use.
        rules: Your own task-prior rules by name, for the experiment to list as agents.
        client: A `dask.distributed.Client` to run on, in place of local processes.

    Returns:
        A dataset whose `regret` has dimensions (agent, run, task), after one for each swept
        field. It is the expected-reward regret within each task.
    """
    if not isinstance(experiment, Experiment):
        raise TypeError(f"experiment must be an Experiment, got {type(experiment).__name__}")
    if client is not None and not hasattr(client, "submit"):
        raise TypeError(f"client must be a Dask Client, got {type(client).__name__}")
    jobs, rules = validate.whole(jobs, "jobs", least=1), dict(rules or {})
    rule_names(experiment, rules)
    blocks = blocks_of(experiment)
    return assemble(experiment, blocks, play_blocks(blocks, rules, jobs, client))


def assemble(
    experiment: Experiment, blocks: Sequence[Block], played: Iterable[tuple[Block, Array]]
) -> xr.Dataset:
    """One dataset from all the blocks. NaN pads a sweep over runs or tasks."""
    coords = {path: np.array(values) for path, values in experiment.sweep.items()} | {
        "agent": np.array(experiment.agents),
        "run": np.arange(max(block.experiment.runs for block in blocks)),
        "task": np.arange(max(block.experiment.tasks for block in blocks)) + 1,
    }
    regret = np.full([len(values) for values in coords.values()], np.nan)
    by_point = regret.reshape(-1, *regret.shape[-3:])
    for block, values in played:
        by_point[block.point, :, block.runs.start : block.runs.stop, : values.shape[-1]] = (
            values
        )
    about = {"long_name": "expected-reward regret within the task"}
    attrs = {
        "format": RESULT_FORMAT,
        "metats_version": __version__,
        "seed": experiment.seed,
        "experiment": experiment.to_toml(),
    }
    return xr.Dataset({"regret": (list(coords), regret, about)}, coords, attrs)
