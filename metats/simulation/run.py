"""Run an experiment, and label its result."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from metats import __version__
from metats.bandit.validate import Array
from metats.simulation import probes
from metats.simulation.block import Rules
from metats.simulation.driver import Block, blocks_of, play_blocks
from metats.simulation.experiment import Experiment

if TYPE_CHECKING:
    from distributed import Client

RESULT_FORMAT = 1


def simulate(
    experiment: Experiment,
    jobs: int = 1,
    *,
    rules: Rules | None = None,
    client: "Client | None" = None,
) -> xr.Dataset:
    r"""Run an experiment, and measure each agent's regret in each task.

    The regret in a task with parameter :math:`\mu` is that of the mean rewards,

    .. math:: \sum_{t=1}^n \Big( \max_i b_i(t)^\top \mu - b_{A_t}(t)^\top \mu \Big).

    The numbers do not depend on `jobs` or `client`.

    Parameters
    ----------
    experiment : Experiment
        What to run.
    jobs : int
        How many processes to use.
    rules : dict, optional
        Your own task-prior rules by name, for the experiment to list as agents.
    client : dask.distributed.Client, optional
        A cluster to run on, in place of local processes.

    Returns
    -------
    xarray.Dataset
        Its `regret` has dimensions (agent, run, task), after one for each swept field.

    Raises
    ------
    ValueError
        If the experiment lists an agent that is neither built in nor among `rules`.

    Examples
    --------
    >>> import metats as mt
    >>> paper = mt.Experiment.from_toml("paper/experiments/figure-2a.toml")
    >>> totals = mt.simulate(paper)["regret"].sum("task").mean("run")
    >>> str(totals.idxmax("agent").item())
    'TS'
    """
    if not isinstance(experiment, Experiment):
        raise TypeError(f"experiment must be an Experiment, got {type(experiment).__name__}")
    blocks = blocks_of(experiment)
    return assemble(experiment, blocks, regret_of(blocks, rules or {}, jobs, client))


def regret_of(
    blocks: Sequence[Block], rules: Rules, jobs: int, client: "Client | None"
) -> Iterator[tuple[Block, Array]]:
    """Each block with its regret as (agent, run, task), in the order in which they finish."""
    for block, seen in play_blocks(blocks, {"regret": probes.regret}, rules, jobs, client):
        yield block, seen["regret"].transpose(2, 0, 1)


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
