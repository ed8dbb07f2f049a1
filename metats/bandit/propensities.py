"""The chance that each arm is pulled."""

import numpy as np

from metats.bandit.gaussian import Categorical
from metats.bandit.kernel import TIED_SCORES, Beliefs
from metats.support.arrays import Array, Integers

_BATCH_ENTRIES = 2**20


def evenly(tied: Integers, count: int) -> Array:
    """The chances of `count` arms, if one of those that tie is pulled."""
    return np.bincount(tied, minlength=count) / len(tied)


def _wins(scores: Array, copies: Integers) -> Array:
    """How many rows of scores each arm tops. Arms that tie share a row, as in `select`."""
    top = scores.max(axis=1, keepdims=True)
    places = np.flatnonzero(scores >= top - TIED_SCORES * abs(top))
    rows, winners = np.divmod(places, len(copies))
    rivals = np.bincount(rows, copies[winners])
    return np.bincount(winners, copies[winners] / rivals[rows], len(copies)).astype(float)


def chances(belief: Beliefs, arms: Array, draws: int) -> Array:
    """Each arm's share of the draws, with a little kept for the arms that won none.

    By Good and Turing's estimate, the arms that never won are together about as likely as those
    that won once. They share that many wins and one more, but get at most one each.
    """
    distinct, which, copies = np.unique(
        arms + 0.0, axis=0, return_inverse=True, return_counts=True
    )
    rng = np.random.default_rng(0)
    wins = np.zeros(len(distinct))
    shares = rng.multinomial(draws, Categorical(belief.log_weights).weights)
    batch = 1 + _BATCH_ENTRIES // max(distinct.shape)
    for mean, root, share in zip(belief.means, belief.roots, shares, strict=True):
        for done in range(0, share, batch):
            normals = rng.standard_normal((min(batch, share - done), len(mean)))
            wins += _wins((mean + normals @ root.T) @ distinct.T, copies)
    is_unseen = wins == 0
    if is_unseen.any():
        wins[is_unseen] = min(1, (np.count_nonzero(wins == 1) + 1) / is_unseen.sum())
    return (wins / wins.sum() / copies)[which.ravel()]
