"""Regret that lies in runs too rare for a sample to show."""

import numpy as np
from scipy.special import chdtri

from metats.bounds.agents import knows_truth
from metats.bounds.settings import gaussian_model, one_run, prior_precision
from metats.simulation.block import Played, Probe
from metats.simulation.driver import observe
from metats.simulation.experiment import Experiment
from metats.simulation.user_code import Rules
from metats.support.arrays import Array

_FEW_RUNS = 10
_FLAT = 1e-5  # of the worst regret
_FAR_RUNS = 200


def unseen_cost(experiment: Experiment, quantity: str, seen: Array, level: float) -> float:
    """What rare runs might add to the mean, if the sample is too flat to show its tail.

    With this confidence, a kind of run that never came up is rarer than −log(1 − level) ÷ runs.
    The cost is that chance times a rough figure for the worst run.
    """
    sizes = abs(seen)
    model, contexts, _ = one_run(experiment, 0)
    if quantity == "width sum":
        # The sum never varied, although the arms could have made it vary.
        outer = contexts[:-1, :, :, None] * contexts[:-1, :, None, :]
        is_flat = np.ptp(sizes) <= 1e-9 * sizes.max() and not np.allclose(outer, outer[:, :1])
        worst = experiment.rounds * np.linalg.eigvalsh(prior_precision(model))[0] ** -0.5
    else:
        # A round loses at most ‖μ‖ times the distance between two arms.
        fixed = experiment.model.true_mean
        centre = np.full(model.dim, model.meta_mean if fixed is None else fixed)
        length = np.sqrt(centre @ centre + np.trace(model.meta_cov + model.task_cov))
        spans = np.linalg.norm(np.ptp(contexts, axis=1), axis=-1)
        worst = experiment.tasks * length * spans.sum()
        # (Σx)² ÷ Σx² is the effective number of runs that hold the regret.
        is_in_few_runs = sizes.sum() ** 2 <= min(_FEW_RUNS, len(sizes) / 4) * (sizes**2).sum()
        is_flat = is_in_few_runs or sizes.max() < _FLAT * worst
    if not is_flat:
        return 0.0
    chance = min(1, -np.log(1 - level) / len(sizes))
    return float(worst * chance)


def _distance_squared(played: Played) -> Array:
    """(μ* − μ_Q)ᵀ Σ_Q⁻¹ (μ* − μ_Q), the squared Mahalanobis distance."""
    prior = gaussian_model(played.world).meta_prior
    white = np.linalg.solve(prior.root, (played.task.truth - prior.mean)[..., None])
    return (white**2).sum(axis=(1, 2))


def cost_of_far_means(
    experiment: Experiment, probe: Probe, rules: Rules | None, jobs: int
) -> float:
    """What the rarest values of μ* add to the mean, beyond what ordinary ones would.

    An agent that trusts its prior loses most there. Nature draws μ* from a wider law, which the
    agents are not told, and each run is weighted by the ratio of the two densities. If the
    covariance is w times wider, that is w^(d/2) exp(−r²(1 − 1/w)/2) at the distance r.
    """
    dim = experiment.model.dim
    widening = 1 + 4 / dim**0.5
    changes = {
        f"agent.{agent}.meta_cov_scale": 1 / widening
        for agent in experiment.agents
        if not knows_truth(experiment, agent)
    }
    changes["model.meta_cov_scale"] = widening * experiment.model.meta_cov_scale
    wide = experiment.replace(changes, runs=_FAR_RUNS)
    found = observe(wide, {"lost": probe, "distance": _distance_squared}, rules, jobs)
    lost = found["lost"].sum(axis=1)
    squared = widening * found["distance"][:, 0]  # under the experiment's own meta-prior
    weights = widening ** (dim / 2) * np.exp(-squared * (1 - 1 / widening) / 2)
    # Far values are those that the experiment's own runs would have met only a few times.
    is_far = squared > chdtri(dim, min(0.5, _FEW_RUNS / experiment.runs))
    ordinary = np.median(lost[squared.argsort()[: _FAR_RUNS // 10]])
    return float(np.mean(np.where(is_far, weights * (lost - ordinary), 0.0)))
