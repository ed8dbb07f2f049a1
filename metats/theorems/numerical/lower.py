"""The least regret of any algorithm on one problem."""

import numpy as np
from numpy.linalg import inv

from metats.bounds.quadrature.ellipsoids import most_information
from metats.bounds.quadrature.problem import Problem, Stretches, matrix_power
from metats.support.arrays import Array, Integers


def least_covariances(problem: Problem, priors: Array, earlier: Integers) -> Array:
    """S⁻ as (prior, count of earlier rounds, d, d). No posterior is narrower."""
    return inv(inv(priors)[:, None] + most_information(problem, earlier) / problem.v**2)


def unseen_value(problem: Problem, unseen: Array, kinds: Integers) -> Array:
    """E h(N(μ_Q, M)) − E h(N(μ_Q, M − S⁻)) for each S⁻. The two means share their nodes."""
    root = problem.marginal_root
    known = root @ matrix_power(np.eye(problem.d) - inv(root) @ unseen @ inv(root).T, 0.5)
    lost = problem.marginal_best[0, kinds] - problem.best_mean(known, kinds, problem.mean)
    return lost.mean(axis=1)


def least_regret(problem: Problem, agent: str) -> Array:
    """By task. OracleTS is told μ*, which is as good as endless earlier tasks."""
    # Random contexts need many more samples, and their bound is not as close.
    rounds = Stretches.of(problem.n, 1.04 if problem.law is None else 1.3)
    tasks = Stretches.of(problem.m, 1.5)
    priors = problem.task_cov[None] if agent == "OracleTS" else problem.informed_cov(tasks.last)
    stretch, kind, count = problem.cells(rounds)
    totals = [
        count @ unseen_value(problem, unseen[stretch], kind)
        for unseen in least_covariances(problem, priors, rounds.last)
    ]
    return np.broadcast_to(np.maximum(totals, 0), tasks.first.shape).repeat(tasks.lengths)
