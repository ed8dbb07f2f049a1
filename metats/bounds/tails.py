"""The exact chance that an agent's error about μ* exceeds a radius.

If the arms of each round differ only in sign, every pull gives the same information, so the
meta-posterior's covariance C is the same in every run. The meta-posterior is the law of μ*
given the data, so its mean errs by N(0, C). In the first task that is so for any arms.
"""

import numpy as np
from scipy.special import chdtrc, chdtri

from metats.bounds.agents import row_of
from metats.bounds.coverage import altered_options
from metats.bounds.settings import has_one_problem, one_run
from metats.simulation import probes
from metats.simulation.driver import observe
from metats.simulation.experiment import Experiment
from metats.support.arrays import Array

_ROUNDING = 1 + 1e-6  # of a covariance that has been through many updates


def differ_only_in_sign(experiment: Experiment) -> bool:
    """Whether every arm of a round teaches the same, in the first run."""
    _, contexts, _ = one_run(experiment, 0)
    first = contexts[:, :1]
    is_same = (contexts == first).all(axis=-1)
    is_opposite = (contexts == -first).all(axis=-1)
    return bool((is_same | is_opposite).all())


def error_variances(quantity: str, experiment: Experiment) -> Array | None:
    """The error's principal variances as (task, d), largest first; None unless it is Gaussian.

    They are the eigenvalues of C for the meta error, and of αC for the prior error. C is read
    from the first agent as it plays. It must be built in, and believe the true model.
    """
    agent = experiment.agents[0]
    row = row_of(experiment, agent)
    if (
        row is None
        or row.knows_truth
        or altered_options(experiment, agent) - {"forced_rounds"}
        or experiment.model.true_mean is not None
        or not has_one_problem(experiment)
        or not (experiment.tasks == 1 or differ_only_in_sign(experiment))
    ):
        return None
    wanted = {"C": probes.meta_cov, "meta": probes.meta_mean, "prior": probes.prior_mean}
    seen = observe(experiment.replace(runs=1), wanted)
    variances = np.linalg.eigvalsh(seen["C"][0, :, 0])[:, ::-1].clip(1e-300)
    if quantity == "meta error":
        return variances
    if row.learns:
        return row.alpha * variances
    # With no learning there is no α. The law is known if the agent keeps the meta-prior's mean.
    return variances if np.array_equal(seen["prior"], seen["meta"]) else None


def chance_outside(variances: Array, radii: Array) -> tuple[float, float]:
    """Bracket the chance that the error exceeds its radius in some task.

    The squared error is at least the j-th variance times a χ² with j degrees of freedom, and at
    most the first times one with d. The ends meet for one task with equal variances.
    """
    dim = variances.shape[1]
    with np.errstate(over="ignore"):
        squares = (_ROUNDING * radii.clip(0))[:, None] ** 2 / variances
    worst_task = chdtrc(np.arange(1, dim + 1), squares).max()
    union_bound = chdtrc(dim, squares[:, 0]).sum()
    return float(worst_task), min(float(union_bound), 1.0)


def least_radii(variances: Array, chance: float) -> Array:
    """By task, a radius that the error exceeds with at least this chance.

    It is maxⱼ √(σⱼ² qⱼ), where a χ² with j degrees of freedom exceeds qⱼ with that chance.
    """
    quantiles = chdtri(np.arange(1, variances.shape[1] + 1), max(chance, 1e-300))
    return np.sqrt(variances * quantiles).max(axis=1) / _ROUNDING
