"""One dimension, with arms 1 and 0, where an agent may never try the first."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from metats.notation.quantity import BY_TASK, CHANCE, FIXED
from metats.quantities.runs import Runs
from metats.support.arrays import Array


@Runs.quantity(r"\mathbf 1_{\{1,0\}}", "whether the arms are 1 and 0", FIXED)
def is_one_and_zero(runs: Runs) -> bool:
    return runs.contexts.shape[1:] == (2, 1) and bool((runs.contexts == [[1], [0]]).all())


@Runs.quantity(r"\mu_Q", "the meta-prior's mean, in one dimension", FIXED, real=True)
def mu_Q(runs: Runs) -> float:
    return runs.model.meta_mean[0]


@Runs.quantity(r"\mathbf 1_{\mathrm{untried}}", "whether arm 1 is never pulled", CHANCE)
def untried(runs: Runs) -> ArrayLike:
    return np.reshape(~runs.pulled.any(axis=(1, 2, 3)), (-1, 1, 1))


@Runs.quantity(r"\mu_s^+", r"$\max(\mu_s,0)$", BY_TASK)
def positive_part(runs: Runs) -> Array:
    return runs.seen["mu"][..., 0].clip(0)


@Runs.quantity(r"\bar\mu^+", r"the mean of $\mu_s^+$", FIXED)
def upside(runs: Runs) -> float:
    """σ(xΦ(x) + φ(x)), where σ is the deviation of μ and x = μ_Q / σ."""
    spread = np.sqrt(runs.model.task_cov[0, 0] + runs.model.meta_cov[0, 0])
    x = runs[mu_Q] / spread
    return spread * (x * ndtr(x) + np.exp(-x * x / 2) / np.sqrt(2 * np.pi))


@Runs.quantity("p_1", "the chance of trying arm 1 in a round, before any try", FIXED)
def first_try(runs: Runs) -> float:
    return ndtr(runs[mu_Q] / np.sqrt(runs.model.task_cov[0, 0]))
