"""The quantities of one round, each measured by its definition and with no bound involved.

The true posterior is N(ν, v²B⁻¹), and the agent samples from N(ν + h, v²B⁻¹). W is their
centred noise, A is the pulled arm and A* is the best.
"""

import numpy as np
from numpy.linalg import cholesky, norm

from metats.notation.quantity import BY_ROUND, ROUND
from metats.quantities.best_arm import normal_nodes
from metats.quantities.runs import Runs
from metats.support.arrays import Array


def _means(runs: Runs) -> dict[str, Array]:
    return runs.round_means(runs.scores, runs.white_shift)


def _widths(runs: Runs) -> Array:
    """sᵢ = √(bᵢᵀB⁻¹bᵢ)."""
    return norm(runs.white_arms, axis=-1)


@Runs.quantity("r_t", "a round's mean regret, given its history", BY_ROUND, is_quadrature=True)
def round_regret(runs: Runs) -> Array:
    """E[b_{A*}ᵀ(ν + W)] − E[b_Aᵀν]."""
    return runs.once(_means)["round_regret"]


@Runs.quantity(
    r"T_{\mathrm I}", r"the price of not knowing $\mu$", BY_ROUND, is_quadrature=True
)
def T_I(runs: Runs) -> Array:
    """E[b_AᵀW]."""
    return runs.once(_means)["T_I"]


@Runs.quantity(
    r"T_{\mathrm{II}}", "the further charge for a wrong mean", BY_ROUND, is_quadrature=True
)
def T_II(runs: Runs) -> Array:
    """(E b_A − E b_{A*})ᵀh."""
    return runs.once(_means)["T_II"]


@Runs.quantity("T_0", r"$T_{\mathrm I}$ without the shift", BY_ROUND, is_quadrature=True)
def T_0(runs: Runs) -> Array:
    """E[b_{A*}ᵀW]."""
    # A vanishing shift keeps the exact direction of the quadrature along the real one.
    return runs.round_means(runs.scores, 1e-12 * runs.white_shift)["T_I"].clip(0)


@Runs.quantity(
    r"\mathcal G_t",
    "the mean best reward under the posterior's noise",
    BY_ROUND,
    is_quadrature=True,
)
def noise(runs: Runs) -> Array:
    """E maxᵢ bᵢᵀW."""
    return runs.round_means(0 * runs.scores, 0 * runs.white_shift)["T_I"].clip(0)


@Runs.quantity(r"\tilde s_t", "the pulled arm's mean width", BY_ROUND, is_quadrature=True)
def mean_width(runs: Runs) -> Array:
    """E s_A."""
    return runs.once(_means)["mean_width"]


@Runs.quantity("w_t", "the pulled arm's mean squared width", BY_ROUND, is_quadrature=True)
def mean_square_width(runs: Runs) -> Array:
    """E s_A²."""
    return runs.once(_means)["mean_square_width"]


@Runs.quantity("s_{A_t}", "the width of the arm that is really pulled", BY_ROUND)
def pulled_width(runs: Runs) -> Array:
    return norm(np.vecmat(runs.pulled, runs.posterior_root), axis=-1)


@Runs.quantity(r"\bar s_t", "the largest width", BY_ROUND)
def widest(runs: Runs) -> Array:
    return runs.once(_widths).max(axis=-1)


@Runs.quantity(r"s^{\Sigma}_t", "the sum of all the arms' widths", BY_ROUND)
def all_widths(runs: Runs) -> Array:
    return runs.once(_widths).sum(axis=-1)


@Runs.quantity(
    r"\mathrm{diam}_t", "the largest deviation of a difference of two arms", BY_ROUND
)
def diameter(runs: Runs) -> Array:
    """v maxᵢⱼ √((bᵢ − bⱼ)ᵀB⁻¹(bᵢ − bⱼ))."""
    arms = np.moveaxis(runs.white_arms, (-2, -1), (0, 1)).copy()  # short axes go first
    squares = [((arms[i:] - arm) ** 2).sum(axis=1).max(axis=0) for i, arm in enumerate(arms)]
    return runs.v * np.sqrt(np.max(squares, axis=0))


@Runs.quantity(r"\beta_t", "the least eigenvalue of $B(t)$", BY_ROUND, positive=True)
def beta(runs: Runs) -> Array:
    return runs.spectrum[..., 0]


@Runs.quantity("D_t", "the shift of the posterior, in its own deviations", BY_ROUND)
def shift(runs: Runs) -> Array:
    """√(hᵀBh) / v."""
    return norm(runs.white_shift, axis=-1)


@Runs.quantity(r"\omega_t", "how far the shift moves one arm against another", BY_ROUND)
def score_range(runs: Runs) -> Array:
    """maxᵢ bᵢᵀh − minᵢ bᵢᵀh."""
    return runs.v * np.ptp(np.matvec(runs.white_arms, runs.white_shift), axis=-1)


@Runs.quantity(r"\mathrm{KL}_t", r"the sum of $D_{t'}^2/2$ up to this round", BY_ROUND)
def divergence(runs: Runs) -> Array:
    return (runs[shift] ** 2 / 2).cumsum(axis=2)


def _mean_maximum(runs: Runs, cov: Array) -> Array:
    """E maxᵢ bᵢᵀW for W ~ N(0, cov), by round."""
    scores = runs.contexts @ cholesky(cov) @ normal_nodes(runs.d).T
    return scores.max(axis=1).mean(axis=1)


@Runs.quantity(
    r"\mathcal G^{\Sigma}_t",
    "the mean best reward under the task prior's noise",
    frozenset({ROUND}),
    is_quadrature=True,
)
def prior_noise(runs: Runs) -> Array:
    return _mean_maximum(runs, runs.model.task_cov)


@Runs.quantity(
    r"\mathcal G^{\mu}_t",
    "the mean best reward under the noise of both priors",
    frozenset({ROUND}),
    is_quadrature=True,
)
def marginal_noise(runs: Runs) -> Array:
    return _mean_maximum(runs, runs.model.task_cov + runs.model.meta_cov)
