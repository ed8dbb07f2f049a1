"""The exact chance that an agent's error about μ* exceeds a radius.

If the arms of each round differ only in sign, every pull gives the same information, so the
meta-posterior's covariance C is the same in every run. The meta-posterior is the law of μ*
given the data, so its mean errs by N(0, C). In the first task that is so for any arms.
"""

import numpy as np
from scipy.special import chdtrc, chdtri

from metats.bounds.settings import has_one_problem, one_run
from metats.simulation import probes
from metats.simulation.driver import observe
from metats.simulation.experiment import Experiment
from metats.support.arrays import Array

# Meta-TS draws its prior mean from the meta-posterior, which adds a second N(0, C).
_COVARIANCES_IN_PRIOR_ERROR = {"TS": 1, "MetaTSLB": 1, "AdaTS": 1, "MetaTS": 2}
_ROUNDING = 1 + 1e-6  # of a covariance that has been through many updates


def _differ_only_in_sign(experiment: Experiment) -> bool:
    _, contexts, _ = one_run(experiment, 0)
    first = contexts[:, :1]
    return bool(((contexts == first).all(axis=-1) | (contexts == -first).all(axis=-1)).all())


def error_variances(quantity: str, experiment: Experiment) -> Array | None:
    """The error's principal variances as (task, d), largest first; None unless it is Gaussian.

    They are read from the first agent as it plays. It must believe the true model.
    """
    options = experiment.options(experiment.agents[0])
    rule = options.rule or experiment.agents[0]
    if (
        not quantity.endswith("error")
        or rule not in _COVARIANCES_IN_PRIOR_ERROR
        or options.prior_offset
        or experiment.model.true_mean is not None
        or not has_one_problem(experiment)
        or not (experiment.tasks == 1 or _differ_only_in_sign(experiment))
    ):
        return None
    covariances = observe(experiment.replace(runs=1), {"C": probes.meta_cov})["C"][0, :, 0]
    copies = _COVARIANCES_IN_PRIOR_ERROR[rule] if quantity == "prior error" else 1
    return copies * np.linalg.eigvalsh(covariances)[:, ::-1].clip(1e-300)


def chance_outside(variances: Array, radii: Array) -> tuple[float, float]:
    """Bracket the chance that the error exceeds its radius in some task.

    The squared error is at least the j-th variance times a χ² with j degrees of freedom, and at
    most the first times one with d. The ends meet for one task with equal variances.
    """
    freedom = np.arange(1, variances.shape[1] + 1)
    with np.errstate(over="ignore"):
        squares = (_ROUNDING * radii.clip(0))[:, None] ** 2 / variances
    worst_task = chdtrc(freedom, squares).max()
    return float(worst_task), min(float(chdtrc(freedom[-1], squares[:, 0]).sum()), 1.0)


def least_radii(variances: Array, chance: float) -> Array:
    """By task, a radius that the error exceeds with at least this chance."""
    quantiles = chdtri(np.arange(1, variances.shape[1] + 1), max(chance, 1e-300))
    return np.sqrt(variances * quantiles).max(axis=1) / _ROUNDING
