"""How large a run's regret can be, whatever the agent: ‖R‖_p ≤ K_p, for each p in `ORDERS`.

A round costs at most the range of its arms' mean rewards. Arms are independent of μ, so

    K_p = (Σ over all rounds of w_p) × (|centre of μ| + √(tr Cov μ) ‖Z‖_p),

where w_p bounds the p-norm of the range of bᵢ·x for every unit x, and Z is standard normal.

Only what is listed in `_KNOWN_KEYS` and `_RANGES` is covered. Before you add to either, see
that the formula still holds, and that runs with different priors are still independent.
"""

import math
from collections.abc import Callable
from typing import cast

import numpy as np
from scipy.special import gammaln

from metats.bandit.gaussian_model import GaussianModel
from metats.bandit.mixture_model import MixtureModel
from metats.bounds.interval import ORDERS
from metats.simulation.experiment import Experiment
from metats.simulation.world import World
from metats.support.arrays import Array
from metats.support.errors import InputError

# ‖Z‖_p, from E|Z|^p = 2^(p/2) Γ((p + 1)/2) / √π.
NORMAL_NORMS = math.sqrt(2) * np.exp((gammaln((ORDERS + 1) / 2) - gammaln(0.5)) / ORDERS)

_LARGEST_RANDOM_VARIANCE = 2.9  # of a coordinate, over v²
_MOST_DIFFERENCES = 2_000_000  # numbers that an exact diameter may take

# By table. An agent's table is free, since the bound holds for every agent.
_KNOWN_KEYS = {
    "": "format seed runs tasks rounds runs_per_prior one_instance agents agent "
    "model arms shift",
    "model": "kind dim noise_sd noise_df meta_mean meta_cov task_cov meta_cov_scale "
    "task_cov_scale true_mean components weights means covs",
    "arms": "kind count low high radius sd redraw vectors halfspaces counts",
    "shift": "after every norm",
}


def _length(vectors: Array) -> Array:
    """Along the last axis, with no underflow."""
    return np.hypot.reduce(abs(vectors), axis=-1)


def _diameters(sets: Array) -> Array:
    """Of arms as (set, arm, d). For many arms it is twice their radius, which is no less."""
    count = sets.shape[1]
    if count * sets.size > _MOST_DIFFERENCES:
        return 2 * _length(sets - sets.mean(axis=1, keepdims=True)).max(axis=1)
    return _length(sets[:, :, None] - sets[:, None]).max(axis=(1, 2))


def _of_given_arms(experiment: Experiment) -> Array:
    """The mean diameter over the rounds, for arms that are the same in every run."""
    is_redrawn = experiment.arm_source().is_new_in_each_task
    by_task = []
    for task in World(experiment, range(1)).tasks():
        diameters = _diameters(task.arms.vectors[0])
        by_task.append(np.resize(diameters, experiment.rounds).mean())
        if not is_redrawn:
            break
    return np.full(len(ORDERS), np.mean(by_task))


def _of_independent_arms(experiment: Experiment, deviation: float, diameter: float) -> Array:
    """(k(k − 1)/2)^(1/p) σ ‖Z‖_p, if each (bᵢ − bⱼ)·x has at most the moments of σZ."""
    if experiment.one_instance:  # the runs do not average over the arms
        return _of_given_arms(experiment)
    pairs = math.comb(experiment.arm_source().count, 2)
    return np.minimum(float(pairs) ** (1 / ORDERS) * deviation * NORMAL_NORMS, diameter)


def _of_uniform(experiment: Experiment) -> Array:
    side = experiment.arms.high - experiment.arms.low
    diagonal = side * math.sqrt(experiment.model.dim)
    return _of_independent_arms(experiment, side / math.sqrt(6), diagonal)


def _of_sphere(experiment: Experiment) -> Array:
    radius = experiment.arms.radius
    deviation = radius * math.sqrt(2 / experiment.model.dim)
    return _of_independent_arms(experiment, deviation, 2 * radius)


def _of_normal(experiment: Experiment) -> Array:
    return _of_independent_arms(experiment, math.sqrt(2) * experiment.arms.sd, math.inf)


def _of_a_pool(experiment: Experiment) -> Array:
    """Its diameter, since it holds the arms of every round."""
    return np.full(len(ORDERS), _diameters(np.asarray(experiment.arms.vectors)[None])[0])


