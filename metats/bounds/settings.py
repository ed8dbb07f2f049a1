"""Pass between experiments, in real units, and the symbols of the bounds."""

import math
from typing import SupportsFloat, cast

import numpy as np
from numpy.typing import ArrayLike

from metats.bandit.gaussian_model import GaussianModel
from metats.bounds.coverage import require_covered, require_symbols
from metats.bounds.theta import ThetaRange, bracket, certified_theta
from metats.simulation.experiment import Experiment
from metats.simulation.forced import least_information
from metats.simulation.world import Task, World
from metats.support.arrays import Array


def rounded(x: float) -> float:
    """Three digits, so that a witness is easy to read."""
    return float(f"{x:.3g}")


def fixed_arms_experiment(
    arms: ArrayLike,
    *,
    m: int,
    n: int,
    v: SupportsFloat,
    Sigma_star: ArrayLike,
    Sigma_Q: ArrayLike = 1,
    mu_Q: ArrayLike = 0,
    mu_star: ArrayLike | None = None,
    **rest: object,
) -> Experiment:
    """Make an experiment with given arms, from the paper's symbols and units.

    Parameters
    ----------
    arms : array_like of shape (k, d) or (sets, k, d)
        The arms, or a cycle of arm sets for the rounds to go through.
    m, n : int
        The number of tasks, and of rounds in each.
    v : float
        The standard deviation of a reward.
    Sigma_star, Sigma_Q : float or array_like
        The covariances of the instance prior and of the meta-prior, divided by v².
    mu_Q : float or array_like
        The mean of the meta-prior.
    mu_star : float or array_like, optional
        Fixes the tasks' mean, which is otherwise drawn from the meta-prior in each run.
    **rest
        Other keys of an experiment file, such as `runs` (by default 1) and `agents`.

    Returns
    -------
    Experiment

    Raises
    ------
    ValueError
        If these do not make a valid experiment.

    Examples
    --------
    >>> import metats.notebook as nb
    >>> nb.fixed_arms_experiment([[1], [-1]], m=2, n=10, v=2, Sigma_star=1).model.task_cov
    4.0
    """
    vectors = np.array(arms, dtype=float)
    noise = float(v)
    tidy = np.vectorize(lambda x: float(f"{x:.14g}"))  # no trailing 9s in a witness file
    model = {
        "dim": vectors.shape[-1],
        "noise_sd": noise,
        "meta_mean": np.array(mu_Q, dtype=float),
        "meta_cov": tidy(noise**2 * np.array(Sigma_Q, dtype=float)),
        "task_cov": tidy(noise**2 * np.array(Sigma_star, dtype=float)),
    }
    if mu_star is not None:
        model["true_mean"] = np.array(mu_star, dtype=float)
    tables = {"model": model, "arms": {"kind": "fixed", "vectors": vectors}}
    return Experiment.from_dict({"runs": 1, "tasks": int(m), "rounds": int(n)} | tables | rest)


