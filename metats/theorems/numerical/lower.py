"""The least regret of any algorithm on one problem."""

import numpy as np
from numpy.linalg import inv

from metats.bandit.built_in import BUILT_IN
from metats.bounds.quadrature.ellipsoids import most_information
from metats.bounds.quadrature.problem import Problem, Stretches, matrix_power
from metats.notation.quantity import BY_ROUND, ROUND, TASK
from metats.quantities.of_the_observer import observers_precision
from metats.quantities.runs import Runs
from metats.support.arrays import Array, Integers
from metats.theorems.numerical.ingredients import largest_ratio, problem_of


def least_covariances(problem: Problem, priors: Array, earlier: Integers) -> Array:
    """S⁻ as (prior, count of earlier rounds, d, d). No posterior is narrower."""
    return inv(inv(priors)[:, None] + most_information(problem, earlier) / problem.v**2)


def unseen_value(problem: Problem, unseen: Array, kinds: Integers) -> Array:
    """E h(N(μ_Q, M)) − E h(N(μ_Q, M − S⁻)) for each S⁻. The two means share their nodes."""
    root = problem.marginal_root
    known = root @ matrix_power(np.eye(problem.d) - inv(root) @ unseen @ inv(root).T, 0.5)
    lost = problem.marginal_best[0, kinds] - problem.best_mean(known, kinds, problem.mean)
    return lost.mean(axis=1)


def _observers_priors(problem: Problem, agent: str, earlier_tasks: Integers) -> Array:
    """Σ_s, or Σ for an agent that is told μ*."""
    if BUILT_IN[agent].knows_truth:
        return problem.task_cov[None]
    return problem.informed_cov(earlier_tasks)


def least_regret(problem: Problem, agent: str) -> Array:
    """Σ_t U_t, by task. Each group of rounds or tasks is treated like its last member."""
    # Random contexts need many more samples, and their bound is not as close.
    rounds = Stretches.of(problem.n, 1.04 if problem.law is None else 1.3)
    tasks = Stretches.of(problem.m, 1.5)
    priors = _observers_priors(problem, agent, tasks.last)
    stretch, kind, count = problem.cells(rounds)
    totals = [
        count @ unseen_value(problem, covs[stretch], kind)
        for covs in least_covariances(problem, priors, rounds.last)
    ]
    return np.broadcast_to(np.maximum(totals, 0), tasks.first.shape).repeat(tasks.lengths)


def _least_covariances_of(runs: Runs) -> Array:
    problem = runs.once(problem_of)
    priors = _observers_priors(problem, runs.agent, runs.s[:, 0] - 1)
    return least_covariances(problem, priors, runs.t - 1)


@Runs.quantity(
    r"\lambda_{\max}(S_+^{-1}S_-)",
    "the floor on the observer's covariance, against the real one",
    BY_ROUND,
)
def informed_ratio(runs: Runs) -> Array:
    real = inv(runs.once(observers_precision)).astype(float)
    return largest_ratio(runs.once(_least_covariances_of), real)


@Runs.quantity(
    "U_t", "the worth of what cannot yet be known", frozenset({TASK, ROUND}), is_quadrature=True
)
def unseen(runs: Runs) -> Array:
    problem = runs.once(problem_of)
    kinds = np.arange(runs.n) % len(problem.sets)
    by_task = [unseen_value(problem, x, kinds) for x in runs.once(_least_covariances_of)]
    return np.array(by_task).clip(0)