def _of_a_box(experiment: Experiment) -> Array:
    """The diagonal of a box that holds a polytope, or every product of the stages' arms."""
    sides = experiment.arms.low, experiment.arms.high
    low = high = 1.0
    for _ in range(experiment.arm_source().stages):
        products = [end * side for end in (low, high) for side in sides]
        low = min(products)
        high = max(products)
    return np.full(len(ORDERS), (high - low) * math.sqrt(experiment.model.dim))


# w_p, averaged over the rounds, for each kind of arms.
_RANGES: dict[str, Callable[[Experiment], Array]] = {
    "uniform": _of_uniform,
    "sphere": _of_sphere,
    "gaussian": _of_normal,
    "basis": _of_given_arms,
    "fixed": _of_given_arms,
    "pool": _of_a_pool,
    "polytope": _of_a_box,
    "sequential": _of_a_box,
}


def why_not(experiment: Experiment) -> str | None:
    """Why no bound on the moments is proved for this experiment, or None if one is."""
    if experiment.sweep:
        return "it takes one point of a sweep; use replace to choose it"
    if experiment.model.kind not in ("gaussian", "mixture"):
        return f"its proof does not cover a model of kind {experiment.model.kind!r}"
    if experiment.arms.kind not in _RANGES:
        return f"its proof does not cover arms of kind {experiment.arms.kind!r}"
    for name, known in _KNOWN_KEYS.items():
        table = getattr(experiment, name) if name else experiment
        given = table.model_dump(exclude_defaults=True) if table else {}
        if unknown := sorted(given.keys() - known.split()):
            return f"its proof does not cover {name}{'.' if name else ''}{unknown[0]}"
    return None


def _root_trace(experiment: Experiment, given: object, scale: float, roots: Array) -> float:
    """A sure bound on √(tr S), for a covariance S that has these roots in the first run."""
    model = experiment.model
    if given == "random" and not experiment.one_instance:
        return model.noise_sd * math.sqrt(_LARGEST_RANDOM_VARIANCE * model.dim * scale)
    return float(_length(_length(roots)).max())


def root_traces(experiment: Experiment) -> tuple[float, float]:
    """Sure bounds on √(tr Q) and √(tr Σ), in a Gaussian model."""
    table = experiment.model
    model = cast(GaussianModel, World(experiment, range(1)).model)
    return (
        _root_trace(experiment, table.meta_cov, table.meta_cov_scale, model.meta_prior.root),
        _root_trace(experiment, table.task_cov, table.task_cov_scale, model.task_root),
    )


def _mixture_norms(experiment: Experiment) -> Array:
    """Given its component, μ is normal. So the farthest mean and the widest spread will do."""
    table = experiment.model
    model = cast(MixtureModel, World(experiment, range(1)).model)
    parts = model.predictive(model.meta_prior).parts
    if table.means == "random" and not experiment.one_instance:
        centre = math.sqrt(table.dim)  # each coordinate lies between −1 and 1
    else:
        centre = _length(parts.mean).max()
    spread = _root_trace(experiment, table.covs, table.task_cov_scale, parts.root)
    return centre + spread * NORMAL_NORMS


def _distance_moved(experiment: Experiment) -> Array:
    """After j moves of unit length, its p-norm is at most min(j, √j ‖Z‖_p)."""
    shift = experiment.shift
    if shift is None:
        return np.zeros(len(ORDERS))
    moves = sum(map(shift.is_due, range(experiment.tasks)))
    return shift.norm * np.minimum(moves, math.sqrt(moves) * NORMAL_NORMS)


def parameter_norms(experiment: Experiment) -> Array:
    """A bound on ‖ |μ| ‖_p in every task."""
    table = experiment.model
    if table.kind == "mixture":
        return _mixture_norms(experiment)
    of_meta, of_task = root_traces(experiment)
    if table.true_mean is None:
        centre = table.meta_mean
        spread = math.hypot(of_meta, of_task)
    else:
        centre = table.true_mean
        spread = of_task
    moved = _distance_moved(experiment)
    return _length(np.full(table.dim, centre, float)) + moved + spread * NORMAL_NORMS


def range_norms(experiment: Experiment) -> Array:
    """The sum of w_p over all the rounds of a run."""
    return experiment.tasks * experiment.rounds * _RANGES[experiment.arms.kind](experiment)


def regret_norms(experiment: Experiment) -> Array:
    """K_p. An experiment that the proof does not cover is refused."""
    if reason := why_not(experiment):
        raise InputError(f"the regret cannot be certified: {reason}")
    with np.errstate(over="ignore", invalid="ignore"):
        norms = range_norms(experiment) * parameter_norms(experiment)
    if not (norms < 1e150).all():
        raise InputError("the regret cannot be certified: rewards this large could overflow")
    return norms