def cone_arms(dim: int, count: int) -> Array:
    """A cycle of arm sets that meets Assumption 1 with a constant ϑ.

    Set j has `count` unit arms in ± pairs, fanned narrowly about axis j towards the next
    axis, so that any `dim` successive pulls span the space.

    Parameters
    ----------
    dim : int
        The dimension, which is also the number of sets.
    count : int
        The number of arms in a set. It must be even.

    Returns
    -------
    numpy.ndarray
        Its shape is `(dim, count, dim)`.

    Examples
    --------
    >>> import metats.notebook as nb
    >>> nb.cone_arms(2, 2).tolist()
    [[[1.0, 0.0], [-1.0, 0.0]], [[0.0, 1.0], [0.0, -1.0]]]
    """
    if count > 2 and dim > 1:
        tilts = np.linspace(-1, 1, count // 2) * 0.3 / math.sqrt(dim)
    else:
        tilts = np.zeros(count // 2)
    axes = np.eye(dim)[:, None]
    fan = np.sqrt(1 - tilts**2)[:, None] * axes + tilts[:, None] * np.roll(axes, 1, axis=-1)
    # Truncating keeps every length at most 1, and adding 0 turns −0.0 into 0.0.
    return np.trunc(1e4 * np.concatenate([fan, -fan], axis=1)) / 1e4 + 0.0


def contexts_of(experiment: Experiment, task: Task) -> Array:
    """The contexts (run, round, arm, d) that every task of a run shares."""
    require_symbols(experiment)
    vectors = task.arms.vectors
    return vectors[:, np.arange(experiment.rounds) % vectors.shape[1]]


def has_random_model(experiment: Experiment) -> bool:
    """Whether the covariances differ from run to run."""
    is_drawn = "random" in (experiment.model.meta_cov, experiment.model.task_cov)
    return is_drawn and not experiment.one_instance


def has_one_problem(experiment: Experiment) -> bool:
    """Whether every run has the same covariances and contexts."""
    if experiment.one_instance:
        return True
    return not has_random_model(experiment) and not experiment.arm_source().is_random


def gaussian_model(world: World) -> GaussianModel:
    """The true model of each run of a world that the bounds cover."""
    require_covered(world.experiment)
    return cast(GaussianModel, world.model)


def prior_precision(model: GaussianModel) -> Array:
    """The paper's B(1) = Σ*⁻¹, where Σ* is the task covariance over v²."""
    return model.noise_sd**2 * np.linalg.inv(model.task_cov)


def one_run(experiment: Experiment, run: int) -> tuple[GaussianModel, Array, Task]:
    """A run's true model, its contexts and its first task."""
    world = World(experiment, range(run, run + 1))
    model = gaussian_model(world).at(0)
    task = next(world.tasks())
    return model, contexts_of(experiment, task)[0], task


def theta_range_of(experiment: Experiment) -> ThetaRange:
    """Bracket Assumption 1's constant in an experiment's first run, without a warning.

    Parameters
    ----------
    experiment : Experiment
        It needs a Gaussian model, a list of arms that all tasks share, and no shift or sweep.

    Returns
    -------
    ThetaRange
        As from `metats.theta_range`.

    Raises
    ------
    ValueError
        If the experiment is of another kind.

    Examples
    --------
    >>> import metats.notebook as nb
    >>> nine = nb.fixed_arms_experiment([[1], [-1]], m=1, n=9, v=1, Sigma_star=0.5)
    >>> round(nb.theta_range_of(nine).lower, 4)
    0.3125
    """
    model, contexts, _ = one_run(experiment, 0)
    return bracket(contexts, prior_precision(model))


def symbol_values(experiment: Experiment, run: int = 0) -> dict[str, float]:
    """Measure the symbols of the bounds in one run of an experiment.

    Parameters
    ----------
    experiment : Experiment
        It needs a Gaussian model, a list of arms that all tasks share, and no shift or sweep.
    run : int
        Which run's covariances, contexts and mean to use.

    Returns
    -------
    dict
        Values by name, to pass to a `Bound`. `theta` is the largest that can be certified,
        and `g` comes from the first agent's forced rounds.

    Raises
    ------
    ValueError
        If the experiment is of another kind.

    Examples
    --------
    >>> import metats as mt, metats.notebook as nb
    >>> one = nb.fixed_arms_experiment([[1], [-1]], m=1, n=1, v=3, Sigma_star=0.25)
    >>> round(mt.get_bound("lemma-2-repaired")(**nb.symbol_values(one)), 6)
    1.5
    """
    model, contexts, task = one_run(experiment, run)
    v = model.noise_sd
    precision = prior_precision(model)
    spectrum = np.linalg.eigvalsh(precision)
    # With one round any ϑ is valid, so we take a plain one.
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
        "mu_star_norm": np.linalg.norm(task.truth),
    }
    forced = experiment.options(experiment.agents[0]).forced_rounds
    return values | {"g": least_information(model, contexts[:forced])}
