"""Look inside a small experiment: the beliefs and pulls behind each regret."""

import numpy as np
import xarray as xr

from metats.simulation.block import play_tasks
from metats.simulation.experiment import Experiment
from metats.simulation.workers import blocks_of
from metats.simulation.world import World

_DIMS = {
    "regret": ("agent", "run"),
    "mu_star": ("run", "i"),
    "mu": ("run", "i"),
    "prior_mean": ("agent", "run", "i"),
    "meta_mean": ("agent", "run", "i"),
    "meta_cov": ("agent", "run", "i", "j"),
    "pulled": ("agent", "run", "i", "round"),
}


def trace(experiment: Experiment, pulls: bool = False) -> xr.Dataset:
    """What `simulate` computes, with μ*, μ and each agent's beliefs as each task begins.

    With `pulls`, every pulled context is kept too. It is all held in memory.
    """
    if experiment.sweep:
        raise ValueError("trace takes one point of a sweep; use replace to choose it")
    blocks = []
    for block in blocks_of(experiment):
        world, tasks = World(experiment, block.runs), []
        for played in play_tasks(world, {}):
            seen = {
                "regret": played.regret,
                "mu_star": world.model.given(played.task.truth).mean,
                "mu": played.task.instance,
                "prior_mean": np.stack(played.prior_means),
            }
            if experiment.model.kind == "gaussian":
                seen["meta_mean"] = np.stack([meta.mean for meta in played.metas])
                seen["meta_cov"] = np.stack([m._root @ m._root.mT for m in played.metas])
            if pulls:
                seen["pulled"] = played.history[:, :, :-1].copy()
            tasks.append(seen)
        stacks = {key: np.stack([task[key] for task in tasks]) for key in tasks[0]}
        blocks.append(xr.Dataset({k: (("task", *_DIMS[k]), v) for k, v in stacks.items()}))
    coords = {
        "agent": list(experiment.agents),
        "run": np.arange(experiment.runs),
        "task": np.arange(1, experiment.tasks + 1),
    }
    whole = xr.concat(blocks, "run").assign_coords(coords)
    return whole.transpose("agent", "run", "task", "round", ..., missing_dims="ignore")
