"""The least regret of any algorithm on an experiment's problems."""

import numpy as np
from numpy.linalg import eigh, inv

from metats.bandit.built_in import BUILT_IN
from metats.bounds.quadrature.ellipsoids import most_information
from metats.bounds.quadrature.problem import (
    REPLICATES,
    Problem,
    Stretches,
    posterior_root,
    spread_points,
)
from metats.notation.quantity import BY_ROUND, ROUND, TASK
from metats.quantities.of_the_observer import observers_precision
from metats.quantities.runs import Runs
from metats.support.arrays import Array, Integers
from metats.support.estimates import estimate
from metats.theorems.numerical.ingredients import largest_ratio, problem_of
from metats.theorems.numerical.look_ahead import depth_of, planned_regret
from metats.theorems.numerical.ties import (
    affordable_nodes,
    curvature_of,
    from_favourite,
    ties_of,
)

_TREES = 3600  # for a whole experiment
_PILOT_TREES = 256
_PILOT_LEVEL = 0.999  # at 95%, a few rare ties that its plans missed could pass for a gain
_LEAST_GAIN = 0.02  # of the bound; a smaller one is lost in the trees' own error


def least_covariances(problem: Problem, priors: Array, earlier: Integers) -> Array:
    """S⁻ as (prior, count of earlier rounds, d, d). No posterior is narrower."""
    information = most_information(problem, earlier) / problem.v**2
    roots = posterior_root(priors[:, None], information, side=1)
    return roots @ roots.mT


def unseen_terms(
    problem: Problem, unseen: Array, kinds: Integers, cells: Integers, rng: np.random.Generator
) -> Array:
    """For each entry of `cells`, an unbiased estimate of that cell's U, which is not negative.

    By the heat equation, U = E best(N(μ_Q, M)) − E best(N(μ_Q, M − S⁻)) is the integral from 0
    to 1 of w tr(S⁻ Ξ) dw, where Ξ is the mean Hessian under N(μ_Q, M − (1 − w²) S⁻).
    """
    whiten = inv(problem.marginal_root)
    shares, axes = eigh(whiten @ unseen @ whiten.T)
    shares = shares.clip(0, 1)[cells]
    points = spread_points(len(cells), problem.d + 1, rng)
    w = points[:, :1]
    sets = from_favourite(problem.arms_of(kinds[cells], rng), problem.mean)
    white = sets @ (problem.marginal_root @ axes)[cells]
    narrowed = white * np.sqrt(1 - shares + w**2 * shares)[:, None]
    ties = ties_of(narrowed, sets @ problem.mean, points[:, 1:])
    terms = ties.density * np.vecdot(ties.differences(white) ** 2, shares[ties.node])
    return w[:, 0] * np.bincount(ties.node, terms, len(cells))


def observers_priors(problem: Problem, agent: str, earlier_tasks: Integers) -> Array:
    """Σ_s, or Σ for an agent that is told μ*."""
    if BUILT_IN[agent].knows_truth:
        return problem.task_cov[None]
    return problem.informed_cov(earlier_tasks)


def _round_by_round(problem: Problem, agent: str, tasks: Stretches, depth: int) -> Array:
    """Σ U_t over the first `depth` rounds and over the rest, as (2, stretch of tasks)."""
    # Random contexts need many more samples, and their bound is not as close.
    rounds = Stretches.of(problem.n, 1.04 if problem.law is None else 1.3)
    priors = observers_priors(problem, agent, tasks.last)
    stretch, kind, count = problem.cells(rounds)
    is_later = rounds.first[stretch] >= depth
    hessians = curvature_of(problem).ceiling[kind]
    nodes = affordable_nodes(problem, (4 if problem.law is None else 2) / len(priors))
    rng = problem.rng("unseen")
    totals = []
    for covs in least_covariances(problem, priors, rounds.last)[:, stretch]:
        # U is at most about tr(S⁻ Ξ), so the nodes are dealt out in proportion to that.
        sizes = count * abs(np.einsum("cij,cij->c", covs, hessians)) + 1e-300
        chances = sizes / sizes.sum()
        places = (np.arange(nodes) + rng.random()) / nodes
        cells = np.searchsorted(chances.cumsum()[:-1], places)
        terms = unseen_terms(problem, covs, kind, cells, rng) * count[cells] / chances[cells]
        totals.append(np.bincount(is_later[cells], terms, 2) / nodes)
    return np.transpose(totals)


def least_regret(problems: list[Problem], agent: str) -> Array:
    """The bound, as (problem, task). Rounds or tasks in a group are like its last.

    Both ways to bound the first rounds are valid. The trees replace the sum of U_t only if a
    pilot shows that they are higher on average over the problems. The trees that are reported
    have no say, since keeping them only when they come out high would bias the bound upward.
    """
    tasks = Stretches.of(problems[0].m, 1.5)
    depth = depth_of(problems[0])
    first, later = np.stack([_round_by_round(x, agent, tasks, depth) for x in problems], axis=1)

    def by_task(by_stretch: Array) -> Array:
        shape = len(by_stretch), len(tasks.first)
        return np.broadcast_to(by_stretch, shape).repeat(tasks.lengths, axis=1)

    def by_trees(some: list[Problem], trees: int, purpose: str) -> Array:
        each = max(1, trees // (len(some) * first.shape[1]))
        priors = (observers_priors(x, agent, tasks.last) for x in some)
        return np.array(
            [
                planned_regret(x, covs, depth, each, x.rng(purpose))
                for x, covs in zip(some, priors, strict=True)
            ]
        )

    def trees_are_higher() -> bool:
        pilot = by_trees(problems[: 2 * REPLICATES], _PILOT_TREES, "pilot")
        gain = estimate(by_task(pilot - first[: len(pilot)]).sum(axis=1), _PILOT_LEVEL)
        return bool(gain.low > _LEAST_GAIN * by_task(first + later).sum(axis=1).mean())

    if depth > 1 and trees_are_higher():
        return by_task(by_trees(problems, _TREES, "trees") + later)
    return by_task(first + later)


def _least_covariances_of(runs: Runs) -> Array:
    problem = runs.once(problem_of)
    priors = observers_priors(problem, runs.agent, runs.s[:, 0] - 1)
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
    nodes = affordable_nodes(problem, 20 / runs.n / problem.m)
    cells = np.arange(runs.n).repeat(nodes)
    rng = problem.rng("unseen")
    by_task = [
        unseen_terms(problem, covs, kinds, cells, rng)
        for covs in runs.once(_least_covariances_of)
    ]
    return np.reshape(by_task, (-1, runs.n, nodes)).mean(axis=-1)
