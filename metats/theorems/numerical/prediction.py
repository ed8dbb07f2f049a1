"""A prediction of the regret on one problem. It is not proved, and it is not a bound."""

import numpy as np
from numpy.linalg import cholesky, eigh

from metats.bandit.built_in import BUILT_IN
from metats.bounds.quadrature.problem import Problem, Stretches
from metats.support.arrays import Array
from metats.theorems.numerical.ties import curvature_of

_GROWTH = 1.05


def _shrinkage(gains: Array, earlier: Array) -> Array:
    """Solve y = 1 + Σ eᵢ / (1 + (t − 1) eᵢ / y), and give each direction's share of variance.

    The right side over y falls as y grows, so bisection finds the one root.
    """
    low, high = np.zeros(1), np.log1p(gains.sum(axis=-1, keepdims=True))
    for _ in range(40):
        middle = (low + high) / 2
        left = 1 / (1 + earlier * gains * np.exp(-middle))
        is_low = np.log1p((gains * left).sum(axis=-1, keepdims=True)) > middle
        low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
    return left


def predicted_regret(problem: Problem, agent: str) -> Array:
    """By task, Σ tr(S H) over the rounds, with S = (Σ_s⁻¹ + (t − 1)C / (v² + tr CS))⁻¹."""
    rounds, tasks = (Stretches.of(count, _GROWTH) for count in (problem.n, problem.m))
    priors = problem.informed_cov((tasks.first + tasks.last) // 2)
    roots = cholesky(problem.task_cov[None] if BUILT_IN[agent].knows_truth else priors)
    gains, axes = eigh(roots.mT @ problem.best_arm_square @ roots / problem.v**2)
    directions, (stretch, kind, count) = roots @ axes, problem.cells(rounds)
    costs = np.einsum(
        "sia,kij,sja->ska", directions, curvature_of(problem).estimate, directions
    )
    left = _shrinkage(gains.clip(0)[:, None], (rounds.first + rounds.last)[:, None] / 2)
    totals = np.vecdot(left[:, stretch], costs[:, kind]) @ count
    return np.broadcast_to(totals, tasks.first.shape).repeat(tasks.lengths)
