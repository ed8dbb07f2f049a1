"""The path bound: the one-round lemma, summed along simulated runs."""

from typing import Any

import numpy as np
from scipy.special import erf

from metats.bandit.validate import Array
from metats.simulation.block import play_tasks
from metats.simulation.experiment import Experiment
from metats.simulation.workers import blocks_of
from metats.simulation.world import World
from metats.theory.repaired import SHORTHANDS, kappa
from metats.theory.settings import contexts_of
from metats.theory.symbols import d, k


def path_bound(experiment: Experiment, agent: str = "MetaTSLB") -> tuple[Array, Array]:
    """By run, the exploration and wrong-mean parts; their means add to the bound's estimate.

    The exploration part is a root of a mean over runs. Each run gets its share of the
    tangent to that root, so that the spread of the shares gives the estimate's error.
    That error is too small if a very uncertain arm is pulled in only a few runs of a round.
    """
    if agent not in ("OracleTS", "MetaTS", "MetaTSLB"):
        raise ValueError(
            f"the path bound needs a prior with the true covariance, not {agent}'s"
        )
    experiment = experiment.replace(agents=[agent], agent={})
    variances, drifts = [], []
    for block in blocks_of(experiment):
        world = World(experiment, block.runs)
        model: Any = world.model
        contexts, precision = contexts_of(world), np.linalg.inv(model.task_cov)[:, None]
        variance, drift = [], np.zeros(len(block.runs))
        for played in play_tasks(world, {}):
            pulled = played.history[0, :, :-1].mT[..., None]
            outer = pulled * pulled.mT / model.noise_sd**2
            error = precision @ (played.prior_means[0] - played.task.truth)[:, None, :, None]
            right = np.concatenate(np.broadcast_arrays(pulled, error), axis=-1)
            solved = np.linalg.solve(precision + (outer.cumsum(axis=1) - outer), right)
            squares = (solved * right).sum(axis=-2).clip(0)  # v² s² and D_t²
            spread = np.ptp(contexts @ solved[..., 1:], axis=(-2, -1))
            variance.append(squares[..., 0])
            drift += (spread * erf(np.sqrt(squares[..., 1] / 8))).sum(axis=1)
        variances.append(np.concatenate(variance, axis=1))
        drifts.append(drift)
    by_round = np.concatenate(variances)
    root = np.sqrt(by_round.mean(axis=0)).clip(1e-300)
    factor = float(SHORTHANDS[kappa].subs({d: model.dim, k: max(contexts.shape[2], 2)})) ** 0.5
    return factor * (by_round / root + root).sum(axis=1) / 2, np.concatenate(drifts)
