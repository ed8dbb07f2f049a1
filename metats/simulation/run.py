"""Split an experiment into blocks, play them, and label the result."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from joblib import Parallel, delayed

from metats import __version__
from metats.bandit import validate
from metats.bandit.validate import Array
from metats.simulation import limits
from metats.simulation.block import Rules, play_block, rule_names
from metats.simulation.experiment import Experiment

RESULT_FORMAT = 1


class Block(NamedTuple):
    """Some runs of one point of a sweep."""

    point: int
    experiment: Experiment
    runs: range


def blocks_of(experiment: Experiment) -> list[Block]:
    blocks = []
    for index, point in enumerate(experiment._points()):
        runs, size = range(point.runs), limits.block_size(point)
        blocks += [Block(index, point, runs[start : start + size]) for start in runs[::size]]
    return blocks


def _play(block: Block, rules: Rules) -> tuple[Block, Array]:
    return block, play_block(block.experiment, block.runs, rules)


def simulate(
    experiment: Experiment, jobs: int = 1, *, rules: Rules | None = None
) -> xr.Dataset:
    """Run an experiment. `result["regret"]` has dimensions (agent, run, task)."""
    if not isinstance(experiment, Experiment):
        raise TypeError(f"experiment must be an Experiment, got {type(experiment).__name__}")
    jobs, rules = validate.whole(jobs, "jobs", least=1), dict(rules or {})
    rule_names(experiment, rules)
    blocks = blocks_of(experiment)
    runs = max(block.experiment.runs for block in blocks)
    tasks = max(block.experiment.tasks for block in blocks)
    regret = np.full((blocks[-1].point + 1, len(experiment.agents), runs, tasks), np.nan)
    pool = Parallel(n_jobs=jobs, return_as="generator_unordered")
    for block, values in pool(delayed(_play)(block, rules) for block in blocks):
        regret[block.point, :, block.runs.start : block.runs.stop, : values.shape[-1]] = values
    return _labelled(experiment, regret)


def _labelled(experiment: Experiment, regret: Array) -> xr.Dataset:
    coords = {path: np.array(values) for path, values in experiment.sweep.items()} | {
        "agent": np.array(experiment.agents),
        "run": np.arange(regret.shape[-2]),
        "task": np.arange(1, regret.shape[-1] + 1),
    }
    shaped = regret.reshape([len(values) for values in coords.values()])
    about = {"long_name": "expected-reward regret within the task"}
    attrs = {
        "format": RESULT_FORMAT,
        "metats_version": __version__,
        "seed": str(experiment.seed),
        "experiment": experiment.to_toml(),
    }
    return xr.Dataset({"regret": (list(coords), shaped, about)}, coords, attrs)
