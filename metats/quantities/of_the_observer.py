"""An observer who sees what an algorithm sees, and is told the earlier tasks' parameters."""

import numpy as np
from numpy.linalg import cholesky, inv, norm

from metats.notation.quantity import BY_ROUND, FIXED
from metats.quantities.best_arm import normal_nodes
from metats.quantities.runs import Runs
from metats.support.arrays import Array

_NODE_SETS = 32  # the runs share out the nodes, so the mean over runs is accurate


def _told_cov(runs: Runs) -> Array:
    """(Σ_Q⁻¹ + (s − 1)Σ*⁻¹)⁻¹, which is what is left unknown of μ*."""
    precision = inv(runs.Sigma_Q) + (runs.s[..., None, None] - 1) * runs.precision
    return np.asarray(inv(precision), float)


def observers_precision(runs: Runs) -> Array:
    """S₊⁻¹, in real units. Where the agent is told μ*, so is the observer."""
    precision = runs.precision
    if not runs.traits.knows_truth:
        precision = inv(inv(precision) + _told_cov(runs))
    earlier, _ = runs.outer_products()
    return (precision + earlier) / runs.v**2


def _observers_prior_mean(runs: Runs) -> Array:
    if runs.traits.knows_truth:
        return runs.seen["mu_star"]
    mu = runs.seen["mu"]
    earlier = np.matvec(runs.precision, mu.cumsum(axis=1) - mu)
    return np.matvec(_told_cov(runs), inv(runs.Sigma_Q) @ runs.model.meta_mean + earlier)


def _posterior(runs: Runs) -> tuple[Array, Array]:
    """The observer's mean ν₊, and the mean of the best reward."""
    precision = runs.once(observers_precision)
    covs = inv(precision)
    start = np.matvec(precision[:, :, :1], _observers_prior_mean(runs))
    mean = np.matvec(covs, start + runs.rewarded / runs.v**2)
    node_sets = normal_nodes(runs.d).reshape(_NODE_SETS, -1, runs.d)
    nodes = node_sets[np.arange(len(mean)) % _NODE_SETS]
    draws = mean[..., None] + cholesky(covs) @ nodes.mT[:, None, None]
    return mean, (runs.contexts @ draws).max(axis=-2).mean(axis=-1)


@Runs.quantity("r^{+}_t", "a round's mean regret, as the observer sees it", BY_ROUND)
def informed_loss(runs: Runs) -> Array:
    """E₊ maxᵢ bᵢᵀμ − b_Aᵀν₊."""
    mean, best = runs.once(_posterior)
    return (best - np.vecdot(runs.pulled, mean)).clip(0)


@Runs.quantity("r^{-}_t", "the least that any arm can make it", BY_ROUND)
def least_loss(runs: Runs) -> Array:
    """E₊ maxᵢ bᵢᵀμ − maxᵢ bᵢᵀν₊."""
    mean, best = runs.once(_posterior)
    return (best - np.matvec(runs.contexts, mean).max(axis=-1)).clip(0)


@Runs.quantity(
    r"b_{\mathrm{gap}}", "a distance by which two arms are apart in every round", FIXED
)
def separation(runs: Runs) -> float:
    apart = norm(runs.contexts[:, :, None] - runs.contexts[:, None], axis=-1)
    return apart.max(axis=(1, 2)).min()
