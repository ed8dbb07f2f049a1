"""Matrices above and below the sum of b bᵀ over earlier pulls, whichever arms those were."""

from functools import lru_cache

import numpy as np
from numpy.linalg import cholesky, eigh, eigvalsh, inv

from metats.bounds.quadrature.problem import MOST_PROBLEMS, Problem, matrix_power
from metats.support.arrays import Array, Integers

_ROUNDING = 1e-9
_SHARES = np.geomspace(1e-6, 0.9, 90)


def enclosing(points: Array, power: float = 1.0) -> Array:
    """A matrix Ω ≻ 0 with b bᵀ ⪯ Ω for each row b, and a small trace of Ω^power.

    The iteration only makes it small. The last scaling makes it enclose every point.
    """
    size = np.vecdot(points, points).max(axis=-1).clip(1e-100)[..., None, None]
    unit = points / np.sqrt(size)
    weights = np.ones(points.shape[:-1])
    # Ω = (Σ wᵢ bᵢbᵢᵀ)^(1/(1 + power)), and weight moves to the points that stick out.
    for _ in range(40):
        weights = weights / weights.sum(axis=-1, keepdims=True)
        moment = unit.mT * weights[..., None, :] @ unit + 1e-14 * np.eye(points.shape[-1])
        shape = matrix_power(moment, 1 / (1 + power))
        lengths = np.vecdot(unit @ inv(shape), unit).clip(1e-100)
        weights = weights * lengths
    return (1 + _ROUNDING) * size * lengths.max(axis=-1)[..., None, None] * shape


@lru_cache(maxsize=2 * MOST_PROBLEMS)
def every_context(problem: Problem, power: float) -> Array:
    """Ω around every context that can occur, made small in units of the task prior."""
    if problem.law is not None and problem.law.corners is None:
        return problem.law.reach**2 * np.eye(problem.d)
    points = problem.sets if problem.law is None else problem.law.corners
    root = cholesky(problem.task_cov)
    white = enclosing(np.array(points, float).reshape(-1, problem.d) @ root, power)
    return inv(root).T @ white @ inv(root)


def most_information(problem: Problem, counts: Integers) -> Array:
    """For each count of rounds, a matrix above their Σ b bᵀ."""
    if problem.law is not None:
        return counts[:, None, None] * every_context(problem, 1.0)
    return np.tensordot(problem.rounds_before(counts), enclosing(problem.sets[:, 0]), 1)


def least_information(problem: Problem, counts: Integers) -> Array:
    """For each of some rising counts of given rounds, a matrix ⪰ 0 below their Σ b bᵀ.

    Split an arm into a along its set's main axis and w across it. For any share η,
    b bᵀ ⪰ (1 − η) a aᵀ − (1/η − 1) w wᵀ. We keep the share that leaves the least variance.
    """
    arms = problem.sets[:, 0]
    before = problem.rounds_before(counts)
    axes = eigh(arms.mT @ arms)[1][..., -1]
    along = np.matvec(arms, axes)
    shortest = abs(along).min(axis=-1, keepdims=True) * axes
    sure = np.tensordot(before, shortest[..., None] * shortest[:, None], 1)
    across = np.tensordot(before, enclosing(arms - along[..., None] * axes[:, None]), 1)
    root = cholesky(problem.task_cov) / problem.v
    # A floor for fewer rounds is a floor for more, so the best so far is carried forward.
    floors = []
    best = np.zeros_like(root)
    least_left = float(problem.d)
    shares = _SHARES[:, None, None]
    for main, rest in zip(sure, across, strict=True):
        tried = (1 - shares) * main - (1 / shares - 1) * rest
        gains = eigvalsh(root.T @ tried @ root)
        # Either set of units can hide a negative eigenvalue that matters in the other.
        plain = eigvalsh(tried)
        is_floor = gains[:, 0] >= -_ROUNDING * np.minimum(gains[:, -1], 1)
        is_floor &= plain[:, 0] >= -1e-12 * plain[:, -1]
        # tr (I + gains)⁻¹ is the variance that is left, in units of the task prior.
        left = np.where(is_floor, (1 / (1 + gains.clip(0))).sum(axis=-1), np.inf)
        if left.min() < least_left:
            best = tried[left.argmin()]
            least_left = left.min()
        floors.append(best)
    return np.array(floors)
