"""Pass between experiments, in real units, and the symbols of the bounds."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit.models import GaussianModel
from metats.bandit.validate import Array
from metats.simulation.experiment import Experiment
from metats.simulation.world import World
from metats.theory.theta import bracket


def instance(
    arms: ArrayLike,
    *,
    m: int,
    n: int,
    v: Any,
    Sigma_star: Any,
    Sigma_Q: Any = 1,
    mu_Q: Any = 0,
    mu_star: Any = None,
    **rest: Any,
) -> Experiment:
    """An experiment with fixed arms (or a cycle of arm sets), given in the paper's units."""
    vectors, noise = np.array(arms, dtype=float), float(v)
    model = {
        "dim": vectors.shape[-1],
        "noise_sd": noise,
        "meta_mean": np.array(mu_Q, dtype=float),
        "meta_cov": noise**2 * np.array(Sigma_Q, dtype=float),
        "task_cov": noise**2 * np.array(Sigma_star, dtype=float),
    } | ({} if mu_star is None else {"true_mean": np.array(mu_star, dtype=float)})
    tables = {"model": model, "arms": {"kind": "fixed", "vectors": vectors}}
    return Experiment.from_dict({"runs": 1, "tasks": int(m), "rounds": int(n)} | tables | rest)


def cone_arms(dim: int, count: int) -> Array:
    """A cycle of arm sets that meets Assumption 1 with a constant ϑ.

    Set j has `count` unit arms in ± pairs, fanned narrowly about axis j towards the next
    axis, so that any `dim` successive pulls span the space.
    """
    tilts = np.linspace(-1, 1, count // 2) * 0.3 / math.sqrt(dim) * (count > 2) * (dim > 1)
    axes = np.eye(dim)[:, None]
    fan = np.sqrt(1 - tilts**2)[:, None] * axes + tilts[:, None] * np.roll(axes, 1, axis=-1)
    return np.trunc(1e4 * np.concatenate([fan, -fan], axis=1)) / 1e4 + 0.0


def contexts_of(world: World) -> Array:
    """The contexts (run, round, arm, d) that every task of a run shares."""
    experiment = world.experiment
    shared = experiment.arms.kind == "fixed" or experiment.arms.redraw == "round"
    if experiment.arms.kind not in ("fixed", "uniform", "sphere") or not shared:
        raise ValueError("the bounds need a finite list of arms that all tasks share")
    vectors = next(world.tasks()).arms.vectors
    return vectors[:, np.arange(experiment.rounds) % vectors.shape[1]]


def symbol_values(
    experiment: Experiment, run: int = 0, with_theta: bool = True
) -> dict[str, Any]:
    """The value of each symbol in one run. `theta` is the largest that can be certified."""
    world = World(experiment, range(run, run + 1))
    model = world.model._at(0)
    if not isinstance(model, GaussianModel) or experiment.shift or experiment.sweep:
        raise ValueError("the bounds need a Gaussian model, with no shift and no sweep")
    contexts, v = contexts_of(world)[0], model.noise_sd
    precision = v**2 * np.linalg.inv(model.task_cov)
    spectrum = np.linalg.eigvalsh(precision)
    values = {
        "m": experiment.tasks,
        "n": experiment.rounds,
        "k": contexts.shape[1],
        "d": model.dim,
        "v": v,
        "b_max": np.linalg.norm(contexts, axis=-1).max(),
        "lambda_min": spectrum[0],
        "lambda_max": spectrum[-1],
        "lambda_Q": np.linalg.eigvalsh(model.meta_cov)[-1] / v**2,
        "mu_Q_norm": np.linalg.norm(model.meta_mean),
    }
    if experiment.model.true_mean is not None:
        values["mu_star_norm"] = np.linalg.norm(np.full(model.dim, experiment.model.true_mean))
    if with_theta:
        # With one round any ϑ is valid, and none enters a bound.
        theta = bracket(contexts, precision).lower if experiment.rounds > 1 else 1.0
        values |= {"theta": theta, "theta_max": theta}
    return values
