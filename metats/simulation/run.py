"""Run an experiment, and label its result."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from metats import __version__
from metats.simulation import limits, probes
from metats.simulation.block import Probes, Readings
from metats.simulation.cutting import Block, blocks_of
from metats.simulation.driver import play_blocks
from metats.simulation.experiment import Experiment
from metats.simulation.user_code import Factories, Rules, UserCode, with_unlisted
from metats.support.errors import InputError, InputTypeError
from metats.support.spelling import resolve

if TYPE_CHECKING:
    from distributed import Client

RESULT_FORMAT = 1

# Each variable's axes after (agent, run, task), and what it holds. Its probe has its name.
_VARIABLES: dict[str, tuple[tuple[str, ...], str]] = {
    "regret": ((), "expected-reward regret within the task"),
    "round_regret": (("round",), "expected-reward regret in the round"),
    "meta_mean": (("i",), "the meta-posterior's mean as the task begins"),
    "meta_cov": (("i", "j"), "the meta-posterior's covariance as the task begins"),
    "meta_weights": (("component",), "the meta-posterior's weights as the task begins"),
}
REGRET: Probes = {"regret": probes.regret}


def simulate(
    experiment: Experiment,
    jobs: int = 1,
    *,
    rules: Rules | None = None,
    agents: Factories | None = None,
    record: Iterable[str] = (),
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
    agents : dict, optional
        Your own agents by name. `factory(model, seed)` makes one for each run. It needs
        `start_task` and `finish_task`, and its tasks need `select` and `update`. A name that
        the experiment does not list is added to its agents.
    record : iterable of {"round", "meta"}, optional
        Also keep each round's regret, or the meta-posterior as each task begins.
    client : dask.distributed.Client, optional
        A cluster to run on, in place of local processes.

    Returns
    -------
    xarray.Dataset
        Its `regret` has dimensions (agent, run, task), after one for each swept field.
        "round" adds `round_regret`. "meta" adds `meta_mean` and `meta_cov`, or a mixture's
        `meta_weights`.

    Raises
    ------
    ValueError
        If the experiment lists an unknown agent or sweeps `runs`, or if the result would
        exceed 4 GiB.
    RuntimeError
        If one of your agents raises, or picks an arm that does not exist, or if your code gives
        other numbers on a worker than here.

    Examples
    --------
    >>> import metats as mt
    >>> paper = mt.Experiment.from_toml("paper/experiments/figure-2a.toml")
    >>> totals = mt.simulate(paper)["regret"].sum("task").mean("run")
    >>> str(totals.idxmax("agent").item())
    'TS'
    """
    if not isinstance(experiment, Experiment):
        raise InputTypeError(
            f"experiment must be an Experiment, got {type(experiment).__name__}"
        )
    require_equal_runs(experiment)
    own = UserCode({} if rules is None else rules, {} if agents is None else agents)
    experiment = with_unlisted(experiment, own)
    blocks = blocks_of(experiment)
    wanted = {**REGRET, **_recorded(experiment, record)}
    return assemble(experiment, blocks, play_blocks(blocks, wanted, own, jobs, client), wanted)


def require_equal_runs(experiment: Experiment) -> None:
    """xarray sums the NaN of a missing run to 0, which would then count in a mean over runs."""
    if len(runs := experiment.sweep.get("runs", ())) > 1:
        raise InputError(
            f"runs cannot be swept: set runs = {max(runs):.0f}, and take the first k with "
            ".head(run=k), which are the same numbers"
        )


def _recorded(experiment: Experiment, record: Iterable[str]) -> Probes:
    is_gaussian = experiment.model.kind == "gaussian"
    known = {
        "round": ["round_regret"],
        "meta": ["meta_mean", "meta_cov"] if is_gaussian else ["meta_weights"],
    }
    words = [record] if isinstance(record, str) else record or ()
    names = [name for word in words for name in known[resolve(str(word), known, "record")]]
    return {name: getattr(probes, name) for name in names}


def _coordinates(
    experiment: Experiment, blocks: Sequence[Block]
) -> dict[str, Sequence[object]]:
    points = {block.point: block.experiment for block in blocks}.values()
    dim = max(x.model.dim for x in points)
    return {
        **{
            x: [e if abs(e) < 2**63 else float(e) for e in es]
            for x, es in experiment.sweep.items()
        },
        "agent": experiment.agents,
        "run": range(max(x.runs for x in points)),
        "task": range(1, max(x.tasks for x in points) + 1),
        "round": range(1, max(x.rounds for x in points) + 1),
        "i": range(dim),
        "j": range(dim),
        "component": range(max(x.model.components or 0 for x in points)),
    }


def assemble(
    experiment: Experiment,
    blocks: Sequence[Block],
    played: Iterable[tuple[Block, Readings]],
    names: Iterable[str] = REGRET,
) -> xr.Dataset:
    """One dataset from all the blocks. NaN pads a sweep over sizes."""
    known = _coordinates(experiment, blocks)
    dims = {x: [*experiment.sweep, "agent", "run", "task", *_VARIABLES[x][0]] for x in names}
    shapes = {name: [len(known[axis]) for axis in axes] for name, axes in dims.items()}
    limits.check_records(sum(map(math.prod, shapes.values())))
    arrays = {name: np.full(shape, np.nan) for name, shape in shapes.items()}
    for block, readings in played:
        for name, array in arrays.items():
            values = np.moveaxis(readings[name], 2, 0)
            by_point = array.reshape(-1, *array.shape[len(experiment.sweep) :])
            runs = slice(block.runs.start, block.runs.stop)
            by_point[block.point, :, runs][:, :, *(slice(x) for x in values.shape[2:])] = values
    variables = {x: (dims[x], arrays[x], {"long_name": _VARIABLES[x][1]}) for x in arrays}
    coords = {axis: np.array(known[axis]) for axes in dims.values() for axis in axes}
    attrs = {
        "format": RESULT_FORMAT,
        "metats_version": __version__,
        "numpy_version": np.__version__,  # NumPy promises a stream only within one version
        "seed": experiment.seed,
        "experiment": experiment.to_toml(),
    }
    return xr.Dataset(variables, coords, attrs)
