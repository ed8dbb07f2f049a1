"""Gaussian means over the ties between arms, which is where all regret arises.

The Hessian of maxᵢ bᵢ·x is δδᵀ on the tie of the two best arms, where δ is their difference.
So its mean is a sum over pairs: δδᵀ, times the density of δ·x at 0, times the chance that no
arm beats the pair, given the tie. The density has a closed form, however rare the tie. Only the
chance is sampled, by moving every node onto every tie. No term is negative, so nothing cancels.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm, qr, svd
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from metats.bandit.compiling import cached
from metats.bounds.quadrature.problem import MOST_PROBLEMS, REPLICATES, Problem, spread_points
from metats.support.arrays import Array, Integers

_WORK = 400_000  # nodes times (arms + dimensions)², for one problem
_NUDGE = 1e-12  # of the scores' deviation; it decides ties of three arms, as on a line
_UNSEEN = 3  # an event that N nodes all miss has a chance below 3/N, with 95% confidence


class Ties(NamedTuple):
    """One entry for each node and pair of arms that no other arm beats on their tie."""

    node: Integers
    first: Integers
    second: Integers
    density: Array

    def differences(self, arms: Array) -> Array:
        return arms[self.node, self.first] - arms[self.node, self.second]


@cached
def _mark_unbeaten(white: Array, scores: Array, order: Integers, out: NDArray[np.bool]) -> None:
    """The highest scores are tried first, since they beat most pairs."""
    count, arms, dim = white.shape
    apart = np.empty(dim)
    for node in range(count):
        for i in range(arms):
            for j in range(i):
                variance = 0.0
                for x in range(dim):
                    apart[x] = white[node, i, x] - white[node, j, x]
                    variance += apart[x] ** 2
                if variance == 0:
                    continue
                step = (scores[node, i] - scores[node, j]) / variance
                for place in range(arms):
                    rival = order[node, place]
                    lead = scores[node, rival] - scores[node, i]
                    for x in range(dim):
                        lead -= step * apart[x] * (white[node, rival, x] - white[node, i, x])
                    if lead > 0 and rival != i and rival != j:
                        break
                else:
                    out[node, i, j] = True


def _density(gaps: Array, deviations: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.exp(-((gaps / deviations) ** 2) / 2) / (deviations * np.sqrt(2 * np.pi))


def ties_of(white: Array, means: Array, points: Array) -> Ties:
    """The ties of the scores `means + white @ Z`, by (node, arm), at points of a cube."""
    count, arms, _ = white.shape
    means = means + _NUDGE * abs(white).max(axis=(1, 2))[:, None] * np.cos(np.arange(arms) ** 2)
    scores = means + np.matvec(white, ndtri(points))
    unbeaten = np.zeros((count, arms, arms), bool)
    _mark_unbeaten(np.ascontiguousarray(white), scores, np.argsort(-scores), unbeaten)
    node, first, second = np.unravel_index(np.flatnonzero(unbeaten), unbeaten.shape)
    deviations = norm(white[node, first] - white[node, second], axis=-1)
    gaps = means[node, first] - means[node, second]
    return Ties(node, first, second, _density(gaps, deviations))


def from_favourite(sets: Array, mean: Array) -> Array:
    """Each arm less its set's best at the mean. Only differences matter to a tie."""
    return sets - sets[np.arange(len(sets)), (sets @ mean).argmax(axis=1), None]


def affordable_nodes(problem: Problem, share: float) -> int:
    """How many nodes this share of the work pays for."""
    work = _WORK if problem.law is not None else 4 * _WORK  # given arms have fewer repeats
    return max(64, int(share * min(work / (problem.k + problem.d) ** 2, 2048)))


def _missed_ties(problem: Problem, arms: Array, chance: float) -> Array:
    """A matrix above the term of any one pair that is unbeaten with at most this chance."""
    first, second = np.triu_indices(len(arms), 1)
    white, means = arms @ problem.marginal_root, arms @ problem.mean
    apart, gaps = white[first] - white[second], means[first] - means[second]
    deviations = norm(apart, axis=-1).clip(1e-150)
    # On its tie a pair must at least match the favourite, whose score is zero.
    along = np.vecdot(white[first], apart) / deviations
    across = norm(white[first] - (along / deviations)[:, None] * apart, axis=-1)
    lead = means[first] - along * gaps / deviations
    rounding = _NUDGE * abs(white).max()
    most = np.minimum(chance, ndtr((lead + rounding) / (across + rounding / 10 + 1e-150)))
    rows = np.sqrt(most * _density(gaps, deviations))[:, None] * (arms[first] - arms[second])
    leverage = (qr(rows).Q ** 2).sum(axis=1).max()
    return leverage * rows.T @ rows


def _missed_contexts(problem: Problem, sets: Array, chance: float) -> Array:
    """The same for any pair of random arms, since δδᵀ ⪯ |δ| √(δᵀMδ) M^(−½)."""
    axes, deviations, _ = svd(problem.marginal_root)
    diameter = 2 * norm(sets - sets.mean(axis=1, keepdims=True), axis=-1).max()
    return chance * diameter / np.sqrt(2 * np.pi) * (axes / deviations) @ axes.T


class Curvature(NamedTuple):
    """Ξ, the mean Hessian of the best reward, for each kind of round."""

    estimate: Array  # without bias
    missed: Array  # what a tie that no node found could add to it

    @property
    def ceiling(self) -> Array:
        return self.estimate + self.missed


@lru_cache(maxsize=MOST_PROBLEMS)
def curvature_of(problem: Problem) -> Curvature:
    rng = problem.rng("curvature")
    count = affordable_nodes(problem, 1 / len(problem.sets))
    repeats = REPLICATES if problem.law is None else 2 * REPLICATES
    chance = _UNSEEN / (count * repeats)
    found = Curvature(*np.zeros((2, len(problem.sets), problem.d, problem.d)))
    for kind in range(len(problem.sets)):
        sets = from_favourite(problem.arms_of(np.full(count, kind), rng), problem.mean)
        points = spread_points(count, problem.d, rng)
        ties = ties_of(sets @ problem.marginal_root, sets @ problem.mean, points)
        apart = ties.differences(sets)
        found.estimate[kind] = apart.T * ties.density @ apart / count
        if problem.law is not None:
            found.missed[kind] = _missed_contexts(problem, sets, chance)
        elif problem.k > 2:  # two arms have no rival, so their term is exact
            found.missed[kind] = _missed_ties(problem, sets[0], chance)
    return found
