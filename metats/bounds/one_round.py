"""Draw thousands of one-round runs at once. With nothing to learn, they need no simulator."""

from collections.abc import Callable
from typing import cast

import numpy as np

from metats.bandit.gaussian import Gaussian
from metats.bounds.agents import row_of
from metats.bounds.coverage import altered_options
from metats.bounds.settings import has_one_problem, one_run
from metats.simulation.experiment import Experiment
from metats.support.arrays import Array


def is_one_round(experiment: Experiment) -> bool:
    """Whether `regrets` can stand in for the simulator.

    Each agent must be built in, and as published but for an offset of its prior mean.
    """
    for agent in experiment.agents:
        if row_of(experiment, agent) is None:
            return False
        if altered_options(experiment, agent) - {"prior_offset"}:
            return False
    return experiment.tasks == experiment.rounds == 1 and has_one_problem(experiment)


def regrets(experiment: Experiment, runs: int, group: int, rng: np.random.Generator) -> Array:
    """maxᵢ bᵢ·μ − b·μ as (run, agent), where b is the best arm for a draw from the prior.

    Each `group` successive runs share a μ*.
    """
    model, contexts, _ = one_run(experiment, 0)
    arms = contexts[0]
    shape = (runs, model.dim)

    if experiment.model.true_mean is None:
        white = rng.standard_normal((runs // group, model.dim))
        mu_star = model.meta_mean + (white @ model.meta_prior.root.T).repeat(group, axis=0)
    else:
        mu_star = np.full(shape, experiment.model.true_mean)
    mu = mu_star + rng.standard_normal(shape) @ model.task_root.T
    rewards = mu @ arms.T

    # Each agent's own rule gives its priors, from a model with a leading axis of runs.
    roots = (*shape, model.dim)
    meta_root = np.broadcast_to(model.meta_prior.root, roots)
    meta_prior = Gaussian.from_root(np.full(shape, model.meta_mean), meta_root)
    task_root = np.broadcast_to(model.task_root, roots)
    models = model.from_parts(meta_prior, task_root, model.noise_sd)
    noise = rng.standard_normal((*shape, 1))  # shared, so that a reward gap is precise
    earned = []
    for agent in experiment.agents:
        row = row_of(experiment, agent)
        assert row is not None  # by is_one_round
        if row.knows_truth:
            prior = models.given(mu_star)
        else:
            prior = cast(Callable[..., Gaussian], row.rule)(models, meta_prior, rng)
        offset = experiment.options(agent).prior_offset or 0.0
        draw = prior.mean + offset + (prior.root @ noise)[..., 0]
        pulled = (draw @ arms.T).argmax(axis=1)
        earned.append(rewards[np.arange(runs), pulled])
    return (rewards.max(axis=1) - np.array(earned)).T
