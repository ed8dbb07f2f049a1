"""The meta-posterior before task s, and the error Δ of the prior mean that it gives."""

import numpy as np
from numpy.linalg import eigvalsh, inv, norm, slogdet

from metats.notation.quantity import BEFORE_A_TASK, CHANCE
from metats.quantities.runs import Runs
from metats.support.arrays import Array


def _error_vector(runs: Runs) -> Array:
    if runs.traits.has_true_covariance:
        return runs.offset
    return runs.prior_mean - runs.seen["mu_star"]


def _quadratic_form(vector: Array, matrix: Array) -> Array:
    return np.vecdot(vector, np.matvec(matrix, vector)).clip(0)


@Runs.quantity(r"\lVert\Delta_s\rVert", "the error of the prior mean", BEFORE_A_TASK)
def error(runs: Runs) -> Array:
    return norm(_error_vector(runs), axis=-1)


@Runs.quantity("D_s", "that error, in prior deviations", BEFORE_A_TASK)
def deviations(runs: Runs) -> Array:
    """√(ΔᵀΣ*⁻¹Δ) / v."""
    return np.sqrt(_quadratic_form(_error_vector(runs), runs.precision)) / runs.v


@Runs.quantity("X_s", "its squared length in the meta-posterior's metric", BEFORE_A_TASK)
def chi_square(runs: Runs) -> Array:
    """ΔᵀΣ_{Q,s}⁻¹Δ / v²."""
    return _quadratic_form(_error_vector(runs), inv(runs.meta_cov).astype(float)) / runs.v**2


@Runs.quantity("x_s", r"the largest eigenvalue of $\Sigma_{Q,s}$", BEFORE_A_TASK)
def variance(runs: Runs) -> Array:
    return eigvalsh(runs.meta_cov)[..., -1].astype(float)


@Runs.quantity("a_s", r"the largest eigenvalue of $\Sigma_*^{-1}\Sigma_{Q,s}$", BEFORE_A_TASK)
def relative_variance(runs: Runs) -> Array:
    whiten = inv(runs.root)
    return eigvalsh(whiten @ runs.meta_cov @ whiten.T)[..., -1].astype(float)


def _gains(runs: Runs) -> Array:
    """The eigenvalues of Rᵀ(Σ_{Q,s}⁻¹ − Σ_Q⁻¹)R, for a root R of Σ*."""
    return eigvalsh(runs.root.T @ (inv(runs.meta_cov) - inv(runs.Sigma_Q)) @ runs.root)


@Runs.quantity(r"\gamma^-_s", "the least precision gained, in exact sights", BEFORE_A_TASK)
def least_gain(runs: Runs) -> Array:
    return runs.once(_gains)[..., 0]


@Runs.quantity(r"\gamma^+_s", "the most precision gained, in exact sights", BEFORE_A_TASK)
def most_gain(runs: Runs) -> Array:
    return runs.once(_gains)[..., -1]


@Runs.quantity("I_Q", "what all the tasks teach about their mean", CHANCE)
def meta_information(runs: Runs) -> Array:
    """log det(Σ_Q Σ_{Q,m+1}⁻¹), with the last task added by Lemma 1 as printed."""
    Sigma = inv(runs.precision)
    V = runs.gram(runs.n)[:, -1:]
    after = inv(runs.meta_cov[:, -1:]) + runs.precision - inv(Sigma @ V @ Sigma + Sigma)
    return slogdet(runs.Sigma_Q @ after)[1]
