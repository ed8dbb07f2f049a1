"""Choose the direction in which a prior mean that is wrong by ε does the most harm."""

import math
from dataclasses import replace

import numpy as np

from metats.bounds.evidence import cheap_runs, measure_runs
from metats.bounds.measure import Trial
from metats.bounds.settings import one_run
from metats.simulation.experiment import Experiment
from metats.simulation.user_code import UserCode
from metats.support.arrays import Array

_FIRST_PILOT = 2**40  # beyond any run that is judged
_LEAST_PILOTS = 8
_MOST_PILOTS = 256
_AXES = 4  # of the arms' differences
_ARMS = 4


def _directions(experiment: Experiment) -> Array:
    """Unit vectors, led by the diagonal. Most follow the differences between arms."""
    model, contexts, task = one_run(experiment, 0)
    centred = (contexts - contexts.mean(axis=1, keepdims=True)).reshape(-1, model.dim)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors.T[::-1][:_AXES]
    distinct = np.unique(centred, axis=0)
    farthest = distinct[np.linalg.norm(distinct, axis=1).argsort()[-_ARMS:]]
    # Rewards correct the mean most slowly where the prior is narrowest.
    narrowest = np.linalg.eigh(model.task_cov).eigenvectors[:, 0]
    stubborn = np.linalg.solve(model.task_cov, axes[0])
    centre = model.meta_mean if experiment.model.true_mean is None else task.truth[0]
    found = np.vstack([np.ones(model.dim), axes, farthest, narrowest, stubborn, centre])

    lengths = np.linalg.norm(found, axis=1)
    units = found[lengths > 0] / lengths[lengths > 0, None]
    units = np.vstack([units, -units])
    is_repeat = np.tril(units @ units.T > 0.999, -1).any(axis=1)
    return units[~is_repeat]


def _offset_by(trial: Trial, offset: Array) -> Trial:
    name = trial.experiment.agents[0]
    tables = trial.experiment.model_dump(exclude_unset=True)["agent"]
    tables[name]["prior_offset"] = offset
    return replace(trial, experiment=trial.experiment.replace(agent=tables))


def in_worst_direction(trial: Trial, own: UserCode, jobs: int) -> tuple[Trial, str]:
    """The trial with its offset turned, and a clause that says where to.

    The directions meet the same pilot runs, which play no part in the verdict. The diagonal
    stays unless another is worse by two standard errors.
    """
    experiment = trial.experiment
    offset = experiment.options(experiment.agents[0]).prior_offset or 0.0
    epsilon = math.hypot(*np.full(experiment.model.dim, offset))
    if epsilon == 0:
        return trial, ""
    directions = _directions(experiment)
    count = min(max(cheap_runs(experiment) // len(directions), _LEAST_PILOTS), _MOST_PILOTS)
    runs = range(_FIRST_PILOT, _FIRST_PILOT + count)
    ungrouped = replace(trial, experiment=experiment.replace(runs_per_prior=1))
    weights = trial.ceilings.mean(axis=0).min() / trial.ceilings.mean(axis=0)  # by task
    scores = np.array(
        [
            measure_runs(_offset_by(ungrouped, epsilon * x), runs, own, jobs) @ weights
            for x in directions
        ]
    )
    gains = scores - scores[0]
    clear_gains = gains.mean(axis=1) - 2 * gains.std(axis=1) / math.sqrt(count)
    worst = int(clear_gains.argmax())
    turned = _offset_by(trial, epsilon * directions[worst]) if worst else trial
    return turned, f", with the offset in the worst of {len(directions)} directions"
