"""Probes of general use. Each reads one played task, and has the runs as its first axis."""

from typing import cast

import numpy as np

from metats.bandit.gaussian import Categorical, Gaussian
from metats.simulation.block import Played
from metats.support.arrays import Array


def regret(played: Played) -> Array:
    return played.regret


def round_regret(played: Played) -> Array:
    return played.lost()


def mu(played: Played) -> Array:
    return played.task.mu


def mu_star(played: Played) -> Array:
    return played.world.model.given(played.task.truth).mean


def contexts(played: Played) -> Array:
    """The arms of every round, even if one set serves them all."""
    vectors = played.task.arms.vectors
    return vectors[:, np.arange(played.world.experiment.rounds) % vectors.shape[1]]


def prior_mean(played: Played) -> Array:
    return played.prior_means


def meta_mean(played: Played) -> Array:
    return np.stack([cast(Gaussian, meta).mean for meta in played.metas], axis=1)


def meta_cov(played: Played) -> Array:
    roots = np.stack([cast(Gaussian, meta).root for meta in played.metas], axis=1)
    return roots @ roots.mT


def meta_weights(played: Played) -> Array:
    return np.stack([cast(Categorical, meta).weights for meta in played.metas], axis=1)


def pulled(played: Played) -> Array:
    return np.stack([played.rows(i)[..., :-1] for i in range(len(played.priors))], axis=1)
