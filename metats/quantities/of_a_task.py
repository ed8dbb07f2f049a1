"""The quantities of one whole task."""

import numpy as np
from numpy.linalg import eigvalsh, norm, slogdet

from metats.notation.quantity import BY_TASK, CHANCE
from metats.quantities.runs import Runs
from metats.support.arrays import Array


@Runs.quantity("L_s", "the regret in task $s$", BY_TASK)
def loss(runs: Runs) -> Array:
    return runs.seen["regret"][..., 0]


@Runs.quantity(r"L^{\mathrm{free}}_s", "the regret in its unforced rounds", BY_TASK)
def unforced_loss(runs: Runs) -> Array:
    mu = runs.seen["mu"]
    by_round = np.matvec(runs.contexts, mu).max(axis=-1) - np.vecdot(runs.pulled, mu)
    return by_round[:, :, runs.q :].sum(axis=2, keepdims=True).clip(0)


@Runs.quantity(r"L^{\mathrm{oracle}}_s", "OracleTS's regret in the same task", BY_TASK)
def oracle_loss(runs: Runs) -> Array:
    return Runs(runs.experiment.replace(agents=["OracleTS"], agent={}), {})[loss]


@Runs.quantity("G_s", "the difference in reward between two prior means", BY_TASK, real=True)
def gap(runs: Runs) -> Array:
    other = runs.seen["regret"][..., 1] if runs.is_paired else runs[oracle_loss]
    return runs[loss] - other


@Runs.quantity(r"\lVert\mu_s\rVert", "the length of the task's parameter", BY_TASK)
def mu_norm(runs: Runs) -> Array:
    return norm(runs.seen["mu"], axis=-1)


def _growth(runs: Runs) -> Array:
    """I + RᵀVR, for a root R of Σ*."""
    return np.eye(runs.d) + runs.root.T @ runs.gram(runs.n) @ runs.root


@Runs.quantity("I_s", r"what a task teaches about itself, $\log\det(I+\Sigma_*V)$", BY_TASK)
def information(runs: Runs) -> Array:
    return slogdet(runs.once(_growth))[1]


@Runs.quantity("y", r"the least eigenvalue of $I+\Sigma_*V$ in any task", CHANCE, positive=True)
def least_growth(runs: Runs) -> Array:
    return eigvalsh(runs.once(_growth))[..., 0].min(axis=1, keepdims=True)
