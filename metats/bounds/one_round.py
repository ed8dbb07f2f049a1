"""Draw thousands of one-round runs at once. With nothing to learn, they need no simulator."""

import numpy as np

from metats.bandit.built_in import BUILT_IN
from metats.bounds.settings import has_one_problem, one_run
from metats.simulation.experiment import Experiment
from metats.support.arrays import Array


def is_one_round(experiment: Experiment) -> bool:
    """Whether `regrets` can stand in for the simulator, for agents that know the model."""
    agents = [(name, experiment.options(name)) for name in experiment.agents]
    plain = all((x.rule or name) in BUILT_IN and not x.forced_rounds for name, x in agents)
    return plain and experiment.tasks == experiment.rounds == 1 and has_one_problem(experiment)


def regrets(experiment: Experiment, runs: int, group: int, rng: np.random.Generator) -> Array:
    """Regret as (run, agent), where each `group` successive runs share a μ*."""
    model, contexts, _ = one_run(experiment, 0)
    arms = contexts[0]

    def normals(root: Array, count: int = runs) -> Array:
        return rng.standard_normal((count, model.dim)) @ root.T

    if experiment.model.true_mean is None:
        spread = normals(model.meta_prior.root, runs // group)
        mu_star = model.meta_mean + spread.repeat(group, axis=0)
    else:
        mu_star = np.full(model.dim, experiment.model.true_mean)
    rewards = (mu_star + normals(model.task_root)) @ arms.T
    scatter, earned = normals(model.task_root), []
    for name in experiment.agents:
        options = experiment.options(name)
        rule = options.rule or name
        centre = mu_star if rule == "OracleTS" else model.meta_mean
        if rule not in ("OracleTS", "MetaTSLB"):  # the others' draws span the meta-prior too
            centre = centre + normals(model.meta_prior.root)
        pulled = ((centre + (options.prior_offset or 0.0) + scatter) @ arms.T).argmax(axis=1)
        earned.append(rewards[np.arange(runs), pulled])
    return (rewards.max(axis=1) - np.array(earned)).T
