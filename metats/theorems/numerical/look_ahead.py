"""What the best plan for a task's first rounds must lose, by a sampled tree."""

import numpy as np
from numpy.linalg import cholesky, inv
from scipy.special import ndtri

from metats.bounds.quadrature.problem import Problem, matrix_power
from metats.support.arrays import Array

_BRANCHES = 4  # rewards that stand for each pull's
_WORK = 250_000  # leaves times (arms + dimensions), for one tree
_DRAWS = 32  # opposite pairs of parameters, for one tree
_ROUNDING = 1e-12  # of the best reward's size


def _work(problem: Problem, depth: int) -> int:
    return int((problem.k * _BRANCHES) ** (depth - 1)) * (problem.k + problem.d)


def depth_of(problem: Problem) -> int:
    """As deep as the work allows, but only until every direction can have been pulled."""
    depths = range(1, min(problem.n, problem.d + 1) + 1)
    return max(depth for depth in depths if depth == 1 or _work(problem, depth) <= _WORK)


def _surprises(trees: int, rng: np.random.Generator) -> Array:
    """One normal draw from each of some equally likely strata, in opposite pairs."""
    strata = np.arange(_BRANCHES // 2)
    half = ndtri((strata + 1 - rng.random((trees, len(strata)))) / _BRANCHES)
    return np.concatenate([half, -half], axis=1)


def _most_reward(
    sets: Array, means: Array, roots: Array, v: float, rng: np.random.Generator
) -> Array:
    """The best plan's reward, which errs upward on average, as (tree, rewards, pulls).

    `sets` is (tree, round, arm, d). A posterior's covariance depends on the pulls so far, and
    its mean on their rewards too: `roots` is (tree, pulls, d, d), and `means` is
    (tree, d, rewards, pulls).
    """
    trees, dim, rewards, pulls = means.shape
    arms = sets[:, 0]
    earned = (arms @ means.reshape(trees, dim, -1)).reshape(trees, -1, rewards, pulls)
    if sets.shape[1] == 1:
        return earned.max(axis=1)

    # Pull each arm. `steps` holds u, as (tree, pulls, arm, d).
    white = arms[:, None] @ roots
    deviations = np.sqrt(v**2 + np.vecdot(white, white))[..., None]
    steps = white @ roots.mT / deviations
    if sets.shape[1] > 2:  # Potter's root of S − uuᵀ, which rounding cannot make indefinite
        shrunk = roots[:, :, None] - steps[..., None] * (white / (deviations + v))[..., None, :]
        roots = shrunk.reshape(trees, -1, dim, dim)

    # See each reward, and average what follows.
    by_pull = steps.reshape(trees, -1, dim).mT.copy()[:, :, None, None]
    moves = by_pull * _surprises(trees, rng)[:, None, :, None, None]
    moved = means.repeat(arms.shape[1], axis=-1)[:, :, None] + moves
    later = _most_reward(
        sets[:, 1:], moved.reshape(trees, dim, _BRANCHES * rewards, -1), roots, v, rng
    )
    expected = later.reshape(trees, _BRANCHES, rewards, pulls, -1).mean(axis=1)
    return (earned + np.moveaxis(expected, -1, 1)).max(axis=1)


def _shortfalls(problem: Problem, priors: Array, depth: int, rng: np.random.Generator) -> Array:
    """One tree for each prior covariance, with its own prior mean and contexts."""
    trees = len(priors)
    rounds = np.tile(np.arange(depth) % len(problem.sets), (trees, 1))
    if problem.law is None or problem.is_renewed:
        sets = problem.arms_of(rounds.ravel(), rng).reshape(trees, depth, -1, problem.d)
    else:
        sets = problem.arms_of(rounds[:, 0], rng)[:, None].repeat(depth, axis=1)
    # A root of Σ_μ − Σ_s. In the user's units, rounding could swamp its small eigenvalues.
    whiten = inv(problem.marginal_root)
    shares = np.eye(problem.d) - whiten @ priors @ whiten.T
    told = problem.marginal_root @ matrix_power(shares, 0.5)
    means = problem.mean[:, None] + told @ rng.standard_normal((trees, problem.d, 1))
    roots = cholesky(priors).astype(float)
    unknown = roots @ rng.standard_normal((trees, problem.d, _DRAWS))
    parameters = means + np.concatenate([unknown, -unknown], axis=-1)
    best = (sets @ parameters[:, None]).max(axis=2).mean(axis=2)
    planned = _most_reward(sets, means[..., None], roots[:, None], problem.v, rng)[:, 0, 0]
    return (best - _ROUNDING * abs(best)).sum(axis=1) - planned


def planned_regret(
    problem: Problem, priors: Array, depth: int, trees: int, rng: np.random.Generator
) -> Array:
    """For each prior covariance, the best plan's regret, which errs downward on average."""
    repeated = priors.repeat(trees, axis=0)
    step = max(1, _WORK // (_work(problem, depth) + _DRAWS * depth * problem.k))
    found = [
        _shortfalls(problem, repeated[start : start + step], depth, rng)
        for start in range(0, len(repeated), step)
    ]
    return np.concatenate(found).reshape(-1, trees).mean(axis=1)
