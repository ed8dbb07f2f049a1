"""The path bound: the one-round lemma, summed along simulated runs."""

import numpy as np
from scipy.special import erf

from metats.bandit.compiling import cached
from metats.bounds.settings import contexts_of, gaussian_model, symbol_values
from metats.notation.symbols import d, k
from metats.quantities.agents import TRUE_COVARIANCE
from metats.simulation.block import Played
from metats.simulation.driver import observe
from metats.simulation.experiment import Experiment
from metats.support.arrays import Array
from metats.support.errors import InputError
from metats.theorems.shorthands import kappa


@cached
def _solve(system: Array) -> None:
    """Turn [B R] into [· B⁻¹R]. B is positive definite, so it needs no pivoting."""
    dim, width = system.shape
    for i in range(dim):
        scale = 1 / system[i, i]
        for j in range(i + 1, width):
            system[i, j] *= scale
        for row in range(dim):
            if row != i:
                for j in range(i + 1, width):
                    system[row, j] -= system[row, i] * system[i, j]


@cached
def _solutions(first: Array, pulled: Array, error: Array, variance: float, out: Array) -> None:
    """B(t)⁻¹b and B(t)⁻¹ error, by run and round. LAPACK is slow on matrices so small."""
    runs, rounds, dim = pulled.shape
    system = np.empty((dim, dim + 2))
    for run in range(runs):
        gram = np.zeros((dim, dim))
        for t in range(rounds):
            for i in range(dim):
                for j in range(dim):
                    system[i, j] = first[run, i, j] + gram[i, j]
                    gram[i, j] += pulled[run, t, i] * pulled[run, t, j] / variance
                system[i, dim], system[i, dim + 1] = pulled[run, t, i], error[run, i]
            _solve(system)
            for i in range(dim):
                out[0, run, t, i], out[1, run, t, i] = system[i, dim], system[i, dim + 1]


def _round_terms(played: Played) -> Array:
    """By run and round, v² s² of the pulled arm, and the first form of bound (e)."""
    model = gaussian_model(played.world)
    precision = np.linalg.inv(model.task_cov).astype(float)
    pulled = np.ascontiguousarray(played.rows(0)[..., :-1])
    error = np.matvec(precision, played.prior_means[:, 0] - played.task.truth)
    solved = np.empty((2, *pulled.shape))
    _solutions(precision, pulled, error, model.noise_sd**2, solved)
    variance = np.einsum("rtd,rtd->rt", solved[0], pulled).clip(0)
    shift_squared = np.matvec(solved[1], error).clip(0)
    scores = np.matvec(contexts_of(played.world.experiment, played.task), solved[1])
    # NumPy reduces a short last axis slowly.
    spread = np.ptp(np.ascontiguousarray(np.moveaxis(scores, -1, 0)), axis=0)
    return np.stack([variance, spread * erf(np.sqrt(shift_squared / 8))], axis=-1)


def path_bound(
    experiment: Experiment, agent: str = "MetaTSLB", *, jobs: int = 1
) -> tuple[Array, Array]:
    r"""Estimate the path bound on an agent's total regret, from simulated runs.

    .. math::

        \sum_{s,t} v \sqrt{\kappa\, \mathbb E s_A^2} + \sum_{s,t} \mathbb E \big[
        (\max_i b_i^\top h - \min_i b_i^\top h) \operatorname{erf}(D_t / \sqrt 8) \big].

    The first part is a root of a mean over runs. Each run gets its share of the tangent to
    that root, so that the spread of the shares gives the estimate's error. That error is too
    small if a very uncertain arm is pulled in only a few runs of a round.

    Parameters
    ----------
    experiment : Experiment
        It needs a Gaussian model, a list of arms that all tasks share, and no shift or sweep.
    agent : {"MetaTSLB", "MetaTS", "OracleTS"}
        Whose regret to bound. The proof needs a prior with the true covariance.
    jobs : int
        How many processes to use.

    Returns
    -------
    exploration, wrong_mean : ndarray of shape (runs,)
        The two parts by run. Their means add to the estimate of the bound.

    Raises
    ------
    ValueError
        If the agent or the experiment is of another kind.

    Examples
    --------
    >>> import metats.notebook as nb
    >>> one = nb.fixed_arms_experiment([[1], [-1]], m=1, n=1, v=3, Sigma_star=0.25)
    >>> nb.path_bound(one, "OracleTS")
    (array([1.5]), array([0.]))
    """
    if agent not in TRUE_COVARIANCE:
        raise InputError(
            f"the path bound needs a prior with the true covariance, not {agent}'s"
        )
    experiment = experiment.replace(agents=[agent], agent={})
    sizes = symbol_values(experiment.replace(rounds=1))
    terms = observe(experiment, {"terms": _round_terms}, jobs=jobs)["terms"]
    variances = terms[..., 0].reshape(experiment.runs, -1)
    root = np.sqrt(variances.mean(axis=0)).clip(1e-300)
    factor = float(kappa.definition.subs({d: sizes["d"], k: max(sizes["k"], 2)})) ** 0.5
    return factor * (variances / root + root).sum(axis=1) / 2, terms[..., 1].sum(axis=(1, 2))
