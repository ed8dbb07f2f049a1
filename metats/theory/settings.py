"""Pass between experiments, in real units, and the symbols of the bounds."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit.models import GaussianModel
from metats.bandit.thompson import ThompsonSampling
from metats.bandit.validate import Array
from metats.simulation.experiment import Experiment
from metats.simulation.world import World
from metats.theory.theta import ThetaRange, bracket, certified_theta


def fixed_arms_experiment(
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
    tidy = np.vectorize(lambda x: float(f"{x:.14g}"))  # no trailing 9s in a witness file
    model = {
        "dim": vectors.shape[-1],
        "noise_sd": noise,
        "meta_mean": np.array(mu_Q, dtype=float),
        "meta_cov": tidy(noise**2 * np.array(Sigma_Q, dtype=float)),
        "task_cov": tidy(noise**2 * np.array(Sigma_star, dtype=float)),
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


def is_one_instance(experiment: Experiment) -> bool:
    """Whether every run has the same covariances and contexts."""
    model = experiment.model
    given = experiment.arms.kind == "fixed" and "random" not in (model.meta_cov, model.task_cov)
    return given or experiment.one_instance


def prior_precision(model: GaussianModel) -> Array:
    """The paper's B(1), the inverse of Σ*."""
    return model.noise_sd**2 * np.linalg.inv(model.task_cov)


def _one_run(experiment: Experiment, run: int) -> tuple[World, GaussianModel]:
    world = World(experiment, range(run, run + 1))
    model = world.model._at(0)
    if not isinstance(model, GaussianModel) or experiment.shift or experiment.sweep:
        raise ValueError("the bounds need a Gaussian model, with no shift and no sweep")
    return world, model


def theta_range_of(experiment: Experiment) -> ThetaRange:
    """Assumption 1's constant in the first run, without the warning."""
    world, model = _one_run(experiment, 0)
    return bracket(contexts_of(world)[0], prior_precision(model))


def _forced_information(model: GaussianModel, contexts: Array) -> float:
    """Forced pulls ignore the rewards, so their Σ b bᵀ is known in advance."""
    task, gram = ThompsonSampling(model.given(model.meta_mean), model.noise_sd), 0.0
    for arms in contexts:
        pulled = arms[task._least_known(arms)[0]]
        task.update(pulled, 0)
        gram = gram + np.outer(pulled, pulled)
    spectrum = np.linalg.eigvalsh(gram)
    return float(spectrum[0]) if spectrum[0] > 1e-12 * spectrum[-1] else 0.0


def symbol_values(experiment: Experiment, run: int = 0) -> dict[str, Any]:
    """The value of each symbol in one run. `theta` is the largest that can be certified."""
    world, model = _one_run(experiment, run)
    contexts, v = contexts_of(world)[0], model.noise_sd
    precision = prior_precision(model)
    spectrum = np.linalg.eigvalsh(precision)
    # With one round any ϑ is valid, and none enters a bound.
    theta = certified_theta(contexts, precision) if experiment.rounds > 1 else 1.0
    values = {
        "m": experiment.tasks,
        "n": experiment.rounds,
        "k": contexts.shape[1],
        "d": model.dim,
        "v": v,
        "theta": theta,
        "theta_max": theta,
        "b_max": np.linalg.norm(contexts, axis=-1).max(),
        "lambda_min": spectrum[0],
        "lambda_max": spectrum[-1],
        "lambda_Q": np.linalg.eigvalsh(model.meta_cov)[-1] / v**2,
        "mu_Q_norm": np.linalg.norm(model.meta_mean),
        "mu_star_norm": np.linalg.norm(next(world.tasks()).truth),
    }
    forced = experiment._options(experiment.agents[0]).forced_rounds
    return values | {"g": _forced_information(model, contexts[:forced]) if forced else 0.0}
